#include "record/calls/choice.h"

#include <fnmatch.h>

static bool is_among(const char *symbol, const char *patterns)
{
	return !fnmatch(patterns, symbol, FNM_EXTMATCH);
}

bool symbol_is_plumbing(const char *symbol)
{
	return is_among(
		symbol,
		"@(?(_)mcount|__fentry__|__cyg_profile_func_*|__gmon_start__|"
		"?(__)monstartup|_mcleanup|_dl_*|__tunable_*|"
		"__nptl_*|__cxa_finalize|__libc_start_main)");
}

enum choice_kind choice_for(const char *symbol)
{
	// Sanitizers tell their reports by the return address, and OCaml finds
	// its roots by it. The first is no ordinary call on some processors.
	if (is_among(symbol, "@(__tls_get_addr|__@(a|hwa|l|m|t|ub)san_*|"
			     "__sanitizer_*|caml*)"))
		return CHOICE_LEAVE;
	// These ask who called them, or return twice or never.
	if (is_among(
		    symbol,
		    "@(dl@(open|mopen|sym|vsym|_iterate_phdr)|backtrace|_"
		    "Unwind_*|unw_*|"
		    "_U?(L)@(x86_64|aarch64)_*|*(_)?(sig)@(set|long)jmp?(_chk)|"
		    "@(get|set)context|vfork|?(__)clone|__cxa_?(re)throw)"))
		return CHOICE_COUNT;
	return CHOICE_TIME;
}

void unwrapped_clear(unwrapped_vec *list)
{
	vec_each (each, list) {
		free(each->symbol);
		free(each->module);
	}
	vec_clear(list);
}
