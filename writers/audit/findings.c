#include "writers/audit/findings.h"

#include "writers/comments.h"
#include "writers/words.h"

// What the brief form shows, before it only names codes.
enum {
	FULL_ALARMS = 2,
	BRIEF_FINDINGS = 4,
};

#define INDENT "#   "

// A command stays whole on its line, so that it can be copied.
static void print_fix(const struct audit *audit, const struct finding *finding,
		      const char *start, FILE *out)
{
	SCOPED(buffer_clear) struct buffer fix = { 0 };
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	const char *command =
		finding_text(audit, finding, PART_COMMAND, &scratch);

	if (!finding_text(audit, finding, PART_FIX, &fix))
		return;
	buffer_puts(&fix, command ? ":" : "");
	say_wrapped(out, start, INDENT "     ", buffer_text(&fix));
	if (command)
		say_comment(out, "         %s", command);
}

void findings_print_verdict(const struct audit *audit, FILE *out)
{
	AUTO_FREE char *verdict = audit_verdict(audit);

	say_comment(out, "Verdict: %s", verdict);
}

// Each sentence starts a line, unless it fits on the one before.
static void print_verdict_wrapped(const struct audit *audit, FILE *out)
{
	SCOPED(buffer_clear) struct buffer text = { 0 }, line = { 0 };
	const char *start = "# Verdict: ";

	verdict_put(&text, audit, '\n');
	for (struct span rest = buffer_span(&text); rest.len;) {
		const struct span sentence = span_cut(&rest, '\n');

		buffer_printf(&line, "%.*s ", SPAN_ARG(sentence));
		if (rest.len &&
		    strlen(start) + line.len +
				    MIN(span_find(rest, "\n"), rest.len) <=
			    LINE_WIDTH)
			continue;
		say_wrapped(out, start, INDENT, buffer_text(&line));
		start = INDENT;
		line.len = 0;
	}
}

static bool says_the_same(const struct finding *a, const struct finding *b)
{
	return a->severity == SEVERITY_SKIPPED && b->severity == a->severity &&
	       a->said.at->id == b->said.at->id;
}

// The minor flaws: how many, their weight, and their codes once each.
struct minor_flaws {
	size_t count;
	double weight;
	u32_vec codes;
};

static struct minor_flaws minor_flaws_of(const struct audit *audit)
{
	struct minor_flaws minor = { 0 };
	bool is_listed[AUDIT_CODE_COUNT] = { 0 };

	vec_each (finding, &audit->findings) {
		if (!finding_is_minor(finding))
			continue;
		minor.count++;
		minor.weight += finding->weight;
		if (!is_listed[finding->code])
			vec_push(&minor.codes, finding->code);
		is_listed[finding->code] = true;
	}
	return minor;
}

static void print_minor_flaws(const struct audit *audit, FILE *out)
{
	struct minor_flaws minor = minor_flaws_of(audit);

	fputs("#\n", out);
	vec_each (code, &minor.codes)
		fprintf(out, "%-7s %s\n", severity_names[SEVERITY_NOTE],
			audit_code_name(*code));
	say_comment(out,
		    "  %s under 1%% each, %s in all; --format tsv lists them.",
		    COUNT(minor.count, "flaw"), PERCENT(minor.weight));
	vec_clear(&minor.codes);
}

