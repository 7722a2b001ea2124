#include "record/code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "model/mapped.h"
#include "model/runtime.h"
#include "record/calls/stacks.h"

enum {
	MOST_KNOWN_CALLERS = 4096,
	MOST_HELD_FILES = 500,
	// Copies take memory, and no thread is polled while one is made.
	LARGEST_COPY_BYTES = 64 << 20,
	MOST_COPIED_BYTES = 256 << 20,
	// So much of a live stack is read at a time.
	WINDOW_BYTES = 4096,
};

void live_code_clear(struct live_code *code)
{
	table_clear(&code->files);
	table_clear(&code->callers);
	vec_clear(&code->run_addrs);
	vec_clear(&code->frame_pointers);
	jit_free(TAKE(code->jit));
	buffer_clear(&code->text);
	buffer_clear(&code->restored_stack);
}

// The mapped file itself, or -1. Its path may lead to another file, or to none:
// it may have been replaced, or lie in another mount namespace.
static int open_mapped_file(struct task_id id, const struct mapped_code *map,
			    const char *path, struct stat *status_out)
{
	AUTO_FREE char *rooted = proc_path(id, "root%s", path);
	AUTO_FREE char *program = proc_path(id, "exe");
	// Only root may follow this one.
	AUTO_FREE char *mapped = proc_path(id, "map_files/%" PRIx64 "-%" PRIx64,
					   map->start, map->end);
	const char *const ways[] = { rooted, path, program, mapped };

	for (size_t i = 0; i < ARRAY_LEN(ways); i++) {
		const int fd = file_open_regular(ways[i], status_out);

		if (fd >= 0 &&
		    (status_out->st_ino == map->inode || ways[i] == mapped))
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return -1;
}

// `cp` writes into the file that is there, so holding that would keep nothing.
// Returns -1 for the system's files, which are only ever replaced whole.
static int copy_file(struct live_code *code, int fd, const char *path,
		     off_t size)
{
	if (size > LARGEST_COPY_BYTES ||
	    code->copied_bytes + (uint64_t)size > MOST_COPIED_BYTES ||
	    runtime_is_system_module(path) ||
	    span_starts(span_of(path), "/usr/bin/"))
		return -1;

	int copy = memfd_create("binary", MFD_CLOEXEC);

	if (copy >= 0 && !file_copy(fd, copy, size))
		file_close(&copy);
	if (copy >= 0)
		code->copied_bytes += (uint64_t)size;
	return copy;
}

// The file is held from now on, since it may be gone by the end.
static void hold_file(struct live_code *code, int fd, off_t size,
		      struct module *module)
{
	held_file_vec *files = code->symbols->held_files;
	AUTO_FREE char *by_fd = xasprintf("/proc/self/fd/%d", fd);
	AUTO_FREE char *build_id = code->symbols->build_id(by_fd);
	struct stat status;

	module->build_id = profile_string(code->prof, build_id);
	if (module->build_id)
		module->inode = 0;
	if (files->len >= MOST_HELD_FILES)
		return;

	const char *path = profile_text(code->prof, module->path);
	int held = copy_file(code, fd, path, size);

	if (held < 0)
		held = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fstat(held, &status))
		return;
	// Without a build id, a later build in the same inode needs another.
	vec_each (other, files)
		if (module->inode && other->inode == module->inode &&
		    !strcmp(other->path, path))
			module->inode = file_mtime_ns(&status);
	vec_push(files, (struct held_file){ xstrdup(path), TAKE(build_id),
					    module->inode, held,
					    file_mtime_ns(&status) });
}

static uint32_t vdso_module(struct live_code *code, str_id path)
{
	AUTO_FREE char *build_id =
		code->symbols->build_id(profile_text(code->prof, path));

	return profile_module(
		code->prof, &(struct module){ .kind = MODULE_VDSO,
					      .path = path,
					      .build_id = profile_string(
						      code->prof, build_id) });
}

uint32_t live_code_file(struct live_code *code, struct task_id id,
			const struct mapped_code *map)
{
	const struct known_file key = {
		.inode = map->inode,
		.path = profile_intern(code->prof, mapped_file(map->path))
	};
	struct known_file *file =
		table_entry_before(&code->files, &key, module);

	if (mapped_is_vdso(map->path))
		return file->module =
			       file->module ?: vdso_module(code, key.path);

	struct module module = { .kind = MODULE_FILE,
				 .path = key.path,
				 .inode = map->inode };
	struct stat status;
	SCOPED(file_close)
	int fd = open_mapped_file(id, map, profile_text(code->prof, key.path),
				  &status);

	if (fd >= 0 && (file_mtime_ns(&status) != file->mtime_ns ||
			(uint64_t)status.st_size != file->size)) {
		file->mtime_ns = file_mtime_ns(&status);
		file->size = (uint64_t)status.st_size;
		file->module = 0;
		hold_file(code, fd, status.st_size, &module);
	}
	if (!file->module)
		file->module = profile_module(code->prof, &module);
	return file->module;
}

void live_code_map(struct live_code *code, struct address_space *space,
		   struct task_id id, const struct mapped_code *map)
{
	struct profile *prof = code->prof;
	struct mapping mapping = { .start = map->start, .end = map->end };

	if (mapped_is_vdso(map->path)) {
		mapping.module = live_code_file(code, id, map);
	} else if (map->inode && !mapped_has_no_file(map->path)) {
		mapping.module = live_code_file(code, id, map);
		mapping.module_addr = map->file_off;
	} else {
		AUTO_FREE char *path = mapped_perf_map(id.pid);

		mapping.module = profile_module(
			prof,
			&(struct module){ .kind = MODULE_JIT,
					  .path = profile_string(prof, path),
					  .low = (uint64_t)id.pid });
		mapping.module_addr = map->start;
	}
	mapped_add(prof, space, &mapping);
}

