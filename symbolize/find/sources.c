#include "symbolize/find/sources.h"

#include "base/file.h"
#include "model/runtime.h"
#include "symbolize/find/nearby.h"
#include "symbolize/find/source_text.h"

#define SEARCH_DEPTH 32
#define BUILT_UNKNOWN UINT64_MAX

enum {
	// Of each file, so many frames are held against its text.
	MOST_FRAMES = 64,
	// Of many profiles' folders, so many are searched.
	MOST_FOLDERS = 4,
};

// The search for the profile's source of the same index.
struct source_request {
	// Its path, without "." and ".." and with forward slashes.
	char *plain;
	// The oldest binary that was built from it, and when that was.
	const char *binary;
	uint64_t built_ns;
	u32_vec frames;
	struct buffer tried;
	// How many of the path's last components the best file below the
	// folders has, and that file's full path.
	unsigned best_fit;
	char *best;
	// One more than the index of the next unsettled request of this base
	// name.
	uint32_t next;
};

struct base_name {
	uint64_t hash;
	// One more than the index of its first request.
	uint32_t first;
};

struct source_search {
	struct profile *prof;
	VEC(struct source_request) requests;
	TABLE(struct base_name) bases;
	// The folder being walked, as it was given and in full.
	const char *folder, *full_folder;
};

static void search_clear(struct source_search *search)
{
	vec_each (request, &search->requests) {
		free(request->plain);
		free(request->best);
		vec_clear(&request->frames);
		buffer_clear(&request->tried);
	}
	vec_clear(&search->requests);
	table_clear(&search->bases);
}

// Only the text is looked at: the folders that it names may be gone.
static char *plain_path(struct span path)
{
	AUTO_FREE char *slashed = span_dup(path);
	SCOPED(buffer_clear) struct buffer out = { 0 };
	// The length of what ".." cannot take away.
	size_t fixed = 0;

	for (char *c = slashed; (c = strchr(c, '\\'));)
		*c = '/';
	if (*slashed == '/')
		buffer_putc(&out, '/');
	fixed = out.len;
	for (struct span rest = span_of(slashed); rest.len;) {
		const struct span part = span_cut(&rest, '/');
		const bool up = span_is(part, "..");

		if (up && out.len > fixed) {
			const size_t cut =
				span_find_last(buffer_span(&out), '/');

			out.len = cut == SPAN_NOT_FOUND ? 0 : MAX(cut, fixed);
		} else if (part.len && !span_is(part, ".")) {
			if (out.len && out.at[out.len - 1] != '/')
				buffer_putc(&out, '/');
			buffer_put_span(&out, part);
			fixed = up ? out.len : fixed;
		}
	}
	return buffer_take(&out);
}

// How many of their last components two plain paths share.
static unsigned common_suffix(const char *a, const char *b)
{
	size_t i = strlen(a), j = strlen(b);
	unsigned count = 0;

	while (i && j && a[i - 1] == b[j - 1]) {
		i--, j--;
		count += a[i] != '/' && (!i || a[i - 1] == '/') &&
			 (!j || b[j - 1] == '/');
	}
	return count;
}

static uint64_t build_time(const struct profile *prof,
			   const struct module *module, uint64_t written_ns)
{
	struct stat status;

	if (!binary_was_used(module->status) ||
	    stat(profile_text(prof, module->binary), &status))
		return BUILT_UNKNOWN;
	// Reproducible builds and image layers reset times to 1970.
	return status.st_mtim.tv_sec > 1
		       ? MIN(file_mtime_ns(&status), written_ns ?: UINT64_MAX)
		       : BUILT_UNKNOWN;
}

static struct source_request *request_for(struct source_search *search,
					  str_id path)
{
	struct profile *prof = search->prof;
	const struct source_file source = { .path = path };
	const uint32_t i = table_intern_before(&prof->sources, &source, status);

	if (i == search->requests.len)
		vec_push(&search->requests,
			 (struct source_request){
				 .plain = plain_path(profile_span(prof, path)),
				 .built_ns = BUILT_UNKNOWN });
	return &search->requests.at[i];
}

