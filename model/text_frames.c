#include "model/text_frames.h"

#include "model/runtime.h"

static bool is_bracketed_file(struct span name)
{
	// profkit's own frames for a thread's state look the same.
	static const char *const states[] = { "[blocked]", "[runnable]" };

	return span_starts(name, "[") && span_ends(name, "]") &&
	       !span_has(name, " ") && !span_has(name, ":") &&
	       SPAN_INDEX(name, states) < 0 &&
	       !runtime_has_role(name, ROLE_RESERVED);
}

bool name_is_placeholder(struct span name)
{
	uint64_t address = 0;

	name = span_after(name, span_find_last(name, '`') + 1);
	return is_bracketed_file(name) || span_is(name, "??") ||
	       span_is(name, "???") || span_is(name, V8_ENGINE_NAME) ||
	       (span_starts(name, "0x") && span_to_hex(name, &address)) ||
	       (span_starts(name, "/") && !span_has(name, " ") &&
		(span_ends(name, ".so") || span_has(name, ".so.")));
}

bool name_marks_loss(struct span name)
{
	// Go's, async-profiler's and those of bcc's tools.
	static const char *const marks[] = {
		"runtime/pprof.lostProfileEvent",
		"runtime._LostSIGPROFDuringAtomic64",
		"runtime._LostContendedRuntimeLock",
		"[frame_buffer_overflow]",
		"[storage_overflow]",
		"[skipped]",
		"[Missed User Stack]",
		"[Missed Kernel Stack]",
	};

	return (span_starts(name, "runtime") || span_starts(name, "[")) &&
	       SPAN_INDEX(name, marks) >= 0;
}

// The endings are those of stackcollapse-perf.pl and of async-profiler.
enum frame_kind frame_kind_by_name(struct span symbol, struct span module)
{
	static const struct {
		const char *ending;
		enum frame_kind kind;
	} marks[] = {
		{ NOT_MINE_NAME, FRAME_NOT_MINE },
		{ HIDDEN_NAME, FRAME_HIDDEN },
		{ "_[k]", FRAME_KERNEL },
		{ "_[j]", FRAME_GENERATED },
		{ "_[i]", FRAME_GENERATED },
		{ "_[1]", FRAME_GENERATED },
		{ "_[0]", FRAME_INTERPRETED },
	};

	for (size_t i = 0; span_ends(symbol, "]") && i < ARRAY_LEN(marks); i++)
		if (span_ends(symbol, marks[i].ending))
			return marks[i].kind;
	if (runtime_is_kernel_module(module))
		return FRAME_KERNEL;
	return span_is(module, JIT_NAME) ? FRAME_GENERATED : FRAME_NATIVE;
}

static bool is_entry(struct span name)
{
	return runtime_has_role(name, ROLE_ROOT) &&
	       runtime_has_role(name, ROLE_ENTRY);
}

// Nothing calls an entry, and a walk of frame pointers ends in unnamed code.
static bool is_process_above(struct span first, struct span second)
{
	if (is_entry(first) || name_is_placeholder(first))
		return false;
	return is_entry(second) || (name_is_placeholder(second) &&
				    !runtime_has_role(first, ROLE_ROOT));
}

bool *process_names_in(const struct profile *prof)
{
	bool *is_process = xcalloc(prof->functions.len, sizeof(bool));

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t above = prof->stacks.at[i].caller;

		if (!above || prof->stacks.at[above].caller ||
		    stack_location(prof, above)->module)
			continue;

		const uint32_t first = stack_frame(prof, above)->function;
		const uint32_t second = stack_frame(prof, i)->function;

		if (is_process_above(span_of(function_name(prof, first)),
				     span_of(function_name(prof, second))))
			is_process[first] = true;
	}
	return is_process;
}
