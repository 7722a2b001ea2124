// Makes a selection, and tells the user what it could not do.
#pragma once

#include "load/selection.h"

// The caller frees the view even after an error.
MUST_CHECK struct error *select_samples(const struct selection *selection,
					const struct loaded *loaded,
					const struct query *query,
					const struct remarks *remarks,
					struct profile **view_out);
