#include "record/job_control.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/proc.h"

enum {
	WATCH_US = 100 * 1000
};

// The recorder has had a stop signal, and no CONT since.
static bool was_told_to_stop;

bool job_is_stop_signal(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static sigset_t set_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

void job_stop_self(int number)
{
	const sigset_t set = set_of(number);

	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

// The signal that has it stopped, or zero.
static int stopped_by(pid_t command)
{
	siginfo_t info = { 0 };

	waitid(P_PID, (id_t)command, &info, WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid ? info.si_status : 0;
}

// Whoever continues or kills the command alone leaves the recorder stopped, so
// another process watches for that.
static _Noreturn void wake_with_command(pid_t recorder, pid_t command)
{
	struct buffer text = { 0 };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (!usleep(WATCH_US) && getppid() == recorder) {
		proc_file((struct task_id){ command, command }, "status",
			  &text);

		const struct span state =
			span_trim(proc_field(buffer_span(&text), "State:"));

		if (!span_starts(state, "T"))
			kill(recorder, SIGCONT);
	}
	_exit(EXIT_SUCCESS);
}

static void stop_with(pid_t command, int number)
{
	const pid_t recorder = getpid();
	const pid_t watcher = fork();
	const sigset_t resume = set_of(SIGCONT);
	siginfo_t info;

	if (!watcher)
		wake_with_command(recorder, command);
	job_stop_self(number);
	if (watcher > 0) {
		kill(watcher, SIGKILL);
		waitpid(watcher, NULL, 0);
	}
	was_told_to_stop = false;
	// The CONT may have gone to the recorder alone.
	if (sigtimedwait(&resume, &info, &(struct timespec){ 0 }) > 0 &&
	    info.si_pid != watcher && stopped_by(command))
		kill(getpgid(command) == command ? -command : command, SIGCONT);
}

void job_follow(pid_t command, int number)
{
	const bool is_shells_job =
		getpgrp() == getpid() && getsid(0) != getpid();

	if (job_is_stop_signal(number) || number == SIGCONT)
		was_told_to_stop = number != SIGCONT;

	// Where nobody waits for the stop, the recording goes on through it.
	const int stop =
		was_told_to_stop || is_shells_job ? stopped_by(command) : 0;

	if (stop && number != SIGCONT)
		stop_with(command, stop);
}
