#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"

// A signal handler has no other way to learn of the draft.
static const char *volatile pending_draft;

static void drop_pending_draft(void)
{
	const char *draft = pending_draft;

	if (draft)
		unlink(draft);
}

static void drop_draft_and_die(int number)
{
	drop_pending_draft();
	raise(number);
}

void output_before_dying(const int *signals, size_t count, void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler,
					  .sa_flags = (int)SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < count; i++)
		if (!sigaction(signals[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static void guard_draft(const char *draft)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM,
				     SIGXFSZ };

	pending_draft = draft;
	atexit(drop_pending_draft);
	output_before_dying(fatal, ARRAY_LEN(fatal), drop_draft_and_die);
}

static mode_t usual_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

// Whether the draft can be all that the old file is: the same owner, other
// names and list of users.
static bool can_replace(int draft, const char *path, const struct stat *old)
{
	return old->st_nlink == 1 &&
	       getxattr(path, "system.posix_acl_access", NULL, 0) < 0 &&
	       !fchown(draft, old->st_uid, old->st_gid) &&
	       !fchmod(draft, old->st_mode & 0777);
}

// `old` is the file to replace, or null. Fails with errno set.
static FILE *open_draft(const struct stat *old, struct output *out)
{
	AUTO_FREE char *folder = path_folder(out->path);
	const bool is_beside = !old || !access(folder, W_OK);
	AUTO_FREE char *draft =
		xasprintf("%s/.profkit-XXXXXX",
			  is_beside ? folder : path_for_temporaries());
	const int fd = old && access(out->path, W_OK)
			       ? -1
			       : mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return NULL;
	out->draft = TAKE(draft);
	guard_draft(out->draft);
	if (old)
		out->is_copied = !is_beside || !can_replace(fd, out->path, old);
	else
		fchmod(fd, usual_mode());
	return xcheck(fdopen(fd, "w"));
}

// It goes on from where the descriptor is, so that a log keeps what it holds.
static FILE *open_descriptor(int fd)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *file = copy < 0 ? NULL : fdopen(copy, "w");

	if (copy >= 0 && !file)
		close(copy);
	return file;
}

struct error *output_open(const char *path, struct output *out)
{
	struct stat old;
	const bool exists = path && !stat(path, &old);
	const int fd = path && strcmp(path, "-") != 0 ? path_descriptor(path)
						      : STDOUT_FILENO;

	*out = (struct output){ 0 };
	if (!path || fd == STDOUT_FILENO) {
		out->file = stdout;
		return NULL;
	}
	out->path = path_follow_links(path);
	if (!out->path)
		return error_errno("%s: cannot write it", path);
	if (fd >= 0)
		out->file = open_descriptor(fd);
	else if (!exists || S_ISREG(old.st_mode))
		out->file = open_draft(exists ? &old : NULL, out);
	else
		out->file = fopen(path, "we");
	return out->file ? NULL : error_errno("%s: cannot write it", path);
}

// Room is reserved first, so that a full disk leaves the old contents whole.
// Fails with errno set.
static bool copy_draft(const struct output *out)
{
	struct stat draft;
	SCOPED(file_close) int from = file_open_regular(out->draft, &draft);
	SCOPED(file_close) int to = open(out->path, O_WRONLY | O_CLOEXEC);

	if (from < 0 || to < 0 ||
	    (draft.st_size &&
	     fallocate(to, FALLOC_FL_KEEP_SIZE, 0, draft.st_size) &&
	     errno != EOPNOTSUPP))
		return false;
	return file_copy(from, to, draft.st_size) &&
	       !ftruncate(to, draft.st_size) && !unlink(out->draft);
}

static bool install_draft(const struct output *out)
{
	if (out->is_copied)
		return copy_draft(out);
	// A file that is mounted into a container cannot be replaced.
	return !rename(out->draft, out->path) ||
	       (errno == EBUSY && copy_draft(out));
}

struct error *output_commit(struct output *out)
{
	FILE *file = TAKE(out->file);
	bool failed = fflush(file) || ferror(file);
	const int cause = errno;

	if (file != stdout && fclose(file))
		failed = true;
	else
		errno = cause;
	// A reader that has seen enough, such as head, is no failure.
	if (failed && errno == EPIPE)
		return NULL;
	if (failed || (out->draft && !install_draft(out)))
		return error_errno("%s: cannot write it",
				   out->path ?: "standard output");
	pending_draft = NULL;
	free(TAKE(out->draft));
	return NULL;
}

void output_make_way_for_message(void)
{
	struct stat data;

	if (!fstat(STDOUT_FILENO, &data) &&
	    file_is_open_as(&data, STDERR_FILENO))
		fflush(stdout);
}

void output_clear(struct output *out)
{
	if (out->file && out->file != stdout)
		fclose(out->file);
	if (out->draft) {
		drop_pending_draft();
		pending_draft = NULL;
	}
	free(out->path);
	free(out->draft);
	*out = (struct output){ 0 };
}

struct error *output_check_binary(FILE *file, const char *what)
{
	if (!isatty(fileno(file)))
		return NULL;
	return error_new("%s is a binary format, which a terminal cannot show; "
			 "name a file with -o FILE",
			 what);
}

struct error *output_check_not_input(const char *path, const char *input)
{
	struct stat target;
	struct stat source;

	if (!path || !input || stat(path, &target) || !S_ISREG(target.st_mode))
		return NULL;
	if (strcmp(input, "-") ? stat(input, &source)
			       : fstat(STDIN_FILENO, &source))
		return NULL;
	if (!file_is_same(&target, &source))
		return NULL;
	return error_new("%s: this is an input, so -o will not overwrite it; "
			 "choose another name",
			 path);
}
