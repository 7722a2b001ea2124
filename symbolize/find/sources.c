#include "symbolize/find/sources.h"

#include "base/file.h"

#define SEARCH_DEPTH 32
#define BUILT_UNKNOWN UINT64_MAX

// The search for the profile's source of the same index.
struct quest {
	// Its path, without "." and ".." and with forward slashes.
	char *plain;
	// The oldest binary that was built from it, and when that was.
	const char *binary;
	uint64_t built_ns;
	struct buffer tried;
	// How many of the path's last components the best file below the
	// folders has, and that file's full path.
	unsigned best_fit;
	char *best;
	// One more than the index of the next unsettled quest of this base
	// name.
	uint32_t next;
};

struct base_name {
	uint64_t hash;
	// One more than the index of its first quest.
	uint32_t first;
};

struct hunt {
	struct profile *prof;
	VEC(struct quest) quests;
	TABLE(struct base_name) bases;
	// The folder being walked, as it was given and in full.
	const char *folder, *full_folder;
};

static void hunt_clear(struct hunt *hunt)
{
	vec_each (quest, &hunt->quests) {
		free(quest->plain);
		free(quest->best);
		buffer_clear(&quest->tried);
	}
	vec_clear(&hunt->quests);
	table_clear(&hunt->bases);
}

