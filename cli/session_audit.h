// The audit of a session's profile.
#pragma once

#include "cli/session.h"

// Adds what the whole audit needs.
void findings_add_needs(struct needs *needs);
// Seeks the sources and runs every check.
MUST_CHECK struct error *findings_of(const struct session *session,
				     struct audit **audit_out);
// Only the checks that can warn, which is quicker.
struct audit *findings_alarms_of(const struct session *session);
// As session_remark, with an audit that is already made. What the keys of the
// table already show is left out.
void session_remark_on(const struct session *session, const struct audit *audit,
		       uint32_t shown_keys);
