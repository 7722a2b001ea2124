#include "readers/perf/maps.h"

#define KERNEL_PATH "[kernel.kallsyms]"

void maps_clear(struct maps *maps)
{
	address_space_clear(&maps->kernel_extras);
	table_clear(&maps->without_build_id);
	listed_ids_clear(&maps->listed_ids);
	jit_reuse_clear(&maps->reuse);
}

static str_id listed_build_id(struct maps *maps, const struct module *module)
{
	struct profile *prof = maps->tasks->prof;
	struct header *header = maps->header;

	if (module->kind == MODULE_KERNEL)
		return profile_intern(
			prof,
			strings_get(&header->strings, header->kernel_build_id));
	return profile_intern(
		prof, header_build_id(header, strings_get(&prof->strings,
							  module->path)));
}

// `raw_build_id` is the map's own, and may be empty. Only a file needs the
// time.
static uint32_t add_module(struct maps *maps, struct module module,
			   struct span raw_build_id, uint64_t time_ns)
{
	struct profile *prof = maps->tasks->prof;
	SCOPED(buffer_clear) struct buffer hex = { 0 };

	buffer_put_hex_bytes(&hex, raw_build_id.at, raw_build_id.len);
	module.build_id = hex.len ? profile_intern(prof, buffer_span(&hex))
				  : listed_build_id(maps, &module);
	module.recorded_ns = maps->recorded_ns;
	module.beside = maps->beside;

	const bool is_withdrawn =
		listed_id_withdraw(&maps->listed_ids, prof, time_ns, &module);
	const uint32_t index = profile_module(prof, &module);

	if (!module.build_id && !is_withdrawn)
		table_intern(&maps->without_build_id, &index);
	return index;
}

void maps_finish(struct maps *maps)
{
	vec_each (index, &maps->without_build_id) {
		struct module *module = &maps->tasks->prof->modules.at[*index];

		if (!module->late_build_id)
			module->late_build_id = listed_build_id(maps, module);
	}
}

static void note_kernel_change(struct maps *maps)
{
	maps->shared_version = ++maps->tasks->last_version;
}

// The file offset is where the symbol that ends the name was, or zero if
// addresses were hidden. Before perf 3.14 the start is zero or junk.
static void map_kernel_text(struct maps *maps, const struct mmap_record *map)
{
	const struct module module = { .kind = MODULE_KERNEL,
				       .path = profile_intern(maps->tasks->prof,
							      map->code.path),
				       .low = map->code.file_off };
	const bool is_bounded = module.low && module.low < map->code.end;
	const uint64_t start = is_bounded ? module.low : 0;

	maps->kernel_text = (struct mapping){
		start, is_bounded ? map->code.end : UINT64_MAX, start,
		add_module(maps, module, map->build_id, 0)
	};
}

static void map_in_kernel(struct maps *maps, const struct mmap_record *map)
{
	if (span_starts(map->code.path, KERNEL_PATH)) {
		map_kernel_text(maps, map);
	} else if (path_is_kernel_module(map->code.path)) {
		const struct module module = { .kind = MODULE_KERNEL_MODULE,
					       .path = profile_intern(
						       maps->tasks->prof,
						       map->code.path),
					       .low = map->code.start };

		address_space_map(
			&maps->kernel_extras,
			&(struct mapping){
				map->code.start, map->code.end, 0,
				add_module(maps, module, map->build_id, 0) });
	}
	note_kernel_change(maps);
}

// A JIT announces its dump by mapping it: ".../jit-PID.dump".
static bool is_jitdump(struct span path)
{
	return span_ends(path, ".dump") &&
	       span_starts(span_after(path, span_find_last(path, '/') + 1),
			   "jit-");
}

static uint32_t jit_module(struct maps *maps,
			   const struct perf_process *process)
{
	AUTO_FREE char *perf_map = mapped_perf_map(process->pid);
	const struct module module = {
		.kind = MODULE_JIT,
		.path = process->jitdump
				?: profile_string(maps->tasks->prof, perf_map),
		.low = (uint32_t)process->pid
	};

	return add_module(maps, module, span_of(""), 0);
}

// The dump also describes the code in memory that was mapped before it.
static void adopt_jitdump(struct maps *maps, struct perf_process *process,
			  struct span path)
{
	struct profile *prof = maps->tasks->prof;
	const str_id jitdump = profile_intern(prof, path);

	if (process->jitdump == jitdump)
		return;
	process->jitdump = jitdump;

	const uint32_t module = jit_module(maps, process);
	struct address_space *space = tasks_edit_maps(maps->tasks, process);

	vec_each (mapping, &space->mappings)
		if (prof->modules.at[mapping->module].kind == MODULE_JIT)
			mapping->module = module;
	// perf's usual clock is not the one that JITs read.
	if (maps->unwinder && maps->header->attrs.has_monotonic_times)
		jit_reuse_add(&maps->reuse, maps->unwinder, module);
}

static uint32_t file_module(struct maps *maps, const struct mmap_record *map,
			    uint64_t time_ns)
{
	const struct span path = mapped_file(map->code.path);
	const struct module module = {
		.kind = mapped_is_vdso(path) ? MODULE_VDSO : MODULE_FILE,
		.path = profile_intern(maps->tasks->prof, path),
		.inode = map->code.inode
	};

	return add_module(maps, module, map->build_id, time_ns);
}

