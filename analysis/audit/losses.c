// What the file itself says is missing from it, or is kept apart.
#include <inttypes.h>

#include "analysis/audit/advice.h"
#include "base/buffer.h"

enum {
	// 100%, as FACT_REPORTED_SHARE counts.
	WHOLE_SHARE = 10000,
	LISTED_EVENTS = 4,
};

static void explain_others(struct finding *found, size_t files)
{
	if (files > 1)
		finding_explain(found, "The same goes for %s.",
				COUNT(files - 1, "other file"));
}

// The first report whose shares add up to too much (+1) or too little (-1).
static const struct run *report_that_departs(const struct survey *survey,
					     int direction, size_t *count_out)
{
	const struct run *first = NULL;

	*count_out = 0;
	vec_each (run, &survey->prof->runs) {
		const double share =
			(double)fact_get(&run->facts, FACT_REPORTED_SHARE);
		const double rounding =
			(double)fact_get(&run->facts, FACT_REPORTED_ROUNDING);

		// A report with no time has no shares to add up.
		if (share > 0 && direction * (share - WHOLE_SHARE) > rounding &&
		    !(*count_out)++)
			first = run;
	}
	return first;
}

static double reported_percent(const struct run *run)
{
	return (double)fact_get(&run->facts, FACT_REPORTED_SHARE) / 100;
}

void check_percent_over_100(const struct survey *survey)
{
	size_t count = 0;
	const struct run *run = report_that_departs(survey, 1, &count);
	struct finding *found = NULL;

	if (run) {
		found = report_note(survey, reported_percent(run),
				    "The shares in %s add up to %.2f%%.",
				    run_name(survey, run),
				    reported_percent(run));
		explain_others(found, count);
		finding_explain(found,
				"gprof misjudges the width of its bins and "
				"scales the rows up alike. The shares here are "
				"worked out afresh, and stand.");
	}
}

static void check_report_shares(const struct survey *survey)
{
	size_t count = 0;
	const struct run *run = report_that_departs(survey, -1, &count);

	if (!run)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_LEFT_OUT, SHARE(1 - reported_percent(run) / 100),
		"The rows in %s add up to only %.2f%% of its time: the rest "
		"was cut off, or gprof left it out.",
		run_name(survey, run), reported_percent(run));
	found->value = reported_percent(run);
	explain_others(found, count);
	finding_explain(found,
			"Each row's seconds stand, but the total is too low, "
			"and shares are of the rows that are left.");
	finding_fix(found, "Use the whole report or, better, its gmon.out");
	finding_command(found, "gmon-inspect PROGRAM gmon.out");
}

static void check_stream(const struct survey *survey)
{
	const struct event *event =
		&survey->prof->events.at[survey->request->event];
	const double kept = (double)survey->total.weight;
	const double whole = kept + (double)event->missing.weight +
			     (double)event->filtered.weight;
	struct finding *found = NULL;

	if (event->missing.weight) {
		found = report_doubt(
			survey, DOUBT_LEFT_OUT,
			SHARE((double)event->missing.weight / whole),
			"Rows are missing from the stream: %s of "
			"the profile remains.",
			PERCENT(kept / whole));
		found->value = 100 * kept / whole;
		finding_fix(found, "If the cut is meant, make it with `profkit "
				   "filter` or add --allow partial-profile; "
				   "otherwise use the whole stream.");
	} else if (event->filtered.weight) {
		found = report_note(
			survey, 100 * kept / whole,
			"This is a filtered profile: %s of the whole remains.",
			PERCENT(kept / whole));
		if (survey->prof->selection)
			finding_explain(
				found, "It was chosen with %s.",
				survey_text(survey, survey->prof->selection));
	} else if (event->missing.calls) {
		found = report_doubt(survey, DOUBT_CUT, WHOLE_PROFILE,
				     "Rows that held %s are missing from the "
				     "stream, though no samples are.",
				     COUNT(event->missing.calls, "call"));
		found->value = NO_VALUE;

		finding_fix(found, "Use the whole stream for call counts and "
				   "the call graph.");
		return;
	}
	if (found)
		finding_explain(found, "Totals and shares are of that part.");
}

// Where a line or a record is one sample at most, the loss has a bound.
static struct extent extent_of_bad(const struct survey *survey, enum fact fact)
{
	const double bad = (double)survey_fact(survey, fact, NULL);

	if (bad <= 0 || !(survey->shared_traits & LISTS_SAMPLES))
		return WHOLE_PROFILE;
	return SHARE(bad / (bad + (double)survey->total.samples));
}

