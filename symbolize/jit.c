// Names for code that was made at run time, from a perf map or a jitdump file.
#include <inttypes.h>

#include "base/cursor.h"
#include "base/file.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

enum {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_RECORD_HEADER_BYTES = 16,
};

struct jit_code {
	uint64_t start, size;
	const char *name;
};

// In the order in which the code was made.
typedef VEC(struct jit_code) code_vec;

// Lines of "START SIZE NAME". Each name gets a NUL after it, in place.
static void read_map(struct span text, code_vec *codes)
{
	if (span_starts(text, "\xef\xbb\xbf"))
		text = span_after(text, 3);
	while (text.len) {
		struct span line = span_cut(&text, '\n');
		struct jit_code code = { 0 };

		if (!span_to_hex(span_word(&line), &code.start) ||
		    !span_to_hex(span_word(&line), &code.size))
			continue;
		line = span_trim(line);
		if (!line.len)
			continue;
		((char *)line.at)[line.len] = '\0';
		code.name = line.at;
		vec_push(codes, code);
	}
}

struct loaded_code {
	uint64_t index;
	// Not part of the key.
	const char *name;
};

static void read_jitdump(struct cursor in, code_vec *codes)
{
	AUTO_TABLE TABLE(struct loaded_code) loaded = { 0 };
	struct cursor header = in;

	// The magic and the version come before the header's size.
	cursor_skip(&header, 8);
	cursor_skip(&in, cursor_u32(&header));
	while (cursor_left(&in)) {
		const uint32_t kind = cursor_u32(&in);
		const uint32_t size = cursor_u32(&in);

		if (size < JITDUMP_RECORD_HEADER_BYTES)
			return;

		struct cursor record = cursor_sub(&in, size - 8);
		struct jit_code code = { 0 };

		// The time, pid, tid and mapping, and a move's old address.
		cursor_skip(&record, kind == JITDUMP_MOVE ? 32 : 24);
		code.start = cursor_u64(&record);
		code.size = cursor_u64(&record);

		const struct loaded_code key = { .index = cursor_u64(&record) };

		if (kind > JITDUMP_MOVE || cursor_failed(&record))
			continue;

		struct loaded_code *known =
			table_entry_before(&loaded, &key, name);

		if (kind == JITDUMP_LOAD &&
		    memchr(record.at, 0, cursor_left(&record)))
			known->name = (const char *)record.at;
		code.name = known->name;
		if (code.name && *code.name)
			vec_push(codes, code);
	}
}

// The first index from this one on whose address has no name yet.
static size_t next_unnamed(uint32_t *next, size_t index)
{
	while (next[index] != index) {
		next[index] = next[next[index]];
		index = next[index];
	}
	return index;
}

// A JIT reuses addresses, and the last code made there wins. Only the sampled
// addresses get a symbol, so that overlaps cost nothing.
static void name_samples(const struct profile *prof, uint32_t module,
			 const code_vec *codes, struct symtab *table)
{
	vec_each (at, &prof->locations)
		if (at->module == module && at->addr < UINT64_MAX)
			vec_push(&table->symbols,
				 (struct symbol){ .start = at->addr,
						  .end = at->addr + 1,
						  .name = "" });
	vec_sort_by(&table->symbols, start);

	const size_t count = table->symbols.len;
	AUTO_FREE uint32_t *next = xcalloc(count + 1, sizeof(*next));

	for (uint32_t i = 0; i <= count; i++)
		next[i] = i;
	for (size_t age = codes->len; age-- > 0;) {
		const struct jit_code *code = &codes->at[age];
		size_t i = vec_count_up_to(&table->symbols, end, code->start);

		while ((i = next_unnamed(next, i)) < count &&
		       table->symbols.at[i].start - code->start < code->size) {
			table->symbols.at[i].name = code->name;
			next[i] = (uint32_t)i + 1;
		}
	}
	symtab_seal(table);
}

static bool try_file(struct symbolizer *sym, uint32_t module, const char *path)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	AUTO_VEC code_vec codes = { 0 };
	struct symtab *table = &sym->sources.at[module].listed;

	if (!file_read(path, &text))
		return false;
	// This makes room for the last name's NUL.
	buffer_text(&text);

	const struct span bytes = buffer_span(&text);
	const bool big_endian = span_starts(bytes, "JiTD");

	if (big_endian || span_starts(bytes, "DTiJ"))
		read_jitdump(cursor_over(bytes, 0, big_endian), &codes);
	else
		read_map(bytes, &codes);
	name_samples(sym->prof, module, &codes, table);
	if (!table->symbols.len) {
		source_refuse(sym, module, path, BINARY_MISSING,
			      "it names none of the sampled addresses");
		return false;
	}
	vec_push(&sym->texts, TAKE(text.at));
	source_accept(sym, module, path, BINARY_FITS);
	return true;
}

static void add_places(const struct symbolizer *sym, uint32_t module,
		       const char *path, struct path_list *paths)
{
	const str_id beside = module_at(sym, module)->beside;

	vec_each (folder, &sym->options.symbol_paths)
		paths_add(paths, "%s/%s", *folder, path_base(path));
	if (sym->options.sysroot)
		paths_add(paths, "%s%s", sym->options.sysroot, path);
	paths_add(paths, "%s", path);
	if (beside)
		paths_add(paths, "%s/%s", profile_text(sym->prof, beside),
			  path_base(path));
}

void seek_jit(struct symbolizer *sym, uint32_t module)
{
	const char *path = module_path(sym, module);
	AUTO_FREE char *map = xasprintf("/tmp/perf-%" PRIu64 ".map",
					module_at(sym, module)->low);
	SCOPED(paths_clear) struct path_list paths = { 0 };

	// A profile must not make us quote just any file.
	if (span_ends(span_of(path), ".dump") ||
	    span_ends(span_of(path), ".map"))
		add_places(sym, module, path, &paths);
	if (strcmp(path, map) != 0)
		add_places(sym, module, map, &paths);
	vec_each (candidate, &paths.list)
		if (try_file(sym, module, *candidate))
			return;
}
