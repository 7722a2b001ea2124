// A line on standard error that says how far slow work has got.
#pragma once

#include "cli/options.h"
#include "readers/source.h"

// Clears the terminal's line.
#define WIPE "\r\033[K"

struct meter;

// Null unless standard error is a terminal and -q was not given; the other
// functions accept that. Nothing shows in the first second.
struct meter *meter_new(const struct options *opts);
// Wipes the line.
void meter_free(struct meter *meter);
DEFINE_AUTO(struct meter, meter_free)

// For a load, with the meter as its context.
void meter_begin_stage(void *meter, const char *stage);
// For a source, which adds how much of it has been read to the stage.
const struct progress *meter_progress(struct meter *meter);
