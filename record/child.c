#include "record/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "record/inherited.h"
#include "record/job_control.h"

#define NS_PER_US 1000

enum {
	// What a recorder that was told to end gets to write its profile.
	GRACE_SECONDS = 2
};

// What the process had before it first held signals. Like the settings
// themselves, there is one for the whole process.
static struct {
	bool is_saved;
	sigset_t mask;
	sighandler_t on_child;
	struct rlimit descriptors;
} original;

// TERM or HUP, if either has come while signals were held.
static int ending_signal;
// As child_keyboard_signal returns it.
static int keyboard_signal;

// sigfillset and sigprocmask leave out those that the C library reserves.
static sigset_t all_signals(void)
{
	sigset_t set;

	memset(&set, UINT8_MAX, sizeof(set));
	return set;
}

static int take_signal(siginfo_t *info_out, const struct timespec *limit)
{
	const sigset_t all = all_signals();
	const int number = sigtimedwait(&all, info_out, limit);

	if (number == SIGTERM || number == SIGHUP)
		ending_signal = number;
	return number;
}

void child_hold_signals(void)
{
	const sigset_t all = all_signals();

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all,
		original.is_saved ? NULL : &original.mask, _NSIG / 8);
	if (original.is_saved)
		return;
	original.is_saved = true;
	// If SIGCHLD stayed ignored, the command's status would be thrown away.
	original.on_child = signal(SIGCHLD, SIG_DFL);
	// Each thread that is there at the start takes a descriptor per
	// processor.
	getrlimit(RLIMIT_NOFILE, &original.descriptors);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original.descriptors.rlim_max,
				    original.descriptors.rlim_max });
}

static bool is_interrupt(int number)
{
	return number == SIGINT || number == SIGQUIT;
}

void child_release_signals(void)
{
	sigset_t mask = original.mask;
	siginfo_t info;

	if (!original.is_saved)
		return;
	while (take_signal(&info, &(struct timespec){ 0 }) > 0)
		if (is_interrupt(info.si_signo) && info.si_code == SI_KERNEL)
			keyboard_signal = info.si_signo;
	// A file that outgrows its limit is then an error like a full disk, and
	// a summary that nobody reads does not change the exit status.
	sigaddset(&mask, SIGXFSZ);
	sigaddset(&mask, SIGPIPE);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

int child_keyboard_signal(void)
{
	return keyboard_signal;
}

void child_repeat_ending_signal(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = ending_signal };
	const struct itimerspec grace = { .it_value.tv_sec = GRACE_SECONDS };
	timer_t timer;

	if (ending_signal && !timer_create(CLOCK_MONOTONIC, &event, &timer))
		timer_settime(timer, 0, &grace, NULL);
}

