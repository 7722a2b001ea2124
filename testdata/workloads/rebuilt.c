/* A profile read against another build of the program.
 *   cc -O1 -pg -fno-toplevel-reorder rebuilt.c -o old && ./old
 *   cc -O1 -pg -fno-toplevel-reorder -DGROWN rebuilt.c -o grown   text size differs
 *   cc -O1 -pg -fno-toplevel-reorder -DSWAPPED rebuilt.c -o swapped   same size
 *   gprof -bp grown gmon.out; gprof -bp swapped gmon.out
 * Truth: parse 0.8 s, emit 0.2 s. */
#include "burn.h"
#ifdef GROWN
KEEP void added(void)
{
	burn(0.1);
	burn(0.2);
}
#endif
#ifdef SWAPPED
KEEP void emit(void)
{
	burn(0.2);
}
KEEP void parse(void)
{
	burn(0.8);
}
#else
KEEP void parse(void)
{
	burn(0.8);
}
KEEP void emit(void)
{
	burn(0.2);
}
#endif
int main(void)
{
	parse();
	emit();
	return 0;
}
