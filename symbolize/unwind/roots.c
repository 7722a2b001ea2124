// Judges stacks that a recorder walked itself, by whether they reach a root.
#include "symbolize/state.h"

enum role {
	ROLE_KNOWN = 1,
	ROLE_ROOT = 2,
	ROLE_UNNAMED = 4,
	ROLE_IN_LIBC = 8,
	// In the kernel or the loader, whose own entries are many.
	ROLE_SYSTEM = 16,
	// The outermost function of some stack that reaches a root.
	ROLE_ABOVE_ROOT = 32,
};

struct judge {
	struct profile *prof;
	// By function: bits of enum role.
	uint8_t *roles;
	// By stack: whether it holds a root, and its outermost location.
	bool *rooted;
	uint32_t *outermost;
	bool any_rooted;
};

static void judge_clear(struct judge *judge)
{
	free(judge->roles);
	free(judge->rooted);
	free(judge->outermost);
}

static bool is_root_name(struct span name)
{
	static const char *const roots[] = {
		// A program's start and end.
		"main",
		"MAIN__",
		"_start",
		"_start_main",
		"__libc_init",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"_dl_start",
		"_dl_start_user",
		"__run_exit_handlers",
		"mainCRTStartup",
		// A thread's or a coroutine's.
		"start_thread",
		"thread_start",
		"_pthread_start",
		"__pthread_start(void*)",
		"__start_thread",
		"clone",
		"__clone",
		"__GI___clone",
		"clone3",
		"__clone3",
		"__GI___clone3",
		"execute_native_thread_routine",
		"gomp_thread_start",
		"__start_context",
		"make_fcontext",
		"RtlUserThreadStart",
		// Go's.
		"runtime.goexit",
		"runtime.main",
		"runtime.mstart",
		"runtime.mstart0",
		"runtime.mcall",
		"runtime.morestack",
		"runtime.systemstack",
		"runtime.rt0_go",
		// The kernel's.
		"ret_from_fork",
		"kthread",
		"cpu_startup_entry",
		"start_kernel",
	};

	if (span_ends(name, ".abi0"))
		name.len -= strlen(".abi0");
	return SPAN_INDEX(span_cut(&name, '@'), roots) >= 0;
}

static unsigned role_of_module(struct span name)
{
	if (span_starts(name, "[kernel") || span_starts(name, "ld-") ||
	    span_starts(name, "ld.so") || span_starts(name, "ld64.so"))
		return ROLE_SYSTEM;
	if (span_starts(name, "libc.so") || span_starts(name, "libc-") ||
	    span_starts(name, "libpthread") || span_starts(name, "libgomp.") ||
	    span_starts(name, "libstdc++."))
		return ROLE_IN_LIBC;
	return 0;
}

// The role of the function that a location's code belongs to.
static uint8_t *role_at(const struct judge *judge, uint32_t location)
{
	const struct profile *prof = judge->prof;
	const struct frame *frame =
		&prof->frames.at[prof->locations.at[location].frame];

	while (frame->outer)
		frame = &prof->frames.at[frame->outer];

	const struct function *function = &prof->functions.at[frame->function];
	const struct span name = strings_get(&prof->strings, function->name);
	uint8_t *role = &judge->roles[frame->function];

	if (!*role)
		*role = (uint8_t)(ROLE_KNOWN |
				  (is_root_name(name) ? ROLE_ROOT : 0) |
				  (span_is(name, UNKNOWN_NAME) ? ROLE_UNNAMED
							       : 0) |
				  role_of_module(strings_get(
					  &prof->strings, function->module)));
	return role;
}

// The functions that call main and a thread's entry have no names in a stripped
// C library, but little else there calls out of it.
static bool is_called_by_libc(uint8_t role, uint8_t caller_role)
{
	return (caller_role & ROLE_UNNAMED) && (caller_role & ROLE_IN_LIBC) &&
	       !(role & (ROLE_IN_LIBC | ROLE_SYSTEM));
}

static void find_roots(struct judge *judge)
{
	const struct profile *prof = judge->prof;

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const struct stack stack = prof->stacks.at[i];

		judge->outermost[i] = stack.caller
					      ? judge->outermost[stack.caller]
					      : stack.location;
		judge->rooted[i] = judge->rooted[stack.caller];
		if (judge->rooted[i])
			continue;

		const uint8_t role = *role_at(judge, stack.location);
		const uint32_t caller = prof->stacks.at[stack.caller].location;

		if (!(role & ROLE_ROOT) &&
		    !is_called_by_libc(role, *role_at(judge, caller)))
			continue;
		judge->rooted[i] = judge->any_rooted = true;
		*role_at(judge, judge->outermost[i]) |= ROLE_ABOVE_ROOT;
	}
}

static enum unwind verdict(const struct judge *judge, uint32_t stack)
{
	const struct profile *prof = judge->prof;

	if (!prof->detail.stacks)
		return UNWIND_NONE;
	if (judge->rooted[stack])
		return UNWIND_WHOLE;

	const struct location *last =
		&prof->locations.at[judge->outermost[stack]];
	const struct module *module = &prof->modules.at[last->module];
	const enum reason reason = prof->frames.at[last->frame].reason;
	const uint8_t role = *role_at(judge, judge->outermost[stack]);

	if ((role & ROLE_SYSTEM) || module_is_kernel(module))
		return UNWIND_WHOLE;
	// Text may come from any language, with roots of its own, and may put
	// a process's name above them.
	if (module->kind == MODULE_NAMED) {
		if ((role & ROLE_ABOVE_ROOT) && !(role & ROLE_UNNAMED))
			return UNWIND_WHOLE;
		return judge->any_rooted ? UNWIND_CUT_NO_ROOT : UNWIND_NONE;
	}
	// Code without a name may be a root for all we know.
	return reason == REASON_NONE || reason == REASON_NO_MAPPING ||
			       reason == REASON_JIT_CODE
		       ? UNWIND_CUT_NO_ROOT
		       : UNWIND_NONE;
}

static bool has_unjudged(const struct profile *prof)
{
	vec_each (context, &prof->contexts)
		if (context->unwind == UNWIND_UNJUDGED)
			return true;
	return false;
}

void judge_stacks(struct profile *prof)
{
	if (!has_unjudged(prof))
		return;

	SCOPED(judge_clear)
	struct judge judge = {
		.prof = prof,
		.roles = xcalloc(prof->functions.len, sizeof(uint8_t)),
		.rooted = xcalloc(prof->stacks.len, sizeof(bool)),
		.outermost = xcalloc(prof->stacks.len, sizeof(uint32_t)),
	};
	AUTO_TABLE row_table rows = profile_take_rows(prof);

	find_roots(&judge);
	vec_each (row, &rows) {
		struct context context = *row_context(prof, row);

		if (context.unwind == UNWIND_UNJUDGED) {
			context.unwind = verdict(&judge, row->stack);
			row->context = profile_context(prof, &context);
		}
	}
	table_drop_index(&rows);
	table_reserve(&prof->rows, rows.len);
	profile_add_many(prof, rows.at, rows.len);
}
