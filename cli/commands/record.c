#include "cli/commands/record.h"

#include <limits.h>
#include <sys/wait.h>

#include "analysis/events.h"
#include "cli/command.h"
#include "load/gmon_run.h"

// So that --from and --until can pick out one slow call.
#define TIMED_CALLS_STEP_NS (10 * NS_PER_MS)

static struct error *check_options(const struct options *opts)
{
	if (!opts->arguments.len && !opts->record.pid)
		return error_new(
			"record needs a command, as in `profkit record "
			"-- ./prog`, or --pid");
	if (opts->arguments.len && opts->record.pid)
		return error_new("record takes a command or --pid, not both");
	if (opts->record.pid > INT_MAX)
		return error_new("--pid is too large to be a process's id");
	if (opts->record.gmon &&
	    (opts->record.pid || opts->record.duration_ns ||
	     opts->record.method || opts->record.frequency_hz > 0))
		return error_new("--gmon runs a program to its end, at the C "
				 "library's own rate: leave out --pid, "
				 "--duration, --method and -F");
	if (opts->record.calls.len && opts->record.pid)
		return error_new(
			"--calls has to be in a program from its start: "
			"give a command instead of --pid");
	if (opts->record.calls.len && opts->record.gmon)
		return error_new("--calls and --gmon are two ways to count "
				 "calls: leave out one");
	if (opts->record.gmon && opts->record.jit)
		return error_new("--gmon samples only code that was built with "
				 "-pg: leave out --jit");
	if (opts->record.method &&
	    SPAN_INDEX(span_of(opts->record.method), live_method_names) < 0)
		return error_new("--method is auto, perf or timer, not '%s'",
				 opts->record.method);
	if (opts->query.time_step_ns && opts->query.time_step_ns < NS_PER_MS)
		return error_new("--time-step must be 1ms or more here");
	if (opts->record.frequency_hz > 0 &&
	    (opts->record.frequency_hz < 1 ||
	     opts->record.frequency_hz > LIVE_MOST_HZ))
		return error_new("-F must be from 1 to %d samples a second",
				 LIVE_MOST_HZ);
	return NULL;
}

static struct error *explain_no_file(const struct gmon_run *job)
{
	const char *name = job->argv[0];
	const enum instrumentation found = job->instrumentation;

	if (found == PG_COMPILED)
		return error_new("%s wrote no gmon file: it was compiled with "
				 "-pg, but not linked with -pg",
				 name);
	if (WIFSIGNALED(job->status))
		return error_add_line(
			error_new("%s wrote no gmon file: it was ended by "
				  "signal %d (%s), and the file is written "
				  "only by exit() or a return from main()",
				  name, WTERMSIG(job->status),
				  strsignal(WTERMSIG(job->status))),
			"without --gmon, record keeps a profile however the "
			"program ends");
	if (found == PG_NONE)
		return error_add_line(
			error_new("%s wrote no gmon file: it is not linked "
				  "with -pg, and no program that it started "
				  "wrote one",
				  name),
			"compile and link with -pg, or leave out --gmon, which "
			"needs no rebuild");
	return error_add_line(
		error_new("%s wrote no gmon file, though it is linked with "
			  "-pg: it ended by _exit() or exec, or its table of "
			  "call arcs was full",
			  name),
		"a full table makes the C library print a line about mcount or "
		"_mcleanup; without --gmon, record has neither limit");
}

static struct error *record_gmon(struct record_job *job,
				 struct session *session)
{
	struct load_request request = load_request_of(job->opts);
	struct gmon_run run = { .argv = job->argv };

	request.query = query_of_stream(0);
	TRY(gmon_run_load(&run, request, &session->loaded));
	if (!session->loaded.prof)
		return explain_no_file(&run);
	job->recorded.result.status = run.status;
	session->prof = view_of(session->loaded.prof);
	gmon_run_note_build_ids(session->prof);
	return NULL;
}

static struct error *record_elapsed(struct record_job *job,
				    struct session *session)
{
	const struct options *opts = job->opts;

