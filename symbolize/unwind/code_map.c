#include "symbolize/unwind/code_map.h"

#include "base/file.h"
#include "model/names.h"
#include "model/runtime.h"
#include "symbolize/unwind/site.h"

enum {
	// In more code than this, a pointer is taken to lead to any function.
	LARGE_CODE_BYTES = 2 << 20,
};

struct code_map code_map_of(struct symbolizer *sym)
{
	const struct profile *prof = sym->prof;

	return (struct code_map){
		sym, xcalloc(prof->locations.len, sizeof(struct code_site)),
		xcalloc(prof->modules.len, sizeof(struct code_module)),
		prof->locations.len, .module_count = prof->modules.len
	};
}

void code_map_clear(struct code_map *map)
{
	for (uint32_t i = 0; i < map->module_count; i++) {
		code_module_clear(&map->modules[i]);
		if (module_at(map->sym, i)->kind == MODULE_NAMED)
			binary_free(map->modules[i].binary);
	}
	free(map->modules);
	free(map->sites);
}

// Text has its names, so nothing is claimed of this file: each use is checked.
static struct binary *open_named(struct symbolizer *sym, const char *path)
{
	struct object *obj = NULL;

	vec_each (given, &sym->options.binaries)
		if (!strcmp(path_base(*given), path_base(path)))
			path = *given;
	error_free(object_open(path, &obj));
	return obj ? binary_new(obj, sym->search) : NULL;
}

// Linkers put it after the program's own code, except lld with -flto.
static uint64_t find_static_libc(struct binary *binary)
{
	uint64_t start = 0;

	if (!(binary_traits(binary) >> TRAIT_STATIC & 1))
		return 0;
	vec_each (symbol, &binary_symtab(binary)->symbols) {
		if (start && !strcmp(symbol->name, "main"))
			return 0;
		if (!start && span_starts(span_of(symbol->name), "__libc_") &&
		    runtime_has_role(span_of(symbol->name), ROLE_LIBC_LANDMARK))
			start = symbol->start;
	}
	return start;
}

static struct code_module *module_of(struct code_map *map, uint32_t index)
{
	struct code_module *module = &map->modules[index];
	const struct module *given = module_at(map->sym, index);

	if (module->is_opened)
		return module;

	const bool is_named = given->kind == MODULE_NAMED;
	const char *path = module_path(map->sym, index);
	const enum runtime_module runtime = runtime_module(path);
	struct binary *binary = is_named ? open_named(map->sym, path)
					 : symbolizer_binary(map->sym, index);

	*module =
		(struct code_module){ index, .is_opened = true,
				      .is_system = runtime != RUNTIME_NONE &&
						   runtime != RUNTIME_OTHER,
				      .is_installed =
					      runtime_is_system_module(path) };
	if (binary && code_processor(binary)) {
		const struct object_info *info = object_info(binary->object);

		module->binary = binary;
		module->libc_addr =
			module->is_system ? 0 : find_static_libc(binary);
		module->is_large =
			info->text_end - info->text_start > LARGE_CODE_BYTES;
	} else if (is_named) {
		binary_free(binary);
	}
	return module;
}

static bool is_called(const char *symbol, const char *name)
{
	SCOPED(buffer_clear) struct buffer ours = { 0 };
	SCOPED(buffer_clear) struct buffer theirs = { 0 };

	plain_name(clone_origin((struct span){ symbol, strcspn(symbol, "@") }),
		   &ours);
	plain_name((struct span){ name, strcspn(name, "@") }, &theirs);
	return span_equal(buffer_span(&ours), buffer_span(&theirs));
}

// Whether the binary has that function at that address.
static bool confirm(const struct profile *prof, struct code_module *module,
		    uint64_t link_addr, uint32_t given)
{
	struct code_function *function = code_function_at(module, link_addr);
	const char *name = function_name(prof, given);
	size_t count = 0;

	if (!function->symbol || function->given)
		return function->symbol ? function->given == given
					: !strcmp(name, UNKNOWN_NAME);

	const struct symbol_alias *aliases = symtab_aliases(
		binary_symtab(module->binary), function->symbol, &count);
	bool fits = is_called(function->symbol->name, name);

	while (!fits && count)
		fits = is_called(aliases[--count].name, name);
	function->given = fits ? given : 0;
	return fits;
}

// perf and pprof give an offset in the file, or else a link address.
static void locate_named_frame(struct code_map *map, const struct location *at,
			       struct code_site *site)
{
	const struct profile *prof = map->sym->prof;
	const uint32_t given = outermost_function(prof, at);
	const char *name = function_name(prof, given);

