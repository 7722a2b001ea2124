// A static program cannot safely load another system's libraries, so the linker
// puts these in the place of dlopen and dlerror.
#include "cli/static.h"

#include <stddef.h>

void *refuse_library(const char *name, int flags) __asm__("__wrap_dlopen");
const char *explain_refusal(void) __asm__("__wrap_dlerror");

void *refuse_library(const char *name, int flags)
{
	(void)name;
	(void)flags;
	return NULL;
}

const char *explain_refusal(void)
{
	return "this static build of profkit can load no library";
}

const char *static_build_lacks(void)
{
	return "annotate --asm and --debuginfod";
}
