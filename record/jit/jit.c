#include "record/jit/jit.h"

#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/scripts.h"
#include "record/jit/hotspot.h"
#include "record/jit/switches.h"

// What was read from a process is believed for this long.
#define FRESH_NS NS_PER_SECOND

enum {
	CHUNK_BYTES = 256 * 1024
};

// What a virtual machine has at an address: code, or a method.
struct vm_entry {
	uint64_t run_addr;

	// Not part of the key.
	uint64_t read_ns, method;
	enum hotspot_code code;
	uint32_t frame;
};

struct jit_process {
	pid_t pid;
	struct jit_process *parent;
	// The module that does its runtime's work; zero if it has none.
	uint32_t runtime;
	// Whether any stack of it was seen, and whether its files are wanted.
	bool was_seen, keeps_files;
	// Its map so far. In place of a module, each range has its symbol.
	struct address_space names;
	uint64_t map_bytes;
	bool is_map_current;
	// When its logs were last removed.
	uint64_t swept_ns;

	struct hotspot *vm;
	bool has_sought_vm;
	TABLE(struct vm_entry) entries;
};

struct process_entry {
	intptr_t pid;

	// Not part of the key.
	struct jit_process *process;
};

struct jit {
	struct profile *prof;
	const struct live_symbols *symbols;
	bool has_set_switches, has_named_python;
	// As switches_set returns it.
	uint32_t asked;
	// Since 1970, by the coarse clock that files are stamped with.
	uint64_t start_ns;

	VEC(struct jit_process *) processes;
	TABLE(struct process_entry) by_pid;
	// The symbols of all maps, and the folders that may hold logs.
	struct strings texts, folders;
	// By module: an enum language.
	VEC(uint8_t) languages;
	// By stack: what it is folded to, or zero until that is needed.
	u32_vec folded;
	struct buffer text;
};

struct jit *jit_new(struct profile *prof, const struct live_symbols *symbols,
		    bool sets_switches)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	jit->prof = prof;
	jit->symbols = symbols;
	jit->has_set_switches = sets_switches;
	jit->asked = sets_switches ? switches_set() : 0;
	jit->start_ns =
		(uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
	return jit;
}

bool jit_has_set_switches(const struct jit *jit)
{
	return jit->has_set_switches;
}

static enum language language_of(struct jit *jit, uint32_t module)
{
	while (jit->languages.len <= module)
		vec_push(&jit->languages,
			 (uint8_t)language_of_module(profile_text(
				 jit->prof,
				 jit->prof->modules.at[jit->languages.len]
					 .path)));
	return jit->languages.at[module];
}

// A map that a program writes unasked, as other runtimes may, is not ours.
static bool has_our_files(struct jit *jit, const struct jit_process *process)
{
	const enum language language = language_of(jit, process->runtime);

	if (!jit->has_set_switches || process->keeps_files)
		return false;
	if (!process->was_seen)
		return !jit->asked;
	return language && language != LANGUAGE_JAVA &&
	       !(jit->asked >> language & 1);
}

static struct jit_process **process_slot(struct jit *jit, pid_t pid)
{
	const struct process_entry key = { .pid = pid };

	return &table_entry_before(&jit->by_pid, &key, process)->process;
}

static bool is_our_process(void *jit, pid_t pid)
{
	const struct jit_process *process = *process_slot(jit, pid);

	return process && has_our_files(jit, process);
}

static void remove_logs(struct jit *jit, const char *folder)
{
	switches_remove_logs(folder, jit->start_ns, is_our_process, jit);
}

static void forget_code(struct jit_process *process)
{
	address_space_clear(&process->names);
	process->map_bytes = 0;
	hotspot_free(TAKE(process->vm));
	process->has_sought_vm = false;
	table_clear(&process->entries);
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	remove_logs(jit, ".");
	for (str_id i = 1; i < strings_count(&jit->folders); i++)
		remove_logs(jit, strings_get(&jit->folders, i).at);
	vec_each (each, &jit->processes) {
		if (has_our_files(jit, *each))
			switches_remove_map((*each)->pid, jit->start_ns);
		forget_code(*each);
		free(*each);
	}
	vec_clear(&jit->processes);
	table_clear(&jit->by_pid);
	strings_clear(&jit->texts);
	strings_clear(&jit->folders);
	vec_clear(&jit->languages);
	vec_clear(&jit->folded);
	buffer_clear(&jit->text);
	free(jit);
}

void jit_add_process(struct jit *jit, pid_t pid, pid_t parent)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process->parent = *process_slot(jit, parent);
	process->keeps_files = process->parent && process->parent->keeps_files;
	*process_slot(jit, pid) = process;
	vec_push(&jit->processes, process);
}

// The first mapping of a runtime's library, or else of its program.
static const struct mapping *find_runtime(struct jit *jit,
					  const struct address_space *space)
{
	const struct mapping *found = NULL;

	vec_each (mapping, &space->mappings) {
		if (!language_of(jit, mapping->module))
			continue;

		const char *name = path_base(profile_text(
			jit->prof,
			jit->prof->modules.at[mapping->module].path));

		if (!strcmp(name, "libjvm.so") ||
		    !strcmp(name, "libcoreclr.so"))
			return mapping;
		found = found ?: mapping;
	}
	return found;
}

