#include "symbolize/find/nearby.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"

struct queued_folder {
	// Empty, or with a slash at its end.
	char *path;
	unsigned depth;
	// Of its own folders, only those for builds are entered.
	bool is_outside_project;
};

struct folder_queue {
	VEC(struct queued_folder) folders;
	size_t next;
};

struct nearby_search {
	// The folders for builds with all that is in them, and the others.
	struct folder_queue builds, others;
	// The inodes of the folders that were read.
	u64_vec seen;
	size_t entries;
	string_vec *found;
};

static void nearby_search_clear(struct nearby_search *search)
{
	vec_each (folder, &search->builds.folders)
		free(folder->path);
	vec_each (folder, &search->others.folders)
		free(folder->path);
	vec_clear(&search->builds.folders);
	vec_clear(&search->others.folders);
	vec_clear(&search->seen);
}

// The patterns are the shell's, with a blank between them.
static bool matches_any(const char *name, const char *patterns)
{
	for (struct span rest = span_of(patterns), word;
	     (word = span_word(&rest)).len;) {
		AUTO_FREE char *pattern = span_dup(word);

		if (!fnmatch(pattern, name, FNM_CASEFOLD))
			return true;
	}
	return false;
}

static bool is_for_builds(const char *name)
{
	return matches_any(
		name, "bin* *build* debug* release* relwith* prof* out output "
		      "target dist exe* install lib lib64 x64 x86* src .libs");
}

static bool is_worth_entering(const char *name)
{
	return name[0] == '.' ? !strcmp(name, ".libs")
			      : !matches_any(name, "CMakeFiles node_modules "
						   "__pycache__ incremental");
}

// Git and Windows lose the permission to execute, so that is not asked for.
static bool may_be_program(const char *name)
{
	const char *dot = strrchr(name, '.');

	return !dot || is_digit(dot[1]) ||
	       matches_any(dot + 1, "exe out elf axf bin x ex app run prof* "
				    "gprof pg dbg debug "
				    "rel* opt x86* so dll");
}

static bool has_entry(const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s%s", folder, name);

	return !access(path, F_OK);
}

static bool is_new(struct nearby_search *search, DIR *dir)
{
	struct stat status;

	if (fstat(dirfd(dir), &status))
		return false;
	vec_each (inode, &search->seen)
		if (*inode == status.st_ino)
			return false;
	vec_push(&search->seen, status.st_ino);
	return true;
}

// Links to folders are not followed.
static bool is_folder(DIR *dir, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(dir), entry->d_name, &status,
			AT_SYMLINK_NOFOLLOW) &&
	       S_ISDIR(status.st_mode);
}

// Lists a folder's programs and folders, in order of name.
static void read_folder(struct nearby_search *search, const char *path,
			string_vec *files_out, string_vec *folders_out)
{
	DIR *dir = opendir(*path ? path : ".");

	if (!dir)
		return;

	const size_t most = is_new(search, dir)
				    ? MIN(NEARBY_ENTRIES,
					  search->entries + NEARBY_ENTRIES / 4)
				    : 0;

	for (const struct dirent *entry = NULL;
	     search->entries < most && (entry = readdir(dir));
	     search->entries++)
		if (!is_folder(dir, entry) && may_be_program(entry->d_name))
			string_vec_add(files_out, "%s", entry->d_name);
		else if (is_folder(dir, entry) &&
			 is_worth_entering(entry->d_name))
			string_vec_add(folders_out, "%s", entry->d_name);
	closedir(dir);
	string_vec_sort(files_out);
	string_vec_sort(folders_out);
}

static void visit_next(struct nearby_search *search, struct folder_queue *queue)
{
	const struct queued_folder folder = queue->folders.at[queue->next++];
	const bool is_start = !search->seen.len;
	SCOPED(string_vec_clear) string_vec files = { 0 };
	SCOPED(string_vec_clear) string_vec folders = { 0 };

	read_folder(search, folder.path, &files, &folders);
	if (!is_start)
		vec_each (name, &files)
			string_vec_add(search->found, "%s%s", folder.path,
				       *name);
	if (folder.depth == NEARBY_LEVELS_DOWN)
		return;
	vec_each (name, &folders) {
		const bool is_build =
			is_for_builds(*name) ||
			(queue == &search->builds && folder.depth);

		if (is_build || !folder.is_outside_project)
			vec_push(is_build ? &search->builds.folders
					  : &search->others.folders,
				 (struct queued_folder){
					 xasprintf("%s%s/", folder.path, *name),
					 folder.depth + 1, false });
	}
}

// Not above the top of a repository or of the home folder, nor into a folder
// that strangers can write to, such as /tmp.
static bool may_go_up(const char *folder)
{
	AUTO_FREE char *real = realpath(*folder ? folder : ".", NULL);
	AUTO_FREE char *parent = real ? path_folder(real) : NULL;
	const char *home = getenv("HOME");
	struct stat status;

	return parent && !has_entry(folder, ".git") &&
	       strcmp(parent, "/") != 0 && !(home && !strcmp(real, home)) &&
	       !stat(parent, &status) && !(status.st_mode & S_ISVTX);
}

void nearby_parents(const char *folder, unsigned levels, string_vec *paths_out)
{
	string_vec_add(paths_out, strcmp(folder, ".") ? "%s/" : "%.0s", folder);
	while (levels--) {
		const char *last = vec_last(paths_out);

		if (!may_go_up(last))
			return;
		string_vec_add(paths_out, "%s../", last);
	}
}

void nearby_list(const char *folder, string_vec *paths_out)
{
	SCOPED(nearby_search_clear)
	struct nearby_search search = { .found = paths_out };
	SCOPED(string_vec_clear) string_vec starts = { 0 };

	nearby_parents(folder, NEARBY_LEVELS_UP, &starts);
	vec_each (path, &starts) {
		const bool is_project = path == starts.at ||
					has_entry(*path, ".git") ||
					has_entry(*path, "Makefile") ||
					has_entry(*path, "CMakeLists.txt");

		vec_push(&search.builds.folders,
			 (struct queued_folder){ xstrdup(*path), 0,
						 !is_project });
	}
	for (size_t i = 0;
	     i < NEARBY_FOLDERS && search.entries < NEARBY_ENTRIES; i++)
		if (search.builds.next < search.builds.folders.len)
			visit_next(&search, &search.builds);
		else if (search.others.next < search.others.folders.len)
			visit_next(&search, &search.others);
}
