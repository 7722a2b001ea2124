// Writes profkit's own format, which docs/sample-format.md defines.
#pragma once

#include <stdio.h>

#include "model/profile.h"

// Writes the rows, sorted and with equal ones merged, and the `#` lines that go
// with them. Locations need not have names yet. Streams add up: a writer may
// write, take the rows out, reset its facts of amount, and later write more to
// the same file. The caller checks the file for errors.
void samples_write(const struct profile *prof, FILE *out);
// The same in the packed form.
void samples_pack(const struct profile *prof, FILE *out);
