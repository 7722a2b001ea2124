/* The call site is rounded down to 16 bytes (8 on 32-bit targets), which can
 * move it into the function before the real caller.
 *   cc -Os -pg -mfentry -fno-toplevel-reorder -fno-optimize-sibling-calls callsite.c -o callsite
 *   ./callsite && gprof -bq callsite
 * Without -mfentry the prologue is long enough to hide this on x86-64.
 * Truth: only caller_N call leaf, once each; no idle_N ever runs. */
#define KEEP __attribute__((noipa))
KEEP void leaf(void)
{
	__asm__ volatile("");
}
#define PAIR(n)                                \
	KEEP void idle_##n(void)               \
	{                                      \
		__asm__(".skip " #n ", 0x90"); \
	}                                      \
	KEEP void caller_##n(void)             \
	{                                      \
		leaf();                        \
	}
PAIR(1) PAIR(2) PAIR(3) PAIR(4) PAIR(5) PAIR(6) PAIR(7) PAIR(8) int main(void)
{
	caller_1();
	caller_2();
	caller_3();
	caller_4();
	caller_5();
	caller_6();
	caller_7();
	caller_8();
	return 0;
}