	// Go, Java and their kin have dots in their names, and no tail calls.
	if (!at->addr || (strchr(name, '.') && !strstr(name, "::")))
		return;

	struct code_module *module = module_of(map, at->module);
	uint64_t link_addr = 0;

	site->is_unread = !module->is_installed &&
			  !runtime_has_role(span_of(name), ROLE_RESERVED);
	if (!module->binary)
		return;
	if (!object_link_addr(module->binary->object, at->addr, &link_addr) ||
	    !confirm(prof, module, link_addr, given)) {
		link_addr = at->addr;
		if (!confirm(prof, module, link_addr, given))
			return;
	}
	site->module = module;
	site->link_addr = link_addr;
	site->is_unread = false;
}

// A stream's names stand, with the callers that it gave, unless they are to be
// looked up again.
struct code_site *code_site_at(struct code_map *map, uint32_t location)
{
	struct symbolizer *sym = map->sym;
	struct code_site *site = &map->sites[location];

	if (site->is_read)
		return site;

	const struct location *at = &sym->prof->locations.at[location];
	const struct module *given = module_at(sym, at->module);

	site->is_read = true;
	site->kind = at->kind;
	map->has_named_addresses |= at->kind == LOCATION_NAMED && at->addr;
	if (sym->prof->frames.at[at->given].kind)
		return site;
	if (at->kind == LOCATION_NAMED && given->kind == MODULE_NAMED)
		locate_named_frame(map, at, site);
	if (at->kind == LOCATION_NAMED ||
	    (!module_is_gmon(given) &&
	     (!module_is_file(given) ||
	      (frame_is_named(sym->prof, at->given) && !sym->options.again))))
		return site;

	struct code_module *module = module_of(map, at->module);

	site->is_unread = !module->binary && !module->is_installed &&
			  !frame_is_named(sym->prof, at->given);
	if (module->binary &&
	    symbolizer_link_addr(sym, at->module, location_addr(at),
				 &site->link_addr))
		site->module = module;
	return site;
}

void code_map_open(struct code_map *map)
{
	for (uint32_t i = 0; i < map->site_count; i++)
		code_site_at(map, i);
	for (size_t i = 0; i < map->module_count; i++)
		if (map->modules[i].binary)
			binary_symtab(map->modules[i].binary);
}

struct code_function *code_holder(struct code_site *site)
{
	if (!site->function)
		site->function =
			code_function_at(site->module, site->link_addr);
	return site->function;
}

// Text has the return address or the byte before, as its tool pleased.
static void find_named_call(struct code_site *site)
{
	const struct call other =
		call_before(site->module->binary->object, site->link_addr);

	if (other.kind > site->call.kind)
		site->call = other;
}

struct code_site *code_call_at(struct code_map *map, uint32_t location)
{
	struct code_site *site = code_site_at(map, location);
	struct code_module *module = site->module;

	if (!module || site->has_call)
		return site;

	const struct unwind_site *unwound = site_if_known(
		map->sym->unwind_cache, code_processor(module->binary),
		module->index, map->sym->prof->locations.at[location].addr);

	site->has_call = true;
	site->call = unwound ? unwound->call
			     : call_before(module->binary->object,
					   site->link_addr + 1);
	if (site->kind == LOCATION_NAMED)
		find_named_call(site);
	if (site->call.kind == CALL_INDIRECT &&
	    site->call.target > site->link_addr &&
	    code_got_entry(module, site->call.target))
		site->call.kind = CALL_STUB;
	if (site->call.kind != CALL_DIRECT)
		return site;

	// A function that jumps may come back to itself by way of another.
	const struct symbol *called =
		symtab_find(binary_symtab(module->binary), site->call.target);

	if (called && called->start == site->call.target &&
	    (module->is_large || module->is_system ||
	     !code_has_jumps(code_function_at(module, called->start))))
		site->plain_bytes = (uint32_t)(called->end - called->start);
	return site;
}

bool code_site_has_frame(struct code_site *site)
{
	struct binary *binary = site->module->binary;

	// By its return, a function has put its caller's back. But the last
	// byte of a call may look like one.
	if (!site->knows_frame)
		site->has_frame =
			code_has_frame(code_holder(site), site->link_addr) &&
			(code_processor(binary)
					 ->decode(object_code(binary->object,
							      site->link_addr))
					 .effect != EFFECT_RETURN ||
			 call_was_found(call_before(binary->object,
						    site->link_addr + 1)));
	site->knows_frame = true;
	return site->has_frame;
}
