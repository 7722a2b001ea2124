// Records elapsed time into a journal, then reads that back and names it.
#include <fcntl.h>
#include <unistd.h>

#include "analysis/events.h"
#include "base/file.h"
#include "cli/commands/record.h"
#include "record/live.h"

// The rows as they come. It is the output file itself where that is a regular
// file, so that a recorder that is killed leaves them there.
struct journal {
	FILE *file;
	// The file's path while it is one that we made and have not used.
	const char *unused;
};

static void journal_clear(struct journal *journal)
{
	if (journal->unused)
		unlink(journal->unused);
	if (journal->file)
		fclose(journal->file);
}

// What the file holds is kept until the command is known to run.
static struct error *journal_open(const char *path, struct journal *journal)
{
	struct stat status;
	const bool exists = !stat(path, &status);

	if (!strcmp(path, "-") ||
	    (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))) {
		journal->file = tmpfile();
		if (!journal->file ||
		    fcntl(fileno(journal->file), F_SETFD, FD_CLOEXEC))
			return error_errno("cannot make a temporary file");
		return NULL;
	}
	journal->file = fopen(path, "ae");
	if (!journal->file)
		return error_errno("cannot write %s", path);
	journal->unused = exists ? NULL : path;
	return NULL;
}

// The recorder has rounded the times already.
static const struct detail kept = { .stacks = true,
				    .runs = true,
				    .time_step_ns = 1 };

static struct error *fill_journal(struct record_job *job,
				  struct journal *journal)
{
	const struct options *opts = job->opts;
	const struct load_request request = load_request_of(opts);
	AUTO(profile_free) struct profile *prof = profile_new(kept);
	AUTO(symbolizer_free) struct symbolizer *sym = NULL;

	TRY(symbolizer_new(prof, &request.symbols, &sym));

	const struct live_options options = {
		.argv = job->argv,
		.pid = (pid_t)opts->pid,
		.duration_ns = opts->duration_ns,
		.hz = opts->frequency_hz > 0 ? opts->frequency_hz
					     : LIVE_DEFAULT_HZ,
		.symbols = { symbolizer_unwinder(sym), symbolizer_build_id }
	};
	AUTO(live_free) struct recording *rec = NULL;

	TRY(live_start(prof, &options, &rec));
	journal->unused = NULL;

	const bool emptied = !ftruncate(fileno(journal->file), 0);

	job->status = live_run(rec, journal->file);
	if (!emptied || ferror(journal->file))
		return error_new("cannot write all of %s: is the disk full?",
				 job->path);
	return NULL;
}

struct error *record_elapsed(struct record_job *job, struct session *session)
{
	SCOPED(journal_clear) struct journal journal = { 0 };

	TRY(journal_open(job->path, &journal));
	TRY(fill_journal(job, &journal));

	// By its descriptor, since the command may have removed the name.
	AUTO_FREE char *path =
		xasprintf("/proc/self/fd/%d", fileno(journal.file));
	struct load_request request = load_request_of(job->opts);

	request.paths = (text_vec){ (const char *[]){ path }, .len = 1 };
	request.needs = needs_of_stream(kept.time_step_ns);
	TRY(session_load_as(&request, session));
	vec_each (run, &session->prof->runs)
		fact_forget(&run->facts, FACT_UNFINISHED);
	session->event = events_choose(session->prof, EVENT_WALL);
	return NULL;
}
