// V8's CPU profiles, as Node.js and Chrome save them.
//
// V8 keeps no caller for "(garbage collector)", so that is a root. "(program)"
// is native code that it does not name, and in older Node.js includes idle
// time.
#pragma once

#include "readers/reader.h"

extern const struct reader cpuprofile_reader;
