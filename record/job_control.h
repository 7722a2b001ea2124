// A shell sees the recorder in place of the command. So the recorder stops when
// the command does, and no sooner: the command may first restore the terminal,
// or not stop at all. Signals must be held.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Whether it stops a process, and can be caught.
bool job_is_stop_signal(int number);
// Returns once the recorder is continued.
void job_stop_self(int number);
// For each signal that the recorder takes, after it has been passed on.
void job_follow(pid_t command, int number);
