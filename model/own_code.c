#include "model/own_code.h"

#include "model/plain_name.h"
#include "model/runtime.h"

// What the profile shows of one function.
struct clues {
	uint32_t module;
	// How many of its frames lie in the system's sources, and in others.
	uint32_t system_frames, own_frames;
	str_id system_file;
};

struct judge {
	const struct profile *prof;
	// By function.
	struct clues *clues;
	// By module: its enum runtime_module, and whether it is the system's.
	uint8_t *runtimes;
	bool *system_modules;
	bool has_inlines;
	// The C library is a module of its own, so it is in no other.
	bool has_libc;
	struct buffer name;
};

static void judge_clear(struct judge *judge)
{
	free(judge->clues);
	free(judge->runtimes);
	free(judge->system_modules);
	buffer_clear(&judge->name);
}

static void judge_modules(struct judge *judge)
{
	const struct profile *prof = judge->prof;

	for (size_t i = 1; i < prof->modules.len; i++) {
		const struct module *module = &prof->modules.at[i];
		const char *path =
			profile_text(prof, module->path ?: module->binary);
		const enum runtime_module runtime =
			module_is_kernel(module)      ? RUNTIME_KERNEL
			: module->kind == MODULE_VDSO ? RUNTIME_OTHER
						      : runtime_module(path);

		judge->runtimes[i] = (uint8_t)runtime;
		judge->system_modules[i] = runtime ||
					   module->kind == MODULE_UNMAPPED ||
					   runtime_is_system_module(path);
		judge->has_libc |= runtime == RUNTIME_LIBC;
	}
	vec_each (at, &prof->locations)
		for (uint32_t frame = at->frame; frame && at->module;
		     frame = prof->frames.at[frame].outer)
			judge->clues[prof->frames.at[frame].function].module =
				at->module;
}

static void judge_files(struct judge *judge)
{
	enum {
		UNSEEN,
		SYSTEM,
		OWN
	};
	const struct profile *prof = judge->prof;
	AUTO_FREE uint8_t *files =
		xcalloc(strings_count(&prof->strings), sizeof(*files));

	vec_each (frame, &prof->frames) {
		struct clues *clues = &judge->clues[frame->function];

		judge->has_inlines |= frame->outer != 0;
		if (!frame->file)
			continue;
		if (files[frame->file] == UNSEEN)
			files[frame->file] =
				runtime_is_system_source(
					profile_text(prof, frame->file))
					? SYSTEM
					: OWN;
		if (files[frame->file] == OWN) {
			clues->own_frames++;
		} else {
			clues->system_frames++;
			clues->system_file = frame->file;
		}
	}
}

// Whether a header's path has the function's namespace in it, or it is no
// header and so cannot have been inlined into the user's code.
static bool is_home(const char *file, struct span name)
{
	const size_t scope = span_find(name, "::");

	if (span_ends(span_of(file), ".c") || span_ends(span_of(file), ".S"))
		return true;
	if (scope == SPAN_NOT_FOUND)
		return false;

	AUTO_FREE char *folder = xasprintf("/%.*s/", (int)scope, name.at);

	return strcasestr(file, folder);
}

// A line may be that of code inlined into the function. Where inlined frames
// are told apart that is rare, but where they are not it may be every line.
static bool has_system_source(const struct judge *judge,
			      const struct clues *clues, struct span name)
{
	if (judge->has_inlines)
		return clues->system_frames > clues->own_frames;
	return clues->system_frames && !clues->own_frames &&
	       is_home(profile_text(judge->prof, clues->system_file), name);
}

// Some profilers put the file into the name: "loads (/usr/lib/python3/x.py:1)".
static bool names_system_source(const char *function)
{
	const char *path = strstr(function, " (/") ?: strstr(function, " /");

	return strstr(function, " node:") ||
	       (path && runtime_is_system_source(strchr(path, '/')));
}

