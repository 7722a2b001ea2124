// Flame graphs as SVG: flamegraph.pl's, inferno's and profkit's.
#pragma once

#include "readers/reader.h"

extern const struct reader flame_reader;
