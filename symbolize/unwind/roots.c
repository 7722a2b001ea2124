// Judges stacks that a recorder walked itself, by whether they reach a root.
#include "model/runtime.h"
#include "model/text_frames.h"
#include "symbolize/state.h"

// What is known of a function; a bit for each.
enum function_mark {
	IS_KNOWN = 1 << 0,
	IS_ROOT = 1 << 1,
	// Of Java, Python or the like, whose profilers ask the runtime.
	IS_MANAGED = 1 << 2,
	IS_UNNAMED = 1 << 3,
	IS_IN_LIBC = 1 << 4,
	// In the kernel or the loader, whose own entries are many.
	IS_SYSTEM = 1 << 5,
	// The outermost function of some stack that reaches a root.
	IS_ABOVE_ROOT = 1 << 6,
	// No function at all: folded stacks begin with the name of the process.
	IS_PROCESS = 1 << 7,
};

// The most frames that Go keeps: for memory and waits, for CPU time, and for
// all of them from Go 1.23. It then leaves up to two of its own out of the
// first.
enum {
	GO_SHORT_STACK = 32 - 2,
	GO_CPU_STACK = 64,
	GO_LONG_STACK = 128 - 2,
};

enum {
	PERF_STACK = 127
};

struct stack_summary {
	// Its outermost location that is not a process's name; zero for none.
	uint32_t outermost;
	// Inlined functions count.
	uint32_t depth;
	bool has_root, has_process;
};

// What is known of a location, in little room: stacks ask for them at random.
struct location_summary {
	// That of the function that its code belongs to.
	uint32_t function;
	uint32_t frames;
	bool is_mapped;
};

struct root_finder {
	struct profile *prof;
	// By function: bits of enum function_mark.
	uint8_t *marks;
	// By a module's name: one more than its enum runtime_module, if known.
	uint8_t *runtimes;
	// By location, and by stack.
	struct location_summary *locations;
	struct stack_summary *stacks;
	uint32_t deepest;
	bool has_any_root, has_any_mapping, is_from_go;
};

static void finder_clear(struct root_finder *finder)
{
	free(finder->marks);
	free(finder->runtimes);
	free(finder->locations);
	free(finder->stacks);
}

// Folded stacks have no modules, but write "[libc.so.6]" for unnamed code.
static enum runtime_module runtime_of(const struct root_finder *finder,
				      uint32_t function)
{
	const struct profile *prof = finder->prof;
	const struct span name = span_of(function_name(prof, function));
	const str_id module = prof->functions.at[function].module;

	if (span_is(name, KERNEL_NAME))
		return RUNTIME_KERNEL;
	if (module || !span_starts(name, "[") || !name_is_placeholder(name)) {
		uint8_t *known = &finder->runtimes[module];

		if (!*known)
			*known = (uint8_t)(1 + runtime_module(profile_text(
						       prof, module)));
		return (enum runtime_module)(*known - 1);
	}

	AUTO_FREE char *library = xstrndup(name.at + 1, name.len - 2);

	return runtime_module(library);
}

static unsigned marks_of(const struct root_finder *finder, uint32_t function)
{
	const struct profile *prof = finder->prof;
	const char *text = function_name(prof, function);
	const struct span name = span_of(text);
	const enum runtime_module runtime = runtime_of(finder, function);
	const bool is_system = runtime == RUNTIME_KERNEL ||
			       runtime == RUNTIME_LOADER ||
			       runtime_has_role(name, ROLE_KERNEL_ENTRY);
	const bool is_managed = !prof->functions.at[function].module &&
				strpbrk(text, "./") && !strstr(text, "::");

	return IS_KNOWN | (runtime_has_role(name, ROLE_ROOT) ? IS_ROOT : 0) |
	       (is_managed ? IS_MANAGED : 0) |
	       (name_is_placeholder(name) ? IS_UNNAMED : 0) |
	       (is_system ? IS_SYSTEM : 0) |
	       (runtime == RUNTIME_LIBC || runtime == RUNTIME_OPENMP
			? IS_IN_LIBC
			: 0);
}

// The marks of the function that a location's code belongs to.
static uint8_t *marks_at(const struct root_finder *finder, uint32_t location)
{
	const uint32_t function = finder->locations[location].function;
	uint8_t *marks = &finder->marks[function];

	if (!*marks)
		*marks = (uint8_t)marks_of(finder, function);
	return marks;
}

