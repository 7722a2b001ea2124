#include "cli/inputs.h"

#include <unistd.h>

#include "base/file.h"
#include "symbolize/symbolizer.h"

static bool is_fed_by_standard_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && !S_ISCHR(status.st_mode);
}

// Profiles of different kinds are not one run's parts, so only one is taken.
static const char *newest_usual_file(const struct remarks *remarks)
{
	static const char *const names[] = { "gmon.out", "perf.data",
					     "profkit.samples" };
	const char *newest = NULL;
	uint64_t newest_ns = 0;
	size_t found = 0;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		struct stat status;

		if (stat(names[i], &status))
			continue;
		if (!found++ || file_mtime_ns(&status) > newest_ns) {
			newest = names[i];
			newest_ns = file_mtime_ns(&status);
		}
	}
	if (found > 1)
		remarks_add(remarks,
			    "reading %s, the newest profile in this folder",
			    newest);
	return newest;
}

static struct error *no_profile(const text_vec *arguments)
{
	struct error *err = arguments->len
				    ? error_new("%s: this is a program, not a "
						"profile; name its profile too",
						arguments->at[0])
				    : error_new("no profile was named");

	error_add_line(
		err,
		"This folder has no gmon.out, perf.data or profkit.samples.");
	return error_add_line(err, "To make one, run a program built with 'gcc "
				   "-pg', or 'profkit record -- COMMAND'.");
}

struct error *inputs_find(const text_vec *paths, const struct remarks *remarks,
			  text_vec *profiles_out, text_vec *programs_out)
{
	vec_each (path, paths) {
		text_vec *list =
			inputs_is_program(*path) ? programs_out : profiles_out;

		vec_push(list, *path);
	}
	if (profiles_out->len)
		return NULL;

	const char *path =
		is_fed_by_standard_input() ? "-" : newest_usual_file(remarks);

	if (!path)
		return no_profile(paths);
	vec_push(profiles_out, path);
	return NULL;
}

bool inputs_is_program(const char *path)
{
	return strcmp(path, "-") != 0 && symbolizer_is_program(path);
}
