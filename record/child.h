// Runs a command as if the recorder were not there: same streams, same signal
// mask, same limits. A signal that is sent to the recorder is passed on.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

#define CHILD_FOREVER UINT64_MAX

// All zeros is "no command": child_sleep then only listens for signals.
struct child {
	pid_t pid;
	const char *name;
	// Our end of a socket that holds the command back, and tells of a
	// failed exec.
	int gate;
};

struct child_result {
	// As from wait().
	int status;
	// User and system time, with that of the children that it waited for.
	uint64_t cpu_ns;
};

uint64_t monotonic_ns(void);

// Keeps the signals that would end the recorder for child_sleep, from now until
// the recorder exits. child_fork does this itself.
void child_hold_signals(sigset_t *old_mask_out);
// Forks the command, which waits for child_release or child_cancel. `setting`
// is "NAME=VALUE" for its environment, or null.
MUST_CHECK struct error *child_fork(char *const *argv, char *setting,
				    struct child *child_out);
// Returns once the command runs, or could not be run.
MUST_CHECK struct error *child_release(struct child *child);
void child_cancel(struct child *child);

// Sleeps for at most that long. False once the command has ended or, with no
// command, a signal has asked the recorder to stop.
bool child_sleep(const struct child *child, uint64_t ns);
// Waits for the end of the command.
struct child_result child_reap(const struct child *child);