// Go's own profiles leave out `goexit`, which other recorders show.
static bool is_from_go(const struct profile *prof)
{
	bool has_runtime = false;

	if (profile_declares(prof, BY_PERF))
		return false;
	for (uint32_t i = 1; i < prof->functions.len; i++) {
		const struct span name = span_of(function_name(prof, i));

		if (span_starts(name, "runtime.goexit") &&
		    !span_starts(name, "runtime.goexit0") &&
		    !span_starts(name, "runtime.goexit1"))
			return false;
		has_runtime |= span_starts(name, "runtime.");
	}
	return has_runtime;
}

static void mark_processes(struct root_finder *finder)
{
	const struct profile *prof = finder->prof;
	AUTO_FREE bool *is_process = process_names_in(prof);

	for (uint32_t i = 1; i < prof->functions.len; i++)
		if (is_process[i])
			finder->marks[i] =
				(uint8_t)(marks_of(finder, i) | IS_PROCESS);
}

// The functions that call main and a thread's entry have no names in a stripped
// C library, but little else there calls out of it.
static bool is_called_by_libc(uint8_t marks, uint8_t caller_marks)
{
	return (caller_marks & IS_UNNAMED) && (caller_marks & IS_IN_LIBC) &&
	       !(marks & (IS_IN_LIBC | IS_SYSTEM));
}

static void summarize(struct root_finder *finder, uint32_t index)
{
	const struct profile *prof = finder->prof;
	const struct stack stack = prof->stacks.at[index];
	const uint32_t caller = prof->stacks.at[stack.caller].location;
	const uint8_t marks = *marks_at(finder, stack.location);
	struct stack_summary *summary = &finder->stacks[index];

	*summary = finder->stacks[stack.caller];
	if (!stack.caller && marks & IS_PROCESS) {
		summary->has_process = true;
		return;
	}
	finder->has_any_mapping |= finder->locations[stack.location].is_mapped;
	summary->outermost = summary->outermost ?: stack.location;
	summary->depth += finder->locations[stack.location].frames;
	finder->deepest = MAX(finder->deepest, summary->depth);
	if (!summary->has_root &&
	    (marks & IS_ROOT ||
	     is_called_by_libc(marks, *marks_at(finder, caller)))) {
		summary->has_root = finder->has_any_root = true;
		*marks_at(finder, summary->outermost) |= IS_ABOVE_ROOT;
	}
}

// A goroutine's function is a root, whatever its name, and so is the scheduler.
static enum unwind judge_go_stack(const struct root_finder *finder,
				  uint32_t depth, uint32_t event)
{
	const struct event *measured = &finder->prof->events.at[event];
	const bool is_cpu = !strcmp(profile_text(finder->prof, measured->name),
				    EVENT_CPU) ||
			    !strcmp(profile_text(finder->prof, measured->name),
				    EVENT_SAMPLES);
	const uint32_t limit = finder->deepest >= GO_LONG_STACK ? GO_LONG_STACK
			       : is_cpu || finder->deepest > GO_SHORT_STACK + 8
				       ? GO_CPU_STACK
				       : GO_SHORT_STACK;

	return depth >= limit ? UNWIND_CUT_DEPTH_LIMIT : UNWIND_WHOLE;
}

// Text does not state its recorder's limit: 127 for perf, else a power of two.
static bool is_at_depth_limit(const struct root_finder *finder, uint32_t depth)
{
	return depth == PERF_STACK ||
	       (depth == finder->deepest && depth >= GO_CPU_STACK &&
		!(depth & (depth - 1)));
}

// Text may come from any language, with roots of its own.
static enum unwind judge_text_stack(const struct root_finder *finder,
				    uint32_t stack)
{
	const struct profile *prof = finder->prof;
	const uint32_t outermost = finder->stacks[stack].outermost;
	const uint8_t marks = *marks_at(finder, outermost);

	// A profiler of scripts asks the interpreter for the stack.
	if (prof->frames.at[prof->locations.at[outermost].frame].kind ==
		    FRAME_INTERPRETED &&
	    prof->locations.at[outermost].module)
		return UNWIND_WHOLE;
	if (is_at_depth_limit(finder, finder->stacks[stack].depth))
		return UNWIND_CUT_DEPTH_LIMIT;
	if (marks & IS_UNNAMED)
		return finder->has_any_root ||
				       !prof->locations.at[outermost].module
			       ? UNWIND_CUT_NO_ROOT
			       : UNWIND_NONE;
	if (marks & IS_ABOVE_ROOT)
		return UNWIND_WHOLE;
	if (marks & IS_MANAGED && !finder->stacks[stack].has_process)
		return UNWIND_NONE;
	// Where perf names the module, the code is native, and has the usual
	// roots.
	return finder->has_any_root || (profile_declares(prof, BY_PERF) &&
					prof->locations.at[outermost].module)
		       ? UNWIND_CUT_NO_ROOT
		       : UNWIND_NONE;
}

