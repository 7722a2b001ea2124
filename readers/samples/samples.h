// Reads profkit's own format, which docs/sample-format.md defines.
#pragma once

#include "readers/reader.h"

extern const struct reader samples_reader, packed_reader;
