#include "symbolize/object/origins.h"

#include <elf.h>

#include "model/names.h"
#include "symbolize/find/binary.h"

// A frame of the profile, with its symbol where the binary is at hand.
struct site {
	uint32_t frame;
	const struct symbol *symbol;
	const struct symtab *symtab;
	// One more than the index of the next site of that name.
	uint32_t next;
};

struct name {
	struct digest digest;
	// Not part of the key: one more than the index of its first site.
	uint32_t first;
};

struct origins {
	const struct profile *prof;
	VEC(struct site) sites;
	TABLE(struct name) names;
	// Some sites are known only by a name as people read it.
	bool has_readable_names;
};

static struct name name_of(const char *text)
{
	return (struct name){ .digest = digest_bytes(text, strlen(text), 0) };
}

static void add_site(struct origins *origins, struct symbolizer *sym,
		     const struct location *at)
{
	const struct profile *prof = origins->prof;
	const struct frame *frame =
		&prof->frames.at[outermost_frame(prof, at->frame)];
	struct binary *binary = at->kind == LOCATION_NAMED
					? NULL
					: symbolizer_binary(sym, at->module);
	struct site site = { .frame = at->frame };
	uint64_t link_addr = 0;

	if (binary && symbolizer_link_addr(sym, at->module, location_addr(at),
					   &link_addr)) {
		site.symtab = binary_symtab(binary);
		site.symbol = symtab_find(site.symtab, link_addr);
	}

	const struct name key = name_of(
		site.symbol ? site.symbol->name
			    : profile_text(prof, frame_symbol(prof, frame)));
	struct name *name = table_entry_before(&origins->names, &key, first);

	origins->has_readable_names |= !site.symbol;
	site.next = name->first;
	vec_push(&origins->sites, site);
	name->first = (uint32_t)origins->sites.len;
}

static bool may_be_linked(const struct profile *prof, const struct location *at)
{
	const struct module *module = &prof->modules.at[at->module];

	return !prof->frames.at[at->frame].reason &&
	       (module->kind == MODULE_NAMED || module_is_file(module) ||
		module_is_gmon(module));
}

struct origins *origins_new(const struct profile *prof, struct symbolizer *sym)
{
	struct origins *origins = xcalloc(1, sizeof(*origins));
	AUTO_FREE bool *seen = xcalloc(prof->frames.len, sizeof(*seen));

	origins->prof = prof;
	vec_each (at, &prof->locations) {
		if (!at->frame || seen[at->frame] || !may_be_linked(prof, at))
			continue;
		seen[at->frame] = true;
		add_site(origins, sym, at);
	}
	return origins;
}

void origins_free(struct origins *origins)
{
	if (!origins)
		return;
	vec_clear(&origins->sites);
	table_clear(&origins->names);
	free(origins);
}

struct visit {
	struct origins *origins;
	const char *path;
	origin_match_t *matches;
	bool saw_an_object;

	// The object in hand.
	object_symbol_vec symbols;
	enum origin_match strongest;
	// Its linker shortens code, so sizes and distances prove nothing.
	bool relaxes;
};

// An object made by `ld -r` has several source files; one in assembly has none.
static bool file_agrees(const struct visit *visit, const struct site *site)
{
	const struct profile *prof = visit->origins->prof;
	const char *known = path_base(
		profile_text(prof, prof->frames.at[site->frame].object));
	bool names_files = false;

	if (!*known)
		return true;
	vec_each (symbol, &visit->symbols) {
		if (symbol->kind != SYMBOL_FILE)
			continue;
		if (!strcmp(path_base(symbol->name), known))
			return true;
		names_files = true;
	}
	return !names_files;
}

static bool size_agrees(const struct visit *visit,
			const struct object_symbol *own,
			const struct symbol *linked)
{
	const uint64_t size = linked->end - linked->start;

	if (!own->size || linked->is_unsized || size == own->size)
		return true;
	// The binary's table ends a function at a second entry point inside it.
	vec_each (inner, &visit->symbols)
		if (size < own->size && inner->section == own->section &&
		    inner->link_addr == own->link_addr + size)
			return true;
	return false;
}

static bool is_anchor(const struct object_symbol *symbol, unsigned section)
{
	return symbol->kind == SYMBOL_FUNCTION &&
	       symbol->binding == BINDING_GLOBAL && symbol->section == section;
}

// A section is linked in one piece, so a static function lies as far from the
// global ones in it as it did in the object.
static bool position_agrees(const struct visit *visit,
			    const struct object_symbol *own,
			    const struct site *site)
{
	const uint64_t base = site->symbol->start - own->link_addr;
	bool has_anchors = false;

	vec_each (anchor, &visit->symbols) {
		if (!is_anchor(anchor, own->section))
			continue;

		const struct symbol *found =
			symtab_find(site->symtab, base + anchor->link_addr);

		if (found && !strcmp(found->name, anchor->name))
			return true;
		has_anchors = true;
	}
	return !has_anchors;
}

static enum origin_match match_site(const struct visit *visit,
				    const struct object_symbol *own,
				    const struct site *site)
{
	const bool is_static = own->binding == BINDING_LOCAL;

	if (!file_agrees(visit, site) ||
	    (site->symbol && is_static &&
	     site->symbol->binding != BINDING_LOCAL))
		return MATCH_NONE;
	if (site->symbol && !visit->relaxes &&
	    (!size_agrees(visit, own, site->symbol) ||
	     (is_static && !position_agrees(visit, own, site))))
		return MATCH_NAME_ONLY;
	if (own->binding == BINDING_WEAK)
		return MATCH_WEAK;
	// Each file's static function is linked, so none outranks another.
	return is_static ? MATCH_OBJECT : visit->strongest;
}

static void match_sites(struct visit *visit, const struct object_symbol *own,
			const char *text)
{
	const struct origins *origins = visit->origins;
	const struct name key = name_of(text);
	const uint32_t name = table_find_before(&origins->names, &key, first);

	if (name == TABLE_NONE)
		return;
	for (uint32_t i = origins->names.at[name].first; i;
	     i = origins->sites.at[i - 1].next) {
		const struct site *site = &origins->sites.at[i - 1];
		const origin_match_t match =
			(origin_match_t)match_site(visit, own, site);

		for (uint32_t frame = site->frame; frame;
		     frame = origins->prof->frames.at[frame].outer)
			visit->matches[frame] =
				MAX(visit->matches[frame], match);
	}
}

static void visit_object(struct object *member, void *context)
{
	struct visit *visit = context;
	const struct object_info *info = object_info(member);

	if (!info->is_relocatable)
		return;
	visit->saw_an_object = true;
	visit->strongest =
		strcmp(info->path, visit->path) ? MATCH_MEMBER : MATCH_OBJECT;
	visit->relaxes =
		info->machine == EM_RISCV || info->machine == EM_LOONGARCH;
	visit->symbols.len = 0;
	object_symbols(member, SYMBOLS_FULL, &visit->symbols);
	vec_each (own, &visit->symbols) {
		if (!own->code_end)
			continue;

		AUTO_FREE char *readable = visit->origins->has_readable_names
						   ? demangle(own->name)
						   : NULL;

		match_sites(visit, own, own->name);
		if (readable)
			match_sites(visit, own, readable);
	}
}

struct error *origins_match(struct origins *origins, const char *path,
			    origin_match_t *matches)
{
	struct visit visit = { origins, path, .matches = matches };
	struct error *err = object_visit_members(path, visit_object, &visit);

	vec_clear(&visit.symbols);
	if (!err && !visit.saw_an_object)
		return error_new("%s holds no object file", path);
	return err;
}
