// What a reader must know of how code was put into groups.
#pragma once

#include "analysis/groups.h"
#include "base/remarks.h"

// Says which WHATs came to nothing, and what was assigned on doubtful grounds.
// `other` is null, or the same groups in another profile, where a WHAT may have
// found its use instead.
void groups_remark(const struct profile *prof, const struct remarks *remarks,
		   const struct groups *groups, const struct groups *other);
