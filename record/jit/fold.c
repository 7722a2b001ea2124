// Takes a runtime's own frames out of stacks.
#include "record/jit/state.h"

// Of a runtime's frames, only the one that collects garbage tells much of the
// script.
static bool collects_garbage(struct jit *jit, const struct location *at)
{
	const struct live_symbols *symbols = jit->symbols;
	const char *symbol =
		at->kind == LOCATION_NAMED
			? NULL
			: symbols->function_at(symbols->context, at->module,
					       at->addr);

	return symbol && (span_starts(span_of(symbol), "gc_collect_main") ||
			  span_starts(span_of(symbol),
				      "_ZN2v88internal4Heap14CollectGarbageE"));
}

// A Python before 3.12 has nothing else to show.
static bool is_folded(struct jit *jit, const struct location *at)
{
	const enum language language = jit_language_of(jit, at->module);

	return language &&
	       (language != LANGUAGE_PYTHON || jit->has_named_python) &&
	       !collects_garbage(jit, at);
}

static bool has_script(const struct profile *prof, uint32_t stack)
{
	while (stack && !frame_is_script(stack_frame(prof, stack)))
		stack = prof->stacks.at[stack].caller;
	return stack;
}

bool jit_is_runtimes_own(struct jit *jit, uint32_t stack)
{
	const struct profile *prof = jit->prof;

	if (has_script(prof, stack))
		return false;
	for (; stack; stack = prof->stacks.at[stack].caller) {
		const struct location at = *stack_location(prof, stack);

		if (is_folded(jit, &at))
			return true;
	}
	return false;
}

// Where no script's function is on the stack, one frame stays for the runtime.
static uint32_t fold(struct jit *jit, uint32_t whole)
{
	struct profile *prof = jit->prof;
	AUTO_VEC u32_vec kept = { 0 };
	bool has_own_frame = has_script(prof, whole);
	uint32_t stack = 0;

	stack_each (i, prof, whole) {
		const struct location at = *stack_location(prof, i);

		if (!is_folded(jit, &at)) {
			vec_push(&kept, prof->stacks.at[i].location);
		} else if (!has_own_frame) {
			vec_push(&kept, jit_runtime_location(jit, at.module));
			has_own_frame = true;
		}
	}
	while (kept.len)
		stack = profile_stack(prof, stack, kept.at[--kept.len]);
	return stack;
}

void jit_fold_rows(struct jit *jit)
{
	vec_extend(&jit->folded, jit->prof->stacks.len);
	vec_each (row, &jit->prof->rows) {
		uint32_t *folded = &jit->folded.at[row->stack];

		row->stack = *folded = *folded ?: fold(jit, row->stack);
	}
	profile_rows_changed(jit->prof);
}
