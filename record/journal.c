#include "record/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"

#define USUAL_PATH "profkit.samples"
#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

void journal_clear(struct journal *journal)
{
	AUTO_FREE char *unused =
		journal->is_unused ? path_follow_links(journal->path) : NULL;

	if (unused)
		unlink(unused);
	if (journal->file)
		fclose(journal->file);
	free(journal->path);
	free(journal->full_path);
	*journal = (struct journal){ 0 };
}

// Null outside a parallel job. Slurm's comes last, since an mpirun within a
// batch job inherits it.
static const char *rank(void)
{
	static const char *const names[] = {
		"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
		"MV2_COMM_WORLD_RANK",	"PALS_RANKID", "SLURM_PROCID"
	};
	uint64_t number = 0;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		const char *value = getenv(names[i]);

		if (value && span_to_u64(span_of(value), &number))
			return value;
	}
	return NULL;
}

static struct error *journal_path(const char *pattern, char **path_out)
{
	SCOPED(buffer_clear) struct buffer path = { 0 };
	const char *own_rank = rank();

	for (const char *at = pattern ?: USUAL_PATH; *at; at++) {
		if (*at != '%' || !at[1] || !strchr("pr%", at[1]))
			buffer_putc(&path, *at);
		else if (*++at == '%')
			buffer_putc(&path, '%');
		else if (*at == 'p')
			buffer_put_u64(&path, (uint64_t)getpid());
		else if (own_rank)
			buffer_puts(&path, own_rank);
		else
			return error_add_line(
				error_new(
					"-o %s: %%r is the MPI or Slurm rank, "
					"and this process has none",
					pattern),
				"Put mpirun or srun before profkit, or write "
				"%%p for the process id.");
	}
	*path_out = buffer_take(&path);
	return NULL;
}

static struct error *open_temporary(struct journal *journal)
{
	journal->is_temporary = true;
	journal->file = file_open_temporary();
	if (!journal->file)
		return error_errno("cannot make a temporary file");
	return NULL;
}

// Leaves the file null if another recorder has it.
static struct error *open_locked(struct journal *journal)
{
	struct stat named, opened;

	// A recorder that finishes puts a new file in the place of its journal.
	do {
		const bool exists = !stat(journal->path, &named);

		if (!strcmp(journal->path, "-") ||
		    path_descriptor(journal->path) >= 0 ||
		    (exists && !S_ISREG(named.st_mode) &&
		     !S_ISDIR(named.st_mode)))
			return open_temporary(journal);
		if (journal->file)
			fclose(journal->file);

		const int fd = open(journal->path,
				    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
				    PRIVATE_MODE);

		journal->file = fd < 0 ? NULL : xcheck(fdopen(fd, "a"));
		if (!journal->file)
			return error_errno("cannot write %s", journal->path);
		// Where the file system has no locks, there is no guard.
		if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) &&
		    errno == EWOULDBLOCK) {
			fclose(TAKE(journal->file));
			journal->is_unused = false;
			return NULL;
		}
		journal->is_unused = !exists;
	} while (
		!fstat(fileno(journal->file), &opened) &&
		(stat(journal->path, &named) || named.st_ino != opened.st_ino));
	return NULL;
}

struct error *journal_open(const char *pattern, struct journal *journal_out)
{
	TRY(journal_path(pattern, &journal_out->path));
	TRY(open_locked(journal_out));
	if (!journal_out->file && !pattern) {
		journal_out->gave_way = true;
		free(TAKE(journal_out->path));
		TRY(journal_path("profkit.%p.samples", &journal_out->path));
		TRY(open_locked(journal_out));
	}
	if (journal_out->file && !journal_out->is_temporary)
		journal_out->full_path = realpath(journal_out->path, NULL);
	if (journal_out->file)
		return NULL;
	return error_add_line(
		error_new("another profkit is recording to %s",
			  journal_out->path),
		"Give each its own file: in -o, %%p is the process id and %%r "
		"the MPI or Slurm rank.");
}

char *journal_old_path(const struct journal *journal)
{
	return journal->full_path ? xasprintf("%s.old", journal->full_path)
				  : NULL;
}

// By a second name where that can be, so that the first is never free for
// another recorder to take.
static bool keep_as_old(const struct journal *journal, mode_t mode)
{
	AUTO_FREE char *old = journal_old_path(journal);

	unlink(old);
	if (link(journal->full_path, old) && rename(journal->full_path, old))
		return false;
	chmod(old, mode & S_IRWXU);
	return true;
}

// Whoever has the old file open cannot read the new one through it.
static bool replace_file(struct journal *journal)
{
	AUTO_FREE char *folder = path_folder(journal->full_path);
	AUTO_FREE char *fresh = xasprintf("%s/.profkit-XXXXXX", folder);
	SCOPED(file_close) int fd = mkostemp(fresh, O_APPEND | O_CLOEXEC);
	struct stat old;

	if (fd < 0)
		return false;
	flock(fd, LOCK_EX);
	if (fstat(fileno(journal->file), &old) ||
	    (old.st_size && !keep_as_old(journal, old.st_mode)) ||
	    rename(fresh, journal->full_path)) {
		unlink(fresh);
		return false;
	}
	return dup3(fd, fileno(journal->file), O_CLOEXEC) >= 0;
}

bool journal_begin(struct journal *journal)
{
	const bool is_fresh =
		journal->is_unused || journal->has_begun || !journal->full_path;

	journal->is_unused = false;
	journal->has_begun = true;
	if (is_fresh || replace_file(journal))
		return true;
	// It is mounted into a container, or its folder is not ours to change.
	fchmod(fileno(journal->file), PRIVATE_MODE);
	return !ftruncate(fileno(journal->file), 0);
}
