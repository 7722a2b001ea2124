// The audit of a session's profile.
#pragma once

#include "base/together.h"
#include "cli/session.h"
#include "writers/audit/wording.h"

// Runs every check. The query must be `is_audited`, and the sources sought.
// `meanwhile` may read the session's profile and make views of it.
struct audit *findings_while(const struct session *session,
			     struct task meanwhile);
// Only the checks that can warn, which is quicker.
struct audit *findings_alarms_while(const struct session *session,
				    struct task meanwhile);

// It seeks the sources itself.
MUST_CHECK static inline struct error *
findings_of(const struct session *session, struct audit **audit_out)
{
	TRY(session_find_sources(session));
	*audit_out = findings_while(session, NO_TASK);
	return NULL;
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
