#include "symbolize/find/search.h"

#include "base/file.h"
#include "symbolize/find/nearby.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	SYMBOL_PATH_DEPTH = 32,
	// perf keeps 20 bytes of a build id, and may pad one with zeros.
	PERF_ID_DIGITS = 40,
};

struct indexed_file {
	char *path, *build_id;
	bool has_code;
};

struct file_search {
	const struct symbolizer_options *options;
	bool wants_lines;
	// The programs and debug files below the symbol paths.
	VEC(struct indexed_file) index;
	bool is_indexed;
	// The folder that search_nearby was last asked about, and its answer.
	char *nearby_folder;
	string_vec nearby;
	// Null until the first download.
	struct downloader *downloader;
};

struct file_search *search_new(const struct symbolizer_options *options,
			       bool wants_lines)
{
	struct file_search *search = xcalloc(1, sizeof(*search));

	search->options = options;
	search->wants_lines = wants_lines;
	return search;
}

void search_free(struct file_search *search)
{
	if (!search)
		return;
	vec_each (file, &search->index) {
		free(file->path);
		free(file->build_id);
	}
	vec_clear(&search->index);
	free(search->nearby_folder);
	string_vec_clear(&search->nearby);
	downloader_free(search->downloader);
	free(search);
}

struct object *search_open(const char *path)
{
	struct object *obj = NULL;

	error_free(object_open(path, &obj));
	return obj;
}

bool build_id_fits(const char *recorded, const char *actual)
{
	const size_t len = MIN(strlen(actual), (size_t)PERF_ID_DIGITS);

	if (!len || strncmp(recorded, actual, len) != 0)
		return false;
	return !strcmp(recorded, actual) ||
	       !recorded[len + strspn(recorded + len, "0")];
}

bool file_has_build_id(const char *path, const char *recorded)
{
	AUTO(object_free) struct object *obj = search_open(path);

	return obj && build_id_fits(recorded, object_info(obj)->build_id);
}

static void index_file(const char *path, void *context)
{
	struct file_search *search = context;
	AUTO(object_free) struct object *obj = search_open(path);

	if (obj)
		vec_push(&search->index,
			 (struct indexed_file){
				 xstrdup(path),
				 xstrdup(object_info(obj)->build_id),
				 object_info(obj)->has_code });
}

static void build_index(struct file_search *search)
{
	if (search->is_indexed)
		return;
	search->is_indexed = true;
	vec_each (folder, &search->options->symbol_paths)
		file_walk(*folder, SYMBOL_PATH_DEPTH, index_file, search);
}

// An id from a profile becomes part of a path only if it is one.
static bool is_build_id(const char *text)
{
	return strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}

void search_perf_cache(const char *build_id, const char *name,
		       string_vec *paths_out)
{
	const char *folder = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");

	if (is_build_id(build_id) && (folder || home))
		string_vec_add(paths_out, "%s%s/.build-id/%.2s/%s/%s",
			       folder ? folder : home, folder ? "" : "/.debug",
			       build_id, build_id + 2, name);
}

static void add_indexed(const struct file_search *search, const char *build_id,
			bool has_code, string_vec *paths)
{
	vec_each (file, &search->index)
		if (file->has_code == has_code &&
		    build_id_fits(build_id, file->build_id))
			string_vec_add(paths, "%s", file->path);
}

void search_by_build_id(struct file_search *search, const char *build_id,
			string_vec *paths_out)
{
	const char *const roots[] = { search->options->sysroot, "" };

	if (!is_build_id(build_id))
		return;
	build_index(search);
	add_indexed(search, build_id, true, paths_out);
	search_perf_cache(build_id, "elf", paths_out);
	debuginfod_cached(build_id, DEBUGINFOD_EXECUTABLE, paths_out);
	add_indexed(search, build_id, false, paths_out);
	debuginfod_cached(build_id, DEBUGINFOD_DEBUGINFO, paths_out);
	search_perf_cache(build_id, "debug", paths_out);
	for (size_t i = 0; i < ARRAY_LEN(roots); i++)
		if (roots[i])
			string_vec_add(paths_out,
				       "%s" DEBUG_FOLDER
				       "/.build-id/%.2s/%s.debug",
				       roots[i], build_id, build_id + 2);
}

void search_by_name(struct file_search *search, const char *name,
		    string_vec *paths_out)
{
	build_index(search);
	vec_each (file, &search->index)
		if (!name || !strcmp(path_base(file->path), name))
			string_vec_add(paths_out, "%s", file->path);
}

