// Finds the object files, modules and sources that groups are defined by.
#pragma once

#include "analysis/groups.h"
#include "base/remarks.h"
#include "symbolize/symbolizer.h"

// Finds what each parsed WHAT names on this machine, and assigns the frames of
// a view. It must have been loaded for KEY_GROUP, and its sources sought. Set
// `takes_misfits` first.
MUST_CHECK struct error *groups_resolve(struct groups *groups,
					struct profile *prof,
					struct symbolizer *sym);

// Says which WHATs came to nothing, and what was assigned on doubtful grounds.
// `other` is null, or the same groups in another profile, where a WHAT may have
// found its use instead.
void groups_remark(const struct profile *prof, const struct remarks *remarks,
		   const struct groups *groups, const struct groups *other);
