// What the options ask to be selected.
#pragma once

#include "cli/options.h"
#include "load/selection.h"

// The caller clears the selection even after an error.
MUST_CHECK struct error *selection_of(const struct options *opts,
				      struct selection *selection_out);
