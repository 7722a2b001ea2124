// The codes, the findings' upkeep and the verdict.
#include "analysis/audit/survey.h"
#include "base/buffer.h"

#define HARMS_BOTH (HARMS_TOTALS | HARMS_SHARES)

static const struct code {
	const char *name;
	// The decimals of its value, and what it harms as a warning or an
	// error.
	int places;
	uint32_t harms;
} codes[AUDIT_CODE_COUNT] = {
	[AUDIT_NO_SAMPLES] = { "no-samples", 0, HARMS_BOTH },
	[AUDIT_FEW_SAMPLES] = { "few-samples", 0, HARMS_SHARES },
	[AUDIT_SHORT_RUNS] = { "short-runs", 0, HARMS_BOTH },
	[AUDIT_UNEVEN_RUNS] = { "uneven-runs", 2, 0 },
	[AUDIT_CLOSE_RANKING] = { "close-ranking", 2, 0 },
	[AUDIT_BELOW_TICK] = { "below-tick", 0, 0 },
	[AUDIT_SHARED_BINS] = { "shared-bins", 2, HARMS_SHARES },
	[AUDIT_BAD_RATE] = { "bad-rate", 2, HARMS_TOTALS },
	[AUDIT_PERIOD_MISMATCH] = { "period-mismatch", 2, HARMS_TOTALS },
	[AUDIT_ASSUMED_COUNTS] = { "assumed-counts", 0, 0 },
	[AUDIT_INFLATED_TOTAL] = { "inflated-total", 2, HARMS_TOTALS },
	[AUDIT_UNSAMPLED_CPU] = { "unsampled-cpu", 2, HARMS_BOTH },
	[AUDIT_BLOCKED_TIME] = { "blocked-time", 2, HARMS_TOTALS },
	[AUDIT_DUPLICATE_SAMPLES] = { "duplicate-samples", 0, HARMS_BOTH },
	[AUDIT_COUNTER_WRAP] = { "counter-wrap", 0, HARMS_BOTH },
	[AUDIT_PERCENT_OVER_100] = { "percent-over-100", 2, 0 },
	[AUDIT_PARTIAL_PROFILE] = { "partial-profile", 2, HARMS_BOTH },
	[AUDIT_TRUNCATED_FILE] = { "truncated-file", 0, HARMS_BOTH },
	[AUDIT_LOST_SAMPLES] = { "lost-samples", 2, HARMS_BOTH },
	[AUDIT_THROTTLED] = { "throttled", 2, HARMS_BOTH },
	[AUDIT_PROFILER_OVERHEAD] = { "profiler-overhead", 2, HARMS_BOTH },
	[AUDIT_RACY_CALLS] = { "racy-calls", 0, 0 },
	[AUDIT_MIXED_EVENTS] = { "mixed-events", 0, 0 },
	[AUDIT_KERNEL_EXCLUDED] = { "kernel-excluded", 0, 0 },
	[AUDIT_UNATTRIBUTED] = { "unattributed", 2, HARMS_SHARES },
	[AUDIT_WRONG_BINARY] = { "wrong-binary", 2, HARMS_SHARES },
	[AUDIT_UNVERIFIED_BINARY] = { "unverified-binary", 2, HARMS_SHARES },
	[AUDIT_STARTUP_ONLY] = { "startup-only", 2, HARMS_SHARES },
	[AUDIT_SUSPECT_SYMBOL] = { "suspect-symbol", 2, HARMS_SHARES },
	[AUDIT_SIGNAL_MASKED] = { "signal-masked", 2, HARMS_SHARES },
	[AUDIT_BROKEN_STACKS] = { "broken-stacks", 2, HARMS_CALLERS },
	[AUDIT_ESTIMATED_CALLERS] = { "estimated-callers", 2, 0 },
	[AUDIT_NO_CALL_COUNTS] = { "no-call-counts", 0, 0 },
	[AUDIT_NO_LINE_INFO] = { "no-line-info", 2, 0 },
	[AUDIT_SOURCE_MISSING] = { "source-missing", 0, 0 },
	[AUDIT_SOURCE_CHANGED] = { "source-changed", 0, 0 },
	[AUDIT_UNREADABLE] = { "unreadable", 0, HARMS_BOTH },
};