// Only the text is looked at: the folders that it names may be gone.
static char *plain_path(struct span path)
{
	AUTO_FREE char *slashed = xstrndup(path.at, path.len);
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
			buffer_append(&out, part.at, part.len);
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

static struct error *check_options(const text_vec *folders,
				   const text_vec *maps)
{
	vec_each (folder, folders)
		if (!file_is_folder(*folder))
			return error_new("--source-path %s: not a folder",
					 *folder);
	vec_each (map, maps)
		if (!strchr(*map, '='))
			return error_new(
				"--source-map %s: expected OLD=NEW, where OLD "
				"is the folder that the build used",
				*map);
	return NULL;
}

static uint64_t build_time(const struct profile *prof,
			   const struct module *module)
{
	struct stat status;

	if (!binary_was_used(module->status) ||
	    stat(profile_text(prof, module->binary), &status))
		return BUILT_UNKNOWN;
	// Reproducible builds and image layers reset times to 1970.
	return status.st_mtim.tv_sec > 1 ? file_mtime_ns(&status)
					 : BUILT_UNKNOWN;
}

static struct quest *quest_for(struct hunt *hunt, str_id path)
{
	struct profile *prof = hunt->prof;
	const struct source_file source = { .path = path };
	const uint32_t i = table_intern_before(&prof->sources, &source, status);

	if (i == hunt->quests.len)
		vec_push(&hunt->quests,
			 (struct quest){ .plain = plain_path(strings_get(
						 &prof->strings, path)),
					 .built_ns = BUILT_UNKNOWN });
	return &hunt->quests.at[i];
}

static void start_quests(struct hunt *hunt)
{
	const struct profile *prof = hunt->prof;
	AUTO_FREE uint64_t *built_ns =
		xcalloc(prof->modules.len, sizeof(*built_ns));

	for (size_t i = 0; i < prof->modules.len; i++)
		built_ns[i] = build_time(prof, &prof->modules.at[i]);
	vec_each (location, &prof->locations) {
		const struct module *module =
			&prof->modules.at[location->module];

		for (const struct frame *frame =
			     &prof->frames.at[location->frame];
		     frame != prof->frames.at;
		     frame = &prof->frames.at[frame->outer]) {
			if (!frame->file)
				continue;

			struct quest *quest = quest_for(hunt, frame->file);

			if (built_ns[location->module] < quest->built_ns) {
				quest->built_ns = built_ns[location->module];
				quest->binary =
					profile_text(prof, module->binary);
			}
		}
	}
}

static void note_tried(struct quest *quest, const char *how, const char *place)
{
	buffer_printf(&quest->tried, "%s%s%s", quest->tried.len ? ", " : "",
		      how, place);
}

static bool try_path(struct hunt *hunt, size_t index, const char *path)
{
	struct source_file *source = &hunt->prof->sources.at[index];
	struct quest *quest = &hunt->quests.at[index];
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);

	if (fd < 0) {
		note_tried(quest, "", path);
		return false;
	}
	source->found = profile_string(hunt->prof, path);
	source->status = file_mtime_ns(&status) > quest->built_ns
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
static bool try_known_places(struct hunt *hunt, size_t index,
			     const text_vec *maps)
{
	const struct source_file *source = &hunt->prof->sources.at[index];
	const struct quest *quest = &hunt->quests.at[index];
	const char *own = profile_text(hunt->prof, source->path);

	vec_each (map, maps) {
		AUTO_FREE char *path = mapped_path(*map, quest->plain);

		if (path && try_path(hunt, index, path))
			return true;
	}
	if (!try_path(hunt, index, own) && *own != '/' && quest->binary) {
		AUTO_FREE char *folder = path_folder(quest->binary);
		AUTO_FREE char *path = xasprintf("%s/%s", folder, quest->plain);

		if (strcmp(folder, ".") != 0)
			try_path(hunt, index, path);
	}
	return source->status == SOURCE_FOUND;
}

static struct base_name base_name_of(const char *path)
{
	const char *base = path_base(path);

	return (struct base_name){ .hash = hash_bytes(base, strlen(base), 0) };
}

static void offer(struct hunt *hunt, size_t index, unsigned fit,
		  const char *path, const char *full_path)
{
	struct source_file *source = &hunt->prof->sources.at[index];
	struct quest *quest = &hunt->quests.at[index];

	if (fit > quest->best_fit && try_path(hunt, index, path)) {
		free(quest->best);
		quest->best = xstrdup(full_path);
		quest->best_fit = fit;
		source->rival = 0;
	} else if (fit == quest->best_fit && !source->rival &&
		   strcmp(quest->best, full_path) != 0) {
		source->rival = profile_string(hunt->prof, path);
	}
}

// A file serves only the paths that it fits best, so that a/util.c does not
// stand in for a missing b/util.c.
static void visit_file(const char *path, void *context)
{
	struct hunt *hunt = context;
	const struct base_name key = base_name_of(path);
	const uint32_t base = table_find_before(&hunt->bases, &key, first);

	if (base == TABLE_NONE)
		return;

	AUTO_FREE char *joined = xasprintf("%s/%s", hunt->full_folder,
					   path + strlen(hunt->folder));
	AUTO_FREE char *full = plain_path(span_of(joined));
	const struct quest *quests = hunt->quests.at;
	const uint32_t first = hunt->bases.at[base].first;
	unsigned fit = 0;

	for (uint32_t i = first; i; i = quests[i - 1].next)
		fit = MAX(fit, common_suffix(quests[i - 1].plain, full));
	for (uint32_t i = first; i && fit; i = quests[i - 1].next)
		if (common_suffix(quests[i - 1].plain, full) == fit)
			offer(hunt, i - 1, fit, path, full);
}

static void search_folder(struct hunt *hunt, const char *folder)
{
	AUTO_FREE char *full = realpath(folder, NULL);

	hunt->folder = folder;
	hunt->full_folder = full ? full : folder;
	file_walk(folder, SEARCH_DEPTH, visit_file, hunt);
	vec_each (quest, &hunt->quests)
		note_tried(quest, "below ", folder);
}

struct error *sources_find(struct profile *prof, const text_vec *folders,
			   const text_vec *maps)
{
	SCOPED(hunt_clear) struct hunt hunt = { .prof = prof };

	TRY(check_options(folders, maps));
	table_clear(&prof->sources);
	start_quests(&hunt);
	for (uint32_t i = 0; i < hunt.quests.len; i++) {
		if (try_known_places(&hunt, i, maps))
			continue;

		const struct base_name key =
			base_name_of(hunt.quests.at[i].plain);
		struct base_name *base =
			table_entry_before(&hunt.bases, &key, first);

		hunt.quests.at[i].next = base->first;
		base->first = i + 1;
	}
	if (hunt.bases.len)
		vec_each (folder, folders)
			search_folder(&hunt, *folder);
	for (size_t i = 0; i < hunt.quests.len; i++)
		if (prof->sources.at[i].status == SOURCE_MISSING)
			prof->sources.at[i].tried = profile_intern(
				prof, buffer_span(&hunt.quests.at[i].tried));
	return NULL;
}