static enum unwind judge_stack(const struct root_finder *finder, uint32_t stack,
			       uint32_t event)
{
	const struct profile *prof = finder->prof;
	const struct stack_summary *summary = &finder->stacks[stack];

	if (summary->has_root)
		return UNWIND_WHOLE;
	if (finder->is_from_go)
		return judge_go_stack(finder, summary->depth, event);
	if (!summary->outermost)
		return UNWIND_CUT_NO_ROOT;
	// Bare addresses tell nothing either way.
	if (!finder->has_any_mapping)
		return UNWIND_NONE;

	const struct location *last = &prof->locations.at[summary->outermost];
	const struct module *module = &prof->modules.at[last->module];
	const enum reason reason = prof->frames.at[last->frame].reason;

	if ((*marks_at(finder, summary->outermost) & IS_SYSTEM) ||
	    module_is_kernel(module))
		return UNWIND_WHOLE;
	if (module->kind == MODULE_NAMED)
		return reason == REASON_NO_STACK
			       ? UNWIND_NONE
			       : judge_text_stack(finder, stack);
	// Code without a name may be a root for all we know.
	return reason == REASON_NONE || reason == REASON_NO_MAPPING ||
			       reason == REASON_JIT_CODE
		       ? UNWIND_CUT_NO_ROOT
		       : UNWIND_NONE;
}

static void find_roots(struct root_finder *finder)
{
	const struct profile *prof = finder->prof;

	finder->marks = xcalloc(prof->functions.len, sizeof(*finder->marks));
	finder->runtimes =
		xcalloc(strings_count(&prof->strings), sizeof(uint8_t));
	finder->stacks = xcalloc(prof->stacks.len, sizeof(*finder->stacks));
	finder->is_from_go = is_from_go(prof);
	if (profile_declares(prof, NAMES_PROCESS_AS_FRAME))
		mark_processes(finder);
	finder->locations =
		xcalloc(prof->locations.len, sizeof(*finder->locations));
	for (uint32_t i = 1; i < prof->locations.len; i++) {
		struct location_summary *summary = &finder->locations[i];
		const uint32_t leaf = prof->locations.at[i].frame;

		summary->is_mapped =
			prof->frames.at[leaf].reason != REASON_NO_MAPPING;
		frame_each (frame, prof, leaf) {
			summary->function = prof->frames.at[frame].function;
			summary->frames++;
		}
	}
	for (uint32_t i = 1; i < prof->stacks.len; i++)
		summarize(finder, i);
}

static bool has_unjudged(const struct profile *prof)
{
	vec_each (context, &prof->contexts)
		if (context->unwind == UNWIND_UNJUDGED)
			return true;
	return false;
}

void judge_stacks(struct symbolizer *sym)
{
	struct profile *prof = sym->prof;

	if (!has_unjudged(prof))
		return;

	SCOPED(finder_clear) struct root_finder finder = { .prof = prof };
	// By context and judgement, what it becomes, once that is known.
	AUTO_FREE uint32_t *judged =
		xcalloc(prof->contexts.len, UNWIND_COUNT * sizeof(*judged));

	if (prof->detail.stacks)
		find_roots(&finder);
	vec_each (row, &prof->rows) {
		struct context context = *row_context(prof, row);

		if (context.unwind != UNWIND_UNJUDGED)
			continue;
		context.unwind = finder.stacks
					 ? judge_stack(&finder, row->stack,
						       context.event)
					 : UNWIND_NONE;

		uint32_t *known = &judged[(size_t)row->context * UNWIND_COUNT +
					  context.unwind];

		*known = *known ?: profile_context(prof, &context);
		row->context = *known;
	}
	profile_rows_changed(prof);
}
