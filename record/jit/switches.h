// The settings that make runtimes name their code, and the files that they
// write because of those.
#pragma once

#include "record/proc.h"

// Adds them to this process's environment, for the command to inherit. What the
// user has set stays. Returns a bit for each enum language whose files the user
// has asked for already.
uint32_t switches_set(void);
// Whether a process's own command line asks for such files.
bool switches_are_in_command(struct task_id id);

// Each removes files that were written since that time, counted from 1970.
void switches_remove_map(pid_t pid, uint64_t since_ns);
// V8 opens a log in the working folder along with its map, and NODE_OPTIONS
// cannot tell it not to. `is_ours` is asked of each log's process.
void switches_remove_logs(const char *folder, uint64_t since_ns,
			  bool (*is_ours)(void *context, pid_t pid),
			  void *context);
// The folder of the log that a process opened as it started, for the caller to
// free; null if it has none open.
char *switches_log_folder(struct task_id id);