void live_code_read_maps(struct live_code *code, struct address_space *space,
			 struct task_id id)
{
	struct mapped_code map;

	if (!proc_file(id, "maps", &code->text))
		return;
	address_space_clear(space);
	for (struct span rest = buffer_span(&code->text);
	     mapped_next_code(&rest, &map);)
		live_code_map(code, space, id, &map);
}

// The part of a thread's stack that was last read from it.
struct stack_window {
	struct task_id id;
	uint64_t run_addr;
	struct buffer *bytes;
	uint64_t hash;
	// The frames so far; and at the first reading, their number and the
	// address.
	const u64_vec *run_addrs;
	size_t copied;
	uint64_t first_addr;
};

static struct span read_live_stack(void *context, uint64_t run_addr,
				   size_t size)
{
	struct stack_window *window = context;

	if (!window->copied) {
		window->copied = window->run_addrs->len;
		window->first_addr = run_addr;
	}
	if (run_addr < window->run_addr ||
	    run_addr - window->run_addr + size > window->bytes->len) {
		window->run_addr = run_addr;
		proc_memory(window->id, run_addr, WINDOW_BYTES, window->bytes);
	}

	const struct span bytes =
		span_first(span_after(buffer_span(window->bytes),
				      run_addr - window->run_addr),
			   size);

	if (bytes.len)
		window->hash =
			hash_bytes(bytes.at, bytes.len, window->hash) | 1;
	return bytes;
}

struct code_window {
	struct task_id id;
	char bytes[16];
};

static struct span read_live_code(void *context, uint64_t run_addr, size_t size)
{
	struct code_window *window = context;

	size = MIN(size, sizeof(window->bytes));
	return (struct span){
		window->bytes,
		proc_copy(window->id, run_addr, window->bytes, size) ? size : 0
	};
}

static struct unwound_stack unwind(struct live_code *code, struct task_id id,
				   struct unwind_request request)
{
	const struct unwinder *unwinder = &code->symbols->unwinder;
	struct stack_window window = { .id = id,
				       .bytes = &code->text,
				       .run_addrs = &code->run_addrs };
	const struct stack_reader reader = { read_live_stack, &window };
	struct code_window instructions = { .id = id };
	const struct stack_reader code_reader = { read_live_code,
						  &instructions };
	struct unwound_stack found = { .unwind = UNWIND_CUT,
				       .all_mapped = true };

	code->text.len = 0;
	code->run_addrs.len = code->frame_pointers.len = 0;
	request.beyond = &reader;
	request.code = &code_reader;
	request.generated_keeps_fp =
		code->jit && jit_has_set_switches(code->jit);
	request.frame_pointers_out = code->jit ? &code->frame_pointers : NULL;
	if (request.machine == MACHINE_OTHER)
		vec_push(&code->run_addrs, request.pc);
	else
		found.unwind = unwinder->unwind(unwinder->context, &request,
						&code->run_addrs);
	found.read_later = window.hash;
	if (window.copied && window.copied <= code->run_addrs.len &&
	    request.recent_sp) {
		const uint64_t place[] = {
			window.first_addr, code->run_addrs.at[window.copied - 1]
		};

		found.copied = window.copied;
		found.place =
			hash_bytes(place, sizeof(place), (uint64_t)id.pid);
	}
	return found;
}

static uint32_t *callers_at(struct live_code *code, uint64_t place)
{
	if (code->callers.len > MOST_KNOWN_CALLERS)
		table_clear(&code->callers);
	return &table_entry_before(&code->callers,
				   &(struct known_callers){ .place = place },
				   stack)
			->stack;
}

struct unwound_stack live_code_unwind(struct live_code *code, struct task_id id,
				      struct unwind_request request)
{
	struct profile *prof = code->prof;

	if (code->has_hooks && hooks_hold(code, request.space, request.pc))
		return (struct unwound_stack){ hooks_stack(prof), UNWIND_WHOLE,
					       .all_mapped = true };
	if (code->has_hooks)
		hooks_restore_returns(code, id, &request);

	struct unwound_stack found = unwind(code, id, request);

	// Its callers were overwritten before they could be read.
	if (found.copied && found.unwind >= UNWIND_CUT &&
	    *callers_at(code, found.place)) {
		code->run_addrs.len = found.copied;
		found.stack = *callers_at(code, found.place);
		found.unwind = UNWIND_GUESSED;
	}
	if (code->jit) {
		jit_follow(code->jit, id, request.space);
		vec_extend(&code->frame_pointers, code->run_addrs.len);
	}
	for (size_t i = code->run_addrs.len; i-- > 0;) {
		uint64_t addr = code->run_addrs.at[i];
		const struct mapping *mapping =
			address_space_find(request.space, addr);
		uint32_t module = 0, named = 0;

		if (i + 1 == found.copied && found.unwind < UNWIND_CUT)
			*callers_at(code, found.place) = found.stack;
		if (mapping) {
			module = mapping->module;
			addr = mapping_module_addr(mapping, addr);
		} else {
			module = profile_unmapped(prof);
			found.all_mapped = false;
		}
		if (code->jit && prof->modules.at[module].kind == MODULE_JIT)
			named = jit_locate(
				code->jit, id, &request,
				(struct jit_frame){
					module, addr,
					code->frame_pointers.at[i] });
		if (!code->preloaded ||
		    prof->modules.at[module].path != code->preloaded)
			found.stack = profile_stack(
				prof, found.stack,
				named ?: profile_point(prof, module, addr));
	}
	return found;
}
