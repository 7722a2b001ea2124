// Where a command's data goes. A file appears whole or not at all.
#pragma once

#include <stdio.h>

#include "base/error.h"

struct output {
	FILE *file;
	// Both are null for standard output; only `draft` for a device, a FIFO
	// or a descriptor that was already open.
	char *path, *draft;
	// The draft is copied into the old file, which a new one cannot stand
	// for.
	bool is_copied;
};

// A null path or "-" is standard output.
MUST_CHECK struct error *output_open(const char *path, struct output *out);
// Checks that all was written, and puts the file in its place.
MUST_CHECK struct error *output_commit(struct output *out);
// Drops what was not committed.
void output_clear(struct output *out);

// Fails if what is named would send bytes that are no text to a terminal.
MUST_CHECK struct error *output_check_binary(FILE *file, const char *what);

// Fails if the output path, which may be null, is that input's file.
MUST_CHECK struct error *output_check_not_input(const char *path,
						const char *input);

// Has the handler called once for any of those signals that is neither ignored
// nor caught. It is to tidy up, and raise the signal again.
void output_before_dying(const int *signals, size_t count,
			 void (*handler)(int));

// Under `2>&1`, a message must not land inside a row that is half written.
void output_make_way_for_message(void);
