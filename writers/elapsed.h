// What the commands say of elapsed time that is summed over threads.
#pragma once

#include "model/profile.h"

// Two sentences, for the caller to free. Null unless the event is the elapsed
// time of several threads.
char *elapsed_explain(const struct profile *prof, uint32_t event);
