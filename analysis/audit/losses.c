// What the file itself says is missing from it, or is kept apart.
#include "analysis/audit/budget.h"
#include "base/buffer.h"

enum {
	// 100%, as FACT_REPORTED_SHARE counts.
	WHOLE_SHARE = 10000,
	LISTED_EVENTS = 4,
};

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

	if (run)
		REPORT(survey, OVER_100, .number = reported_percent(run),
		       .name = run_name(survey, run), .other_count = count - 1);
}

static void check_report_shares(const struct survey *survey)
{
	size_t count = 0;
	const struct run *run = report_that_departs(survey, -1, &count);

	if (run)
		REPORT(survey, UNDER_100,
		       .extent.share = 1 - reported_percent(run) / 100,
		       .number = reported_percent(run),
		       .name = run_name(survey, run), .other_count = count - 1);
}

static void check_stream(const struct survey *survey)
{
	const struct event *event =
		&survey->prof->events.at[survey->request->event];
	const double kept = (double)survey->total.weight;
	const double whole = kept + (double)event->missing.weight +
			     (double)event->filtered.weight;

	if (event->missing.weight)
		REPORT(survey, ROWS_MISSING,
		       .extent.share = (double)event->missing.weight / whole,
		       .most = kept / whole, .number = 100 * kept / whole);
	else if (event->filtered.weight)
		REPORT(survey, FILTERED, .extent.share = kept / whole,
		       .name = survey_text(survey, survey->prof->selection));
	else if (event->missing.calls)
		REPORT(survey, CALLS_MISSING, .count = event->missing.calls);
}

// Where a line or a record is one sample at most, the loss has a bound.
static double share_of_bad(const struct survey *survey, enum fact fact)
{
	const double bad = (double)survey_fact(survey, fact, NULL);

	return bad > 0 && survey->shared_traits & LISTS_SAMPLES
		       ? bad / (bad + (double)survey->total.samples)
		       : 1;
}

// A stream's runs have the names of the files that it was made from.
static const char *damaged_file(const struct survey *survey,
				const struct run *run)
{
	return survey_text(survey, run->damaged_stream ?: run->name);
}

// Reports the first run that has some of the fact, and returns whether one has.
static bool check_damage(const struct survey *survey, enum fact fact,
			 enum statement_id id)
{
	size_t count = 0;
	const struct run *run = survey_run_with(survey, fact, &count);

	if (run)
		report(survey, id,
		       FIGURES(.extent.share = share_of_bad(survey, fact),
			       .count = fact_get(&run->facts, fact),
			       .number = (double)fact_get(&run->facts,
							  FACT_FIRST_BAD_LINE),
			       .name = fact == FACT_UNFINISHED
					       ? run_name(survey, run)
					       : damaged_file(survey, run),
			       .other_count = count - 1));
	return run;
}

// The wait at an open end is taken to be like those in between.
static void check_open_waits(const struct survey *survey)
{
	const double ends = (double)survey_fact(survey, FACT_OPEN_ENDS, NULL);

	if (ends > 0 && survey->is_wall)
		REPORT(survey, OPEN_WAITS,
		       .extent.share =
			       ends /
			       (ends +
				(double)survey_fact(survey, FACT_WAITS, NULL)));
}

void check_partial_profile(const struct survey *survey)
{
	check_open_waits(survey);
	check_report_shares(survey);
	check_stream(survey);
	check_damage(survey, FACT_BAD_LINES, SAY_BAD_LINES);
	check_damage(survey, FACT_BAD_RECORDS, SAY_BAD_RECORDS);
}

void check_truncated_file(const struct survey *survey)
{
	const bool is_empty = survey_has(survey, BY_PERF) &&
			      !survey_fact(survey, FACT_SAMPLES, NULL);

	if (!check_damage(survey, FACT_UNFINISHED,
			  is_empty ? SAY_NEVER_BEGUN : SAY_UNFINISHED))
		check_damage(survey, FACT_TRUNCATED_AT, SAY_CUT_SHORT);
	check_damage(survey, FACT_TRAILING_DATA, SAY_TRAILING_DATA);
}

// A rate that is lower than the one in use.
static double lower_rate(const struct survey *survey)
{
	const double rate_hz = budget_stated_rate(survey);

	return rate_hz > 0 ? MIN(SAFE_RATE_HZ, ceil(rate_hz / 2))
			   : SAFE_RATE_HZ;
}

// All the time in which its threads have no samples may have been overwritten.
static void report_overwritten(const struct survey *survey)
{
	const struct time_budget *budget = &survey->audit->budget;
	const double room_ns =
		(double)budget->wall_ns *
		(double)MAX(budget_fact(survey, FACT_THREADS), 1U);
	const double kept_ns = (double)(budget->sampled_ns ?: budget->cpu_ns);

	REPORT(survey, OVERWRITTEN,
	       .extent.share = room_ns > 0 ? MAX(1 - kept_ns / room_ns, 0) : 1);
}