	vec_each (pattern, &opts->record.calls)
		TRY(timed_functions_add(&job->recorded.timed, *pattern));

	const struct live_options options = {
		.argv = job->argv,
		.pid = (pid_t)opts->record.pid,
		.duration_ns = opts->record.duration_ns,
		.keeps_arguments = opts->record.whole_arguments,
		.names_scripts = opts->record.jit,
		.hz = opts->record.frequency_hz,
		.time_step_ns = opts->query.time_step_ns
					?: job->recorded.timed.patterns.len
					   ? TIMED_CALLS_STEP_NS
					   : 0,
		.calls.counts = opts->record.calls.len > 0,
		.method = opts->record.method
				  ? (enum live_method)SPAN_INDEX(
					    span_of(opts->record.method),
					    live_method_names)
				  : METHOD_AUTO,
	};

	TRY(recording_load(options, &job->journal, load_request_of(opts),
			   &job->recorded, &session->loaded, &session->prof));
	session->query.event = events_choose(session->prof, EVENT_WALL);
	return NULL;
}

static void record_job_clear(struct record_job *job)
{
	journal_clear(&job->journal);
	recorded_clear(&job->recorded);
}

static struct error *run_record(struct invocation *call)
{
	const struct options *opts = call->opts;
	AUTO_FREE char **argv = xcalloc(opts->arguments.len + 1, sizeof(*argv));
	SCOPED(record_job_clear)
	struct record_job job = { .opts = opts,
				  .argv = opts->arguments.len ? argv : NULL };
	SCOPED(session_clear) struct session session = { .opts = opts };

	TRY(check_options(opts));
	for (size_t i = 0; i < opts->arguments.len; i++)
		argv[i] = (char *)opts->arguments.at[i];
	TRY(record_open_output(&job));
	TRY(opts->record.gmon ? record_gmon(&job, &session)
			      : record_elapsed(&job, &session));
	TRY(record_store(&job, session.prof));
	vec_push(&session.profiles, job.journal.path);
	if (!opts->quiet)
		record_summarize(&job, &session);

	const int status = job.recorded.result.status;

	call->status = WIFSIGNALED(status) ? STATUS_OF_SIGNAL + WTERMSIG(status)
					   : WEXITSTATUS(status);
	return NULL;
}

static const struct example examples[] = {
	{ "The elapsed time of every function",
	  "profkit record -- ./prog && profkit flat --total profkit.samples" },
	{ "The commands that a build's wall time went to",
	  "profkit record -- make -j4 && profkit tree --by command" },
	{ "The functions of a Python, Node.js or Java program",
	  "profkit record --jit -- ./prog && profkit flat --mine "
	  "profkit.samples" },
	{ "Ten seconds of a program that is already running",
	  "profkit record --pid 1234 --duration 10" },
	{ "How often each function of a -pg build was called",
	  "profkit record --calls -- ./prog && profkit flat --total "
	  "profkit.samples" },
	{ "The slowest call of recv, with no rebuild",
	  "profkit record --calls=recv -- ./prog" },
	{ "A -pg program, with the times that the audit needs",
	  "profkit record --gmon -- ./prog && profkit audit profkit.samples" },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "run a command and record where its elapsed time goes",
	.description =
		"Records what each thread of a command and of its children "
		"does: running,\n"
		"waiting for a CPU, or blocked, and then on what and because "
		"of whom. It needs\n"
		"no root and no rebuild, and never interrupts a system call. "
		"The profile goes\n"
		"to profkit.samples unless -o names a file, in which %p is the "
		"process id and\n"
		"%r the MPI or Slurm rank. It can be read at any moment.\n"
		"\n"
		"The command keeps its standard streams, and its exit status "
		"is passed on.",
	.sets = SET_BIT(SET_RECORD) | SET_BIT(SET_STREAM) |
		SET_BIT(SET_PACKED) | SET_BIT(SET_SYMBOLS) |
		SET_BIT(SET_OUTPUT),
	.examples = examples,
	.runs_a_program = true,
	.run = run_record,
};
