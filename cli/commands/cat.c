// The commands that write a stream. filter is cat under the name of its use,
// and symbolize does not keep a stream's own names.
#include "analysis/events.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/session.h"
#include "writers/samples/write.h"

// Keeps only the events that --event names, and stores the run's times.
static struct error *prepare_stream(struct session *session)
{
	if (session->opts->query.events.len)
		view_replace(
			&session->prof,
			events_keep_only(session->prof, session->query.events));

	struct profile *prof = session->prof;
	const struct run_times *times = &session->times;

	if (!times->wall_ns && !times->cpu_ns && !times->threads)
		return NULL;
	if (prof->runs.len != 2)
		return error_add_line(
			error_new("a stream stores each run's own times, and "
				  "this one has %zu runs",
				  prof->runs.len - 1),
			"Give --wall, --cpu, --threads or --times with one run "
			"at a time, or to 'profkit audit'.");

	struct facts *facts = profile_facts(prof, 1);

	if (times->wall_ns)
		fact_set(facts, FACT_WALL_NS, times->wall_ns);
	if (times->threads)
		fact_set(facts, FACT_THREADS, times->threads);
	if (times->cpu_ns) {
		fact_set(facts, FACT_CPU_NS, times->cpu_ns);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 0);
	}
	return NULL;
}

static struct error *write_stream(struct invocation *call, bool again)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };
	struct query query = query_of_stream(opts->query.time_step_ns);

	call->opts->symbols.again = again;
	if (opts->packed)
		TRY(output_check_binary(call->out, "--packed"));
	TRY(session_load(opts, &opts->arguments, &query, &session));
	TRY(prepare_stream(&session));
	(opts->packed ? samples_pack : samples_write)(session.prof, call->out);
	return NULL;
}

static struct error *run_cat(struct invocation *call)
{
	return write_stream(call, false);
}

static struct error *run_symbolize(struct invocation *call)
{
	return write_stream(call, true);
}

const struct command cat_command = {
	.name = "cat",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "any profiles, merged and named, as profkit's samples",
	.description =
		"Writes profiles in profkit's sample format: text, one row a "
		"line, which every\n"
		"command reads and which needs no binary. Merging in parts "
		"gives the same stream\n"
		"as merging at once. The first thirteen fields are:\n"
		"\n"
		"  samples weight calls event state run thread time function "
		"module line stack\n"
		"  addresses\n"
		"\n"
		"The stream keeps every event, unless --event names one. For a "
		"single run, it\n"
		"also keeps what --wall, --cpu, --threads and --times say.",
	.sets = READING_SETS | SET_BIT(SET_STREAM) | SET_BIT(SET_PACKED),
	.examples =
		(const struct example[]){
			{ "keep a profile so that it can be read without its "
			  "program",
			  "profkit cat gmon.out -o run.samples" },
			{ "keep many profiles in one small file",
			  "profkit cat --packed gmon.out rank.* -o "
			  "all.packed" },
			{ "count one function's samples with awk",
			  "profkit cat gmon.out | awk '$9 == \"parse\" { n += "
			  "$1 } END { print n }'" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_cat,
};

const struct command symbolize_command = {
	.name = "symbolize",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "samples to samples, with the names looked up again",
	.description = "Looks up every address in a sample stream again, and "
		       "writes the stream. Use it\n"
		       "when the binaries or debug files are on another "
		       "machine than the profile. Where\n"
		       "no fitting binary is found, the stream's names stay.",
	.sets = READING_SETS | SET_BIT(SET_STREAM) | SET_BIT(SET_PACKED),
	.examples =
		(const struct example[]){
			{ "name a stream that was written without its program",
			  "profkit symbolize --binary ./prog < run.samples > "
			  "named.samples" },
			{ "add the inlined functions",
			  "profkit symbolize --inline run.samples | profkit "
			  "flat" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_symbolize,
};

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
	.sets = READING_SETS | SET_BIT(SET_STREAM) | SET_BIT(SET_PACKED),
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
	.takes_events = true,
	.run = run_cat,
};
