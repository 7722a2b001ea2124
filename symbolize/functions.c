#include "symbolize/functions.h"

#include <inttypes.h>

#include "model/names.h"
#include "symbolize/aliases.h"
#include "symbolize/regions.h"

void namer_clear(struct namer *namer)
{
	vec_clear(&namer->frames);
	table_clear(&namer->by_name);
	vec_clear(&namer->next);
}

// "memcpy@@GLIBC_2.14" is memcpy, but "memcpy@plt" is a stub. In a JIT's names,
// which have blanks or colons, an @ marks no version.
static struct span without_version(const char *name)
{
	const size_t len = strcspn(name, "@");

	if (!len || !name[len] || !strcmp(name + len, "@plt") ||
	    strpbrk(name, " :/"))
		return span_of(name);
	return (struct span){ name, len };
}

static bool is_mangled(struct span name)
{
	return span_starts(name, "_Z") || span_starts(name, "_RN");
}

// Whether a C++ name is in an anonymous namespace, is static, or depends on
// something that is. Any other is one function wherever it stands.
static bool has_internal_linkage(struct span name)
{
	struct span rest = span_after(name, 2);

	if (span_has(name, "_GLOBAL__N") || span_has(name, "ZL"))
		return true;
	// In a namespace, the mark follows the qualifiers: _ZN2nsL1fEv.
	while (rest.len && (rest.at[0] == 'N' || rest.at[0] == 'Z'))
		rest = span_after(rest, 1);
	while (rest.len && is_digit(rest.at[0])) {
		size_t len = 0;

		for (; rest.len && is_digit(rest.at[0]) && len < name.len;
		     rest = span_after(rest, 1))
			len = len * 10 + (size_t)(rest.at[0] - '0');
		rest = span_after(rest, len);
	}
	return span_starts(rest, "L");
}

static struct named_symbol name_key(struct span name)
{
	return (struct named_symbol){ digest_bytes(name.at, name.len, 0), 0 };
}

static void index_names(struct namer *namer)
{
	const size_t count = namer->symtab->symbols.len;

	if (namer->next.len)
		return;
	vec_extend(&namer->next, count);
	for (size_t i = 0; i < count; i++) {
		const char *name = namer->symtab->symbols.at[i].name;

		if (name[0] == '_' && name[1] == 'Z')
			continue;

		const struct named_symbol key = name_key(without_version(name));
		struct named_symbol *entry =
			table_entry_before(&namer->by_name, &key, first);

		namer->next.at[i] = entry->first;
		entry->first = (uint32_t)i + 1;
	}
}

// Whose name it is as seen from a file, which may be null: that of a static
// function there, else of a global one. A file number of zero matches any.
static const struct symbol *find_visible(struct namer *namer, struct span name,
					 const char *file, uint32_t file_number)
{
	const struct named_symbol key = name_key(name);
	const struct symbol *global = NULL;

	index_names(namer);

	const uint32_t entry = table_find_before(&namer->by_name, &key, first);

	for (uint32_t i = entry == TABLE_NONE ? 0
					      : namer->by_name.at[entry].first;
	     i; i = namer->next.at[i - 1]) {
		const struct symbol *symbol = &namer->symtab->symbols.at[i - 1];

		if (!symbol->file)
			global = symbol;
		else if (file && !strcmp(path_base(symbol->file), file) &&
			 (!file_number || symbol->file_number == file_number))
			return symbol;
	}
	return global;
}

static str_id file_scope(struct namer *namer, const struct symbol *symbol)
{
	if (!symbol || !symbol->file)
		return 0;
	if (symbol->file_number <= 1)
		return profile_string(namer->prof, symbol->file);

	return profile_printf(namer->prof, "%s#%" PRIu32, symbol->file,
			      symbol->file_number);
}

static str_id scope_of(struct namer *namer, const struct symbol *symbol,
		       struct span name, struct span origin)
{
	static const char lto_mark[] = ".lto_priv.";
	const struct span suffix = span_after(name, origin.len);
	const size_t lto = span_find(suffix, lto_mark);

	// Link-time optimisation loses the files, and numbers the twins.
	if (lto != SPAN_NOT_FOUND) {
		struct span number = span_after(suffix, lto + strlen(lto_mark));
		const size_t len =
			strlen(lto_mark + 1) + span_cut(&number, '.').len;

		return profile_intern(
			namer->prof, (struct span){ suffix.at + lto + 1, len });
	}
	if (!symbol->file ||
	    (is_mangled(origin) && !has_internal_linkage(origin)))
		return 0;
	if (!suffix.len || is_mangled(origin))
		return file_scope(namer, symbol);

	// A clone is local even where its function is not.
	const struct symbol *whole = find_visible(
		namer, origin, path_base(symbol->file), symbol->file_number);

	return file_scope(namer, whole ? whole : symbol);
}

static str_id readable(struct namer *namer, struct span name)
{
	if (namer->keep_mangled || !span_starts(name, "_"))
		return profile_intern(namer->prof, name);

	AUTO_FREE char *mangled = span_dup(name);
	AUTO_FREE char *plain = demangle(mangled);

	return profile_string(namer->prof, plain ? plain : mangled);
}

