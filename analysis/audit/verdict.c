#include "analysis/audit/verdict.h"

#include "analysis/audit/rules.h"

// Which of a statement's figures is the finding's value.
enum value {
	VALUE_NONE,
	// In percent.
	VALUE_SHARE,
	VALUE_NUMBER,
	VALUE_COUNT,
	VALUE_NS,
};

enum grade {
	// A note, or a warning if its doubt weighs enough.
	GRADE_BY_DOUBT,
	GRADE_SKIP,
	GRADE_PASS,
};

static const struct judgement {
	// These four count only in a finding's first statement.
	enum grade grade;
	enum doubt doubt;
	enum value value;
	// It concerns all of the profile, or an unknown part.
	bool is_whole;

	// The numbers are wrong for certain: a warning becomes an error.
	bool is_certain;
	bool is_remarked;
	// Bits of enum harm.
	uint32_t unchecked, caveat_on;
} judgements[STATEMENT_COUNT] = {
#define PLAIN .grade = GRADE_BY_DOUBT
#define X(name, ...) { __VA_ARGS__ },
#include "analysis/audit/statements.inc"
#undef X
};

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

uint32_t statement_caveat_on(enum statement_id id)
{
	return judgements[id].caveat_on;
}

static void judge_first(struct finding *finding, const struct judgement *how,
			struct figures *figures)
{
	static const enum severity severities[] = {
		[GRADE_BY_DOUBT] = SEVERITY_NOTE,
		[GRADE_SKIP] = SEVERITY_SKIPPED,
		[GRADE_PASS] = SEVERITY_OK
	};

	if (how->is_whole)
		figures->extent.share = 1;

	const double values[] = { [VALUE_NONE] = NAN,
				  [VALUE_SHARE] = 100 * figures->extent.share,
				  [VALUE_NUMBER] = figures->number,
				  [VALUE_COUNT] = (double)figures->count,
				  [VALUE_NS] = figures->ns };

	finding->severity = severities[how->grade];
	finding->value = values[how->value];
	finding->doubt = how->doubt;
	if (how->doubt)
		finding->weight =
			MAX(figures->extent.share, figures->extent.running);
	if (how->grade == GRADE_SKIP)
		finding->unchecked = rule_checks(finding->code);
	if (load_of(finding) >= 1)
		make_warning(finding);
}

void verdict_add(struct finding *finding, enum statement_id id,
		 struct figures figures)
{
	const struct judgement *how = &judgements[id];
	const struct extent extent = figures.extent;
	const bool is_first = !finding->said.len;
	const char **texts[] = { FIGURE_TEXTS(&figures) };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = *texts[i] ? xstrdup(*texts[i]) : NULL;
	if (is_first)
		judge_first(finding, how, &figures);
	vec_push(&finding->said, (struct statement){ id, figures });
	finding->unchecked |= how->unchecked;
	finding->is_remarked |= how->is_remarked;
	if (how->is_certain && finding->severity == SEVERITY_WARNING)
		finding->severity = SEVERITY_ERROR;
	if (is_first && extent.running >= NOTABLE_SHARE &&
	    extent.running > 1.5 * extent.share)
		ADD(finding, OF_RUNNING_TIME, .extent.share = extent.running);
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
	ADD(heaviest, WITH_SMALLER_FLAWS, .extent.share = weight);
}

// These hold the profile's total against the run's, which a part has none of.
static bool needs_whole_run(const struct finding *finding)
{
	return finding->code == AUDIT_UNSAMPLED_CPU ||
	       finding->code == AUDIT_COUNTER_WRAP;
}

// A loss of unknown size has the whole weight, and cannot be allowed for.
static double share_left_out(const struct audit *audit, bool of_part)
{
	double kept = 1;

	vec_each (finding, &audit->findings)
		if ((finding->doubt == DOUBT_LEFT_OUT ||
		     finding->doubt == DOUBT_UNSAMPLED) &&
		    finding->weight < 1 && finding->cause == AUDIT_NO_CODE &&
		    !(of_part && needs_whole_run(finding)))
			kept *= 1 - finding->weight;
	return 1 - kept;
}

