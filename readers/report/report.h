// The text of `perf report --stdio`.
#pragma once

#include "readers/reader.h"

extern const struct reader report_reader;