// libbfd calls the stub of an indirect function "*ABS*+0xRESOLVER@plt".
static char *name_of_stub(const struct namer *namer, struct span name)
{
	static const char prefix[] = "*ABS*+";
	uint64_t addr = 0;

	if (!span_starts(name, prefix))
		return NULL;
	name = span_after(name, strlen(prefix));

	const struct symbol *resolver =
		span_to_hex(span_cut(&name, '@'), &addr)
			? symtab_find(namer->symtab, addr)
			: NULL;

	return resolver ? xasprintf("%.*s@plt",
				    (int)strcspn(resolver->name, "@"),
				    resolver->name)
			: NULL;
}

// ".omp_outlined..3" becomes "f.omp_outlined.3", as later clangs call it.
static str_id name_of_region(struct namer *namer, const struct symbol *symbol)
{
	const char *holder = namer->binary && is_outlined_region(symbol->name)
				     ? region_holder(namer->binary, symbol)
				     : NULL;

	if (!holder)
		return 0;

	const struct span origin = clone_origin(span_of(holder));
	const char *number = strrchr(symbol->name, '.');
	AUTO_FREE char *name =
		xasprintf("%.*s.omp_outlined%s", (int)origin.len, origin.at,
			  is_digit(number[1]) ? number : "");

	return readable(namer, span_of(name));
}

static str_id other_names(struct namer *namer, const struct symbol *symbol)
{
	SCOPED(buffer_clear) struct buffer names = { 0 };

	if (!namer->runtime)
		aliases_list_unrelated(namer->symtab, symbol, namer->is_jit,
				       &names);
	return names.len ? profile_intern(namer->prof, buffer_span(&names)) : 0;
}

static uint32_t make_frame(struct namer *namer, const struct symbol *symbol)
{
	AUTO_FREE char *stub = name_of_stub(namer, span_of(symbol->name));
	const struct span name = without_version(
		stub ? stub : aliases_readable_name(namer->symtab, symbol));
	const struct span origin =
		clone_origin(namer->is_jit ? jit_method(name) : name);
	const str_id region = name_of_region(namer, symbol);
	const struct function function = {
		.name = region ?: readable(namer, origin),
		.module = namer->module_name,
		.scope = scope_of(namer, symbol, name, origin),
	};

	return profile_frame(
		namer->prof,
		&(struct frame){
			.function = profile_function(namer->prof, &function),
			.symbol = region || origin.len < name.len
					  ? readable(namer, name)
					  : 0,
			.other_names = other_names(namer, symbol),
		});
}

uint32_t namer_frame(struct namer *namer, const struct symbol *symbol)
{
	const size_t index = (size_t)(symbol - namer->symtab->symbols.at);

	vec_extend(&namer->frames, namer->symtab->symbols.len);
	if (!namer->frames.at[index])
		namer->frames.at[index] = make_frame(namer, symbol);
	return namer->frames.at[index];
}

uint32_t namer_anonymous(struct namer *namer, uint64_t link_addr)
{
	struct profile *prof = namer->prof;
	AUTO_FREE char *start =
		xasprintf("%s+0x%" PRIx64,
			  profile_text(prof, namer->module_name), link_addr);
	const struct function function = {
		profile_string(prof, UNKNOWN_NAME), namer->module_name,
		.scope = profile_string(prof, start)
	};

	return profile_frame(
		prof,
		&(struct frame){ .function = profile_function(prof, &function),
				 .reason = REASON_NO_SYMBOL });
}

uint32_t namer_spin_wait(struct namer *namer)
{
	const struct function function = {
		.name = profile_string(namer->prof,
				       namer->runtime == RUNTIME_MPI
					       ? MPI_SPIN_WAIT
					       : OPENMP_SPIN_WAIT),
		.module = namer->module_name,
	};

	return profile_frame(
		namer->prof,
		&(struct frame){
			.function = profile_function(namer->prof, &function) });
}

// An inlined function is the same as its out-of-line copy, if it has one.
static str_id inlined_scope(struct namer *namer, struct span name,
			    const struct symbol *host, const char *unit)
{
	const bool knows_file = host && host->file;
	const char *file = knows_file ? host->file : unit;

	if (!file)
		return 0;
	if (!is_mangled(name))
		return file_scope(
			namer,
			find_visible(namer, name, path_base(file),
				     knows_file ? host->file_number : 0));
	if (!has_internal_linkage(name))
		return 0;
	return knows_file ? file_scope(namer, host)
			  : profile_string(namer->prof, path_base(file));
}

uint32_t namer_inlined(struct namer *namer, const char *name,
		       const struct symbol *host, const char *unit)
{
	const struct span origin = clone_origin(span_of(name));
	const struct function function = {
		.name = readable(namer, origin),
		.module = namer->module_name,
		.scope = inlined_scope(namer, origin, host, unit),
	};

	return profile_function(namer->prof, &function);
}
