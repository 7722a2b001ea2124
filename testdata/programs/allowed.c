/* Tells what this machine allows, so that profkit has no say in which of its
 * tests run.
 * Build: cc allowed.c -o allowed
 * Run:   ./allowed perf|stacks
 * Truth: the status is 0 if this user may open a perf event, or may read a
 *        child's system call and memory.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int opens_perf_event(void)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = PERF_TYPE_SOFTWARE,
					.exclude_kernel = 1,
					.exclude_hv = 1 };

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0;
}

static int reads_child(void)
{
	char text[64];
	struct iovec bytes = { text, sizeof text };
	pid_t child = fork();

	while (!child)
		pause();
	sprintf(text, "/proc/%d/syscall", child);

	int can = read(open(text, O_RDONLY), text, sizeof text) > 0 &&
		  process_vm_readv(child, &bytes, 1, &bytes, 1, 0) > 0;

	kill(child, SIGKILL);
	return can;
}

int main(int argc, char **argv)
{
	return !(argc > 1 && argv[1][0] == 'p' ? opens_perf_event()
					       : reads_child());
}
