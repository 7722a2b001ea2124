// Judges stacks that a recorder walked itself, by whether they reach a root.
#include "model/runtime.h"
#include "symbolize/state.h"

enum role {
	IS_KNOWN = 1,
	IS_ROOT = 2,
	IS_UNNAMED = 4,
	IS_IN_LIBC = 8,
	// In the kernel or the loader, whose own entries are many.
	IS_SYSTEM = 16,
	// The outermost function of some stack that reaches a root.
	IS_ABOVE_ROOT = 32,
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

static unsigned role_of(const struct profile *prof, uint32_t function)
{
	const struct span name = span_of(function_name(prof, function));
	const enum runtime_module runtime = runtime_module(
		profile_text(prof, prof->functions.at[function].module));

	return IS_KNOWN | (runtime_has_role(name, ROLE_ROOT) ? IS_ROOT : 0) |
	       (span_is(name, UNKNOWN_NAME) ? IS_UNNAMED : 0) |
	       (runtime == RUNTIME_KERNEL || runtime == RUNTIME_LOADER
			? IS_SYSTEM
			: 0) |
	       (runtime == RUNTIME_LIBC || runtime == RUNTIME_OPENMP
			? IS_IN_LIBC
			: 0);
}

// The role of the function that a location's code belongs to.
static uint8_t *role_at(const struct judge *judge, uint32_t location)
{
	const struct profile *prof = judge->prof;
	const struct frame *frame =
		&prof->frames.at[prof->locations.at[location].frame];

	while (frame->outer)
		frame = &prof->frames.at[frame->outer];

	uint8_t *role = &judge->roles[frame->function];

	if (!*role)
		*role = (uint8_t)role_of(prof, frame->function);
	return role;
}

// The functions that call main and a thread's entry have no names in a stripped
// C library, but little else there calls out of it.
static bool is_called_by_libc(uint8_t role, uint8_t caller_role)
{
	return (caller_role & IS_UNNAMED) && (caller_role & IS_IN_LIBC) &&
	       !(role & (IS_IN_LIBC | IS_SYSTEM));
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

		if (!(role & IS_ROOT) &&
		    !is_called_by_libc(role, *role_at(judge, caller)))
			continue;
		judge->rooted[i] = judge->any_rooted = true;
		*role_at(judge, judge->outermost[i]) |= IS_ABOVE_ROOT;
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

	if ((role & IS_SYSTEM) || module_is_kernel(module))
		return UNWIND_WHOLE;
	// Text may come from any language, with roots of its own, and may put
	// a process's name above them.
	if (module->kind == MODULE_NAMED) {
		if ((role & IS_ABOVE_ROOT) && !(role & IS_UNNAMED))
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