static bool has_system_name(const struct judge *judge, uint32_t function,
			    struct span name)
{
	const struct clues *clues = &judge->clues[function];
	const struct span whole = span_of(function_name(judge->prof, function));

	if (span_ends(whole, "@plt") || span_ends(whole, "_[k]") ||
	    span_starts(name, "operator new") ||
	    span_starts(name, "operator delete") ||
	    names_system_source(whole.at))
		return true;
	if (span_is(name, UNKNOWN_NAME))
		return !clues->module;
	// Whoever has the source may use any name. But lines stray into
	// inlined templates, and nobody else writes the standard library's.
	if (clues->own_frames > clues->system_frames &&
	    !span_starts(name, "std::") && !span_starts(name, "__"))
		return false;
	return runtime_has_role(name, ROLE_RESERVED) ||
	       (!(judge->has_libc && clues->module) &&
		span_equal(name, whole) &&
		runtime_has_role(name, ROLE_LIBC_NAME));
}

static enum code_kind kind_of(struct judge *judge, uint32_t function)
{
	const struct clues *clues = &judge->clues[function];
	const enum runtime_module runtime = judge->runtimes[clues->module];

	if (runtime == RUNTIME_KERNEL)
		return CODE_SYSTEM;
	plain_name(span_of(function_name(judge->prof, function)), &judge->name);

	const struct span name = buffer_span(&judge->name);

	if (!judge->system_modules[clues->module] &&
	    !has_system_source(judge, clues, name) &&
	    !has_system_name(judge, function, name))
		return CODE_OWN;
	if (runtime_has_role(name, ROLE_OPENMP_SPIN))
		return CODE_OPENMP_SPIN;
	if (runtime_has_role(name, ROLE_MPI_SPIN))
		return CODE_MPI_SPIN;
	return runtime_has_role(name, ROLE_ENTRY) ? CODE_ENTRY : CODE_SYSTEM;
}

// Text without modules shows the kernel only by the way into it.
static void mark_kernel(const struct judge *judge, uint8_t *kinds)
{
	const struct profile *prof = judge->prof;
	AUTO_FREE bool *is_entry = xcalloc(prof->functions.len, sizeof(bool));
	AUTO_FREE bool *in_kernel = xcalloc(prof->stacks.len, sizeof(bool));

	for (uint32_t i = 1; i < prof->functions.len; i++)
		is_entry[i] = !judge->clues[i].module && kinds[i] != CODE_OWN &&
			      runtime_has_role(span_of(function_name(prof, i)),
					       ROLE_KERNEL_ENTRY);
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t function = stack_frame(prof, i)->function;

		in_kernel[i] = is_entry[function] ||
			       in_kernel[prof->stacks.at[i].caller];
		if (in_kernel[i] && !judge->clues[function].module)
			kinds[function] = CODE_SYSTEM;
	}
}

uint8_t *code_kinds(const struct profile *prof)
{
	uint8_t *kinds = xcalloc(prof->functions.len, sizeof(*kinds));
	SCOPED(judge_clear)
	struct judge judge = {
		.prof = prof,
		.clues = xcalloc(prof->functions.len, sizeof(struct clues)),
		.runtimes = xcalloc(prof->modules.len, sizeof(uint8_t)),
		.system_modules = xcalloc(prof->modules.len, sizeof(bool)),
	};

	judge_modules(&judge);
	judge_files(&judge);
	kinds[0] = CODE_SYSTEM;
	for (uint32_t i = 1; i < prof->functions.len; i++)
		kinds[i] = (uint8_t)kind_of(&judge, i);
	mark_kernel(&judge, kinds);
	return kinds;
}

uint32_t innermost_own_frame(const struct profile *prof, const uint8_t *kinds,
			     uint32_t stack)
{
	for (; stack; stack = prof->stacks.at[stack].caller)
		for (uint32_t frame = stack_location(prof, stack)->frame; frame;
		     frame = prof->frames.at[frame].outer)
			if (frame_kind(prof, kinds, frame) == CODE_OWN)
				return frame;
	return 0;
}
