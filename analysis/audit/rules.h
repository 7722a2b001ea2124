// The audit's rules, and how one reports. rules.c lists them, with what each
// depends on. A rule measures and states; verdict.c judges its statements, and
// writers/audit/ has their words.
#pragma once

#include "analysis/audit/survey.h"
#include "analysis/audit/verdict.h"

struct extent survey_extent(const struct survey *survey,
			    struct weight_sum weight);

// Adds a finding of the running rule. The pointer is good until the next one is
// added.
struct finding *report(const struct survey *survey, enum statement_id id,
		       struct figures figures);

// A new finding, and a cause or a fix for one, by a name in statements.inc and
// members of struct figures.
#define FIGURES(...) ((struct figures){ __VA_ARGS__ })
#define REPORT(survey, name, ...) \
	report(survey, SAY_##name, FIGURES(__VA_ARGS__))
#define ADD(finding, name, ...) \
	verdict_add(finding, SAY_##name, FIGURES(__VA_ARGS__))

// Whether a module's binary is known or feared to be another build, in a way
// that deserves a finding of its own.
bool module_mismatches(const struct survey *survey,
		       const struct module *module);
// Adds the fix for a module whose binary, or whose names, are not at hand.
void advise_on_binary(const struct survey *survey, struct finding *found,
		      const struct module *module);
// The build id of a module, or of the binary used for it. It may be empty.
const char *module_known_id(const struct survey *survey,
			    const struct module *module);

// The gravest finding of a rule that the running one depends on, or null; and
// whether that is a warning or an error.
const struct finding *survey_finding(const struct survey *survey,
				     enum audit_code code);
bool survey_alarmed(const struct survey *survey, enum audit_code code);

// Runs every rule that applies, each after those that it depends on.
void rules_apply(struct survey *survey);
// The decimals that a code's value deserves.
int rule_decimals(enum audit_code code);
// The parts of the verdict that stay unchecked if the rule is skipped.
uint32_t rule_checks(enum audit_code code);

typedef void audit_check(const struct survey *survey);

audit_check check_no_samples, check_few_samples, check_short_runs,
	check_uneven_runs, check_uneven_threads, check_close_ranking,
	check_below_tick, check_lockstep, check_shared_bins, check_bad_rate,
	check_period_mismatch, check_assumed_counts, check_unknown_weights;

audit_check check_inflated_total, check_slow_tick, check_unsampled_cpu,
	check_blocked_time, check_cpu_starved, check_duplicate_samples,
	check_counter_wrap, check_percent_over_100, check_partial_profile,
	check_truncated_file, check_lost_samples, check_throttled,
	check_profiler_overhead, check_spinning, check_racy_calls,
	check_lost_calls, check_mixed_events, check_kernel_excluded;

// Parts of check_unattributed.
audit_check check_placeholders, check_interpreter;

audit_check check_unattributed, check_unplaced_time, check_wrong_binary,
	check_unverified_binary, check_ambiguous_names, check_startup_only,
	check_suspect_symbol, check_signal_masked, check_broken_stacks,
	check_skipped_callers, check_estimated_callers, check_no_call_counts,
	check_no_line_info, check_source_missing, check_source_changed;
