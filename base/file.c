#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/limits.h"

int file_open_regular(const char *path, struct stat *status_out)
{
	if (stat(path, status_out))
		return -1;

	// Opening a device can act on it. The second look closes the race.
	int fd = S_ISREG(status_out->st_mode)
			 ? open(path,
				O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
			 : -1;

	if (fd >= 0 && (fstat(fd, status_out) || !S_ISREG(status_out->st_mode)))
		file_close(&fd);
	if (!S_ISREG(status_out->st_mode))
		errno = S_ISDIR(status_out->st_mode) ? EISDIR : EINVAL;
	return fd;
}

int file_open_placeholder(void)
{
	return open("/", O_PATH | O_CLOEXEC);
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool file_is_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool file_read(const char *path, struct buffer *contents_out)
{
	enum {
		STEP = 64 * 1024
	};
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);

	if (fd < 0 || (uint64_t)status.st_size > LIMIT_WHOLE_FILE_BYTES)
		return false;
	// Files in /proc have no size until they are read.
	while (contents_out->len <= LIMIT_WHOLE_FILE_BYTES) {
		const ssize_t got =
			read(fd, buffer_room(contents_out, STEP), STEP);

		if (got <= 0)
			return got == 0;
		contents_out->len += (size_t)got;
	}
	return false;
}

uint64_t file_mtime_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND +
	       (uint64_t)status->st_mtim.tv_nsec;
}

const char *path_for_temporaries(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder == '/' ? folder : "/tmp";
}

FILE *file_open_temporary(void)
{
	FILE *file = tmpfile();

	if (file)
		fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
	return file;
}

bool file_copy(int from, int to, off_t size)
{
	for (off_t done = 0; done < size;)
		if (sendfile(to, from, &done, (size_t)(size - done)) <= 0)
			return false;
	return true;
}

struct error *file_make_temporary_folder(char **path_out)
{
	AUTO_FREE char *pattern =
		xasprintf("%s/profkit-XXXXXX", path_for_temporaries());

	if (!mkdtemp(pattern))
		return error_errno("cannot make the folder %s", pattern);
	*path_out = TAKE(pattern);
	return NULL;
}

char *path_folder(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return xstrdup(".");
	return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

void file_walk(const char *folder, unsigned depth,
	       void (*visit)(const char *path, void *context), void *context)
{
	AUTO_FREE struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, NULL, alphasort);
	const char *slash = span_ends(span_of(folder), "/") ? "" : "/";

	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path =
			xasprintf("%s%s%s", folder, slash, entry->d_name);
		struct stat status;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (entry->d_type == DT_REG || file_is_regular(path))
			visit(path, context);
		else if (depth && !lstat(path, &status) &&
			 S_ISDIR(status.st_mode))
			file_walk(path, depth - 1, visit, context);
	}
}

bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_open_as(const struct stat *file, int fd)
{
	struct stat status;

	return !fstat(fd, &status) && file_is_same(file, &status);
}

// The descriptor that a path such as /dev/fd/3 stands for, or -1.
static int descriptor_named(const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	struct stat status;
	struct stat own;
	uint64_t fd = 0;

	return span_to_u64(span_of(path_base(path)), &fd) && fd <= INT_MAX &&
			       !stat(folder, &status) &&
			       !stat("/proc/self/fd", &own) &&
			       file_is_same(&status, &own)
		       ? (int)fd
		       : -1;
}

char *path_follow_links(const char *start)
{
	enum {
		MOST_LINKS = 40
	};
	AUTO_FREE char *path = xstrdup(start);
	char target[PATH_MAX];

	for (unsigned i = 0; i < MOST_LINKS; i++) {
		const ssize_t len = readlink(path, target, sizeof(target));

		if (len <= 0 || descriptor_named(path) >= 0)
			return TAKE(path);

		AUTO_FREE char *folder = path_folder(path);

		free(path);
		path = target[0] == '/'
			       ? xstrndup(target, (size_t)len)
			       : xasprintf("%s/%.*s", folder, (int)len, target);
	}
	errno = ELOOP;
	return NULL;
}

int path_descriptor(const char *path)
{
	struct stat status;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!stat(path, &status) && file_is_open_as(&status, fd))
			return fd;

	AUTO_FREE char *end = path_follow_links(path);

	return end ? descriptor_named(end) : -1;
}