// A stream's runs have the names of the files that it was made from.
static const char *damaged_file(const struct survey *survey,
				const struct run *run)
{
	return survey_text(survey, run->damaged_stream ?: run->name);
}

static void check_unreadable_parts(const struct survey *survey)
{
	size_t count = 0;
	const struct run *run = survey_run_with(survey, FACT_BAD_LINES, &count);
	struct finding *found = NULL;

	if (run) {
		const uint64_t line =
			fact_get(&run->facts, FACT_FIRST_BAD_LINE);

		found = report_doubt(
			survey, DOUBT_LEFT_OUT,
			extent_of_bad(survey, FACT_BAD_LINES),
			"%s of %s could not be read, starting at line %" PRIu64
			".",
			COUNT(fact_get(&run->facts, FACT_BAD_LINES), "line"),
			damaged_file(survey, run), line);
		found->value = NO_VALUE;
		explain_others(found, count);
		finding_explain(found, "Any samples there are missing from the "
				       "total and the shares.");
		finding_fix(found,
			    "Look at line %" PRIu64 ", and fix or delete it.",
			    line);
	}
	run = survey_run_with(survey, FACT_BAD_RECORDS, &count);
	if (!run)
		return;
	found = report_doubt(
		survey, DOUBT_LEFT_OUT, extent_of_bad(survey, FACT_BAD_RECORDS),
		"%s of %s had to be left out, as damaged or of no known event.",
		COUNT(fact_get(&run->facts, FACT_BAD_RECORDS), "record"),
		damaged_file(survey, run));
	found->value = NO_VALUE;
	explain_others(found, count);
	finding_explain(
		found,
		"Any samples there are missing from the total and the shares.");
	finding_fix(found, "Copy the file again in binary mode, or record "
			   "again with standard error kept out of it.");
}

void check_partial_profile(const struct survey *survey)
{
	check_report_shares(survey);
	check_stream(survey);
	check_unreadable_parts(survey);
}

void check_truncated_file(const struct survey *survey)
{
	size_t count = 0;
	const struct run *run =
		survey_run_with(survey, FACT_UNFINISHED, &count);
	struct finding *found = NULL;

	if (run) {
		found = report_doubt(survey, DOUBT_LEFT_OUT, WHOLE_PROFILE,
				     "%s was never finished: its recorder was "
				     "killed, or is still running.",
				     run_name(survey, run));
		found->value = NO_VALUE;
		finding_fix(found, "Record again, and stop the recorder with "
				   "Ctrl-C, not with kill -9.");
	} else {
		run = survey_run_with(survey, FACT_TRUNCATED_AT, &count);
		if (!run)
			return;

		const uint64_t offset =
			fact_get(&run->facts, FACT_TRUNCATED_AT);

		found = report_doubt(
			survey, DOUBT_LEFT_OUT, WHOLE_PROFILE,
			"The profile %s is cut short, at byte %" PRIu64 ".",
			damaged_file(survey, run), offset);
		found->value = (double)offset;
		finding_fix(found, "Copy the file again; if it was written "
				   "that way, free some disk space and rerun.");
	}
	explain_others(found, count);
	finding_explain(found, "What was whole is kept. Totals and call counts "
			       "may be too low, and shares are of that part.");
}

// Folded stacks that are sums of periods were made from perf script's text.
static bool may_hide_losses(const struct survey *survey)
{
	return survey_has(survey, HIDES_LOSSES) ||
	       (survey_has(survey, NAMES_PROCESS_AS_FRAME) &&
		!survey->uncounted &&
		!survey_fact(survey, FACT_COUNTS_ASSUMED, NULL));
}

static void skip_losses(const struct survey *survey)
{
	struct finding *found = report_skip(
		survey, "perf script leaves lost samples out of its text",
		"Read the perf.data itself, or print them");

	finding_command(found, "perf script --show-lost-events");
	finding_caveat(found, HARMS_SHARES, "omit any lost samples");
}

