// inspect --raw: what a file holds, with no names and no sums.
#pragma once

#include <stdio.h>

#include "cli/options.h"

// A gmon.out gives a line for each record and each bin that is not empty. Any
// other profile gives its samples in the sample format, at their exact times.
MUST_CHECK struct error *raw_dump(const struct options *opts, FILE *out);
