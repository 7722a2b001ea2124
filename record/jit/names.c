// Names generated code, from a perf map or from a virtual machine.
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "record/jit/state.h"

enum {
	CHUNK_BYTES = 256 * 1024
};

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

uint32_t jit_runtime_location(struct jit *jit, uint32_t module)
{
	struct profile *prof = jit->prof;
	const struct function function = {
		.name = profile_string(prof, RUNTIME_NAME),
		.module = profile_module_name(prof, module),
	};

	return profile_locate_function(prof, module, &function, FRAME_NATIVE);
}

static uint32_t script_frame(struct profile *prof,
			     struct script_function script)
{
	struct span folder =
		span_first(script.file, span_find_last(script.file, '/'));
	// Many files are called __init__.py or index.js.
	const struct span path_end =
		span_after(script.file, span_find_last(folder, '/') + 1);
	AUTO_FREE char *scope =
		script.line
			? xasprintf("%.*s:%llu", (int)path_end.len, path_end.at,
				    (unsigned long long)script.line)
			: xstrndup(path_end.at ?: "", path_end.len);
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
	return process->runtime ? jit_runtime_location(jit, process->runtime)
				: 0;
}

static void find_vm(struct jit *jit, struct jit_process *process,
		    struct task_id id, const struct address_space *space)
{
	const struct live_symbols *symbols = jit->symbols;
	const struct mapping *code = jit_find_runtime(jit, space);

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
		return jit_runtime_location(jit, process->runtime);
	entry = entry_at(process, method, &is_due);
	if (is_due && hotspot_method_name(process->vm, id, method, &jit->text))
		entry->frame = script_frame(
			jit->prof, (struct script_function){
					   .name = buffer_span(&jit->text) });
	// The interpreter is between two frames.
	if (!entry->frame)
		return code == HOTSPOT_INTERPRETER
			       ? jit_runtime_location(jit, process->runtime)
			       : 0;

	struct frame frame = jit->prof->frames.at[entry->frame];

	if (code == HOTSPOT_INTERPRETER)
		frame.kind = FRAME_INTERPRETED;
	return profile_locate_frame(jit->prof, at.module, &frame);
}

uint32_t jit_locate(struct jit *jit, struct task_id id,
		    const struct unwind_request *request,
		    struct jit_frame frame)
{
	struct jit_process *process = *jit_process_slot(jit, id.pid);

	if (jit_language_of(jit, process->runtime) == LANGUAGE_JAVA) {
		if (!process->has_sought_vm)
			find_vm(jit, process, id, request->space);
		return process->vm
			       ? locate_in_vm(jit, process, id, request, frame)
			       : 0;
	}
	if (!process->is_map_current)
		jit_sweep_logs_if_due(jit, process, id);
	return locate_in_map(jit, process, frame);
}
