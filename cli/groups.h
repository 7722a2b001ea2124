// From --group to the group of each frame.
#pragma once

#include "analysis/groups.h"
#include "cli/session.h"

// Finds what each WHAT names on this machine, and assigns the session's frames.
// Without --group it does nothing.
// The session must have been loaded for KEY_GROUP. Set `takes_misfits` first.
MUST_CHECK struct error *groups_resolve(struct session *session,
					struct groups *groups);

// Says which WHATs came to nothing, and what was assigned on doubtful grounds.
// `other` is null, or the same groups in another profile, where a WHAT may have
// found its use instead.
void groups_remark(const struct session *session, const struct groups *groups,
		   const struct groups *other);
