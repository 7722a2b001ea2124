#include "load/folder.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/file.h"
#include "readers/perf/perf.h"
#include "readers/reader.h"
#include "symbolize/symbolizer.h"

struct folder_search {
	struct folder_profiles *found;
	// The length of the path of the folder that was named.
	size_t start;
};

// Such a file is a profile that went wrong, if it is empty or damaged.
static bool has_profile_name(const char *path)
{
	static const char *const patterns[] = { "gmon.out*", "gmon.sum",
						"perf.data", "*.samples",
						"*.folded",  "*.pprof" };

	for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
		if (!fnmatch(patterns[i], path_base(path), 0))
			return true;
	return false;
}

static bool is_hidden(const char *inner_path)
{
	const char *dot = strstr(inner_path, "/.");

	return dot && strchr(dot + 1, '/');
}

static void visit(const char *path, void *context)
{
	const struct folder_search *search = context;

	if (is_hidden(path + search->start - 1))
		return;

	AUTO_FREE char *folder = path_folder(path);
	AUTO_FREE char *perf_header = perf_file_in_folder(folder);

	if (perf_header && !strcmp(path_base(path), path_base(perf_header)))
		vec_push(&search->found->paths, TAKE(folder));
	else if (!perf_header &&
		 (has_profile_name(path) ||
		  (reader_may_take(path) && !symbolizer_is_program(path))))
		vec_push(&search->found->paths, xstrdup(path));
	else
		search->found->passed_over += !perf_header;
}

void folder_profiles_add(struct folder_profiles *found, const char *path)
{
	AUTO_FREE char *perf_header = perf_file_in_folder(path);

	if (perf_header || !file_is_folder(path))
		vec_push(&found->paths, xstrdup(path));
	else
		file_walk(path, UINT_MAX, visit,
			  &(struct folder_search){ found, strlen(path) });
}

void folder_profiles_clear(struct folder_profiles *found)
{
	vec_each (path, &found->paths)
		free(*path);
	vec_clear(&found->paths);
}
