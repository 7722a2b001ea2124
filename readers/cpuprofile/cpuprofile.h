// V8's CPU profiles, as Node.js and Chrome save them.
#pragma once

#include "readers/reader.h"

extern const struct reader cpuprofile_reader;
