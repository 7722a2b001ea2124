// The reports that gprof prints, as people save, quote and paste them.
//
// Rows are found by the shape of their numbers, since the words may be
// translated. With both tables, times come from the flat profile and arcs from
// the graph, and calls beyond the arcs have an unknown caller. Several reports
// in one text are several runs, but rows that are quoted a second time count
// once.
#pragma once

#include "readers/reader.h"

extern const struct reader gprof_reader;

// Starts a line above a call graph that profkit made from stacks, whose counts
// are not calls.
#define GPROF_NO_CALLS "No calls were counted."
