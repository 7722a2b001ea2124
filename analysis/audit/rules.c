// The list of rules, and what each depends on.
#include "analysis/audit/rules.h"

#include <assert.h>

#include "analysis/audit/budget.h"

// What a rule applies to. Any other profile gets no finding from it.
enum rule_need {
	NEEDS_SAMPLES = 1 << 0,
	// Counted samples, enough of them to put functions in order.
	NEEDS_RANKING = 1 << 1,
	NEEDS_STACKS = 1 << 2,
	// CPU time, in seconds.
	NEEDS_CLOCK = 1 << 3,
	// Elapsed time.
	NEEDS_WALL = 1 << 4,
	// More than one.
	NEEDS_RUNS = 1 << 5,
	// A program that was built with -pg.
	NEEDS_MCOUNT = 1 << 6,
	// It gives nothing graver than a note, so notes must be wanted.
	NEEDS_NOTES = 1 << 7,
};

#define CODE(code) (UINT64_C(1) << (code))
_Static_assert(AUDIT_CODE_COUNT <= 64, "a bit of `after` for each code");

static const struct audit_rule {
	const char *name;
	audit_check *check;
	// The decimals of its value.
	int decimals;
	uint32_t needs;
	// The rules whose findings it may ask for.
	uint64_t after;
	// Bits of enum harm that only it can clear.
	uint32_t checks;
} rules[AUDIT_CODE_COUNT] = {
	[AUDIT_NO_SAMPLES] = { "no-samples", check_no_samples, .decimals = 0,
			       .after = CODE(AUDIT_TRUNCATED_FILE) },
	[AUDIT_FEW_SAMPLES] = { "few-samples", check_few_samples,
				.checks = HARMS_SHARES, .decimals = 0,
				.needs = NEEDS_SAMPLES,
				.after = CODE(AUDIT_UNSAMPLED_CPU) |
					 CODE(AUDIT_COUNTER_WRAP) |
					 CODE(AUDIT_BLOCKED_TIME) },
	[AUDIT_SHORT_RUNS] = { "short-runs", check_short_runs, .decimals = 0 },
	[AUDIT_UNEVEN_RUNS] = { "uneven-runs", check_uneven_runs, .decimals = 2,
				.needs = NEEDS_RUNS | NEEDS_NOTES },
	[AUDIT_UNEVEN_THREADS] = { "uneven-threads", check_uneven_threads,
				   .decimals = 2,
				   .needs = NEEDS_SAMPLES | NEEDS_NOTES },
	[AUDIT_CLOSE_RANKING] = { "close-ranking", check_close_ranking,
				  .decimals = 2,
				  .needs = NEEDS_RANKING | NEEDS_NOTES },
	[AUDIT_BELOW_TICK] = { "below-tick", check_below_tick, .decimals = 0,
			       .needs = NEEDS_RANKING | NEEDS_NOTES },
	[AUDIT_LOCKSTEP] = { "lockstep", check_lockstep, .decimals = 0,
			     .needs = NEEDS_SAMPLES | NEEDS_CLOCK },
	[AUDIT_SHARED_BINS] = { "shared-bins", check_shared_bins,
				.decimals = 2 },
	[AUDIT_BAD_RATE] = { "bad-rate", check_bad_rate, .decimals = 2 },
	[AUDIT_PERIOD_MISMATCH] = { "period-mismatch", check_period_mismatch,
				    .decimals = 2 },
	[AUDIT_ASSUMED_COUNTS] = { "assumed-counts", check_assumed_counts,
				   .decimals = 0 },
	[AUDIT_UNKNOWN_WEIGHTS] = { "unknown-weights", check_unknown_weights,
				    .decimals = 0, .needs = NEEDS_SAMPLES },
	[AUDIT_INFLATED_TOTAL] = { "inflated-total", check_inflated_total,
				   .checks = HARMS_TOTALS, .decimals = 2,
				   .after = CODE(AUDIT_DUPLICATE_SAMPLES) |
					    CODE(AUDIT_PERIOD_MISMATCH) },
	[AUDIT_SLOW_TICK] = { "slow-tick", check_slow_tick, .decimals = 2,
			      .needs = NEEDS_CLOCK,
			      .after = CODE(AUDIT_PARTIAL_PROFILE) |
				       CODE(AUDIT_TRUNCATED_FILE) |
				       CODE(AUDIT_COUNTER_WRAP) },
	[AUDIT_UNSAMPLED_CPU] = { "unsampled-cpu", check_unsampled_cpu,
				  .checks = HARMS_TOTALS, .decimals = 2,
				  .after = CODE(AUDIT_PERIOD_MISMATCH) |
					   CODE(AUDIT_PARTIAL_PROFILE) |
					   CODE(AUDIT_TRUNCATED_FILE) |
					   CODE(AUDIT_LOST_SAMPLES) |
					   CODE(AUDIT_THROTTLED) |
					   CODE(AUDIT_COUNTER_WRAP) |
					   CODE(AUDIT_SLOW_TICK) },
	[AUDIT_BLOCKED_TIME] = { "blocked-time", check_blocked_time,
				 .decimals = 2,
				 .after = CODE(AUDIT_PERIOD_MISMATCH) |
					  CODE(AUDIT_PARTIAL_PROFILE) |
					  CODE(AUDIT_TRUNCATED_FILE) |
					  CODE(AUDIT_LOST_SAMPLES) |
					  CODE(AUDIT_THROTTLED) |
					  CODE(AUDIT_BAD_RATE) |
					  CODE(AUDIT_INFLATED_TOTAL) |
					  CODE(AUDIT_SLOW_TICK) },
	[AUDIT_CPU_STARVED] = { "cpu-starved", check_cpu_starved, .decimals = 2,
				.needs = NEEDS_WALL },
	[AUDIT_DUPLICATE_SAMPLES] = { "duplicate-samples",
				      check_duplicate_samples, .decimals = 0 },
	[AUDIT_COUNTER_WRAP] = { "counter-wrap", check_counter_wrap,
				 .decimals = 0,
				 .needs = NEEDS_MCOUNT | NEEDS_CLOCK,
				 .after = CODE(AUDIT_PARTIAL_PROFILE) |
					  CODE(AUDIT_TRUNCATED_FILE) },
	[AUDIT_PERCENT_OVER_100] = { "percent-over-100", check_percent_over_100,
				     .decimals = 2 },
	[AUDIT_PARTIAL_PROFILE] = { "partial-profile", check_partial_profile,
				    .decimals = 2 },
	[AUDIT_TRUNCATED_FILE] = { "truncated-file", check_truncated_file,
				   .decimals = 0 },
	[AUDIT_LOST_SAMPLES] = { "lost-samples", check_lost_samples,
				 .decimals = 2 },
	[AUDIT_THROTTLED] = { "throttled", check_throttled, .decimals = 2 },
	[AUDIT_PROFILER_OVERHEAD] = { "profiler-overhead",
				      check_profiler_overhead, .decimals = 2,
				      .needs = NEEDS_SAMPLES },
	[AUDIT_SPINNING] = { "spinning", check_spinning, .decimals = 2,
			     .needs = NEEDS_SAMPLES | NEEDS_NOTES },
	[AUDIT_RACY_CALLS] = { "racy-calls", check_racy_calls, .decimals = 0,
			       .needs = NEEDS_MCOUNT | NEEDS_NOTES },
	[AUDIT_LOST_CALLS] = { "lost-calls", check_lost_calls, .decimals = 0 },
	[AUDIT_MIXED_EVENTS] = { "mixed-events", check_mixed_events,
				 .decimals = 0 },
	[AUDIT_KERNEL_EXCLUDED] = { "kernel-excluded", check_kernel_excluded,
				    .decimals = 0,
				    .after = CODE(AUDIT_UNSAMPLED_CPU) },
	[AUDIT_UNATTRIBUTED] = { "unattributed", check_unattributed,
				 .decimals = 2 },
	[AUDIT_UNPLACED_TIME] = { "unplaced-time", check_unplaced_time,
				  .decimals = 2, .needs = NEEDS_SAMPLES },
	[AUDIT_WRONG_BINARY] = { "wrong-binary", check_wrong_binary,
				 .decimals = 2 },
	[AUDIT_UNVERIFIED_BINARY] = { "unverified-binary",
				      check_unverified_binary, .decimals = 2 },
	[AUDIT_AMBIGUOUS_NAMES] = { "ambiguous-names", check_ambiguous_names,
				    .decimals = 2, .needs = NEEDS_SAMPLES },
	[AUDIT_STARTUP_ONLY] = { "startup-only", check_startup_only,
				 .decimals = 2, .needs = NEEDS_SAMPLES },
	[AUDIT_SUSPECT_SYMBOL] = { "suspect-symbol", check_suspect_symbol,
				   .decimals = 2, .needs = NEEDS_MCOUNT },
	[AUDIT_SIGNAL_MASKED] = { "signal-masked", check_signal_masked,
				  .decimals = 2, .needs = NEEDS_SAMPLES },
	[AUDIT_BROKEN_STACKS] = { "broken-stacks", check_broken_stacks,
				  .checks = HARMS_CALLERS, .decimals = 2,
				  .needs = NEEDS_STACKS,
				  .after = CODE(AUDIT_UNATTRIBUTED) |
					   CODE(AUDIT_WRONG_BINARY) |
					   CODE(AUDIT_UNVERIFIED_BINARY) },
	[AUDIT_SKIPPED_CALLERS] = { "skipped-callers", check_skipped_callers,
				    .decimals = 2, .needs = NEEDS_STACKS },
	[AUDIT_ESTIMATED_CALLERS] = { "estimated-callers",
				      check_estimated_callers, .decimals = 2,
				      .needs = NEEDS_MCOUNT | NEEDS_NOTES },
	[AUDIT_NO_CALL_COUNTS] = { "no-call-counts", check_no_call_counts,
				   .decimals = 0,
				   .needs = NEEDS_MCOUNT | NEEDS_SAMPLES |
					    NEEDS_NOTES },
	[AUDIT_NO_LINE_INFO] = { "no-line-info", check_no_line_info,
				 .decimals = 2 },
	[AUDIT_SOURCE_MISSING] = { "source-missing", check_source_missing,
				   .decimals = 0, .needs = NEEDS_NOTES },
	[AUDIT_SOURCE_CHANGED] = { "source-changed", check_source_changed,
				   .decimals = 0, .needs = NEEDS_NOTES },
	[AUDIT_UNREADABLE] = { "unreadable", NULL, .decimals = 0 },
};