static bool check_marked_losses(const struct survey *survey)
{
	struct weight_sum weight = { 0 };
	uint32_t function = 0;

	vec_each (unnamed, &survey->unnamed) {
		if (!unnamed->mark)
			continue;
		weight.all += unnamed->weight.all;
		weight.running += unnamed->weight.running;
		function = unnamed->mark;
	}
	if (function)
		REPORT(survey, MARKED_AS_LOST,
		       .extent = survey_extent(survey, weight),
		       .function = survey_function(survey, function));
	return function;
}

void check_lost_samples(const struct survey *survey)
{
	size_t knowing = 0;
	const uint64_t lost = survey_fact(survey, FACT_LOST, &knowing);
	const double kept = (double)MAX(survey_fact(survey, FACT_SAMPLES, NULL),
					survey->total.samples);

	if (lost)
		verdict_add(REPORT(survey, LOST, .count = lost,
				   .extent.share = (double)lost /
						   ((double)lost + kept)),
			    survey_has(survey, MEASURES_THREADS)
				    ? SAY_LOWER_RATE
				    : SAY_LARGER_BUFFER,
			    FIGURES(.hz = lower_rate(survey)));
	if (survey_fact(survey, FACT_OVERWRITES, NULL))
		report_overwritten(survey);
	else if (check_marked_losses(survey) || lost)
		return;
	else if (survey_has(survey, HIDES_LOSSES) && knowing < survey->runs.len)
		report(survey,
		       samples_fill_the_run(survey) ? SAY_NO_ROOM_FOR_LOSSES
						    : SAY_LOSSES_HIDDEN,
		       FIGURES());
	else if (knowing || survey_has(survey, HAS_KERNEL_RECORDS))
		REPORT(survey, NONE_LOST);
}

void check_throttled(const struct survey *survey)
{
	const uint64_t times = survey_fact(survey, FACT_THROTTLES, NULL);
	size_t is_measured = 0;
	const double held_ns =
		(double)survey_fact(survey, FACT_THROTTLED_NS, &is_measured);
	const struct time_budget *budget = &survey->audit->budget;
	const double whole_ns = (double)(budget->cpu_ns ?: budget->wall_ns);
	const double share = whole_ns > 0 ? MIN(held_ns / whole_ns, 1) : 0;

	if (times)
		report(survey,
		       !is_measured  ? SAY_THROTTLED_UNMEASURED
		       : held_ns > 0 ? SAY_THROTTLED
				     : SAY_THROTTLED_HARMLESSLY,
		       FIGURES(.extent.share = share,
			       .number = share > 0 ? 100 * share : NAN,
			       .count = times, .ns = held_ns,
			       .hz = lower_rate(survey)));
}

void check_mixed_events(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	const uint32_t shown = survey->request->event;
	SCOPED(buffer_clear) struct buffer others = { 0 };
	size_t count = 0;

	for (uint32_t i = 1; i < prof->events.len; i++)
		if (i != shown && survey->samples_by_event[i] &&
		    ++count <= LISTED_EVENTS)
			buffer_printf(&others, "%s%.80s", count > 1 ? ", " : "",
				      event_name(prof, i));
	if (survey_fact(survey, FACT_HAS_TRACE, NULL) && survey->total.weight)
		REPORT(survey, TRACE_LEFT_OUT);
	if (count)
		report(survey, count > 1 ? SAY_OTHER_EVENTS : SAY_OTHER_EVENT,
		       FIGURES(.count = count + 1,
			       .other_count = subtract_saturating(
				       count, (size_t)LISTED_EVENTS),
			       .name = event_name(prof, shown),
			       .other_name = buffer_text(&others)));
}

void check_kernel_excluded(const struct survey *survey)
{
	if (!survey_fact(survey, FACT_KERNEL_EXCLUDED, NULL))
		return;
	if (survey_has(survey, MEASURES_THREADS))
		REPORT(survey, KERNEL_WITHOUT_CALLERS);
	// Elapsed time has the kernel's part in rows of its own.
	if (survey->is_wall)
		return;

	const struct finding *unsampled =
		survey_finding(survey, AUDIT_UNSAMPLED_CPU);
	const bool is_measured = unsampled &&
				 unsampled->severity != SEVERITY_SKIPPED &&
				 (!budget_cpu_is_sampled(survey) ||
				  samples_fill_the_run(survey));
	uint64_t late = 0;

	for (size_t i = 1; i < survey->prof->locations.len; i++) {
		const struct frame *frame =
			&survey->prof->frames
				 .at[survey->prof->locations.at[i].frame];

		if (frame->kind == FRAME_KERNEL ||
		    frame->reason == REASON_KERNEL_HIDDEN)
			late += survey->by_location[i].weight;
	}

	struct finding *found = report(
		survey,
		survey->measure == MEASURE_CPU_TIME ? SAY_USER_ONLY
						    : SAY_USER_EVENTS_ONLY,
		FIGURES(.most = survey_share(survey, late)));

	if (!is_measured)
		ADD(found, OMITS_KERNEL);
}
