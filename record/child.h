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

// Keeps every signal to the recorder for child_sleep, and lets it
// open as many files as it may. child_fork does this itself, and the command
// gets the settings from before.
void child_hold_signals(void);
// Lets signals end the recorder again. Those that came so far are dropped: they
// were meant for the command.
void child_release_signals(void);
// INT or QUIT, if it ended the command or was typed after that; else zero. A
// shell leaves its loop only if the recorder ends by that signal too.
int child_keyboard_signal(void);
// If TERM or HUP was among those dropped, it comes once more in a moment, so
// that an output that nobody reads cannot keep the recorder alive.
void child_repeat_ending_signal(void);

// The file that the shell would run, for the caller to free; null if none.
char *child_find_program(const char *name);
// Forks the command, which waits for child_release or child_cancel. `variables`
// are "NAME=VALUE" for its environment and end in a null; it may be null.
MUST_CHECK struct error *child_fork(char *const *argv, char *const *variables,
				    struct child *child_out);
// Returns once the command runs, or could not be run.
MUST_CHECK struct error *child_release(struct child *child);
void child_cancel(struct child *child);

// Sleeps for at most that long. False once the command has ended or, with no
// command, a signal has asked the recorder to stop.
bool child_sleep(const struct child *child, uint64_t ns);
// Waits for the end of the command.
struct child_result child_reap(const struct child *child);