const char *audit_code_name(enum audit_code code)
{
	return rules[code].name;
}

bool audit_code_named(const char *name, enum audit_code *code_out)
{
	for (enum audit_code code = 0; code < AUDIT_CODE_COUNT; code++) {
		if (!strcmp(name, rules[code].name)) {
			*code_out = code;
			return true;
		}
	}
	return false;
}

int rule_decimals(enum audit_code code)
{
	return rules[code].decimals;
}

uint32_t rule_checks(enum audit_code code)
{
	return rules[code].checks;
}

const struct finding *survey_finding(const struct survey *survey,
				     enum audit_code code)
{
	const struct finding *gravest = NULL;

	assert(code == survey->code || rules[survey->code].after & CODE(code));
	vec_each (finding, &survey->audit->findings)
		if (finding->code == code &&
		    (!gravest || finding->severity < gravest->severity))
			gravest = finding;
	return gravest;
}

bool survey_alarmed(const struct survey *survey, enum audit_code code)
{
	const struct finding *finding = survey_finding(survey, code);

	return finding && finding_is_alarm(finding);
}

static uint32_t needs_met(const struct survey *survey)
{
	const struct cost *total = &survey->total;
	const bool can_rank = !survey->uncounted &&
			      cost_effective_samples(total) >= ENOUGH_SAMPLES;

	return (total->samples || total->weight ? NEEDS_SAMPLES : 0U) |
	       (can_rank ? NEEDS_RANKING : 0U) |
	       (survey->prof->detail.stacks ? NEEDS_STACKS : 0U) |
	       (survey->is_clock ? NEEDS_CLOCK : 0U) |
	       (survey->is_wall ? NEEDS_WALL : 0U) |
	       (survey->runs.len > 1 ? NEEDS_RUNS : 0U) |
	       (survey_has(survey, BY_MCOUNT) ? NEEDS_MCOUNT : 0U) |
	       (survey->request->alarms_only ? 0U : NEEDS_NOTES);
}

void rules_apply(struct survey *survey)
{
	const uint32_t met = needs_met(survey);
	uint64_t done = 0;

	survey->audit->budget = budget_of(survey);
	for (enum audit_code code = 0; code < AUDIT_CODE_COUNT;) {
		const struct audit_rule *rule = &rules[code];

		if (done & CODE(code) || rule->after & ~done) {
			code++;
			continue;
		}
		survey->code = code;
		if (rule->check && !(rule->needs & ~met))
			rule->check(survey);
		done |= CODE(code);
		code = 0;
	}
	assert(done == CODE(AUDIT_CODE_COUNT) - 1);
}
