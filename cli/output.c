#include "cli/output.h"

#include <errno.h>
#include <signal.h>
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

static void guard_draft(const char *draft)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM,
				     SIGXFSZ };
	const struct sigaction action = { .sa_handler = drop_draft_and_die,
					  .sa_flags = (int)SA_RESETHAND };

	pending_draft = draft;
	atexit(drop_pending_draft);
	for (size_t i = 0; i < ARRAY_LEN(fatal); i++) {
		struct sigaction old;

		if (!sigaction(fatal[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

static mode_t usual_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// `old` is the file to replace, or null.
static struct error *open_draft(const char *path, const struct stat *old,
				struct output *out)
{
	// A link stays, and the file that it leads to is replaced.
	out->path = old ? realpath(path, NULL) : xstrdup(path);
	if (!out->path || (old && access(path, W_OK)))
		return error_errno("%s: cannot write it", path);

	AUTO_FREE char *folder = path_folder(out->path);
	AUTO_FREE char *draft = xasprintf("%s/.profkit-XXXXXX", folder);
	const int fd = mkstemp(draft);

	if (fd < 0)
		return error_errno("%s: cannot write it", path);
	out->draft = TAKE(draft);
	guard_draft(out->draft);
	fchmod(fd, old ? old->st_mode & 0777 : usual_mode());
	out->file = xcheck(fdopen(fd, "w"));
	return NULL;
}

struct error *output_open(const char *path, struct output *out)
{
	struct stat old;
	struct stat standard;
	const bool exists = path && !stat(path, &old);

	*out = (struct output){ 0 };
	if (!path || !strcmp(path, "-") ||
	    (exists && !fstat(STDOUT_FILENO, &standard) &&
	     is_same_file(&old, &standard))) {
		out->file = stdout;
		return NULL;
	}
	if (!exists || S_ISREG(old.st_mode))
		return open_draft(path, exists ? &old : NULL, out);
	out->path = xstrdup(path);
	out->file = fopen(path, "we");
	return out->file ? NULL : error_errno("%s: cannot write it", path);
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
	if (failed || (out->draft && rename(out->draft, out->path)))
		return error_errno("%s: cannot write it",
				   out->path ? out->path : "standard output");
	pending_draft = NULL;
	free(TAKE(out->draft));
	return NULL;
}

void output_make_way_for_message(void)
{
	struct stat data;
	struct stat messages;

	if (!fstat(STDOUT_FILENO, &data) && !fstat(STDERR_FILENO, &messages) &&
	    is_same_file(&data, &messages))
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

struct error *output_spare(const char *path, const char *input)
{
	struct stat target;
	struct stat source;

	if (!path || !input || stat(path, &target) || !S_ISREG(target.st_mode))
		return NULL;
	if (strcmp(input, "-") ? stat(input, &source)
			       : fstat(STDIN_FILENO, &source))
		return NULL;
	if (!is_same_file(&target, &source))
		return NULL;
	return error_new("%s: this is an input, so -o will not overwrite it; "
			 "choose another name",
			 path);
}
