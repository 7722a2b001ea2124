// Finds the object files, modules and sources that groups are defined by.
#pragma once

#include "analysis/groups.h"
#include "symbolize/symbolizer.h"

// Finds what each parsed WHAT names on this machine, and assigns the frames of
// a view. It must have been loaded for KEY_GROUP, and its sources sought. Set
// `accepts_other_builds` first.
MUST_CHECK struct error *groups_resolve(struct groups *groups,
					struct profile *prof,
					struct symbolizer *sym);
