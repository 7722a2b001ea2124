#include "cli/inputs.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "readers/source.h"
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

static bool is_empty_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) &&
	       !status.st_size;
}

void inputs_drop_empty(text_vec *profiles, const struct remarks *remarks)
{
	const char *empty = NULL;
	size_t kept = 0;

	if (profiles->len < 2)
		return;
	vec_each (path, profiles)
		if (is_empty_file(*path))
			empty = empty ?: *path;
		else
			profiles->at[kept++] = *path;
	if (!empty || !kept)
		return;
	if (kept + 1 == profiles->len)
		remarks_add(remarks, "%s is empty, and is left out", empty);
	else
		remarks_add(remarks,
			    "%zu files are empty, and are left out; the first "
			    "is %s",
			    profiles->len - kept, empty);
	profiles->len = kept;
}

struct error *inputs_copy_to_standard_input(const char *path)
{
	AUTO(source_free) struct source *src = NULL;
	SCOPED(file_close) int copy = memfd_create("input", MFD_CLOEXEC);
	struct span bytes = { 0 };

	TRY(source_open(path, NULL, &src));
	TRY(error_prefix(source_whole(src, &bytes), "%s", source_name(src)));
	if (source_was_cut(src))
		return error_new("%s: the compressed data is cut short",
				 source_name(src));
	if (write(copy, bytes.at, bytes.len) != (ssize_t)bytes.len ||
	    dup2(copy, STDIN_FILENO) < 0)
		return error_errno("cannot keep a copy of %s",
				   source_name(src));
	return NULL;
}
