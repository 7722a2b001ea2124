// Instructions per cycle and miss rates, where a profile has the pair of
// events.
#pragma once

#include <stdio.h>

#include "model/profile.h"

// As comments. `left_out` is as in struct query.
void ratios_print(const struct profile *prof, double left_out, FILE *out);
