#include "record/waits/wrapper.h"

#include "model/runtime.h"

const char *stack_symbol(const struct tracker *tracker, uint32_t stack)
{
	const struct live_symbols *symbols = tracker->code.symbols;
	const struct location at = *stack_location(tracker->run.prof, stack);

	return symbols->function_at(symbols->context, at.module, at.addr);
}

// musl's loader is its C library too.
bool stack_is_in_libc(const struct tracker *tracker, uint32_t stack)
{
	const struct profile *prof = tracker->run.prof;
	const uint32_t module = stack_location(prof, stack)->module;
	const enum runtime_module runtime = runtime_module(
		profile_text(prof, prof->modules.at[module].path));

	return runtime == RUNTIME_LIBC || runtime == RUNTIME_LOADER;
}

// Calls that can be cancelled enter the kernel through these, in glibc from
// 2.41 and in musl.
static bool is_shared_by_calls(const char *symbol)
{
	const struct span name = span_of(symbol);

	return strstr(symbol, "_syscall_cancel") ||
	       span_starts(name, "__syscall_cp") ||
	       span_starts(name, "__cp_") || span_is(name, "sccp");
}

static bool says_nothing(const struct tracker *tracker, uint32_t stack)
{
	const char *symbol = stack_symbol(tracker, stack);

	return symbol ? is_shared_by_calls(symbol)
		      : stack_is_in_libc(tracker, stack);
}

// The run-time address that a frame has called; zero if its code does not say.
static uint64_t callee_of(const struct tracker *tracker,
			  const struct live_thread *thread, struct location at)
{
	const struct live_symbols *symbols = tracker->code.symbols;
	bool is_pointer = false;
	const uint64_t distance = symbols->callee_at(
		symbols->context, at.module, at.addr, &is_pointer);

	vec_each (code, &thread->process->space.mappings) {
		const uint64_t offset = at.addr - code->module_addr;
		uint64_t run_addr = code->start + offset + distance;

		if (!distance || code->module != at.module ||
		    offset >= code->end - code->start)
			continue;
		if (!is_pointer || proc_copy(thread->id, run_addr, &run_addr,
					     sizeof(run_addr)))
			return run_addr;
	}
	return 0;
}

uint32_t stack_to_wrapper(struct tracker *tracker,
			  const struct live_thread *thread, uint32_t stack)
{
	struct profile *prof = tracker->run.prof;
	const uint32_t libc = stack_location(prof, stack)->module;
	uint32_t outer = stack;

	while (outer && stack_location(prof, outer)->module == libc &&
	       says_nothing(tracker, outer))
		outer = prof->stacks.at[outer].caller;
	// A thread that the library started for itself has no wrapper.
	if (outer == stack || !outer ||
	    (!prof->stacks.at[outer].caller &&
	     stack_location(prof, outer)->module == libc))
		return stack;

	// A wrapper that ends in a tail call has left no frame.
	const struct location caller = *stack_location(prof, outer);
	const uint64_t run_addr = callee_of(tracker, thread, caller);
	const struct mapping *code =
		address_space_find(&thread->process->space, run_addr);

	if (code && code->module == libc) {
		const uint32_t called = profile_stack(
			prof, outer,
			profile_point(prof, libc,
				      mapping_module_addr(code, run_addr)));

		if (!says_nothing(tracker, called))
			return called;
	}
	return caller.module == libc ? outer : stack;
}
