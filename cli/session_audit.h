// The audit of a session's profile.
#pragma once

#include "base/together.h"
#include "cli/session.h"
#include "writers/audit/wording.h"

// Seeks the sources and runs every check. The query must be `is_audited`.
// `meanwhile` may read the session's profile and make views of it.
MUST_CHECK struct error *findings_while(const struct session *session,
					struct task meanwhile,
					struct audit **audit_out);
// Only the checks that can warn, which is quicker.
struct audit *findings_alarms_while(const struct session *session,
				    struct task meanwhile);

MUST_CHECK static inline struct error *
findings_of(const struct session *session, struct audit **audit_out)
{
	return findings_while(session, NO_TASK, audit_out);
}

static inline struct audit *findings_alarms_of(const struct session *session)
{
	return findings_alarms_while(session, NO_TASK);
}

// As session_remark, with an audit that is already made. What the keys of the
// table already show is left out. Returns whether it told of a warning.
bool session_remark_on(const struct session *session, const struct audit *audit,
		       uint32_t shown_keys);

// The session's query, with the doubt that its audit has measured.
static inline struct query session_query(const struct session *session,
					 const struct audit *audit)
{
	struct query query = session->query;

	query.left_out = audit->left_out;
	return query;
}