static void map_in_process(struct maps *maps, const struct mmap_record *map,
			   uint64_t time_ns)
{
	struct perf_process *process = tasks_process(maps->tasks, map->pid);
	struct mapping mapping = { map->code.start, map->code.end,
				   map->code.file_off, 0 };

	if (is_jitdump(map->code.path)) {
		adopt_jitdump(maps, process, map->code.path);
		return;
	}
	if (mapped_has_no_file(map->code.path)) {
		mapping.module = jit_module(maps, process);
		mapping.module_addr = map->code.start;
	} else {
		mapping.module = file_module(maps, map, time_ns);
	}
	// Old kernels give the vdso's address as its offset.
	if (mapped_is_vdso(map->code.path))
		mapping.module_addr = 0;
	mapped_add(maps->tasks->prof, tasks_edit_maps(maps->tasks, process),
		   &mapping);
}

void maps_read_mmap(struct maps *maps, const struct item *item,
		    struct cursor *in)
{
	const struct mmap_record map =
		perf_read_mmap(in, item->type, item->misc);

	if (cursor_failed(in) || item->misc & MISC_MMAP_DATA)
		return;
	if (item_mode(item) == MODE_KERNEL)
		map_in_kernel(maps, &map);
	else if (item_mode(item) <= MODE_USER)
		map_in_process(maps, &map, item->time_ns);
}

// A BPF program or a trampoline: one function, which is a module of its own.
void maps_read_ksymbol(struct maps *maps, struct cursor *in)
{
	enum {
		KSYMBOL_REMOVED = 1
	};
	struct profile *prof = maps->tasks->prof;
	struct mapping mapping = { .start = cursor_u64(in) };

	mapping.end = add_saturating(mapping.start, cursor_u32(in));
	cursor_skip(in, sizeof(uint16_t));

	const bool is_removed = cursor_u16(in) & KSYMBOL_REMOVED;
	const struct span name = cursor_text(in, cursor_left(in));

	if (cursor_failed(in) || !name.len)
		return;
	if (!is_removed)
		mapping.module = profile_module(
			prof,
			&(struct module){ .kind = MODULE_NAMED,
					  .path = profile_intern(prof, name) });
	address_space_map(&maps->kernel_extras, &mapping);
	note_kernel_change(maps);
}

static const struct mapping *find_in_kernel(struct maps *maps,
					    uint64_t run_addr)
{
	const struct mapping *extra =
		address_space_find(&maps->kernel_extras, run_addr);
	const struct mapping *text = &maps->kernel_text;

	if (extra && extra->module)
		return extra;
	// Where kernel addresses are hidden, perf writes no map for them.
	if (!text->module)
		map_kernel_text(maps,
				&(struct mmap_record){
					.code.path = span_of(KERNEL_PATH) });
	return run_addr >= text->start && run_addr < text->end ? text : NULL;
}

static const struct mapping *find_in_process(struct space *space,
					     uint64_t run_addr)
{
	if (run_addr >= space->recent.start && run_addr < space->recent.end)
		return &space->recent;

	const struct mapping *mapping =
		address_space_find(&space->maps, run_addr);

	if (mapping)
		space->recent = *mapping;
	return mapping;
}

static uint32_t locate_ksymbol(struct profile *prof, uint32_t module)
{
	const struct function function = {
		.name = prof->modules.at[module].path,
		.module = profile_module_name(prof, module)
	};
	const struct frame frame = { .function = profile_function(prof,
								  &function) };

	return profile_named(prof, module, profile_frame(prof, &frame));
}

static uint32_t unmapped_module(struct maps *maps, enum cpu_mode mode)
{
	struct profile *prof = maps->tasks->prof;

	if (mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
		return profile_module(
			prof, &(struct module){ .kind = MODULE_UNMAPPED,
						.path = profile_string(
							prof, GUEST_NAME) });
	maps->unmapped = maps->unmapped ?: profile_unmapped(prof);
	return maps->unmapped;
}

void maps_add_leaf(struct maps *maps, struct space *space, enum cpu_mode mode,
		   uint64_t run_addr, struct sample_stack *trace)
{
	struct profile *prof = maps->tasks->prof;
	const struct mapping *mapping = NULL;

	if (mode == MODE_KERNEL)
		mapping = find_in_kernel(maps, run_addr);
	else if (mode <= MODE_USER)
		mapping = find_in_process(space, run_addr);
	if (mapping && maps->reuse.timelines.len)
		mapping =
			jit_reuse_find(&maps->reuse, mapping->module, run_addr)
				?: mapping;
	if (!mapping) {
		trace->addr = run_addr;
		trace->module = unmapped_module(maps, mode);
	} else if (prof->modules.at[mapping->module].kind == MODULE_NAMED) {
		trace->callers =
			profile_stack(prof, trace->callers,
				      locate_ksymbol(prof, mapping->module));
	} else {
		trace->addr = mapping_module_addr(mapping, run_addr);
		trace->module = mapping->module;
	}
}

bool maps_is_in_loader(const struct maps *maps, const struct space *space,
		       uint64_t run_addr)
{
	const struct profile *prof = maps->tasks->prof;
	const struct mapping *mapping =
		address_space_find(&space->maps, run_addr);

	if (!mapping)
		return false;

	const struct span name = span_of(path_base(
		profile_text(prof, prof->modules.at[mapping->module].path)));

	// glibc's and musl's, and Android's.
	return (span_starts(name, "ld") &&
		span_find(name, ".so") != SPAN_NOT_FOUND) ||
	       span_is(name, "linker") || span_is(name, "linker64");
}
