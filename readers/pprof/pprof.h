// pprof's profiles, as Go, gperftools' converters and `profkit export` write.
#pragma once

#include "readers/reader.h"

extern const struct reader pprof_reader;
