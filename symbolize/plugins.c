// Where a profile lists only its last maps, a library that was loaded on
// request may have taken the addresses, and so the samples, of one that was
// unloaded.
#include <elf.h>

#include "model/runtime.h"
#include "symbolize/code/processor.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

// Data amid the code can make a few samples seem not to fit.
#define MOST_STRAY_SHARE 0.02

enum {
	MOST_ROWS_EXAMINED = 2000
};

struct loaded_file {
	uint32_t module;
	struct object *object;
	// It was loaded with the program.
	bool is_linked;
};

typedef VEC(struct loaded_file) loaded_file_vec;

static void files_clear(loaded_file_vec *files)
{
	vec_each (file, files)
		object_free(file->object);
	vec_clear(files);
}

// Many of the system's libraries can unload one too, and hardly ever do.
static bool own_code_unloads(struct symbolizer *sym)
{
	static const char name[] = "dlclose";

	for (uint32_t i = 1; i < sym->prof->modules.len; i++) {
		const struct binary *binary =
			runtime_is_system_module(module_path(sym, i))
				? NULL
				: symbolizer_binary(sym, i);
		struct object_section names;

		if (binary &&
		    object_section(binary->object, ".dynstr", &names) &&
		    memmem(names.bytes.at, names.bytes.len, name, sizeof(name)))
			return true;
	}
	return false;
}

static void open_files(const struct symbolizer *sym, loaded_file_vec *files)
{
	for (uint32_t i = 1; i < sym->prof->modules.len; i++) {
		const struct module *module = module_at(sym, i);
		const str_id path = binary_was_used(module->status)
					    ? module->binary
					    : module->path;
		struct object *obj =
			module->kind == MODULE_FILE
				? search_open(profile_text(sym->prof, path))
				: NULL;

		if (obj)
			vec_push(files, (struct loaded_file){ i, obj, false });
	}
}

static bool goes_by(const struct loaded_file *file, const char *name)
{
	AUTO_VEC text_vec own = { 0 };

	object_dynamic_names(file->object, DT_SONAME, &own);
	return !strcmp(path_base(own.len ? own.at[0]
					 : object_info(file->object)->path),
		       path_base(name));
}

static void mark_linked(loaded_file_vec *files, struct loaded_file *file)
{
	AUTO_VEC text_vec needed = { 0 };

	file->is_linked = true;
	object_dynamic_names(file->object, DT_NEEDED, &needed);
	vec_each (name, &needed)
		vec_each (other, files)
			if (!other->is_linked && goes_by(other, *name))
				mark_linked(files, other);
}

// Whether no instruction starts there. False where that cannot be told.
static bool is_off_instruction(struct binary *binary, uint64_t link_addr)
{
	const struct processor *processor =
		processor_of(object_info(binary->object)->machine);
	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), link_addr);

	if (!symbol)
		return !(binary_traits(binary) & 1U << TRAIT_STRIPPED);

	const struct span code = object_code(binary->object, symbol->start);
	const uint64_t wanted = link_addr - symbol->start;
	size_t at = 0;

	for (size_t size = 1; processor && size && at < wanted; at += size)
		size = processor->decode(span_after(code, at)).size;
	return at > wanted;
}

static bool holds_others_samples(struct symbolizer *sym, uint32_t module)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t all = 0, strays = 0, link_addr = 0;
	size_t rows = 0;

	vec_each (row, &sym->prof->rows) {
		const struct location *leaf =
			stack_location(sym->prof, row->stack);

		if (leaf->module != module || leaf->kind != LOCATION_POINT)
			continue;
		if (!binary || rows++ == MOST_ROWS_EXAMINED)
			break;
		all += row->cost.samples;
		if (!symbolizer_link_addr(sym, module, leaf->addr,
					  &link_addr) ||
		    is_off_instruction(binary, link_addr))
			strays += row->cost.samples;
	}
	return strays > 1 && (double)strays > MOST_STRAY_SHARE * (double)all;
}

static void doubt_names(struct profile *prof, uint32_t module)
{
	vec_each (at, &prof->locations) {
		struct frame frame = prof->frames.at[at->frame];

		if (at->module != module || frame.reason)
			continue;
		frame.other_names = profile_string(prof, UNLOADED_NAME);
		at->frame = profile_frame(prof, &frame);
	}
}

void mark_plugins(struct symbolizer *sym)
{
	SCOPED(files_clear) loaded_file_vec files = { 0 };
	bool has_program = false;

	if (!own_code_unloads(sym))
		return;
	open_files(sym, &files);
	vec_each (file, &files)
		if (object_has_section(file->object, ".interp") &&
		    !mapped_is_library(module_path(sym, file->module))) {
			mark_linked(&files, file);
			has_program = true;
		}
	vec_each (file, &files) {
		if (!has_program || file->is_linked ||
		    !binary_was_used(module_at(sym, file->module)->status) ||
		    runtime_module(module_path(sym, file->module)))
			continue;
		module_at(sym, file->module)->traits |= 1U << TRAIT_PLUGIN;
		if (holds_others_samples(sym, file->module))
			doubt_names(sym->prof, file->module);
	}
}
