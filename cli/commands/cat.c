// cat and symbolize, which differ in whether a stream's own names are kept.
#include "cli/command.h"
#include "cli/session.h"
#include "writers/samples/write.h"

static struct error *write_stream(struct invocation *call, bool again)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { 0 };
	struct needs needs = needs_of_stream(opts);

	needs.again = again;
	TRY(session_load(opts, &opts->arguments, &needs, &session));
	TRY(session_prepare_stream(&session));
	samples_write(session.prof, call->out);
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
	.sets = READING_SETS | SET_BIT(SET_STREAM),
	.examples =
		(const struct example[]){
			{ "keep a profile so that it can be read without its "
			  "program",
			  "profkit cat gmon.out -o run.samples" },
			{ "count one function's samples with awk",
			  "profkit cat gmon.out | awk '$9 == \"parse\" { n += "
			  "$1 } END { print n }'" },
			{ 0 },
		},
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
	.sets = READING_SETS | SET_BIT(SET_STREAM),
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
	.run = run_symbolize,
};