char *child_find_program(const char *name)
{
	const char *folders = getenv("PATH");

	if (strchr(name, '/'))
		return realpath(name, NULL);
	for (struct span rest = span_of(folders ? folders : ""); rest.len;) {
		const struct span folder = span_cut(&rest, ':');
		AUTO_FREE char *path =
			xasprintf("%.*s%s%s", (int)folder.len, folder.at,
				  folder.len ? "/" : "", name);

		if (file_is_regular(path) && !access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

static _Noreturn void become(char *const *argv, char *const *variables,
			     int gate)
{
	char go = 0;

	signal(SIGCHLD, original.on_child);
	sigprocmask(SIG_SETMASK, &original.mask, NULL);
	setrlimit(RLIMIT_NOFILE, &original.descriptors);
	if (read(gate, &go, 1) == 1) {
		for (; variables && *variables; variables++)
			putenv(*variables);
		execvp(argv[0], argv);

		const int cause = errno;

		send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

// A key that was typed before the fork has not reached the command.
static void pass_on_early_interrupt(pid_t pid)
{
	sigset_t pending;

	sigpending(&pending);
	if (sigismember(&pending, SIGINT))
		kill(pid, SIGINT);
}

struct error *child_fork(char *const *argv, char *const *variables,
			 struct child *child_out)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot run %s", argv[0]);
	child_hold_signals();

	const pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		become(argv, variables, ends[1]);
	}
	if (pid > 0)
		pass_on_early_interrupt(pid);

	struct error *err =
		pid < 0 ? error_errno("cannot run %s", argv[0]) : NULL;

	close(ends[1]);
	if (err)
		close(ends[0]);
	else
		*child_out = (struct child){ pid, argv[0], ends[0] };
	return err;
}

struct error *child_release(struct child *child)
{
	int cause = 0;

	send(child->gate, "", 1, MSG_NOSIGNAL);
	if (read(child->gate, &cause, sizeof(cause)) != sizeof(cause)) {
		close(child->gate);
		inherited_let_go();
		return NULL;
	}
	child_cancel(child);
	errno = cause;

	struct error *err = error_errno("cannot run %s", child->name);

	if ((cause == ENOENT || cause == EACCES) && !strchr(child->name, '/') &&
	    !access(child->name, X_OK))
		error_add_line(err,
			       "For the program in this folder, write ./%s",
			       child->name);
	return err;
}

void child_cancel(struct child *child)
{
	close(child->gate);
	waitpid(child->pid, NULL, 0);
}

// It is left a zombie, so that its last counters can still be read. Orphans
// that have come to the recorder are reaped as init would reap them.
static bool has_ended(const struct child *child)
{
	for (;;) {
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) ||
		    info.si_pid == child->pid)
			return true;
		if (!info.si_pid)
			return false;
		waitpid(info.si_pid, NULL, 0);
	}
}

// What the kernel sends comes from the terminal, but for an alarm that was set
// before the recorder began, and for the recorder's own limits.
static void pass_on_kernel_signal(pid_t pid, int number)
{
	if (number == SIGXCPU || number == SIGXFSZ)
		return;
	if (number == SIGALRM || number == SIGVTALRM || number == SIGPROF) {
		kill(pid, number);
	} else if (number == SIGHUP && getsid(0) == getpid()) {
		// A terminal that closes tells only the leader of its session.
		kill(pid, SIGHUP);
		kill(pid, SIGCONT);
	} else if (getpgid(pid) == pid && getpgrp() == getpid()) {
		// Alone, it would have led the terminal's group from the start,
		// so that making a group of its own would not have left that.
		kill(-pid, number);
	}
}

static void pass_on(pid_t pid, const siginfo_t *info)
{
	// What the command sends to its process group has reached it already.
	const bool is_ours = info->si_pid == pid || info->si_pid == getpid();

	if (info->si_code == SI_KERNEL)
		pass_on_kernel_signal(pid, info->si_signo);
	else if (info->si_code > 0 || is_ours)
		return;
	else if (info->si_code == SI_QUEUE)
		sigqueue(pid, info->si_signo, info->si_value);
	else
		kill(pid, info->si_signo);
}

// With no command, a signal does what it usually does, but in place of ending
// the recorder it ends the recording.
static bool goes_on_after(int number)
{
	if (job_is_stop_signal(number))
		job_stop_self(number);
	return job_is_stop_signal(number) || number == SIGCHLD ||
	       number == SIGCONT || number == SIGWINCH || number == SIGURG;
}

bool child_sleep(const struct child *child, uint64_t ns)
{
	ns = MIN(ns, inherited_watch(child->pid));

	const struct timespec limit = { (time_t)(ns / NS_PER_SECOND),
					(long)(ns % NS_PER_SECOND) };
	siginfo_t info;
	const int number =
		take_signal(&info, ns == CHILD_FOREVER ? NULL : &limit);

	if (number < 0)
		return true;
	if (!child->pid)
		return goes_on_after(number);
	pass_on(child->pid, &info);
	job_follow(child->pid, number);
	return number != SIGCHLD || !has_ended(child);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND +
	       (uint64_t)time.tv_usec * NS_PER_US;
}

struct child_result child_reap(const struct child *child)
{
	struct child_result result = { 0 };
	struct rusage usage = { 0 };

	while (!has_ended(child))
		child_sleep(child, CHILD_FOREVER);
	wait4(child->pid, &result.status, 0, &usage);
	if (WIFSIGNALED(result.status) && is_interrupt(WTERMSIG(result.status)))
		keyboard_signal = WTERMSIG(result.status);
	inherited_restore();
	result.cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
	return result;
}