static void start_requests(struct source_search *search, uint64_t written_ns)
{
	const struct profile *prof = search->prof;
	AUTO_FREE uint64_t *built_ns =
		xcalloc(prof->modules.len, sizeof(*built_ns));
	AUTO_FREE bool *is_met = xcalloc(prof->frames.len, sizeof(bool));

	for (size_t i = 0; i < prof->modules.len; i++)
		built_ns[i] =
			build_time(prof, &prof->modules.at[i], written_ns);
	vec_each (location, &prof->locations) {
		const struct module *module =
			&prof->modules.at[location->module];

		for (const struct frame *frame =
			     &prof->frames.at[location->frame];
		     frame != prof->frames.at;
		     frame = &prof->frames.at[frame->outer]) {
			if (!frame->file)
				continue;

			struct source_request *request =
				request_for(search, frame->file);
			const uint32_t index =
				(uint32_t)(frame - prof->frames.at);

			if (!is_met[index] && !frame->reason &&
			    request->frames.len < MOST_FRAMES)
				vec_push(&request->frames, index);
			is_met[index] = true;
			if (built_ns[location->module] < request->built_ns) {
				request->built_ns = built_ns[location->module];
				request->binary =
					profile_text(prof, module->binary);
			}
		}
	}
}

static void note_tried(struct source_request *request, const char *how,
		       const char *place)
{
	buffer_printf(&request->tried, "%s%s%s", request->tried.len ? ", " : "",
		      how, place);
}

static bool try_path(struct source_search *search, size_t index,
		     const char *path)
{
	struct source_file *source = &search->prof->sources.at[index];
	struct source_request *request = &search->requests.at[index];
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);

	if (fd < 0) {
		note_tried(request, "", path);
		return false;
	}
	source->found = profile_string(search->prof, path);
	source->status = file_mtime_ns(&status) > request->built_ns
				 ? SOURCE_CHANGED
				 : SOURCE_FOUND;
	return true;
}

// Where a map puts a plain path, for the caller to free; null if OLD is not a
// folder of that path. "." stands for the start of every relative path.
static char *mapped_path(const char *map, const char *plain)
{
	struct span new_folder = span_of(map);
	AUTO_FREE char *old = plain_path(span_cut(&new_folder, '='));
	const size_t len = strlen(old);
	const char *rest = plain + MIN(len, strlen(plain));

	if (strncmp(plain, old, len) != 0 || (!len && *plain == '/') ||
	    (len && *rest && *rest != '/' && old[len - 1] != '/'))
		return NULL;
	rest += *rest == '/';
	return xasprintf("%.*s%s%s", (int)new_folder.len, new_folder.at,
			 *rest && new_folder.len && !span_ends(new_folder, "/")
				 ? "/"
				 : "",
			 rest);
}

// Returns whether the matter is settled. A file at its own path that has been
// edited gives way to one below the folders.
static bool try_known_paths(struct source_search *search, size_t index,
			    const text_vec *maps)
{
	const struct source_file *source = &search->prof->sources.at[index];
	const struct source_request *request = &search->requests.at[index];
	const char *own = profile_text(search->prof, source->path);

	vec_each (map, maps) {
		AUTO_FREE char *path = mapped_path(*map, request->plain);

		if (path && try_path(search, index, path))
			return true;
	}
	if (!try_path(search, index, own) && *own != '/' && request->binary) {
		AUTO_FREE char *folder = path_folder(request->binary);
		AUTO_FREE char *path =
			xasprintf("%s/%s", folder, request->plain);

		if (strcmp(folder, ".") != 0)
			try_path(search, index, path);
	}
	return source->status == SOURCE_FOUND;
}

static struct base_name base_name_of(const char *path)
{
	const char *base = path_base(path);

	return (struct base_name){ .hash = hash_bytes(base, strlen(base), 0) };
}

static void offer(struct source_search *search, size_t index, unsigned fit,
		  const char *path, const char *full_path)
{
	struct source_file *source = &search->prof->sources.at[index];
	struct source_request *request = &search->requests.at[index];

	if (fit > request->best_fit && try_path(search, index, path)) {
		free(request->best);
		request->best = xstrdup(full_path);
		request->best_fit = fit;
		source->rival = 0;
	} else if (fit == request->best_fit && !source->rival &&
		   strcmp(request->best, full_path) != 0) {
		source->rival = profile_string(search->prof, path);
	}
}

// A file serves only the paths that it fits best, so that a/util.c does not
// stand in for a missing b/util.c.
static void visit_file(const char *path, void *context)
{
	struct source_search *search = context;
	const struct base_name key = base_name_of(path);
	const uint32_t base = table_find_before(&search->bases, &key, first);

	if (base == TABLE_NONE)
		return;

	AUTO_FREE char *joined = xasprintf("%s/%s", search->full_folder,
					   path + strlen(search->folder));
	AUTO_FREE char *full = plain_path(span_of(joined));
	const struct source_request *requests = search->requests.at;
	const uint32_t first = search->bases.at[base].first;
	unsigned fit = 0;

	for (uint32_t i = first; i; i = requests[i - 1].next)
		fit = MAX(fit, common_suffix(requests[i - 1].plain, full));
	for (uint32_t i = first; i && fit; i = requests[i - 1].next)
		if (common_suffix(requests[i - 1].plain, full) == fit)
			offer(search, i - 1, fit, path, full);
}