void findings_print_all(const struct audit *audit, FILE *out)
{
	const struct finding *first = audit->findings.at;
	const struct finding *end = first + audit->findings.len;
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	vec_each (finding, &audit->findings) {
		const char *code = audit_code_name(finding->code);
		const bool follows_minor =
			finding > first && finding_is_minor(finding - 1);

		if (finding_is_minor(finding) && follows_minor)
			continue;
		if (finding + 1 < end && finding_is_minor(finding + 1) &&
		    finding_is_minor(finding)) {
			print_minor_flaws(audit, out);
			continue;
		}
		if (finding == first || (finding[-1].severity != SEVERITY_OK &&
					 !says_the_same(finding - 1, finding)))
			fputs("#\n", out);
		fprintf(out, "%-7s ", severity_names[finding->severity]);
		// What a check that passed says holds nothing from an input.
		if (finding->severity == SEVERITY_OK) {
			fprintf(out, "%-17s %s\n", code,
				finding_text(audit, finding, PART_HEADLINE,
					     &scratch));
			continue;
		}
		fprintf(out, "%s\n", code);
		if (finding + 1 < end && says_the_same(finding, finding + 1))
			continue;
		say_wrapped(
			out, INDENT, INDENT,
			finding_text(audit, finding, PART_MESSAGE, &scratch));
		if (finding->cause != AUDIT_NO_CODE)
			say_comment(out, "  It follows from %s.",
				    audit_code_name(finding->cause));
		else
			print_fix(audit, finding, INDENT "Fix: ", out);
	}
}

static void print_briefly(const struct audit *audit,
			  const struct finding *finding, bool in_full,
			  FILE *out)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	AUTO_FREE char *text = xasprintf(
		"%s %s: %s", severity_names[finding->severity],
		audit_code_name(finding->code),
		finding_text(audit, finding,
			     in_full ? PART_MESSAGE : PART_HEADLINE, &scratch));

	say_wrapped(out, "# ", INDENT, text);
	if (finding_is_alarm(finding))
		print_fix(audit, finding, INDENT "Fix: ", out);
}

static bool is_leading(const struct finding *finding)
{
	return finding->leads && finding_is_alarm(finding);
}

void findings_print_leading(const struct audit *audit, FILE *out)
{
	vec_each (finding, &audit->findings)
		if (is_leading(finding))
			print_briefly(audit, finding, true, out);
	if (audit->findings.len && is_leading(audit->findings.at))
		fputs("#\n", out);
}

static void list_code(struct buffer *list, const char *title,
		      enum audit_code code)
{
	buffer_printf(list, "%s %s", list->len ? "," : title,
		      audit_code_name(code));
}

static void print_list(struct buffer *list, FILE *out)
{
	if (list->len)
		say_wrapped(out, "# ", INDENT, buffer_text(list));
}

void findings_print_brief(const struct audit *audit, FILE *out)
{
	SCOPED(buffer_clear) struct buffer rest = { 0 };
	SCOPED(buffer_clear) struct buffer minor = { 0 };
	bool is_mentioned[AUDIT_CODE_COUNT] = { 0 };
	const struct ruling totals = audit_ruling(audit, HARMS_TOTALS);
	size_t room = BRIEF_FINDINGS;
	size_t shown = 0;
	const bool has_alarm =
		audit->findings.len && finding_is_alarm(audit->findings.at);

	print_verdict_wrapped(audit, out);
	vec_each (finding, &audit->findings) {
		const bool is_alarm = finding_is_alarm(finding);

		shown += is_leading(finding);
		if (finding->severity > SEVERITY_NOTE || is_leading(finding) ||
		    (is_mentioned[finding->code] && !(is_alarm && room)))
			continue;
		is_mentioned[finding->code] = true;
		if (finding_is_minor(finding)) {
			list_code(&minor, "Under 1% each:", finding->code);
		} else if (finding->cause != AUDIT_NO_CODE) {
			list_code(&rest, "Also:", finding->code);
			buffer_printf(&rest, " (from %s)",
				      audit_code_name(finding->cause));
		} else if (!room || (finding->code == AUDIT_BELOW_TICK &&
				     totals.standing < STANDING_MISLEADING)) {
			list_code(&rest, "Also:", finding->code);
		} else {
			print_briefly(audit, finding,
				      is_alarm && shown++ < FULL_ALARMS, out);
			room -= MIN(room, is_alarm && shown > 1 ? 2U : 1U);
		}
	}
	print_list(&rest, out);
	print_list(&minor, out);
	if (totals.standing == STANDING_UNCHECKED && !has_alarm)
		print_fix(audit, totals.reason, "# To check the totals: ", out);
	say_comment(out, "Every check in full: profkit audit %s",
		    audit->inputs);
}
