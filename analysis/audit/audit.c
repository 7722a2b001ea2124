// The upkeep of findings.
#include "analysis/audit/rules.h"
#include "analysis/audit/verdict.h"

// Running time is judged by itself from this part of the run's wall time.
#define NOTABLE_RUNNING 0.1

const char *const severity_names[SEVERITY_COUNT] = {
	[SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning",
	[SEVERITY_NOTE] = "note",   [SEVERITY_SKIPPED] = "skipped",
	[SEVERITY_OK] = "ok",
};

// Appends sentences to a heap string, which may be null.
PRINTF(2, 0) static void append(char **text, const char *format, va_list args)
{
	struct buffer joined = { 0 };

	if (*text)
		buffer_printf(&joined, "%s ", *text);
	buffer_vprintf(&joined, format, args);
	free(*text);
	*text = buffer_take(&joined);
}

// For a function whose last named parameter is `format`.
#define APPEND_ARGUMENTS(text)              \
	do {                                \
		va_list args;               \
		va_start(args, format);     \
		append(text, format, args); \
		va_end(args);               \
	} while (0)

static struct finding *add_finding(struct audit *audit, enum audit_code code,
				   enum severity severity, double value)
{
	vec_push(&audit->findings,
		 (struct finding){ .code = code,
				   .severity = severity,
				   .value = value,
				   .places = rule_places(code),
				   .cause = AUDIT_NO_CODE });
	return &audit->findings.at[audit->findings.len - 1];
}

struct extent survey_extent(const struct survey *survey,
			    struct weight_sum weight)
{
	const double running_ns = (double)survey->running.weight;
	const bool running_counts =
		survey->running.weight &&
		survey->running.weight < survey->total.weight &&
		survey->running.samples >= MEANINGFUL_SAMPLES &&
		running_ns >=
			NOTABLE_RUNNING * (double)survey->audit->budget.wall_ns;

	return (struct extent){ survey_share(survey, weight.all),
				running_counts
					? (double)weight.running / running_ns
					: 0 };
}

struct finding *report_doubt(const struct survey *survey, enum doubt doubt,
			     struct extent extent, const char *format, ...)
{
	struct finding *found = add_finding(survey->audit, survey->code,
					    SEVERITY_NOTE, 100 * extent.share);

	found->doubt = doubt;
	found->weight = doubt ? MAX(extent.share, extent.running) : 0;
	APPEND_ARGUMENTS(&found->headline);
	if (extent.running >= NOTABLE_SHARE &&
	    extent.running > 1.5 * extent.share) {
		AUTO_FREE char *first = found->headline;

		found->headline =
			xasprintf("%s That is %s of the running time.", first,
				  PERCENT(extent.running));
	}
	verdict_weigh(found);
	return found;
}

struct finding *report_note(const struct survey *survey, double value,
			    const char *format, ...)
{
	struct finding *found =
		add_finding(survey->audit, survey->code, SEVERITY_NOTE, value);

	APPEND_ARGUMENTS(&found->headline);
	return found;
}

void report_pass(const struct survey *survey, double value, const char *format,
		 ...)
{
	struct finding *found =
		add_finding(survey->audit, survey->code, SEVERITY_OK, value);

	APPEND_ARGUMENTS(&found->headline);
}

struct finding *report_skip(const struct survey *survey, const char *why,
			    const char *fix)
{
	struct finding *found = add_finding(survey->audit, survey->code,
					    SEVERITY_SKIPPED, NO_VALUE);

	found->headline = xasprintf("Not checked: %s.", why);
	found->fix = xstrdup(fix);
	return found;
}

void finding_is_certain(struct finding *finding)
{
	if (finding->severity == SEVERITY_WARNING)
		finding->severity = SEVERITY_ERROR;
}

void finding_leaves_unchecked(struct finding *finding, uint32_t parts)
{
	finding->unchecked |= parts;
}

void finding_caveat(struct finding *finding, uint32_t parts, const char *words)
{
	finding->caveat_on = parts;
	finding->caveat = words;
}

void finding_explain(struct finding *finding, const char *format, ...)
{
	APPEND_ARGUMENTS(&finding->detail);
}

void finding_fix(struct finding *finding, const char *format, ...)
{
	APPEND_ARGUMENTS(&finding->fix);
}

void finding_command(struct finding *finding, const char *format, ...)
{
	APPEND_ARGUMENTS(&finding->command);
}

static const char *join(const char *first, const char *glue, const char *second,
			struct buffer *scratch)
{
	if (!first || !second)
		return first;
	scratch->len = 0;
	buffer_printf(scratch, "%s%s%s", first, glue, second);
	return buffer_text(scratch);
}

const char *finding_message(const struct finding *finding,
			    struct buffer *scratch)
{
	return join(finding->headline, " ", finding->detail, scratch);
}

const char *finding_advice(const struct finding *finding,
			   struct buffer *scratch)
{
	return join(finding->fix, ": ", finding->command, scratch);
}

static int compare_findings(const void *left, const void *right, void *unused)
{
	const struct finding *a = left;
	const struct finding *b = right;
	const bool alarms = finding_is_alarm(a) && finding_is_alarm(b);
	const uint32_t both = HARMS_TOTALS | HARMS_SHARES;
	const int orders[] = {
		alarms ? COMPARE(b->leads, a->leads) : 0,
		alarms ? COMPARE(b->cause == AUDIT_NO_CODE,
				 a->cause == AUDIT_NO_CODE)
		       : 0,
		COMPARE(a->severity, b->severity),
		COMPARE(finding_is_minor(a), finding_is_minor(b)),
		COMPARE(b->unchecked && b->is_remarked,
			a->unchecked && a->is_remarked),
		COMPARE(b->harms == both, a->harms == both),
		// Checks that are skipped for one reason stand together.
		a->severity == SEVERITY_SKIPPED
			? strcmp(a->headline, b->headline)
			: 0,
		COMPARE(b->weight, a->weight),
		COMPARE(a->code, b->code),
		strcmp(a->headline, b->headline),
	};

	(void)unused;
	for (size_t i = 0; i < ARRAY_LEN(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

struct audit *audit_new(const struct audit_request *request)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));
	SCOPED(survey_clear) struct survey survey = { 0 };

	survey_init(&survey, request, audit);
	audit->inputs = xstrdup(survey.inputs);
	audit->has_stacks = survey.has_stacks && request->prof->detail.stacks;
	rules_apply(&survey);
	verdict_weigh_together(audit);
	vec_sort(&audit->findings, compare_findings, NULL);
	return audit;
}

void audit_free(struct audit *audit)
{
	if (!audit)
		return;
	vec_each (finding, &audit->findings) {
		free(finding->headline);
		free(finding->detail);
		free(finding->fix);
		free(finding->command);
	}
	vec_clear(&audit->findings);
	free(audit->inputs);
	free(audit);
}

struct audit *audit_of_unreadable(const char *cause)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));
	const struct survey survey = { .audit = audit,
				       .code = AUDIT_UNREADABLE };
	struct finding *found = report_doubt(&survey, DOUBT_LEFT_OUT,
					     WHOLE_PROFILE, "%s", cause);

	found->value = NO_VALUE;
	finding_is_certain(found);
	finding_fix(found, "Leave it out if it is no profile; otherwise get a "
			   "whole copy of it.");
	return audit;
}

void audit_allow(struct audit *audit, enum audit_code code)
{
	vec_each (finding, &audit->findings) {
		const bool is_covered = code == AUDIT_UNATTRIBUTED &&
					finding->code == AUDIT_UNPLACED_TIME;

		if ((finding->code != code && !is_covered) ||
		    !finding_is_alarm(finding))
			continue;
		finding->severity = SEVERITY_NOTE;
		finding_explain(finding, "(Allowed by --allow.)");
	}
	vec_sort(&audit->findings, compare_findings, NULL);
}
