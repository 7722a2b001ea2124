/* Several static processes, a gmon.out each: time in the program against time in its library.
 *   cc -O2 -g -pg -c ranks_app.c ranks_lib.c && ar rcs libpar.a ranks_lib.o
 *   cc -pg -static ranks_app.o libpar.a -o ranks && GMON_OUT_PREFIX=rank ./ranks
 * Truth: 0.45 s in this file, 0.15 s in the library. Both have a static
 * function named kernel, so a split by name cannot be right. */
#include "burn.h"
void par_exchange(void);
static KEEP void kernel(void)
{
	burn(0.45);
}
int main(void)
{
	kernel();
	par_exchange();
	return 0;
}
