// The audit's rules, and how one reports. rules.c lists them, with what each
// depends on. A rule states a doubt and its weight, and never a severity.
#pragma once

#include "analysis/audit/survey.h"

// How much of the profile a doubt concerns, from 0 to 1.
struct extent {
	double share;
	// Its share of running time, where that is judged by itself too.
	double running;
};

#define SHARE(part) ((struct extent){ .share = (part) })
// For a doubt that concerns all of it, or an unknown part.
#define WHOLE_PROFILE SHARE(1)

struct extent survey_extent(const struct survey *survey,
			    struct weight_sum weight);

// Each adds a finding of the running rule, with its headline, a whole sentence.
// The pointer is good until the next one is added.

// Its value starts as the share, in percent. It is a note or a warning by its
// weight, alone or together with other doubts.
struct finding *report_doubt(const struct survey *survey, enum doubt doubt,
			     struct extent extent, const char *format, ...)
	PRINTF(4, 5);
// Worth knowing, though it casts no doubt.
struct finding *report_note(const struct survey *survey, double value,
			    const char *format, ...) PRINTF(3, 4);
void report_pass(const struct survey *survey, double value, const char *format,
		 ...) PRINTF(3, 4);
// `why` continues "Not checked: ".
struct finding *report_skip(const struct survey *survey, const char *why,
			    const char *fix);

// Says that the numbers are wrong for certain: a warning becomes an error.
void finding_is_certain(struct finding *finding);
// The first two add sentences. A fix that a command follows has no full stop.
void finding_explain(struct finding *finding, const char *format, ...)
	PRINTF(2, 3);
void finding_fix(struct finding *finding, const char *format, ...) PRINTF(2, 3);
void finding_command(struct finding *finding, const char *format, ...)
	PRINTF(2, 3);
// Explains a finding by FACT_PROC_REFUSED, and gives the fix for that.
void finding_blame_proc(struct finding *found);

// Keeps the verdict from clearing these parts, as bits of enum harm.
void finding_leaves_unchecked(struct finding *finding, uint32_t parts);
// Lets it clear them only with words that continue "can be trusted but".
void finding_caveat(struct finding *finding, uint32_t parts, const char *words);

// Whether a module's binary is known or feared to be another build, in a way
// that deserves a finding of its own.
bool module_is_misfit(const struct survey *survey, const struct module *module);

// The gravest finding of a rule that the running one depends on, or null; and
// whether that is a warning or an error.
const struct finding *survey_finding(const struct survey *survey,
				     enum audit_code code);
bool survey_alarmed(const struct survey *survey, enum audit_code code);

// Runs every rule that applies, each after those that it depends on.
void rules_apply(struct survey *survey);
// The decimals that a code's value deserves.
int rule_places(enum audit_code code);

typedef void audit_check(const struct survey *survey);

audit_check check_no_samples, check_few_samples, check_short_runs,
	check_uneven_runs, check_uneven_threads, check_close_ranking,
	check_below_tick, check_shared_bins, check_bad_rate,
	check_period_mismatch, check_assumed_counts, check_unknown_weights;

audit_check check_inflated_total, check_slow_tick, check_unsampled_cpu,
	check_blocked_time, check_cpu_starved, check_duplicate_samples,
	check_counter_wrap, check_percent_over_100, check_partial_profile,
	check_truncated_file, check_lost_samples, check_throttled,
	check_profiler_overhead, check_spinning, check_racy_calls,
	check_mixed_events, check_kernel_excluded;

// A part of check_unattributed.
audit_check check_stand_ins;

audit_check check_unattributed, check_unplaced_time, check_wrong_binary,
	check_unverified_binary, check_ambiguous_names, check_startup_only,
	check_suspect_symbol, check_signal_masked, check_broken_stacks,
	check_skipped_callers, check_estimated_callers, check_no_call_counts,
	check_no_line_info, check_source_missing, check_source_changed;
