#include "writers/findings.h"

#include "base/buffer.h"
#include "base/escape.h"
#include "cli/say.h"
#include "writers/elapsed.h"

enum {
	// More arguments than this are not repeated in a command.
	QUOTED_ARGUMENTS = 3,
	// What the brief form and the remarks show, before they only name
	// codes.
	FULL_ALARMS = 2,
	BRIEF_FINDINGS = 4,
	REMARKS = 6,
};

#define INDENT "#   "

// The session's inputs as they would be typed, for the caller to free.
static char *typed_inputs(const struct session *session)
{
	const text_vec *lists[] = { &session->programs, &session->profiles };
	struct buffer typed = { 0 };

	if (lists[0]->len + lists[1]->len > QUOTED_ARGUMENTS)
		return xstrdup("FILE...");
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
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
				   bool alarms_only)
{
	AUTO_FREE char *inputs = typed_inputs(session);

	return audit_new(&(struct audit_request){
		.prof = session->prof,
		.event = session->event,
		.times = session->times,
		.rate_hz = session->opts->rate_hz,
		.inputs = inputs,
		.alarms_only = alarms_only,
	});
}

struct audit *findings_alarms_of(const struct session *session)
{
	return audit_session(session, true);
}

void findings_add_needs(struct needs *needs)
{
	needs->detail.stacks = true;
	needs->detail.runs = true;
	needs->lines = true;
}

struct error *findings_of(const struct session *session,
			  struct audit **audit_out)
{
	TRY(session_find_sources(session));
	*audit_out = audit_session(session, false);
	return NULL;
}

void session_remark(const struct session *session)
{
	const struct options *opts = session->opts;
	size_t count = 0;

	if (opts->quiet)
		return;

	AUTO_FREE char *threads =
		elapsed_explain(session->prof, session->event);

	if (threads)
		say_remark(opts, "%s", threads);

	AUTO(audit_free) struct audit *audit = findings_alarms_of(session);

	vec_each (finding, &audit->findings)
		if ((finding_is_alarm(finding) ||
		     finding->code == AUDIT_ASSUMED_COUNTS ||
		     (finding->code == AUDIT_MIXED_EVENTS &&
		      session->profiles.len > 1 && !opts->event)) &&
		    ++count <= REMARKS)
			say_remark(opts, "%s%s: %s: %.*s",
				   session->label ? session->label : "",
				   severity_names[finding->severity],
				   audit_code_name(finding->code),
				   (int)finding->headline_len,
				   finding->message);
	if (audit->findings.len && finding_is_alarm(audit->findings.at))
		say_remark(opts, "`profkit audit` %s what to do",
			   count > REMARKS ? "lists the rest, and says"
					   : "says");
}

const char *findings_command_in(const char *fix)
{
	static const char *const starts[] = { ": profkit ", ": gmon-inspect ",
					      ": perf ", ": sysctl " };

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (strstr(fix, starts[i]))
			return strstr(fix, starts[i]) + 2;
	return NULL;
}

// A command stays whole on its line, so that it can be copied.
static void print_fix(const char *fix, FILE *out)
{
	const char *command = findings_command_in(fix);
	AUTO_FREE char *words = xstrndup(
		fix, command ? (size_t)(command - fix - 1) : strlen(fix));

	say_wrapped(out, INDENT "Fix: ", INDENT "     ", words);
	if (command)
		say_comment(out, "         %s", command);
}

void findings_print_verdict(const struct audit *audit, FILE *out)
{
	AUTO_FREE char *verdict = audit_verdict(audit);

	say_comment(out, "Verdict: %s", verdict);
}

static bool says_the_same(const struct finding *a, const struct finding *b)
{
	return a->severity == SEVERITY_SKIPPED && b->severity == a->severity &&
	       !strcmp(a->message, b->message);
}

void findings_print_all(const struct audit *audit, FILE *out)
{
	const struct finding *first = audit->findings.at;
	const struct finding *end = first + audit->findings.len;

	vec_each (finding, &audit->findings) {
		const char *code = audit_code_name(finding->code);

		if (finding == first || (finding[-1].severity != SEVERITY_OK &&
					 !says_the_same(finding - 1, finding)))
			fputs("#\n", out);
		fprintf(out, "%-7s ", severity_names[finding->severity]);
		// What a check that passed says holds nothing from an input.
		if (finding->severity == SEVERITY_OK) {
			fprintf(out, "%-17s %s\n", code, finding->message);
			continue;
		}
		fprintf(out, "%s\n", code);
		if (finding + 1 < end && says_the_same(finding, finding + 1))
			continue;
		say_wrapped(out, INDENT, INDENT, finding->message);
		if (finding->fix)
			print_fix(finding->fix, out);
	}
}

static void print_briefly(const struct finding *finding, bool in_full,
			  FILE *out)
{
	AUTO_FREE char *text =
		xasprintf("%s %s: %.*s", severity_names[finding->severity],
			  audit_code_name(finding->code),
			  (int)(in_full ? strlen(finding->message)
					: finding->headline_len),
			  finding->message);

	say_wrapped(out, "# ", INDENT, text);
	if (finding_is_alarm(finding))
		print_fix(finding->fix, out);
}

// Whether a finding only repeats what one about a binary has said.
static bool is_echo(const struct audit *audit, const struct finding *finding)
{
	if (finding->code != AUDIT_UNATTRIBUTED)
		return false;
	vec_each (other, &audit->findings)
		if ((other->code == AUDIT_WRONG_BINARY ||
		     other->code == AUDIT_UNVERIFIED_BINARY) &&
		    finding_is_alarm(other) && other->value == finding->value)
			return true;
	return false;
}

void findings_print_brief(const struct session *session,
			  const struct audit *audit, FILE *out)
{
	SCOPED(buffer_clear) struct buffer rest = { 0 };
	AUTO_FREE char *inputs = typed_inputs(session);
	bool is_mentioned[AUDIT_CODE_COUNT] = { 0 };
	const struct finding *unchecked = NULL;
	size_t room = BRIEF_FINDINGS;
	size_t shown = 0;

	findings_print_verdict(audit, out);
	vec_each (finding, &audit->findings) {
		const bool is_alarm = finding_is_alarm(finding);

		if (finding->severity == SEVERITY_SKIPPED &&
		    finding->code == AUDIT_UNSAMPLED_CPU)
			unchecked = finding;
		if (finding->severity > SEVERITY_NOTE ||
		    (is_mentioned[finding->code] && !(is_alarm && room)))
			continue;
		is_mentioned[finding->code] = true;
		if (!room || is_echo(audit, finding)) {
			buffer_printf(&rest, "%s %s", rest.len ? "," : "Also:",
				      audit_code_name(finding->code));
			continue;
		}
		print_briefly(finding, is_alarm && shown++ < FULL_ALARMS, out);
		room -= MIN(room, is_alarm && shown > 1 ? 2U : 1U);
	}
	if (rest.len)
		say_wrapped(out, "# ", INDENT, buffer_text(&rest));
	if (unchecked && !is_mentioned[AUDIT_INFLATED_TOTAL])
		say_wrapped(out, "# To check the totals: ", INDENT,
			    unchecked->fix);
	say_comment(out, "Every check in full: profkit audit %s", inputs);
}