double audit_left_out_of_part(const struct audit *audit)
{
	return share_left_out(audit, true);
}

static void complete_budget(struct audit *audit)
{
	struct time_budget *budget = &audit->budget;

	vec_each (finding, &audit->findings) {
		const struct statement *first = finding->said.at;

		if (first->id == SAY_CPU_UNSAMPLED ||
		    first->id == SAY_COUNTER_WRAPPED)
			budget->unsampled_ns =
				budget->cpu_ns - budget->sampled_ns;
		if (first->id == SAY_WAITED ||
		    first->id == SAY_WAITED_IN_OTHER_EVENT)
			budget->waiting_ns = round_to_u64(first->figures.ns);
	}
}

void verdict_weigh_together(struct audit *audit)
{
	audit->left_out = share_left_out(audit, false);
	complete_budget(audit);
	add_up(audit, HARMS_SHARES);
	add_up(audit, HARMS_TOTALS);
	add_up(audit, HARMS_CALLERS);
}

static const struct finding *harming(const struct audit *audit, enum harm part)
{
	const struct finding *found = NULL;

	vec_each (finding, &audit->findings)
		if (finding->harms & part &&
		    (!found || finding->severity < found->severity))
			found = finding;
	return found;
}

static struct ruling ruling_on(const struct audit *audit, enum harm part)
{
	const struct finding *harmful = harming(audit, part);

	if (harmful)
		return (struct ruling){ harmful->severity == SEVERITY_ERROR
						? STANDING_WRONG
						: STANDING_MISLEADING,
					harmful };
	vec_each (finding, &audit->findings)
		if (finding->unchecked & part)
			return (struct ruling){ STANDING_UNCHECKED, finding };
	return (struct ruling){ .standing = STANDING_TRUSTED };
}

// Go's profiler and V8's give the native code of all modules one row.
static bool is_of_native_row(const struct finding *finding)
{
	return finding->said.at->id == SAY_STANDS_FOR_C ||
	       finding->said.at->id == SAY_IN_ENGINE;
}

// Callers' totals are sums of shares, so they are no better than those; but a
// row for all native code is under the right callers.
static bool shares_spoil_callers(const struct audit *audit)
{
	vec_each (finding, &audit->findings)
		if ((finding->harms | finding->unchecked) & HARMS_SHARES &&
		    !is_of_native_row(finding))
			return true;
	return false;
}

struct ruling audit_ruling(const struct audit *audit, enum harm part)
{
	const struct ruling ruling = ruling_on(audit, part);
	const enum standing shares = ruling_on(audit, HARMS_SHARES).standing;
	bool arises = true;

	if (ruling.standing >= STANDING_MISLEADING)
		return ruling;
	if (part == HARMS_CALLERS)
		arises = audit->has_stacks && !shares_spoil_callers(audit);
	if (part == HARMS_TOTALS)
		arises = audit->budget.sampled_ns &&
			 (ruling.standing == STANDING_TRUSTED ||
			  shares < STANDING_MISLEADING);
	return arises ? ruling : (struct ruling){ 0 };
}

bool audit_trusts_calls(const struct audit *audit)
{
	bool has_only_calls = false;

	vec_each (finding, &audit->findings) {
		if (finding->said.at->id == SAY_ONLY_CALLS)
			has_only_calls = true;
		else if (finding->code == AUDIT_RACY_CALLS ||
			 finding->code == AUDIT_TRUNCATED_FILE ||
			 (finding->harms && finding->doubt != DOUBT_UNSAMPLED &&
			  finding->doubt != DOUBT_WAITING))
			return false;
	}
	return has_only_calls;
}

bool audit_trusts_modules(const struct audit *audit)
{
	vec_each (finding, &audit->findings)
		if ((finding->harms | finding->unchecked) & HARMS_SHARES &&
		    (finding->doubt != DOUBT_UNNAMED ||
		     is_of_native_row(finding)))
			return false;
	return audit->has_modules && harming(audit, HARMS_SHARES);
}
