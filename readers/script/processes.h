// Names the processes of perf script's text. A line names only its thread, and
// a process is called after its first thread, which may be sampled late.
#pragma once

#include "model/profile.h"
#include "readers/script/syntax.h"

// All zeros is an empty one.
struct script_processes {
	TABLE(struct script_process) by_pid;
	TABLE(struct early_labels) early;
};

void script_processes_clear(struct script_processes *processes);
// The labels of a sample whose line has a process id.
uint32_t script_process_labels(struct script_processes *processes,
			       struct profile *prof,
			       const struct script_line *line);
// Renames the process in the rows, from `first_row` on, that came before its
// first thread was seen.
void script_processes_settle(const struct script_processes *processes,
			     struct profile *prof, uint32_t first_row);
