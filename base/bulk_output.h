// Output by the gigabyte.
//
// For a write to a pipe, the kernel takes, clears and fills one small page at a
// time, and the reader waits meanwhile. Here the pipe is lent huge pages.
#pragma once

#include <stdio.h>

#include "base/span.h"

// Set `file`; the rest starts as zeros.
struct bulk_output {
	FILE *file;

	uint64_t written;
	// The file is no pipe, or the system does not lend pages.
	bool takes_no_pages;
	char *mapping;
	size_t used;
};

void bulk_output_clear(struct bulk_output *out);
// As fwrite, and a failure shows in the file's error flag. Pieces of 64 KiB or
// more do best.
void bulk_output_write(struct bulk_output *out, struct span bytes);
