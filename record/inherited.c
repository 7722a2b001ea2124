#include "record/inherited.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/proc.h"

#define LOOK_NS (50 * NS_PER_MS)

enum {
	// Many programs close their streams just before they exit, and their
	// reader should get the summary.
	LOOKS_BEFORE_CLOSING = 3
};

static struct {
	u32_vec fds;
	// Standard error's file, while that is being watched.
	bool is_watched;
	struct stat errors;
	uint64_t next_look_ns;
	unsigned looks_without;
	// Once it is closed, a way back to it that does not count as a writer.
	int errors_path_fd;
} noted = { .errors_path_fd = -1 };

void inherited_list(u32_vec *fds_out)
{
	AUTO_VEC u32_vec open_fds = { 0 };

	proc_list_numbers("/proc/self/fd", &open_fds);
	vec_each (fd, &open_fds)
		if (!fcntl((int)*fd, F_GETFD))
			vec_push(fds_out, *fd);
}

void inherited_note(int profile_fd)
{
	AUTO_VEC u32_vec fds = { 0 };

	inherited_list(&fds);
	vec_each (fd, &fds) {
		if ((int)*fd == profile_fd)
			continue;
		if (*fd != STDERR_FILENO)
			vec_push(&noted.fds, *fd);
		else if (!fstat(STDERR_FILENO, &noted.errors))
			noted.is_watched = S_ISFIFO(noted.errors.st_mode) ||
					   S_ISSOCK(noted.errors.st_mode);
	}
}

// A standard descriptor's number must not go to another file.
static void let_go(int fd)
{
	SCOPED(file_close) int nothing = file_open_placeholder();

	if (fd > STDERR_FILENO)
		close(fd);
	else
		dup3(nothing, fd, O_CLOEXEC);
}

void inherited_let_go(void)
{
	vec_each (fd, &noted.fds)
		let_go((int)*fd);
	vec_clear(&noted.fds);
}

static bool is_errors(const char *folder, uint32_t fd)
{
	AUTO_FREE char *path = xasprintf("%s/%u", folder, fd);
	struct stat status;

	return !stat(path, &status) && file_is_same(&status, &noted.errors);
}

// It may have moved it to another number.
static bool may_hold_errors(pid_t command)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/fd", command);
	AUTO_VEC u32_vec fds = { 0 };

	if (is_errors(folder, STDERR_FILENO) ||
	    !proc_list_numbers(folder, &fds))
		return true;
	vec_each (fd, &fds)
		if (is_errors(folder, *fd))
			return true;
	return false;
}

uint64_t inherited_watch(pid_t command)
{
	if (!noted.is_watched || !command)
		return UINT64_MAX;

	const uint64_t now_ns = monotonic_ns();

	if (now_ns < noted.next_look_ns)
		return noted.next_look_ns - now_ns;
	noted.next_look_ns = now_ns + LOOK_NS;
	noted.looks_without =
		may_hold_errors(command) ? 0 : noted.looks_without + 1;
	if (noted.looks_without == LOOKS_BEFORE_CLOSING) {
		noted.is_watched = false;
		noted.errors_path_fd =
			open("/proc/self/fd/2", O_PATH | O_CLOEXEC);
		let_go(STDERR_FILENO);
	}
	return LOOK_NS;
}

void inherited_restore(void)
{
	AUTO_FREE char *path =
		xasprintf("/proc/self/fd/%d", noted.errors_path_fd);
	SCOPED(file_close)
	int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && !fcntl(fd, F_SETFL, 0))
		dup2(fd, STDERR_FILENO);
	file_close(&noted.errors_path_fd);
}