// Each worker thread has a log of its own, in whatever the folder is by then.
static void sweep_logs(struct jit *jit, struct jit_process *process,
		       struct task_id id)
{
	AUTO_FREE char *link = proc_path(id, "cwd");

	if (language_of(jit, process->runtime) != LANGUAGE_NODE ||
	    !has_our_files(jit, process) || !proc_link(link, &jit->text))
		return;

	AUTO_FREE char *first =
		process->swept_ns ? NULL : switches_log_folder(id);
	const char *const folders[] = { buffer_text(&jit->text), first };

	for (size_t i = 0; i < ARRAY_LEN(folders) && folders[i]; i++) {
		strings_intern(&jit->folders, span_of(folders[i]));
		remove_logs(jit, folders[i]);
	}
}

void jit_follow(struct jit *jit, struct task_id id,
		const struct address_space *space)
{
	if (!*process_slot(jit, id.pid))
		jit_add_process(jit, id.pid, 0);

	struct jit_process *process = *process_slot(jit, id.pid);
	const struct mapping *runtime = find_runtime(jit, space);

	process->was_seen = true;
	process->is_map_current = false;
	if (!runtime || runtime->module == process->runtime)
		return;
	forget_code(process);
	process->runtime = runtime->module;
	process->keeps_files |= switches_are_in_command(id);
	process->swept_ns = 0;
	sweep_logs(jit, process, id);
}

// Lines of "START SIZE NAME". Later code replaces what was at its address.
static void add_lines(struct jit *jit, struct jit_process *process,
		      struct span text)
{
	while (text.len) {
		struct span line = span_cut(&text, '\n');
		struct mapping range = { 0 };
		uint64_t size = 0;

		if (!span_to_hex(span_word(&line), &range.start) ||
		    !span_to_hex(span_word(&line), &size))
			continue;
		line = span_first(span_trim(line), LIMIT_NAME_BYTES);
		range.end = range.start + size;
		range.module =
			strings_intern(&jit->texts, span_cut(&line, '\0'));
		address_space_map(&process->names, &range);
	}
}

static void read_map(struct jit *jit, struct jit_process *process)
{
	AUTO_FREE char *path = mapped_perf_map(process->pid);
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);

	process->is_map_current = true;
	// An earlier process with this id may have left one.
	if (fd < 0 ||
	    (jit->has_set_switches && file_mtime_ns(&status) < jit->start_ns))
		return;
	if ((uint64_t)status.st_size < process->map_bytes)
		process->map_bytes = 0;
	jit->text.len = 0;
	while (process->map_bytes < (uint64_t)status.st_size) {
		char *room = buffer_room(&jit->text, CHUNK_BYTES);
		const ssize_t got =
			pread(fd, room, CHUNK_BYTES, (off_t)process->map_bytes);
		struct span text = { room, got > 0 ? (size_t)got : 0 };

		// The last line may be half written.
		text.len = span_find_last(text, '\n') + 1;
		if (!text.len)
			return;
		add_lines(jit, process, text);
		process->map_bytes += text.len;
	}
}

// What stands for a runtime's own work, in its module or in a stub that it
// made.
static uint32_t runtime_location(struct jit *jit, uint32_t module)
{
	struct profile *prof = jit->prof;
	const struct function function = {
		.name = profile_string(prof, RUNTIME_NAME),
		.module = profile_module_name(prof, module),
	};
	const struct frame frame = { .function = profile_function(prof,
								  &function) };

	return profile_named(prof, module, profile_frame(prof, &frame));
}

static uint32_t script_frame(struct profile *prof,
			     struct script_function script)
{
	struct span folder =
		span_first(script.file, span_find_last(script.file, '/'));
	// Many files are called __init__.py or index.js.
	const struct span place =
		span_after(script.file, span_find_last(folder, '/') + 1);
	AUTO_FREE char *scope =
		script.line ? xasprintf("%.*s:%llu", (int)place.len, place.at,
					(unsigned long long)script.line)
			    : xstrndup(place.at ?: "", place.len);
	const struct function function = {
		.name = profile_intern(prof, script.name),
		.module = profile_string(prof, JIT_NAME),
		.scope = profile_string(prof, scope)
	};

	return profile_frame(
		prof, &(struct frame){
			      .function = profile_function(prof, &function),
			      .kind = script.is_interpreted ? FRAME_INTERPRETED
							    : FRAME_GENERATED,
			      .file = profile_intern(prof, script.file) });
}

// A forked child goes on in the code that its parent has named.
static uint32_t locate_in_map(struct jit *jit, struct jit_process *process,
			      struct jit_frame at)
{
	const struct mapping *range = NULL;