const string_vec *search_nearby(struct file_search *search, const char *folder)
{
	if (search->nearby_folder && !strcmp(search->nearby_folder, folder))
		return &search->nearby;
	free(search->nearby_folder);
	search->nearby_folder = xstrdup(folder);
	string_vec_clear(&search->nearby);
	if (*folder)
		nearby_list(folder, &search->nearby);
	if (!*folder ||
	    (strcmp(folder, ".") != 0 && !search->options->beside_first))
		nearby_list(".", &search->nearby);
	return &search->nearby;
}

struct object *search_download(struct file_search *search, const char *build_id,
			       enum debuginfod_file kind, const char *name)
{
	if (!search->options->debuginfod || !is_build_id(build_id))
		return NULL;
	if (!search->downloader)
		search->downloader = downloader_new(search->options->remarks);

	AUTO_FREE char *path = downloader_get(search->downloader, build_id,
					      kind, path_base(name));
	AUTO(object_free) struct object *obj = path ? search_open(path) : NULL;

	return obj && build_id_fits(build_id, object_info(obj)->build_id)
		       ? TAKE(obj)
		       : NULL;
}

static void add_debuglink_paths(struct file_search *search,
				const struct object_info *info,
				string_vec *paths)
{
	const char *sysroot = search->options->sysroot;
	const char *name = path_base(info->debuglink);
	AUTO_FREE char *real = realpath(info->path, NULL);
	AUTO_FREE char *real_root = sysroot ? realpath(sysroot, NULL) : NULL;
	AUTO_FREE char *folder = path_folder(real ? real : info->path);

	string_vec_add(paths, "%s/%s", folder, name);
	string_vec_add(paths, "%s/.debug/%s", folder, name);
	string_vec_add(paths, DEBUG_FOLDER "%s/%s", folder, name);
	if (real_root && span_starts(span_of(folder), real_root))
		string_vec_add(paths, "%s" DEBUG_FOLDER "/%s/%s", sysroot,
			       folder + strlen(real_root), name);
	search_by_name(search, name, paths);
}

static bool is_debug_file_of(const struct object *debug,
			     const struct object_info *info)
{
	if (*info->build_id && *object_info(debug)->build_id)
		return !strcmp(info->build_id, object_info(debug)->build_id);
	return info->debuglink && object_crc(debug) == info->debuglink_crc;
}

// 2 for debug information, 1 for a symbol table alone.
static int debug_detail(const struct object *obj)
{
	return object_has_section(obj, ".debug_info") ? 2
						      : object_has_symbols(obj);
}

struct object *search_debug_file(struct file_search *search,
				 const struct object *obj)
{
	const struct object_info *info = object_info(obj);
	SCOPED(string_vec_clear) string_vec paths = { 0 };
	struct object *best = NULL;
	// `strip -x` leaves a symbol table, so another's may still be better.
	int best_detail = 0;

	vec_each (named, &search->options->binaries)
		if (strcmp(*named, info->path) != 0)
			string_vec_add(&paths, "%s", *named);
	search_by_build_id(search, info->build_id, &paths);
	if (info->debuglink)
		add_debuglink_paths(search, info, &paths);
	vec_each (path, &paths) {
		AUTO(object_free) struct object *debug = search_open(*path);

		if (!debug || debug_detail(debug) <= best_detail ||
		    (debug_detail(debug) <= debug_detail(obj) &&
		     object_info(debug)->has_code) ||
		    !is_debug_file_of(debug, info))
			continue;
		object_free(best);
		best_detail = debug_detail(debug);
		best = TAKE(debug);
	}
	if (MAX(best_detail, debug_detail(obj)) >=
	    (search->wants_lines ? 2 : 1))
		return best;

	struct object *fetched = search_download(
		search, info->build_id, DEBUGINFOD_DEBUGINFO, info->path);

	if (fetched)
		object_free(best);
	return fetched ?: best;
}

struct object *search_related_file(struct file_search *search,
				   const struct object *obj, const char *path,
				   const char *build_id)
{
	const char *sysroot = search->options->sysroot;
	AUTO_FREE char *real = realpath(object_info(obj)->path, NULL);
	AUTO_FREE char *folder = path_folder(real ? real : ".");
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	if (path[0] != '/')
		string_vec_add(&paths, "%s/%s", folder, path);
	else if (sysroot)
		string_vec_add(&paths, "%s%s", sysroot, path);
	string_vec_add(&paths, "%s", path);
	string_vec_add(&paths, "%s/%s", folder, path_base(path));
	search_by_build_id(search, build_id, &paths);
	search_by_name(search, path_base(path), &paths);
	vec_each (candidate, &paths) {
		AUTO(object_free)
		struct object *found = search_open(*candidate);

		if (found && (!*build_id ||
			      !strcmp(build_id, object_info(found)->build_id)))
			return TAKE(found);
	}
	return search_download(search, build_id, DEBUGINFOD_DEBUGINFO, path);
}
