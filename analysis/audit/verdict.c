#include "analysis/audit/verdict.h"

#include "analysis/audit/rules.h"

#define HARMS_BOTH (HARMS_TOTALS | HARMS_SHARES)

static const struct {
	uint32_t harms;
	// The weight from which it is a warning.
	double limit;
} doubts[DOUBT_COUNT] = {
	[DOUBT_NONE] = { 0, INFINITY },
	[DOUBT_UNNAMED] = { HARMS_SHARES, 0.05 },
	[DOUBT_AMBIGUOUS] = { HARMS_SHARES, 0.05 },
	// The estimate is usually right, and the intervals allow for it.
	[DOUBT_SPLIT] = { HARMS_SHARES, 0.25 },
	[DOUBT_UNPLACED] = { HARMS_SHARES, 0.05 },
	[DOUBT_UNKNOWN_WEIGHT] = { HARMS_SHARES, 0.05 },
	[DOUBT_NOISE] = { HARMS_SHARES, 0.05 },
	[DOUBT_LEFT_OUT] = { HARMS_BOTH, 0.05 },
	[DOUBT_EXTRA] = { HARMS_BOTH, 0.1 },
	[DOUBT_SCALE] = { HARMS_TOTALS, 0.1 },
	[DOUBT_WAITING] = { HARMS_TOTALS, 0.3 },
	[DOUBT_STARTUP] = { HARMS_SHARES, 0.5 },
	[DOUBT_CUT] = { HARMS_CALLERS, 0.05 },
	[DOUBT_GUESSED] = { HARMS_CALLERS, 0.05 },
};

// A finding's weight as a part of what makes a warning.
static double load_of(const struct finding *finding)
{
	return finding->weight / doubts[finding->doubt].limit;
}

static void make_warning(struct finding *finding)
{
	finding->severity = SEVERITY_WARNING;
	finding->harms = doubts[finding->doubt].harms;
}

void verdict_weigh(struct finding *finding)
{
	if (load_of(finding) >= 1)
		make_warning(finding);
}

static void add_up(struct audit *audit, enum harm harm)
{
	struct finding *heaviest = NULL;
	double load = 0;
	double weight = 0;

	vec_each (finding, &audit->findings) {
		if (finding->harms & harm)
			return;
		if (!(doubts[finding->doubt].harms & harm) ||
		    finding->cause != AUDIT_NO_CODE)
			continue;
		load += load_of(finding);
		weight += finding->weight;
		if (!heaviest || load_of(finding) > load_of(heaviest))
			heaviest = finding;
	}
	if (!heaviest || load < 1)
		return;
	make_warning(heaviest);
	finding_explain(heaviest,
			"With the smaller flaws below, %s of the profile is in "
			"doubt.",
			PERCENT(weight));
}

void verdict_weigh_together(struct audit *audit)
{
	add_up(audit, HARMS_SHARES);
	add_up(audit, HARMS_TOTALS);
	add_up(audit, HARMS_CALLERS);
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
