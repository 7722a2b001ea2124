// What can be said of a recording's waits only once its stacks have names.
#pragma once

#include "record/links.h"

// A view of a journal that was read back whole. Holders' stacks become their
// functions, locks that are in no variable get names that are the same in every
// run, and the pieces of each unchanged wait become one row. The
// links must refer to that profile.
struct profile *recording_finished(const struct profile *journal,
				   const struct wait_links *links);
