// What Python's cProfile and profile save: a dictionary, marshalled.
//
// Timing a call adds to the callee's time, and about twice as much to the
// caller's. Times are kept as measured, and the intervals allow for that.
#pragma once

#include "readers/reader.h"

extern const struct reader cprofile_reader;
