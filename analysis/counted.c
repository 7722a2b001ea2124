#include "analysis/counted.h"

#include "model/runtime.h"

struct cut_arc {
	uint32_t stack;
	// The functions at its two ends.
	uint32_t caller, callee;
	bool is_sought;
};

static uint32_t function_of(const struct profile *prof, uint32_t stack)
{
	return outermost_function(prof, stack_location(prof, stack));
}

static struct cut_arc arc_of(const struct profile *prof, uint32_t stack,
			     bool is_sought)
{
	uint32_t root = stack;

	while (prof->stacks.at[root].caller)
		root = prof->stacks.at[root].caller;
	return (struct cut_arc){ stack,
				 root == stack ? 0 : function_of(prof, root),
				 function_of(prof, stack), is_sought };
}

static bool is_root(const struct profile *prof, uint32_t function)
{
	return runtime_has_role(span_of(function_name(prof, function)),
				ROLE_ROOT | ROLE_ENTRY);
}

// By function, for the caller to free. In a stripped C library, the two that
// start a thread are known only from the stacks.
static bool *find_nameless_roots(const struct profile *prof)
{
	bool *starts_threads = xcalloc(prof->functions.len, sizeof(bool));

	vec_each (row, &prof->rows) {
		uint32_t second = 0;

		if (row_context(prof, row)->unwind != UNWIND_WHOLE)
			continue;
		for (uint32_t stack = row->stack; prof->stacks.at[stack].caller;
		     stack = prof->stacks.at[stack].caller)
			second = stack;
		if (second && stack_frame(prof, second)->reason)
			starts_threads[function_of(prof, second)] = true;
	}
	return starts_threads;
}

static uint8_t nesting_of(const struct profile *prof, const struct cut_arc *arc,
			  const uint8_t *of_function)
{
	if (arc->is_sought)
		return CALL_UNDER;
	return of_function[arc->caller] == CALL_UNDECIDED &&
			       is_root(prof, arc->callee)
		       ? CALL_ELSEWHERE
		       : of_function[arc->caller];
}

uint8_t *counted_nestings(const struct profile *prof, const uint8_t *found,
			  uint8_t bit)
{
	AUTO_VEC VEC(struct cut_arc) arcs = { 0 };
	AUTO_FREE uint8_t *of_function = xcalloc(prof->functions.len, 1);
	AUTO_FREE bool *is_called = xcalloc(prof->functions.len, sizeof(bool));
	AUTO_FREE bool *is_unknown = xcalloc(prof->functions.len, sizeof(bool));
	uint8_t *nestings = xcalloc(prof->stacks.len, 1);

	vec_each (row, &prof->rows)
		if (row_is_cut_arc(prof, row) && !nestings[row->stack]) {
			nestings[row->stack] = CALL_UNDECIDED;
			vec_push(&arcs, arc_of(prof, row->stack,
					       found[row->stack] & bit));
		}
	if (!arcs.len)
		return nestings;

	AUTO_FREE bool *starts_threads = find_nameless_roots(prof);

	vec_each (arc, &arcs)
		is_called[arc->callee] = true;
	vec_each (arc, &arcs)
		if (!is_called[arc->caller])
			of_function[arc->caller] =
				starts_threads[arc->caller] ||
						is_root(prof, arc->caller)
					? CALL_ELSEWHERE
					: CALL_UNDECIDED;
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		vec_each (arc, &arcs) {
			const uint8_t nesting =
				nesting_of(prof, arc, of_function);

			has_grown |= (nesting & ~of_function[arc->callee]) != 0;
			of_function[arc->callee] |= nesting;
		}
	}
	vec_each (arc, &arcs) {
		nestings[arc->stack] =
			nesting_of(prof, arc, of_function) ?: CALL_UNDECIDED;
		is_unknown[arc->callee] |=
			nestings[arc->stack] == CALL_UNDECIDED;
	}
	vec_each (arc, &arcs)
		if (is_unknown[arc->callee])
			nestings[arc->stack] = CALL_UNDECIDED;
	return nestings;
}
