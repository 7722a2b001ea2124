// Finds a process's perf map or jitdump file.
#include <glob.h>
#include <inttypes.h>

#include "base/file.h"
#include "symbolize/find/search.h"
#include "symbolize/jit/jit.h"
#include "symbolize/state.h"

enum {
	// Of the maps that are named after some other id.
	MOST_OTHER_MAPS = 32,
};

struct jit_file {
	struct buffer contents;
	struct symtab symtab;
};

static void jit_file_clear(struct jit_file *file)
{
	buffer_clear(&file->contents);
	symtab_clear(&file->symtab);
}

static bool read_names(const struct symbolizer *sym, uint32_t module,
		       const char *path, struct jit_file *file_out)
{
	AUTO_VEC jit_code_vec codes = { 0 };

	if (!file_read(path, &file_out->contents))
		return false;
	jit_read_records(&file_out->contents, &codes);
	jit_name_samples(sym->prof, module, &codes, &file_out->symtab);
	return true;
}

static bool try_file(struct symbolizer *sym, uint32_t module, const char *path,
		     enum binary_status status)
{
	SCOPED(jit_file_clear) struct jit_file file = { 0 };

	if (!read_names(sym, module, path, &file))
		return false;
	if (!file.symtab.symbols.len) {
		source_refuse(sym, module, path, BINARY_MISSING,
			      "it names none of the sampled addresses");
		return false;
	}
	vec_push(&sym->texts, TAKE(file.contents.at));
	sym->sources.at[module].listed = file.symtab;
	file.symtab = (struct symtab){ 0 };
	source_accept(sym, module, path, status);
	return true;
}

// The folders that a user may have copied a file to.
static void add_copies(const struct symbolizer *sym, uint32_t module,
		       const char *path, string_vec *paths)
{
	const str_id beside = module_at(sym, module)->beside;

	vec_each (folder, &sym->options.symbol_paths)
		string_vec_add(paths, "%s/%s", *folder, path_base(path));
	if (sym->options.sysroot)
		string_vec_add(paths, "%s%s", sym->options.sysroot, path);
	if (beside)
		string_vec_add(paths, "%s/%s", profile_text(sym->prof, beside),
			       path_base(path));
}

static void add_candidates(const struct symbolizer *sym, uint32_t module,
			   const char *path, string_vec *paths)
{
	add_copies(sym, module, path, paths);
	string_vec_add(paths, "%s", path);
	// While it runs, its own files can be seen from outside its container.
	string_vec_add(paths, "/proc/%" PRIu64 "/root%s",
		       module_at(sym, module)->low, path);
}

// The id by which a process in a container knows itself, from its jitdump's
// name or, while it runs, from the kernel; zero if neither tells.
static uint64_t own_id(const struct symbolizer *sym, uint32_t module)
{
	struct span name = span_of(path_base(module_path(sym, module)));
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu64 "/status",
					 module_at(sym, module)->low);
	SCOPED(buffer_clear) struct buffer status = { 0 };
	uint64_t id = 0;

	if (span_is(span_cut(&name, '-'), "jit") &&
	    span_to_u64(span_cut(&name, '.'), &id))
		return id;
	if (!file_read(path, &status))
		return 0;

	struct span rest =
		span_after(buffer_span(&status),
			   span_find(buffer_span(&status), "\nNSpid:"));

	rest = span_after(rest, 1);
	rest = span_cut(&rest, '\n');
	return span_to_u64(span_after(rest, span_find_last(rest, '\t') + 1),
			   &id)
		       ? id
		       : 0;
}

static void list_candidates(const struct symbolizer *sym, uint32_t module,
			    string_vec *paths_out)
{
	const char *path = module_path(sym, module);
	const uint64_t ids[] = { module_at(sym, module)->low,
				 own_id(sym, module) };

	// A profile must not make us quote just any file.
	if (span_ends(span_of(path), ".dump") ||
	    span_ends(span_of(path), ".map"))
		add_candidates(sym, module, path, paths_out);
	for (size_t i = 0; i < ARRAY_LEN(ids); i++) {
		AUTO_FREE char *map = mapped_perf_map((int32_t)ids[i]);

		if (strcmp(path, map) != 0 &&
		    (!i || (ids[i] && ids[i] != ids[0])))
			add_candidates(sym, module, map, paths_out);
	}
}

static bool is_another_modules(const struct profile *prof, const char *path)
{
	vec_each (module, &prof->modules)
		if (!strcmp(path_base(profile_text(prof, module->path)),
			    path_base(path)))
			return true;
	return false;
}

static bool names_most_samples(const struct symbolizer *sym, uint32_t module,
			       const char *path)
{
	SCOPED(jit_file_clear) struct jit_file file = { 0 };
	size_t sampled = 0;

	vec_each (at, &sym->prof->locations)
		sampled += at->module == module;
	return read_names(sym, module, path, &file) &&
	       2 * file.symtab.symbols.len > sampled;
}

// Once a container has gone, nothing says which id its process had. But code is
// put at random addresses, so the one map that names most of them is taken.
static void try_other_ids(struct symbolizer *sym, uint32_t module)
{
	SCOPED(string_vec_clear) string_vec patterns = { 0 };
	AUTO_TABLE TABLE(struct digest) seen = { 0 };
	AUTO_FREE char *only = NULL;

	add_copies(sym, module, "/tmp/perf-*.map", &patterns);
	// Only the low ids of a container, among all of this machine's maps.
	string_vec_add(&patterns, "/tmp/perf-?.map");
	string_vec_add(&patterns, "/tmp/perf-??.map");
	vec_each (pattern, &patterns) {
		SCOPED(globfree) glob_t found = { 0 };

		glob(*pattern, 0, NULL, &found);
		for (size_t i = 0;
		     i < found.gl_pathc && seen.len < MOST_OTHER_MAPS; i++) {
			const char *path = found.gl_pathv[i],
				   *name = path_base(path);
			const struct digest key =
				digest_bytes(name, strlen(name), 0);
			const size_t known = seen.len;

			if (table_intern(&seen, &key) < known ||
			    is_another_modules(sym->prof, path) ||
			    !names_most_samples(sym, module, path))
				continue;
			if (only)
				return;
			only = xstrdup(path);
		}
	}
	if (only)
		try_file(sym, module, only, BINARY_UNVERIFIED);
}

void seek_jit(struct symbolizer *sym, uint32_t module)
{
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	list_candidates(sym, module, &paths);
	vec_each (candidate, &paths)
		if (try_file(sym, module, *candidate, BINARY_FITS))
			return;
	try_other_ids(sym, module);
}

void symbolizer_list_jit_reuse(void *symbolizer, uint32_t module,
			       jit_load_vec *loads_out)
{
	SCOPED(string_vec_clear) string_vec paths = { 0 };
	SCOPED(buffer_clear) struct buffer contents = { 0 };
	AUTO_VEC jit_code_vec codes = { 0 };

	list_candidates(symbolizer, module, &paths);
	vec_each (path, &paths)
		if (file_read(*path, &contents))
			break;
	jit_read_records(&contents, &codes);
	jit_find_reuse(&codes, module, loads_out);
}
