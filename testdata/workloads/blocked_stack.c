/* Unwinding a blocked thread when only its sp and pc are known.
 * Build: cc -g -O2 blocked_stack.c -o blocked_stack
 *        (also -O0, and -O2 -fno-omit-frame-pointer: there the CFA needs rbp)
 * Run:   ./blocked_stack [vla | twice]
 * Truth: blocked for 1 s with the stack main > outer > middle > waiter > poll.
 *        decoy() has returned by then, but its frames still lie in waiter()'s
 *        unwritten buffer: a stack that names decoy is false. With "vla" the
 *        leaf is vla_waiter(), whose frame size is known only at run time.
 *        With "twice" decoy() has itself called waiter(), without blocking,
 *        so even a stale return address follows a real call to waiter().
 */
#include <poll.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")
static volatile int mode, size = 512, msec;

NOINLINE void waiter(void)
{
	char buf[512];
	KEEP(buf);
	poll(0, 0, msec);
	KEEP(buf);
}
NOINLINE void vla_waiter(void)
{
	char buf[size];
	KEEP(buf);
	poll(0, 0, msec);
	KEEP(buf);
}

NOINLINE void decoy(int depth)
{
	if (depth)
		decoy(depth - 1);
	else if (mode == 't')
		waiter();
	KEEP(&depth);
}

NOINLINE void middle(void)
{
	decoy(8);
	msec = 1000;
	mode == 'v' ? vla_waiter() : waiter();
	KEEP(0);
}

NOINLINE void outer(void)
{
	middle();
	KEEP(0);
}

int main(int argc, char **argv)
{
	mode = argc > 1 ? argv[1][0] : 0;
	outer();
	return 0;
}
