// profkit's own format, read and written. docs/sample-format.md defines it.
#pragma once

#include <stdio.h>

#include "readers/reader.h"

extern const struct reader samples_reader;

// Writes the rows, sorted and with equal ones merged, and the `#` lines that go
// with them. Locations need not have names yet. Streams add up: a writer may
// write, take the rows out, reset its facts of amount, and later write more to
// the same file. The caller checks the file for errors.
void samples_write(const struct profile *prof, FILE *out);
