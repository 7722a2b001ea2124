// The file that `profkit record` writes, at no other file's cost.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands/record.h"
#include "cli/output.h"
#include "cli/say.h"
#include "record/inherited.h"
#include "writers/samples/write.h"

// What may stand around a file's name within an argument, as in --input=FILE or
// a script for a shell.
#define SEPARATORS " \t\n=@,:;&|<>()'\"`"

static struct error *check_word(const char *path, const char *word)
{
	// To output_check_not_input it would be standard input.
	if (!strcmp(word, "-"))
		return NULL;
	TRY(output_check_not_input(path, word));
	return *word == '-' && strlen(word) > 2 && word[1] != '-'
		       ? output_check_not_input(path, word + 2)
		       : NULL;
}

static struct error *check_not_input(const char *path, char *const *argv)
{
	AUTO_FREE char *program = child_find_program(argv[0]);
	AUTO_VEC u32_vec fds = { 0 };

	TRY(output_check_not_input(path, program));
	while (*++argv) {
		AUTO_FREE char *words = xstrdup(*argv);
		char *rest = words;

		TRY(check_word(path, *argv));
		while (rest)
			TRY(check_word(path, strsep(&rest, SEPARATORS)));
	}
	inherited_list(&fds);
	vec_each (fd, &fds) {
		AUTO_FREE char *name = xasprintf("/proc/self/fd/%u", *fd);

		if ((fcntl((int)*fd, F_GETFL) & O_ACCMODE) != O_WRONLY)
			TRY(output_check_not_input(path, name));
	}
	return NULL;
}

static struct error *check_descriptor(int fd, const char *path)
{
	const int flags = fcntl(fd, F_GETFL);

	if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY)
		return NULL;
	errno = EBADF;
	return error_errno("%s: cannot write it",
			   fd == STDOUT_FILENO ? "standard output" : path);
}

struct error *record_open_output(struct record_job *job)
{
	SCOPED(output_clear) struct output trial = { 0 };
	struct stat status;

	TRY(journal_open(job->opts->output, &job->journal));

	const char *path = job->journal.path;
	const int fd =
		strcmp(path, "-") ? path_descriptor(path) : STDOUT_FILENO;
	AUTO_FREE char *old = journal_old_path(&job->journal);

	if (job->journal.gave_way)
		say_remark(job->opts,
			   "another profkit is recording to the usual file, so "
			   "this one writes %s",
			   path);
	if (fd >= 0)
		TRY(check_descriptor(fd, path));
	if (job->argv && old && !job->journal.is_unused) {
		TRY(check_not_input(path, job->argv));
		TRY(check_not_input(old, job->argv));
	}
	if (job->argv)
		inherited_note(fd);
	// Opening and closing a FIFO would end its reader's input.
	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		return NULL;
	TRY(output_open(path, &trial));
	return job->opts->packed ? output_check_binary(trial.file, "--packed")
				 : NULL;
}

static struct error *write_to(const char *path, const struct record_job *job,
			      const struct profile *prof)
{
	SCOPED(output_clear) struct output out = { 0 };
	const mode_t mask = umask(S_IRWXG | S_IRWXO);
	struct error *err = output_open(path, &out);

	umask(mask);
	TRY(err);
	(job->opts->packed ? samples_pack : samples_write)(prof, out.file);
	return output_commit(&out);
}

// The command may have removed them, as `make clean` does.
static void make_folders_of(const char *full_path)
{
	for (const char *end = full_path; (end = strchr(end + 1, '/'));) {
		AUTO_FREE char *folder =
			xstrndup(full_path, (size_t)(end - full_path));

		mkdir(folder, 0777);
	}
}

// Adds to the error where the profile is instead.
static struct error *rescue(struct error *err, const struct record_job *job,
			    const struct profile *prof)
{
	AUTO_FREE char *folder = NULL;
	AUTO(error_free)
	struct error *failure = file_make_temporary_folder(&folder);

	if (failure)
		return err;

	AUTO_FREE char *path =
		xasprintf("%s/%s", folder, path_base(job->journal.full_path));

	failure = write_to(path, job, prof);
	if (!failure)
		return error_add_line(err, "The profile is in %s instead.",
				      path);
	rmdir(folder);
	return err;
}

struct error *record_store(struct record_job *job, const struct profile *prof)
{
	struct journal *journal = &job->journal;

	// A pipe may block for ever, whereas a file is worth finishing.
	if (!journal->full_path) {
		child_release_signals();
		child_repeat_ending_signal();
		return write_to(journal->path, job, prof);
	}
	make_folders_of(journal->full_path);
	journal_begin(journal);

	struct error *err = write_to(journal->full_path, job, prof);

	if (err)
		return rescue(err, job, prof);
	child_release_signals();
	return NULL;
}
