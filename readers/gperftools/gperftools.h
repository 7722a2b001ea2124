// The CPU profiles of gperftools' libprofiler, as CPUPROFILE=FILE asks for.
#pragma once

#include "readers/reader.h"

extern const struct reader gperftools_reader;
