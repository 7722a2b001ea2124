// The Firefox Profiler's processed format, which samply writes.
#pragma once

#include "readers/reader.h"

extern const struct reader firefox_reader;
