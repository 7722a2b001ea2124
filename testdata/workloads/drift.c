/* gprof names the wrong function in a large text segment (x86-64).
 *   cc -O1 -pg -fno-toplevel-reorder drift.c -o drift
 *   ./drift && gprof -bp drift
 * glibc pads the bin array unless the text size is a multiple of 16, and
 * gprof then assumes bins narrower than 4 bytes, drifting 8 bytes by the end.
 * Truth: all time is in hot; never_called does not run. */
#include "burn.h"
void hot(unsigned long n);
KEEP int filler(void)
{
	__asm__(".skip 1000000, 0x90");
	return 0;
}
__asm__(".text\n.p2align 4\n"
	".globl never_called\n.type never_called,@function\n"
	"never_called: .skip 31, 0x90\nret\n.size never_called,.-never_called\n"
	".globl hot\n.type hot,@function\n"
	"hot: dec %rdi\njnz hot\nret\n.size hot,.-hot\n");
int main(void)
{
	while (cpu_s() < 1.0)
		hot(2000000);
	print_truth();
	return 0;
}
