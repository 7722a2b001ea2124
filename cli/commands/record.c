#include "cli/commands/record.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/command.h"
#include "cli/output.h"
#include "load/gmon_run.h"
#include "record/live.h"
#include "writers/samples/write.h"

#define DEFAULT_PATH "profkit.samples"

enum {
	// As shells report a command that a signal ended.
	STATUS_OF_SIGNAL = 128
};

static struct error *check_options(const struct options *opts)
{
	if (!opts->arguments.len && !opts->pid)
		return error_new(
			"record needs a command, as in `profkit record "
			"-- ./prog`, or --pid");
	if (opts->arguments.len && opts->pid)
		return error_new("record takes a command or --pid, not both");
	if (opts->pid > INT_MAX)
		return error_new("--pid is too large to be a process's id");
	if (opts->gmon &&
	    (opts->pid || opts->duration_ns || opts->frequency_hz > 0))
		return error_new("--gmon runs a program to its end, at the C "
				 "library's own rate: leave out --pid, "
				 "--duration and -F");
	if (opts->frequency_hz > 0 &&
	    (opts->frequency_hz < 1 || opts->frequency_hz > LIVE_MOST_HZ))
		return error_new("-F must be from 1 to %d samples a second",
				 LIVE_MOST_HZ);
	return NULL;
}

// Fails before the run, which may be long, if its result could not be kept.
static struct error *check_output(const struct record_job *job)
{
	SCOPED(output_clear) struct output trial = { 0 };
	struct stat status;

	if (job->argv)
		TRY(output_spare(job->path, job->argv[0]));
	// Opening and closing a FIFO would end its reader's input.
	if (!stat(job->path, &status) && S_ISFIFO(status.st_mode))
		return NULL;
	return output_open(job->path, &trial);
}

static struct error *store(const struct profile *prof, const char *path)
{
	SCOPED(output_clear) struct output out = { 0 };

	TRY(output_open(path, &out));
	samples_write(prof, out.file);
	return output_commit(&out);
}

static struct error *record_gmon(struct record_job *job,
				 struct session *session)
{
	struct load_request request = load_request_of(job->opts);
	struct gmon_run run = { .argv = job->argv };

	request.needs = needs_of_stream(0);
	TRY(gmon_run_load(&run, request, &session->loaded));
	job->status = run.status;
	session->prof = view_of(session->loaded.prof);
	gmon_run_note_build_ids(session->prof);
	return NULL;
}

static struct error *run_record(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(session_clear) struct session session = { .opts = opts };
	AUTO_FREE char **argv = xcalloc(opts->arguments.len + 1, sizeof(*argv));
	struct record_job job = { .opts = opts,
				  .argv = opts->arguments.len ? argv : NULL,
				  .path = opts->output ? opts->output
						       : DEFAULT_PATH };

	TRY(check_options(opts));
	for (size_t i = 0; i < opts->arguments.len; i++)
		argv[i] = (char *)opts->arguments.at[i];
	TRY(check_output(&job));
	TRY(opts->gmon ? record_gmon(&job, &session)
		       : record_elapsed(&job, &session));
	TRY(store(session.prof, job.path));
	if (!opts->quiet)
		record_summarize(&job, &session);
	call->status = WIFSIGNALED(job.status)
			       ? STATUS_OF_SIGNAL + WTERMSIG(job.status)
			       : WEXITSTATUS(job.status);
	return NULL;
}

static const struct example examples[] = {
	{ "The elapsed time of every function",
	  "profkit record -- ./prog && profkit flat --total profkit.samples" },
	{ "Ten seconds of a program that is already running",
	  "profkit record --pid 1234 --duration 10" },
	{ "A -pg program, with the times that the audit needs",
	  "profkit record --gmon -- ./prog && profkit audit profkit.samples" },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.arguments = "-- COMMAND [ARGUMENT...]",
	.summary = "run a command and record where its elapsed time goes",
	.description = "Records what each thread of a command and of its "
		       "children does: running,\n"
		       "waiting for a CPU, or blocked in a system call. It "
		       "needs no root and no\n"
		       "rebuild, and never interrupts the program. The profile "
		       "goes to\n"
		       "profkit.samples unless -o names a file, and can be "
		       "read at any moment.\n"
		       "\n"
		       "The command keeps its standard streams, and its exit "
		       "status is passed on.",
	.sets = SET_BIT(SET_RECORD) | SET_BIT(SET_SYMBOLS) |
		SET_BIT(SET_OUTPUT),
	.examples = examples,
	.runs_a_program = true,
	.run = run_record,
};
