// The reports that gprof prints, as people save, quote and paste them.
#pragma once

#include "readers/reader.h"

extern const struct reader gprof_reader;
