// What does the job of each of gprof's flags here.
#pragma once

#include "base/span.h"

// A whole sentence, or null if gprof has no such flag. `dashes` is "-" before a
// letter and "--" before a name.
const char *gprof_flag_advice(const char *dashes, struct span flag);
// The one long name of gprof's that starts so; else the prefix itself.
struct span gprof_flag_in_full(struct span prefix);
