// The sample format's `#` lines: what belongs to no row.
#pragma once

#include "writers/samples/formatter.h"

// Appends the signature and the notes on events, runs and modules, a line each.
void notes_put(struct row_formatter *formatter, struct buffer *out);
