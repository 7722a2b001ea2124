// The file that a recording goes to, and the rows in it as they come.
#pragma once

#include <stdio.h>

#include "base/error.h"

// All zeros is an empty one.
struct journal {
	// Where the finished profile is to go; "-" for standard output.
	char *path;
	// The same from the root, with links followed; null if it is no file.
	char *full_path;
	// It is the file at `path` where that is a regular file, so that a
	// recorder that is killed leaves its rows there, and else a temporary
	// one. It is locked against other recorders.
	FILE *file;
	bool is_temporary;
	// The file was made for this recording, and is not yet in use.
	bool is_unused;
	bool has_begun;
	// Another recorder was writing to the usual file, so this is another.
	bool gave_way;
};

// Removes a file that was made and never used.
void journal_clear(struct journal *journal);

// Sets the file. What it holds is kept until journal_begin.
// In the pattern, %p is the recorder's process id, %r its MPI or Slurm rank and
// %% a percent sign. A null pattern is the usual name.
MUST_CHECK struct error *journal_open(const char *pattern,
				      struct journal *journal_out);
// Starts an empty file that only its owner can read, once the command is known
// to run. What was there gets the name below. Only the first call counts.
bool journal_begin(struct journal *journal);
// Where the last recording is kept, for the caller to free; null if nowhere.
char *journal_old_path(const struct journal *journal);
