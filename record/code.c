#include "record/code.h"

#include <sys/stat.h>

#include "model/mapped.h"

void code_clear(struct code *code)
{
	table_clear(&code->files);
	vec_clear(&code->run_addrs);
	buffer_clear(&code->text);
}

// The build id is read now, while the file is still the one that was mapped.
static uint32_t new_file_module(struct code *code, str_id path, uint64_t inode)
{
	const char *name = profile_text(code->prof, path);
	const bool is_vdso = mapped_is_vdso(span_of(name));
	struct module module = { .kind = is_vdso ? MODULE_VDSO : MODULE_FILE,
				 .path = path };
	struct stat status;

	if (is_vdso || (!stat(name, &status) && status.st_ino == inode)) {
		AUTO_FREE char *build_id = code->symbols->build_id(name);

		module.build_id = profile_string(code->prof, build_id);
	}
	if (!module.build_id)
		module.inode = inode;
	return profile_module(code->prof, &module);
}

static uint32_t file_module(struct code *code, const struct code_map *map)
{
	const struct known_file key = {
		.inode = map->inode,
		.path = profile_intern(code->prof, mapped_file(map->path))
	};
	struct known_file *file =
		table_entry_before(&code->files, &key, module);

	if (!file->module)
		file->module = new_file_module(code, key.path, key.inode);
	return file->module;
}

void code_map(struct code *code, struct address_space *space, pid_t pid,
	      const struct code_map *map)
{
	struct profile *prof = code->prof;
	struct mapping mapping = { .start = map->start, .end = map->end };

	if (mapped_is_vdso(map->path)) {
		mapping.module = file_module(code, map);
	} else if (map->inode && !mapped_has_no_file(map->path)) {
		mapping.module = file_module(code, map);
		mapping.module_addr = map->file_off;
	} else {
		AUTO_FREE char *path = mapped_perf_map(pid);

		mapping.module = profile_module(
			prof,
			&(struct module){ .kind = MODULE_JIT,
					  .path = profile_string(prof, path),
					  .low = (uint64_t)pid });
		mapping.module_addr = map->start;
	}
	address_space_map(space, &mapping);
}

void code_read_maps(struct code *code, struct address_space *space,
		    struct task_id id)
{
	struct code_map map;

	if (!proc_maps(id, &code->text))
		return;
	address_space_clear(space);
	for (struct span rest = buffer_span(&code->text);
	     proc_next_code_map(&rest, &map);)
		code_map(code, space, id.pid, &map);
}

static enum unwind unwind(struct code *code,
			  const struct unwind_request *request)
{
	const struct unwinder *unwinder = &code->symbols->unwinder;

	if (request->machine != MACHINE_OTHER)
		return unwinder->unwind(unwinder->context, request,
					&code->run_addrs);
	code->run_addrs.len = 0;
	vec_push(&code->run_addrs, request->pc);
	return UNWIND_CUT;
}

bool code_place(struct code *code, const struct unwind_request *request,
		struct place *place_out)
{
	struct profile *prof = code->prof;
	bool all_mapped = true;

	*place_out = (struct place){ .unwind = unwind(code, request) };
	for (size_t i = code->run_addrs.len; i-- > 0;) {
		uint64_t addr = code->run_addrs.at[i];
		const struct mapping *mapping =
			address_space_find(request->space, addr);
		uint32_t module = 0;

		if (mapping) {
			module = mapping->module;
			addr = mapping_module_addr(mapping, addr);
		} else {
			module = profile_module(
				prof,
				&(struct module){ .kind = MODULE_UNMAPPED });
			all_mapped = false;
		}
		place_out->stack =
			profile_stack(prof, place_out->stack,
				      profile_point(prof, module, addr));
	}
	return all_mapped;
}