	if (!process->is_map_current)
		read_map(jit, process);
	range = address_space_find(&process->names, at.run_addr);
	for (struct jit_process *above = process->parent;
	     !range && above && above->runtime == process->runtime;
	     above = above->parent) {
		read_map(jit, above);
		range = address_space_find(&above->names, at.run_addr);
	}
	if (!range)
		return 0;

	const struct span symbol = strings_get(&jit->texts, range->module);
	const struct script_function script = script_function_of(symbol);

	jit->has_named_python |= span_starts(symbol, "py::");
	if (script.name.len)
		return profile_named(jit->prof, at.module,
				     script_frame(jit->prof, script));
	return process->runtime ? runtime_location(jit, process->runtime) : 0;
}

static void find_vm(struct jit *jit, struct jit_process *process,
		    struct task_id id, const struct address_space *space)
{
	const struct live_symbols *symbols = jit->symbols;
	const struct mapping *code = find_runtime(jit, space);

	process->has_sought_vm = true;
	if (code)
		process->vm = hotspot_new(
			id,
			code->start + symbols->variable_named(
					      symbols->context, code->module,
					      code->module_addr,
					      "gHotSpotVMStructs"),
			code->start + symbols->variable_named(
					      symbols->context, code->module,
					      code->module_addr,
					      "gHotSpotVMTypes"));
}

// If it is due to be read again and that fails, as it does once the process has
// ended, it is to be left as it is.
static struct vm_entry *entry_at(struct jit_process *process, uint64_t run_addr,
				 bool *is_due_out)
{
	const struct vm_entry key = { .run_addr = run_addr };
	struct vm_entry *entry =
		table_entry_before(&process->entries, &key, read_ns);
	const uint64_t now_ns = monotonic_ns();

	*is_due_out = !entry->read_ns || now_ns > entry->read_ns + FRESH_NS;
	if (*is_due_out)
		entry->read_ns = now_ns;
	return entry;
}

static uint64_t interpreted_method(struct task_id id,
				   const struct unwind_request *request,
				   uint64_t frame_pointer)
{
	const uint64_t slot = frame_pointer - HOTSPOT_METHOD_SLOT;
	const uint64_t sp = request->registers[host.sp];
	uint64_t method = 0;

	if (!frame_pointer || slot < sp)
		return 0;
	if (slot - sp + sizeof(method) <= request->stack.len)
		memcpy(&method, request->stack.at + (slot - sp),
		       sizeof(method));
	else
		proc_copy(id, slot, &method, sizeof(method));
	return method;
}

static uint32_t locate_in_vm(struct jit *jit, struct jit_process *process,
			     struct task_id id,
			     const struct unwind_request *request,
			     struct jit_frame at)
{
	bool is_due = false;
	struct vm_entry *entry = entry_at(process, at.run_addr, &is_due);

	if (is_due)
		entry->code = hotspot_code_at(process->vm, id, at.run_addr,
					      &entry->method)
				      ?: entry->code;

	const enum hotspot_code code = entry->code;
	const uint64_t method =
		code == HOTSPOT_INTERPRETER
			? interpreted_method(id, request, at.frame_pointer)
			: entry->method;

	if (!code)
		return 0;
	if (code == HOTSPOT_STUB)
		return runtime_location(jit, process->runtime);
	entry = entry_at(process, method, &is_due);
	if (is_due && hotspot_method_name(process->vm, id, method, &jit->text))
		entry->frame = script_frame(
			jit->prof, (struct script_function){
					   .name = buffer_span(&jit->text) });
	// The interpreter is between two frames.
	if (!entry->frame)
		return code == HOTSPOT_INTERPRETER
			       ? runtime_location(jit, process->runtime)
			       : 0;

	struct frame frame = jit->prof->frames.at[entry->frame];

	if (code == HOTSPOT_INTERPRETER)
		frame.kind = FRAME_INTERPRETED;
	return profile_named(jit->prof, at.module,
			     profile_frame(jit->prof, &frame));
}

uint32_t jit_locate(struct jit *jit, struct task_id id,
		    const struct unwind_request *request,
		    struct jit_frame frame)
{
	struct jit_process *process = *process_slot(jit, id.pid);

	if (language_of(jit, process->runtime) == LANGUAGE_JAVA) {
		if (!process->has_sought_vm)
			find_vm(jit, process, id, request->space);
		return process->vm
			       ? locate_in_vm(jit, process, id, request, frame)
			       : 0;
	}
	if (!process->is_map_current &&
	    monotonic_ns() > process->swept_ns + FRESH_NS) {
		sweep_logs(jit, process, id);
		process->swept_ns = monotonic_ns();
	}
	return locate_in_map(jit, process, frame);
}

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
	const enum language language = language_of(jit, at->module);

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
	bool is_placed = has_script(prof, whole);
	uint32_t stack = 0;

	for (uint32_t i = whole; i; i = prof->stacks.at[i].caller) {
		const struct location at = *stack_location(prof, i);

		if (!is_folded(jit, &at)) {
			vec_push(&kept, prof->stacks.at[i].location);
		} else if (!is_placed) {
			vec_push(&kept, runtime_location(jit, at.module));
			is_placed = true;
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
