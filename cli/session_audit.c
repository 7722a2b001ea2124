#include "cli/session_audit.h"

#include "analysis/keys.h"
#include "base/escape.h"
#include "cli/say.h"
#include "cli/session_cache.h"
#include "writers/elapsed.h"

enum {
	// More arguments than this are not repeated in a command.
	QUOTED_ARGUMENTS = 3,
	// More findings than this are not told beside a table.
	REMARKS = 6,
};

// The session's inputs as they would be typed, for the caller to free.
static char *typed_inputs(const struct session *session, bool with_programs)
{
	const text_vec *lists[] = { &session->programs, &session->profiles };
	struct buffer typed = { 0 };

	if (lists[0]->len + lists[1]->len > QUOTED_ARGUMENTS)
		return xstrdup("FILE...");
	for (size_t i = !with_programs; i < ARRAY_LEN(lists); i++) {
		vec_each (path, lists[i]) {
			if (typed.len)
				buffer_putc(&typed, ' ');
			escape_path_for_shell(
				&typed, strcmp(*path, "-") ? *path : "FILE");
		}
	}
	return buffer_take(&typed);
}

static struct audit *audit_session(const struct session *session,
				   bool alarms_only, struct task meanwhile)
{
	AUTO_FREE char *inputs = typed_inputs(session, true);
	AUTO_FREE char *profiles = typed_inputs(session, false);

	return audit_new(&(struct audit_request){
		.prof = session->undivided ?: session->prof,
		.event = session->query.event,
		.times = session->times,
		.rate_hz = session->opts->query.rate_hz,
		.inputs = inputs,
		.profiles = profiles,
		.alarms_only = alarms_only,
		.meanwhile = meanwhile });
}

struct audit *findings_alarms_while(const struct session *session,
				    struct task meanwhile)
{
	struct selected *selected = session->selected;
	// Whoever has a cache shows the findings apart from other answers.
	const bool is_known = selected && selected->left_out >= 0;
	struct audit *audit = is_known
				      ? xcalloc(1, sizeof(*audit))
				      : audit_session(session, true, meanwhile);

	if (is_known) {
		task_run(meanwhile);
		audit->left_out = selected->left_out;
	} else if (selected) {
		selected->left_out = audit->left_out;
	}
	return audit;
}

struct audit *findings_while(const struct session *session,
			     struct task meanwhile)
{
	return audit_session(session, false, meanwhile);
}

void session_remark(const struct session *session)
{
	if (session->opts->quiet)
		return;

	AUTO(audit_free) struct audit *audit = findings_alarms_of(session);

	session_remark_on(session, audit, 0);
}

static bool is_remarked(const struct finding *finding, bool events_are_known)
{
	if (finding->code == AUDIT_MIXED_EVENTS && events_are_known)
		return false;
	return finding_is_alarm(finding) || finding->is_remarked;
}

// A screen has no room for a doubt about names beside a table without any, or
// for one about callers where none are used.
static bool concerns_answer(const struct session *session,
			    const struct finding *finding, uint32_t shown_keys)
{
	const struct options *opts = session->opts;
	const bool chooses_by_stack =
		opts->select.focus.len || opts->select.ignore.len ||
		opts->select.hide.len || opts->select.mine.len;
	const bool uses_code =
		!shown_keys || shown_keys & FRAME_KEYS || chooses_by_stack;

	if (!opts->screen)
		return true;
	switch (finding->code) {
	case AUDIT_UNATTRIBUTED:
	case AUDIT_UNPLACED_TIME:
	case AUDIT_WRONG_BINARY:
	case AUDIT_UNVERIFIED_BINARY:
	case AUDIT_AMBIGUOUS_NAMES:
	case AUDIT_SUSPECT_SYMBOL:
		return uses_code;
	case AUDIT_BROKEN_STACKS:
	case AUDIT_SKIPPED_CALLERS:
	case AUDIT_ESTIMATED_CALLERS:
		return chooses_by_stack ||
		       (uses_code &&
			(session->query.totals || opts->query.total));
	case AUDIT_CPU_STARVED:
		// A comparison leaves that time out.
		return !session->label && !(shown_keys & KEY_BIT(KEY_STATE));
	default:
		return true;
	}
}

bool session_remark_on(const struct session *session, const struct audit *audit,
		       uint32_t shown_keys)
{
	const struct options *opts = session->opts;
	const char *label = session->label ?: "";
	const bool events_are_known =
		shown_keys & KEY_BIT(KEY_EVENT) || opts->query.events.len;
	SCOPED(buffer_clear) struct buffer text = { 0 };
	size_t count = 0;
	bool has_alarms = false;

	// The browser has the verdict in sight, and the findings a key away.
	if (opts->quiet || opts->cache)
		return false;

	AUTO_FREE char *threads = elapsed_explain(
		session->undivided ?: session->prof, session->query.event);

	// Rows by thread speak for themselves, as do the means of sets of runs.
	if (threads && !(shown_keys & KEY_BIT(KEY_THREAD)) &&
	    !(session->label && session->profiles.len > 1))
		say_remark(opts, "%s%s", label, threads);

	vec_each (finding, &audit->findings) {
		if (!is_remarked(finding, events_are_known) ||
		    !concerns_answer(session, finding, shown_keys))
			continue;
		has_alarms |= finding_is_alarm(finding);
		if (++count <= REMARKS)
			say_remark(opts, "%s%s: %s: %s", label,
				   severity_names[finding->severity],
				   audit_code_name(finding->code),
				   finding_text(audit, finding, PART_HEADLINE,
						&text));
	}
	if (has_alarms && !session->label)
		say_remark(opts, "`profkit audit` %s what to do",
			   count > REMARKS ? "lists the rest, and says"
					   : "says");
	return has_alarms;
}
