#include "record/calls/choice.h"

#include <fnmatch.h>

static const struct {
	enum wrapping wrapping;
	const char *patterns;
} lists[] = {
	{ WRAP_IGNORE,
	  "@(?(_)mcount|__fentry__|__cyg_profile_func_*|__gmon_start__|"
	  "?(__)monstartup|_mcleanup|_dl_[!f]*|_dl_find_dso*|__tunable_*|"
	  "__nptl_*|_ITM_*registerTMCloneTable|__cxa_finalize|"
	  "__libc_start_main)" },
	// Sanitizers tell their reports by the return address, and OCaml finds
	// its roots by it. Old compilers call the first with a skewed stack.
	{ WRAP_NEVER, "@(__tls_get_addr|__@(a|hwa|l|m|t|ub)san_*|"
		      "__sanitizer_*|caml*)" },
	// These ask who called them, or return twice or never.
	{ WRAP_AND_COUNT,
	  "@(dl@(open|mopen|sym|vsym|_iterate_phdr)|backtrace|_Unwind_*|unw_*|"
	  "_U?(L)@(x86_64|aarch64)_*|*(_)?(sig)@(set|long)jmp?(_chk)|"
	  "@(get|set)context|vfork|?(__)clone|__cxa_?(re)throw)" },
};

enum wrapping wrapping_of(const char *symbol)
{
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		if (!fnmatch(lists[i].patterns, symbol, FNM_EXTMATCH))
			return lists[i].wrapping;
	return WRAP_AND_TIME;
}

void unwrapped_clear(unwrapped_vec *list)
{
	vec_each (each, list) {
		free(each->symbol);
		free(each->module);
	}
	vec_clear(list);
}