static void search_folder(struct source_search *search, const char *folder)
{
	AUTO_FREE char *full = realpath(folder, NULL);

	search->folder = folder;
	search->full_folder = full ? full : folder;
	file_walk(folder, SEARCH_DEPTH, visit_file, search);
	vec_each (request, &search->requests)
		note_tried(request, "below ", folder);
}

static void add_folder(struct strings *seen, const char *folder,
		       string_vec *folders)
{
	const size_t count = strings_count(seen);

	if (*folder && count <= MOST_FOLDERS &&
	    strings_intern(seen, span_of(folder)) >= count)
		nearby_parents(folder, NEARBY_SOURCE_LEVELS_UP, folders);
}

// Those of the profiles and the current one, each with those above it.
static void list_project_folders(const struct profile *prof,
				 string_vec *folders)
{
	SCOPED(strings_clear) struct strings seen = { 0 };

	vec_each (module, &prof->modules)
		add_folder(&seen, profile_text(prof, module->beside), folders);
	for (size_t i = 1; i < prof->runs.len; i++) {
		AUTO_FREE char *folder =
			path_folder(profile_text(prof, prof->runs.at[i].name));

		add_folder(&seen, folder, folders);
	}
	if (!strings_find(&seen, span_of(".")))
		nearby_parents(".", NEARBY_SOURCE_LEVELS_UP, folders);
}

// Nobody has pointed to the file, so its text must show that it is the one. A
// header's lines may go by the names of the functions that it was inlined into.
static bool try_guess(struct source_search *search, size_t index,
		      const char *path, bool shares_folder)
{
	struct source_file *source = &search->prof->sources.at[index];
	const bool is_header = strstr(path_base(path), ".h");
	const enum source_status fit = source_text_fits(
		search->prof, &search->requests.at[index].frames, path,
		!is_header	? 0.5
		: shares_folder ? -1
				: 0);

	if (fit == SOURCE_MISSING || !try_path(search, index, path))
		return false;
	source->status = MIN(source->status, fit);
	return true;
}

// A tree that has moved keeps the ends of its paths. The longest end wins.
static void try_project(struct source_search *search, size_t index,
			const string_vec *folders)
{
	struct source_request *request = &search->requests.at[index];

	for (const char *end = request->plain; end; end = strchr(end, '/')) {
		end += *end == '/';
		vec_each (folder, folders) {
			AUTO_FREE char *path = xasprintf("%s%s", *folder, end);

			if (try_guess(search, index, path, strchr(end, '/')))
				return;
		}
	}
	note_tried(request, "", "near the profile");
}

static void search_project(struct source_search *search)
{
	SCOPED(string_vec_clear) string_vec folders = { 0 };

	for (size_t i = 0; i < search->requests.len; i++) {
		const struct source_request *request = &search->requests.at[i];

		if (search->prof->sources.at[i].status != SOURCE_MISSING ||
		    !request->frames.len ||
		    runtime_is_system_source(request->plain))
			continue;
		if (!folders.len)
			list_project_folders(search->prof, &folders);
		try_project(search, i, &folders);
	}
}

void sources_find(struct profile *prof, const text_vec *folders,
		  const text_vec *maps, uint64_t written_ns)
{
	SCOPED(search_clear) struct source_search search = { .prof = prof };

	table_clear(&prof->sources);
	start_requests(&search, written_ns);
	for (uint32_t i = 0; i < search.requests.len; i++) {
		if (try_known_paths(&search, i, maps))
			continue;

		const struct base_name key =
			base_name_of(search.requests.at[i].plain);
		struct base_name *base =
			table_entry_before(&search.bases, &key, first);

		search.requests.at[i].next = base->first;
		base->first = i + 1;
	}
	if (search.bases.len)
		vec_each (folder, folders)
			search_folder(&search, *folder);
	search_project(&search);
	for (size_t i = 0; i < search.requests.len; i++)
		if (prof->sources.at[i].status == SOURCE_MISSING)
			prof->sources.at[i].tried = profile_intern(
				prof,
				buffer_span(&search.requests.at[i].tried));
}