void check_lost_samples(const struct survey *survey)
{
	size_t knowing = 0;
	const uint64_t lost = survey_fact(survey, FACT_LOST, &knowing);
	const double kept = (double)MAX(survey_fact(survey, FACT_SAMPLES, NULL),
					survey->total.samples);

	if (!lost) {
		if (may_hide_losses(survey) && knowing < survey->runs.len)
			skip_losses(survey);
		else if (knowing || survey_has(survey, HAS_KERNEL_RECORDS))
			report_pass(survey, 0, "The kernel reported no loss.");
		return;
	}

	const double share = (double)lost / ((double)lost + kept);
	struct finding *found =
		report_doubt(survey, DOUBT_LEFT_OUT, SHARE(share),
			     "The kernel dropped %s, %s of all, because they "
			     "came faster than they were saved.",
			     COUNT(lost, "sample"), PERCENT(share));

	finding_explain(found,
			"The total may be low by that much. Losses come in "
			"bursts, so one function may have lost them all.");
	if (survey_has(survey, MEASURES_THREADS)) {
		finding_fix(found, "Record at a lower rate, with -F.");
		return;
	}
	finding_fix(found, "Record with a larger buffer or a lower rate");
	finding_command(found, "perf record -m 16M -F 499 PROGRAM");
}

void check_throttled(const struct survey *survey)
{
	const uint64_t times = survey_fact(survey, FACT_THROTTLES, NULL);
	size_t is_measured = 0;
	const uint64_t held_ns =
		survey_fact(survey, FACT_THROTTLED_NS, &is_measured);
	const struct time_budget *budget = &survey->audit->budget;
	const uint64_t whole_ns =
		budget->cpu_ns ? budget->cpu_ns : budget->wall_ns;
	const double share =
		held_ns && whole_ns ? MIN((double)held_ns / (double)whole_ns, 1)
				    : NO_VALUE;

	if (!times)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_LEFT_OUT, SHARE(isnan(share) ? 0 : share),
		"The kernel paused sampling %s, because it was too fast.",
		COUNT(times, "time"));

	found->value = 100 * share;
	if (!is_measured) {
		finding_explain(found, "The recording does not show how much "
				       "ran in the pauses.");
		finding_leaves_unchecked(found, HARMS_TOTALS);
	} else if (!held_ns) {
		finding_explain(found,
				"No thread went unsampled because of it.");
		return;
	} else {
		finding_explain(
			found,
			"The pauses come to %s. What ran in them is missing "
			"from the total, and the busiest code loses most.",
			DURATION(held_ns));
	}
	advise_rate(survey, found,
		    "Record at a rate below the setting "
		    "kernel.perf_event_max_sample_rate",
		    997);
}

static void check_trace(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_HAS_TRACE, NULL) || !survey->total.weight)
		return;

	struct finding *found =
		report_note(survey, NO_VALUE,
			    "The file also holds a hardware trace, such as "
			    "Intel PT, which is left out.");

	found->is_remarked = true;
	advise_on_trace(survey, found);
}

void check_mixed_events(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	const struct event *events = prof->events.at;
	const uint32_t shown = survey->request->event;
	SCOPED(buffer_clear) struct buffer others = { 0 };
	size_t count = 0;

	for (uint32_t i = 1; i < prof->events.len; i++) {
		if (i == shown || !survey->samples_by_event[i])
			continue;
		if (++count <= LISTED_EVENTS)
			buffer_printf(&others, "%s" NAME, count > 1 ? ", " : "",
				      profile_text(prof, events[i].name));
	}
	check_trace(survey);
	if (!count)
		return;

	struct finding *found = report_note(
		survey, (double)count + 1,
		"Only the event " NAME " is shown; there %s also %s%s.",
		profile_text(prof, events[shown].name),
		count > 1 ? "are" : "is", buffer_text(&others),
		count > LISTED_EVENTS ? " and more" : "");

	found->is_remarked = true;
	finding_explain(found, "Different events are never added together.");
	finding_fix(found, "Choose one with --event; to list them");
	finding_command(found, "profkit flat --by event %s", survey->inputs);
}

void check_kernel_excluded(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		return;
	if (survey_has(survey, MEASURES_THREADS))
		finding_fix(
			report_note(
				survey, NO_VALUE,
				"Only user code was sampled: the time in "
				"[kernel] is measured, but has no callers."),
			"Record as root, or with --method timer.");
	// Elapsed time has the kernel's part in rows of its own.
	if (survey->is_wall)
		return;

	const struct finding *unsampled =
		survey_finding(survey, AUDIT_UNSAMPLED_CPU);
	const bool is_measured =
		unsampled && unsampled->severity != SEVERITY_SKIPPED;
	struct finding *found =
		report_note(survey, NO_VALUE,
			    "Only user code was sampled: the time of system "
			    "calls and page faults is in no row.");

	if (!is_measured)
		finding_caveat(found, HARMS_SHARES, "omit the kernel");
	finding_fix(found, "Record without \":u\", as root or with "
			   "kernel.perf_event_paranoid at 1 or less.");
}
