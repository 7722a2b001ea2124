/* The library of ranks_app.c. */
#include "burn.h"
volatile int exchanges;
static KEEP void kernel(void)
{
	burn(0.15);
}
void par_exchange(void)
{
	kernel();
	exchanges++;
}
