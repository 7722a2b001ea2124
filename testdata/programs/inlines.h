// Code in a header. gcc makes the file of a unit's first function file 1.
void stop(void);

static __attribute__((noinline)) void in_header(void)
{
	stop(); // header
	__asm__ volatile("");
}

static inline __attribute__((always_inline)) void inner(int count)
{
	for (int i = 0; i < count; i++)
		in_header(); // inner
}