const char *const severity_names[SEVERITY_COUNT] = {
	[SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning",
	[SEVERITY_NOTE] = "note",   [SEVERITY_SKIPPED] = "skipped",
	[SEVERITY_OK] = "ok",
};

const char *audit_code_name(enum audit_code code)
{
	return codes[code].name;
}

bool audit_code_named(const char *name, enum audit_code *code_out)
{
	for (enum audit_code code = 0; code < AUDIT_CODE_COUNT; code++) {
		if (!strcmp(name, codes[code].name)) {
			*code_out = code;
			return true;
		}
	}
	return false;
}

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

struct finding *audit_report(struct audit *audit, enum audit_code code,
			     enum severity severity, double value,
			     const char *format, ...)
{
	struct finding finding = { .code = code,
				   .severity = severity,
				   .value = value,
				   .places = codes[code].places };
	va_list args;

	va_start(args, format);
	append(&finding.message, format, args);
	va_end(args);
	finding.headline_len = strlen(finding.message);
	finding.harms = finding_is_alarm(&finding) ? codes[code].harms : 0;
	vec_push(&audit->findings, finding);
	return &audit->findings.at[audit->findings.len - 1];
}

void finding_explain(struct finding *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(&finding->message, format, args);
	va_end(args);
}

void finding_fix(struct finding *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(&finding->fix, format, args);
	va_end(args);
}

void audit_skip(struct audit *audit, enum audit_code code, const char *why,
		const char *fix)
{
	finding_fix(audit_report(audit, code, SEVERITY_SKIPPED, NO_VALUE,
				 "Not checked: %s.", why),
		    "%s", fix);
}

bool audit_alarms_of(const struct audit *audit, enum audit_code code)
{
	vec_each (finding, &audit->findings)
		if (finding->code == code && finding_is_alarm(finding))
			return true;
	return false;
}

static int compare_findings(const void *left, const void *right, void *unused)
{
	const struct finding *a = left;
	const struct finding *b = right;

	(void)unused;
	if (a->severity != b->severity)
		return COMPARE(a->severity, b->severity);
	if ((a->harms == HARMS_BOTH) != (b->harms == HARMS_BOTH))
		return a->harms == HARMS_BOTH ? -1 : 1;
	// Checks that are skipped for one cause stand together.
	if (a->severity == SEVERITY_SKIPPED &&
	    strcmp(a->message, b->message) != 0)
		return strcmp(a->message, b->message);
	if (a->code != b->code)
		return COMPARE(a->code, b->code);
	if (isnan(a->value) != isnan(b->value))
		return isnan(a->value) ? 1 : -1;
	if (COMPARE(b->value, a->value))
		return COMPARE(b->value, a->value);
	return strcmp(a->message, b->message);
}

struct audit *audit_new(const struct audit_request *request)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));
	SCOPED(survey_clear) struct survey survey = { 0 };

	survey_init(&survey, request, audit);
	vec_each (module, &request->prof->modules)
		audit->omits_libraries |= module->kind == MODULE_GMON &&
					  binary_was_used(module->status) &&
					  !module_has(module, TRAIT_STATIC);
	audit_budget(&survey);
	audit_resolution(&survey);
	audit_runs(&survey);
	audit_duplicates(&survey);
	audit_losses(&survey);
	audit_totals(&survey);
	audit_naming(&survey);
	audit_lines(&survey);
	audit_distortions(&survey);
	audit_callers(&survey);
	vec_sort(&audit->findings, compare_findings, NULL);
	return audit;
}

void audit_free(struct audit *audit)
{
	if (!audit)
		return;
	vec_each (finding, &audit->findings) {
		free(finding->message);
		free(finding->fix);
	}
	vec_clear(&audit->findings);
	free(audit);
}

struct audit *audit_of_unreadable(const char *cause)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));

	finding_fix(audit_report(audit, AUDIT_UNREADABLE, SEVERITY_ERROR,
				 NO_VALUE, "%s", cause),
		    "Leave it out if it is no profile; otherwise get a whole "
		    "copy of it.");
	return audit;
}

void audit_allow(struct audit *audit, enum audit_code code)
{
	vec_each (finding, &audit->findings) {
		if (finding->code != code || !finding_is_alarm(finding))
			continue;
		finding->severity = SEVERITY_NOTE;
		finding_explain(finding, "(Allowed by --allow.)");
	}
	vec_sort(&audit->findings, compare_findings, NULL);
}

static const struct finding *gravest(const struct audit *audit, enum harm harm)
{
	vec_each (finding, &audit->findings)
		if (finding->harms & harm)
			return finding;
	return NULL;
}

static bool was_skipped(const struct audit *audit, enum audit_code code)
{
	vec_each (finding, &audit->findings)
		if (finding->severity == SEVERITY_SKIPPED &&
		    finding->code == code)
			return true;
	return false;
}

static void put_doubt(struct buffer *out, const struct finding *finding)
{
	buffer_printf(out, "%s (%s)",
		      finding->severity == SEVERITY_ERROR ? "cannot be trusted"
							  : "may mislead",
		      audit_code_name(finding->code));
}

static const char *words_for_undoubted_shares(const struct audit *audit)
{
	if (was_skipped(audit, AUDIT_FEW_SAMPLES))
		return "are unchecked";
	// Only the run's CPU time could show how much the libraries took.
	if (audit->omits_libraries && was_skipped(audit, AUDIT_UNSAMPLED_CPU))
		return "can be trusted but omit libraries";
	return "can be trusted";
}

char *audit_verdict(const struct audit *audit)
{
	const struct finding *totals = gravest(audit, HARMS_TOTALS);
	const struct finding *shares = gravest(audit, HARMS_SHARES);
	const struct finding *callers = gravest(audit, HARMS_CALLERS);
	struct buffer out = { 0 };

	buffer_puts(&out, "Totals ");
	if (totals && totals == shares) {
		buffer_puts(&out, "and shares ");
		put_doubt(&out, totals);
	} else {
		if (totals)
			put_doubt(&out, totals);
		else
			buffer_puts(&out,
				    was_skipped(audit, AUDIT_UNSAMPLED_CPU)
					    ? "are unchecked"
					    : "can be trusted");
		buffer_puts(&out, "; shares ");
		if (shares)
			put_doubt(&out, shares);
		else
			buffer_puts(&out, words_for_undoubted_shares(audit));
	}
	if (callers) {
		buffer_puts(&out, "; callers ");
		put_doubt(&out, callers);
	}
	buffer_putc(&out, '.');
	return buffer_take(&out);
}
