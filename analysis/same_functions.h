// One function that inputs know more or less well. A gprof report gives no
// module, nor does perf script for an inlined call, and no text says which file
// a static function is from. What they name would otherwise stand beside the
// same function where more is known of it.
#pragma once

#include "model/profile.h"

// Takes each function that is known only by name for the one that is known
// better, if just one fits. The profile must be symbolized.
void same_functions_join(struct profile *prof);
