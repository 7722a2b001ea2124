#include <inttypes.h>

#include "analysis/events.h"
#include "analysis/filter.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "writers/samples/write.h"

#define FINE_STEP_NS NS_PER_MS

static const struct {
	const char *option;
	size_t member_off;
	// What it is matched against, and the key of `flat` that lists those.
	const char *key;
} tests[FILTER_TEST_COUNT] = {
	[FILTER_FOCUS] = { "focus", offsetof(struct options, focus),
			   "function" },
	[FILTER_IGNORE] = { "ignore", offsetof(struct options, ignore),
			    "function" },
	[FILTER_HIDE] = { "hide", offsetof(struct options, hide), "function" },
	[FILTER_MODULE] = { "module", offsetof(struct options, module),
			    "module" },
	[FILTER_THREAD] = { "thread", offsetof(struct options, thread),
			    "thread" },
	[FILTER_SYSCALL] = { "syscall", offsetof(struct options, syscall),
			     "syscall" },
	[FILTER_RUN] = { "run", offsetof(struct options, run), "run" },
};

static const text_vec *texts_of(const struct options *opts, size_t test)
{
	return (const text_vec *)((const char *)opts + tests[test].member_off);
}

static struct error *parse_states(const char *text, struct filter *filter)
{
	struct span rest = span_of(text);

	do {
		const struct span name = span_cut(&rest, ',');
		const int state = SPAN_INDEX(name, state_names);

		if (state < 0)
			return error_new("--state: there is no state '%.*s'; "
					 "use running, runnable or blocked",
					 SPAN_ARG(name));
		filter->states |= UINT32_C(1) << state;
	} while (rest.len);
	return NULL;
}

static struct error *parse_filter(const struct options *opts,
				  struct filter *filter)
{
	for (size_t test = 0; test < FILTER_TEST_COUNT; test++)
		vec_each (text, texts_of(opts, test)) {
			struct pattern *pattern = NULL;

			TRY(error_prefix(pattern_new(span_of(*text), &pattern),
					 "--%s", tests[test].option));
			vec_push(&filter->patterns[test], pattern);
		}
	filter->busy = opts->busy;
	vec_each (text, &opts->state)
		TRY(parse_states(*text, filter));
	if (opts->from)
		TRY(options_duration("from", opts->from, &filter->from_ns));
	if (!opts->until)
		return NULL;
	TRY(options_duration("until", opts->until, &filter->until_ns));
	if (filter->until_ns <= filter->from_ns)
		return error_new(
			"--until %s leaves no time: it must be later than %s",
			opts->until, opts->from ? "--from" : "the start");
	return NULL;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

// A stream's timestamps were rounded when it was written, which can be seen
// only in what they have in common.
static struct error *check_times(const struct session *session,
				 const struct filter *filter)
{
	uint64_t step_ns = 0;
	bool any = !session->prof->rows.len;

	vec_each (row, &session->prof->rows)
		if (row->time_ns != TIME_UNKNOWN) {
			step_ns = common_divisor(row->time_ns, step_ns);
			any = true;
		}
	if (!any)
		return error_add_line(
			error_new("--from and --until need timestamps, and "
				  "this profile has none"),
			"A perf.data has them, as does what 'profkit record' "
			"writes.");
	if (step_ns > FINE_STEP_NS &&
	    (filter->from_ns % step_ns || filter->until_ns % step_ns))
		say_remark(session->opts,
			   "the timestamps are in steps of %" PRIu64
			   " ms, so the cut is only that exact",
			   step_ns / NS_PER_MS);
	return NULL;
}

static void remark_on_patterns(const struct options *opts,
			       const struct filter *filter)
{
	for (size_t test = 0; test < FILTER_TEST_COUNT; test++)
		for (size_t i = 0; i < filter->patterns[test].len; i++)
			if (!pattern_ever_matched(filter->patterns[test].at[i]))
				say_remark(opts,
					   "--%s '%s' matches no %s; 'profkit "
					   "flat --by %s%s' lists them",
					   tests[test].option,
					   texts_of(opts, test)->at[i],
					   tests[test].key, tests[test].key,
					   test <= FILTER_HIDE ? " --total"
							       : "");
}

static void remark_on_limits(const struct session *session,
			     const struct filter *filter)
{
	const struct options *opts = session->opts;
	AUTO_FREE struct event_summary *events =
		events_summarize(session->prof);

	if (!events[session->event].total.weight)
		return;
	if (!events[session->event].has_stacks &&
	    (opts->focus.len || opts->ignore.len || opts->hide.len))
		say_remark(opts,
			   "this profile has no stacks, so only a function's "
			   "own time goes with it, not that of its callees");
	if (filter->states & ~(UINT32_C(1) << STATE_RUNNING) &&
	    !event_is_wall(session->prof, session->event))
		say_remark(opts, "this profile sees only running time; "
				 "'profkit record' also sees waiting");
}

static struct error *run_filter(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };
	SCOPED(filter_clear) struct filter filter = { 0 };
	struct needs needs = needs_of_stream(opts);
	const uint64_t step_ns = needs.detail.time_step_ns;

	TRY(parse_filter(opts, &filter));
	if (filter_is_timed(&filter))
		needs.detail.time_step_ns =
			common_divisor(step_ns, FINE_STEP_NS);
	TRY(session_load(opts, &opts->arguments, &needs, &session));
	TRY(session_prepare_stream(&session));
	if (filter_is_timed(&filter))
		TRY(check_times(&session, &filter));
	remark_on_limits(&session, &filter);
	session.prof->detail.time_step_ns = step_ns;
	TRY(filter_apply(&filter, session.prof));
	remark_on_patterns(opts, &filter);
	samples_write(session.prof, call->out);
	return NULL;
}

const struct command filter_command = {
	.name = "filter",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "keep some of the samples, or hide some of the frames",
	.description = "Writes the samples that pass every option given, in "
		       "profkit's sample format.\n"
		       "An option that is repeated passes what any of its "
		       "values matches. The stream\n"
		       "records what was taken out, so later commands say what "
		       "share remains.\n"
		       "\n"
		       "RE is a Perl-style regular expression. It matches "
		       "anywhere in a name: ^ and $\n"
		       "tie it to the ends, and (?i) ignores case. T is 8, "
		       "8.2s, 250ms, 1m31s or 1:31.",
	.sets = READING_SETS | SET_BIT(SET_FILTER) | SET_BIT(SET_STREAM),
	.examples =
		(const struct example[]){
			{ "what is spent in and below one function",
			  "profkit filter --focus '^parse$' run.samples | "
			  "profkit flat" },
			{ "charge unnamed code and the C library's copying to "
			  "their callers",
			  "profkit filter --hide 'unknown|memcpy|memmove' "
			  "run.samples | profkit flat" },
			{ "CPU time alone, without the first 100 ms",
			  "profkit filter --state running --from 100ms "
			  "run.samples | profkit flat" },
			{ 0 },
		},
	.run = run_filter,
};
