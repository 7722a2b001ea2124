// Keeps track of each module's source of names, and of the search for it.
#include "symbolize/state.h"

#include "base/file.h"

void source_accept(struct symbolizer *sym, uint32_t module, const char *path,
		   enum binary_status status)
{
	struct module *m = module_at(sym, module);

	m->status = status;
	m->binary = profile_string(sym->prof, path);
	// A forced binary keeps the words on why it does not fit.
	if (status != BINARY_FORCED)
		m->refusal = 0;
}

void source_accept_object(struct symbolizer *sym, uint32_t module,
			  struct object *obj, enum binary_status status)
{
	struct module *m = module_at(sym, module);

	source_accept(sym, module, object_info(obj)->path, status);
	if (module_is_file(m) && !module_build_id(m))
		m->binary_id =
			profile_string(sym->prof, object_info(obj)->build_id);

	const struct opened_binary key = { .path = m->binary,
					   .inode = object_info(obj)->inode };
	struct opened_binary *opened =
		table_entry_before(&sym->binaries, &key, binary);

	if (opened->binary)
		object_free(obj);
	else
		opened->binary = binary_new(obj, sym->search);
	sym->sources.at[module].binary = opened->binary;
}

void source_refuse(struct symbolizer *sym, uint32_t module, const char *path,
		   enum binary_status status, const char *format, ...)
{
	struct module *m = module_at(sym, module);

	if (binary_was_used(m->status) || (status <= m->status && m->refusal))
		return;

	AUTO_FREE char *why = FORMAT_ARGS(format);

	m->status = status;
	m->binary = profile_string(sym->prof, path);
	m->refusal = profile_string(sym->prof, why);
}

static void seek(struct symbolizer *sym, uint32_t module)
{
	static void (*const seekers[MODULE_KIND_COUNT])(struct symbolizer *,
							uint32_t) = {
		[MODULE_FILE] = seek_file,
		[MODULE_IMAGE] = seek_file,
		[MODULE_GMON] = seek_gmon,
		[MODULE_GMON_SHARED] = seek_gmon,
		[MODULE_KERNEL] = seek_kernel,
		[MODULE_KERNEL_MODULE] = seek_kernel_module,
		[MODULE_VDSO] = seek_vdso,
		[MODULE_JIT] = seek_jit,
	};
	struct module *m = module_at(sym, module);
	const struct module given = *m;

	if (!seekers[m->kind])
		return;
	m->status = BINARY_MISSING;
	m->refusal = 0;
	seekers[m->kind](sym, module);
	if (binary_was_used(m->status))
		return;
	if (!m->refusal)
		m->binary = 0;
	// What a stream says of its names' origin holds while they stay.
	if (binary_was_used(given.status) ||
	    (m->status == BINARY_MISSING && given.status != BINARY_NOT_SOUGHT))
		*m = given;
}

struct name_source *source_of(struct symbolizer *sym, uint32_t module)
{
	vec_extend(&sym->sources, sym->prof->modules.len);

	struct name_source *source = &sym->sources.at[module];
	struct module *m = module_at(sym, module);

	if (source->sought && source->sought_id == module_build_id(m))
		return source;
	if (source->sought)
		m->status = BINARY_NOT_SOUGHT;
	symtab_clear(&source->listed);
	*source = (struct name_source){ .sought = true,
					.sought_id = module_build_id(m),
					.language = language_of_module(
						module_path(sym, module)) };
	seek(sym, module);
	return source;
}

const struct symtab *source_symtab(struct name_source *source)
{
	return source->binary ? binary_symtab(source->binary) : &source->listed;
}

// The other kinds are sought by their samples, which are not all read yet.
static bool may_be_sought_early(const struct module *module)
{
	return module_is_file(module) || module->kind == MODULE_VDSO;
}

struct binary *symbolizer_binary(struct symbolizer *sym, uint32_t module)
{
	if (may_be_sought_early(module_at(sym, module)))
		return source_of(sym, module)->binary;
	return module < sym->sources.len ? sym->sources.at[module].binary
					 : NULL;
}

bool symbolizer_link_addr(struct symbolizer *sym, uint32_t module,
			  uint64_t addr, uint64_t *link_addr_out)
{
	const struct binary *binary = symbolizer_binary(sym, module);

	if (module_at(sym, module)->kind == MODULE_IMAGE) {
		if (!binary || !object_info(binary->object)->segments.len)
			return false;
		*link_addr_out =
			addr +
			object_info(binary->object)->segments.at->link_addr;
		return true;
	}
	if (may_be_sought_early(module_at(sym, module)))
		return binary &&
		       object_link_addr(binary->object, addr, link_addr_out);
	if (module >= sym->sources.len)
		return false;
	*link_addr_out = addr - sym->sources.at[module].bias;
	return binary || sym->sources.at[module].listed.symbols.len;
}

uint64_t symbolizer_module_addr(struct symbolizer *sym, uint32_t module,
				uint64_t link_addr)
{
	uint64_t of_zero = 0;

	// Each of a file's segments may lie at another distance.
	if (module_at(sym, module)->kind == MODULE_FILE)
		return object_file_off(symbolizer_binary(sym, module)->object,
				       link_addr);
	symbolizer_link_addr(sym, module, 0, &of_zero);
	return link_addr - of_zero;
}

struct object *source_open_object(struct symbolizer *sym, uint32_t module,
				  const char *path)
{
	struct object *obj = NULL;
	AUTO(error_free) struct error *err = object_open(path, &obj);

	// The message begins with the path, which is kept apart.
	if (err && file_is_regular(path))
		source_refuse(sym, module, path, BINARY_UNREADABLE, "%s",
			      err->message + strlen(path) + 2);
	return obj;
}
