// One function in profiles of several formats. A gprof report gives no module,
// and no text says which file a static function is from, so what they name
// would otherwise stand beside the same function of a binary.
#pragma once

#include "model/profile.h"

// Takes each function that is known only by name for the one that is known
// better, if just one fits. The profile must be symbolized.
void same_functions_join(struct profile *prof);
