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
	// Mostly the samples are where they belong.
	[DOUBT_SPLIT] = { HARMS_SHARES, 0.25 },
	[DOUBT_UNPLACED] = { HARMS_SHARES, 0.05 },
	[DOUBT_UNKNOWN_WEIGHT] = { HARMS_SHARES, 0.05 },
	[DOUBT_NOISE] = { HARMS_SHARES, 0.05 },
	[DOUBT_LEFT_OUT] = { HARMS_BOTH, 0.05 },
	// Some of the gap is always that of the two clocks, or the profiler's.
	[DOUBT_UNSAMPLED] = { HARMS_BOTH, 0.15 },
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

	// A remark shows only the headline, whose own share is too small to
	// warn of.
	AUTO_FREE char *own = heaviest->headline;

	heaviest->headline = xasprintf(
		"%s With smaller flaws, %s of the profile is in doubt.", own,
		PERCENT(weight));
}

// A loss of unknown size has the whole weight, and cannot be allowed for.
static double share_left_out(const struct audit *audit)
{
	double kept = 1;

	vec_each (finding, &audit->findings)
		if ((finding->doubt == DOUBT_LEFT_OUT ||
		     finding->doubt == DOUBT_UNSAMPLED) &&
		    finding->weight < 1 && finding->cause == AUDIT_NO_CODE)
			kept *= 1 - finding->weight;
	return 1 - kept;
}

void verdict_weigh_together(struct audit *audit)
{
	audit->left_out = share_left_out(audit);
	add_up(audit, HARMS_SHARES);
	add_up(audit, HARMS_TOTALS);
	add_up(audit, HARMS_CALLERS);
}

static const struct finding *gravest(const struct audit *audit, enum harm part)
{
	const struct finding *found = NULL;

	vec_each (finding, &audit->findings)
		if (finding->harms & part &&
		    (!found || finding->severity < found->severity))
			found = finding;
	return found;
}

static void put_doubt(struct buffer *out, const struct finding *finding)
{
	buffer_printf(out, "%s (%s)",
		      finding->severity == SEVERITY_ERROR ? "cannot be trusted"
							  : "may mislead",
		      audit_code_name(finding->code));
}

static void put_judgement(struct buffer *out, const struct audit *audit,
			  enum harm part)
{
	const char *glue = "but";

	if (gravest(audit, part)) {
		put_doubt(out, gravest(audit, part));
		return;
	}
	vec_each (finding, &audit->findings) {
		if (!(finding->unchecked & part))
			continue;
		buffer_puts(out, "are unchecked");
		if (finding->is_remarked)
			buffer_printf(out, " (%s)",
				      audit_code_name(finding->code));
		return;
	}
	buffer_puts(out, "can be trusted");
	vec_each (finding, &audit->findings) {
		if (finding->caveat_on & part) {
			buffer_printf(out, " %s %s", glue, finding->caveat);
			glue = "and";
		}
	}
}

// Callers' totals are sums of shares, so they are no better than those.
static bool speaks_for_callers(const struct audit *audit)
{
	bool shares_hold = true;

	vec_each (finding, &audit->findings)
		shares_hold &=
			!((finding->harms | finding->unchecked) & HARMS_SHARES);
	return gravest(audit, HARMS_CALLERS) ||
	       (audit->has_stacks && shares_hold);
}

char *audit_verdict(const struct audit *audit)
{
	const struct finding *totals = gravest(audit, HARMS_TOTALS);
	struct buffer out = { 0 };

	buffer_puts(&out, "Totals ");
	if (totals && totals == gravest(audit, HARMS_SHARES)) {
		buffer_puts(&out, "and shares ");
	} else {
		put_judgement(&out, audit, HARMS_TOTALS);
		buffer_puts(&out, "; shares ");
	}
	put_judgement(&out, audit, HARMS_SHARES);
	if (speaks_for_callers(audit)) {
		buffer_puts(&out, "; callers ");
		put_judgement(&out, audit, HARMS_CALLERS);
	}
	buffer_putc(&out, '.');
	return buffer_take(&out);
}
