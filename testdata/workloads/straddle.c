/* One 4-byte bin shared by two functions (x86-64).
 *   cc -O1 -pg straddle.c -o straddle && ./straddle && gprof -bp straddle
 * Truth: all time is in hot; never_called, the 3 bytes before it, never runs.
 * hot spins on one instruction at an odd address, so wherever the bins' edges
 * fall, its bin also covers never_called.
 * gcc -O0, -O1 and -Os do not align functions, so this layout is ordinary. */
#include "burn.h"
void hot(int, int, int, unsigned long rcx);
__asm__(".text\n.p2align 6\n"
	".globl never_called\n.type never_called,@function\n"
	"never_called: nop\nnop\nret\n.size never_called,.-never_called\n"
	".globl hot\n.type hot,@function\n"
	"hot: loop hot\nret\n.size hot,.-hot\n.p2align 6\n");
int main(void)
{
	while (cpu_s() < 1.0)
		hot(0, 0, 0, 2000000);
	print_truth();
	return 0;
}
