// Flame graphs as SVG: flamegraph.pl's, inferno's and profkit's.
//
// A differential graph gives the profile of its widths, but profkit's own is
// refused. flamegraph.pl before late 2016 wrote < and > as ( and ), which
// cannot be undone.
#pragma once

#include "readers/reader.h"

extern const struct reader flame_reader;
