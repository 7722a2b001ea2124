#include "cli/rounds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/commands/record.h"
#include "cli/last_comparison.h"
#include "cli/progress.h"
#include "cli/say.h"
#include "record/arguments.h"
#include "record/child.h"
#include "writers/words.h"

#define USUAL_RUNS 10
// A short run needs more than the recorder's usual rate.
#define USUAL_HZ 997

enum {
	// How much of a failed command's standard error is shown.
	SHOWN_BYTES = 2000,
	// Keeping so much output takes no time that a run would show.
	SMALL_OUTPUT_BYTES = 1 << 16,
};

void rounds_end(struct rounds *rounds)
{
	if (rounds->is_temporary) {
		for (enum side side = 0; side < SIDE_COUNT; side++)
			vec_each (path, &rounds->recordings[side])
				unlink(*path);
		rmdir(rounds->folder);
	}
	if (rounds->holds_signals)
		sigprocmask(SIG_SETMASK, &rounds->old_mask, NULL);
	rounds->is_temporary = false;
	rounds->holds_signals = false;
}

void rounds_clear(struct rounds *rounds)
{
	rounds_end(rounds);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		string_vec_clear(&rounds->recordings[side]);
		free(TAKE(rounds->commands[side]));
	}
	free(TAKE(rounds->folder));
}

enum side rounds_side_of(const char *path)
{
	struct span name = span_of(path_base(path));
	const int side = SPAN_INDEX(span_cut(&name, '.'), side_names);

	return side >= 0 && span_ends(name, ".samples") ? (enum side)side
							: SIDE_COUNT;
}

static void note_recording(const char *path, void *found)
{
	*(bool *)found |= rounds_side_of(path) < SIDE_COUNT;
}

static struct error *make_folder(const char *keep, struct rounds *rounds)
{
	bool has_recordings = false;

	if (!keep) {
		rounds->folder = last_comparison_draft();
		rounds->is_draft = rounds->folder;
		if (!rounds->folder)
			TRY(file_make_temporary_folder(&rounds->folder));
		rounds->is_temporary = true;
		return NULL;
	}
	if (!file_is_folder(keep) && mkdir(keep, 0777))
		return error_errno("--keep: cannot make the folder %s", keep);
	file_walk(keep, 0, note_recording, &has_recordings);
	if (has_recordings)
		return error_new("--keep: %s holds the recordings of an "
				 "earlier comparison; remove them, or name "
				 "another folder",
				 keep);
	rounds->folder = xstrdup(keep);
	return NULL;
}

// One recording. It is made in a process of its own, since the recorder keeps
// its process's signals, and the command its streams.
struct attempt {
	const struct options *opts;
	const struct rounds *rounds;
	enum side side;
	// Null for the command of --prepare, which is not recorded.
	const char *path;
	// Takes the command's standard output, unless it is null.
	FILE *output;
	// Takes the command's standard error, and the recorder's.
	FILE *errors;
	// Shared with that process.
	bool *recorder_failed;
};

static void attempt_clear(struct attempt *attempt)
{
	if (attempt->errors)
		fclose(attempt->errors);
	if (attempt->recorder_failed != MAP_FAILED)
		munmap(attempt->recorder_failed, sizeof(bool));
}

static const char *command_of(const struct attempt *attempt)
{
	return attempt->path ? attempt->opts->arguments.at[attempt->side]
			     : attempt->opts->diff.prepare;
}

static _Noreturn void become_recorder(const struct attempt *attempt)
{
	const char *words[] = { "/bin/sh", "-c", "--", command_of(attempt),
				NULL };
	const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct options opts = *attempt->opts;
	struct invocation call = { &opts, stdout, STATUS_DONE };

	opts.arguments = (text_vec){ words, ARRAY_LEN(words) - 1, 0 };
	opts.output = attempt->path;
	opts.quiet = true;
	if (opts.record.frequency_hz <= 0)
		opts.record.frequency_hz = USUAL_HZ;
	dup2(nothing, STDIN_FILENO);
	dup2(attempt->output ? fileno(attempt->output) : nothing,
	     STDOUT_FILENO);
	dup2(fileno(attempt->errors), STDERR_FILENO);
	sigprocmask(SIG_SETMASK, &attempt->rounds->old_mask, NULL);
	if (!attempt->path) {
		execv(words[0], (char **)words);
		_exit(STATUS_FAILED);
	}

	const struct error *err = record_command.run(&call);

	if (err)
		say_error(err);
	*attempt->recorder_failed = err;
	_exit(err ? STATUS_FAILED : call.status);
}

static sigset_t ending_signals(void)
{
	static const int numbers[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		struct sigaction action;

		if (!sigaction(numbers[i], NULL, &action) &&
		    action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	}
	return set;
}

// A signal that is to end us is passed on, and left pending for rounds_end.
static struct error *await_recorder(pid_t pid, int *status_out)
{
	sigset_t awaited = ending_signals();
	int ending = 0;

	sigaddset(&awaited, SIGCHLD);
	while (!waitpid(pid, status_out, WNOHANG)) {
		const int number = sigwaitinfo(&awaited, NULL);

		if (number > 0 && number != SIGCHLD) {
			ending = number;
			kill(pid, number);
		}
	}
	if (!ending)
		return NULL;
	raise(ending);
	return error_new("the comparison was interrupted");
}

static struct error *with_errors(struct error *err, FILE *errors)
{
	const off_t size = lseek(fileno(errors), 0, SEEK_END);
	const off_t start = MAX(0, size - SHOWN_BYTES);
	char text[SHOWN_BYTES];
	const ssize_t len = pread(fileno(errors), text, sizeof(text), start);
	struct span rest = { text, (size_t)MAX(len, 0) };

	if (start)
		error_add_line(err, "...");
	while (rest.len) {
		const struct span line = span_cut(&rest, '\n');

		error_add_line(err, "%.*s", (int)line.len, line.at);
	}
	return err;
}

static struct error *explain_failure(const struct attempt *attempt, int status)
{
	const char *side =
		attempt->path ? side_names[attempt->side] : "--prepare";
	const char *command = command_of(attempt);
	const int signal = WEXITSTATUS(status) - STATUS_OF_SIGNAL;

	if (*attempt->recorder_failed || !WIFEXITED(status))
		return error_new("the %s command could not be %s: %s", side,
				 attempt->path ? "recorded" : "finished",
				 command);
	if (signal > 0 && signal < SIGRTMIN)
		return error_new(
			"the %s command failed with status %d (%s): %s", side,
			WEXITSTATUS(status), strsignal(signal), command);
	return error_new("the %s command failed with status %d: %s", side,
			 WEXITSTATUS(status), command);
}

static struct error *record_one(const struct options *opts,
				const struct rounds *rounds, enum side side,
				const char *path, FILE *output)
{
	SCOPED(attempt_clear)
	struct attempt attempt = { opts,
				   rounds,
				   side,
				   path,
				   output,
				   file_open_temporary(),
				   mmap(NULL, sizeof(bool),
					PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	int status = 0;

	if (!attempt.errors || attempt.recorder_failed == MAP_FAILED)
		return error_errno("cannot make a temporary file");

	const pid_t pid = fork();

	if (pid < 0)
		return error_errno("cannot start the recorder");
	if (!pid)
		become_recorder(&attempt);

	struct error *err = await_recorder(pid, &status);

	if (!err && status)
		err = with_errors(explain_failure(&attempt, status),
				  attempt.errors);
	if (err && path)
		unlink(path);
	return err;
}

// Round 0 warms up.
static void show_progress(const struct options *opts, uint64_t round,
			  uint64_t runs, uint64_t spent_ns)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	if (round)
		buffer_printf(&text,
			      "round %" PRIu64 " of %" PRIu64 ", %s to go",
			      round, runs,
			      DURATION((double)spent_ns / (double)round *
				       (double)(runs - round + 1)));
	else
		buffer_puts(&text, "warming up");
	if (!opts->quiet)
		fprintf(stderr,
			isatty(STDERR_FILENO) ? WIPE "profkit: %s"
					      : "profkit: %s\n",
			buffer_text(&text));
}

// What each side printed in the warm-up and, if that leaves a doubt, in the
// first round. Later runs print to /dev/null.
struct outputs {
	FILE *of[2][SIDE_COUNT];
};

static void outputs_clear(struct outputs *outputs)
{
	for (size_t round = 0; round < ARRAY_LEN(outputs->of); round++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			if (outputs->of[round][side])
				fclose(outputs->of[round][side]);
}

// The hash of the next line; zero at the end.
static uint64_t next_line(FILE *file)
{
	uint64_t hash = 0;

	for (int c = 0; c != '\n' && (c = getc_unlocked(file)) != EOF;)
		hash = (hash + (uint64_t)c + 1) * UINT64_C(0x100000001b3);
	return hash;
}

// A line that changes from run to run, as one with a time does, does not count.
static uint64_t first_differing_line(const struct outputs *outputs,
				     size_t rounds)
{
	for (size_t i = 0; i < rounds * SIDE_COUNT; i++) {
		if (!outputs->of[i / SIDE_COUNT][i % SIDE_COUNT])
			return 0;
		rewind(outputs->of[i / SIDE_COUNT][i % SIDE_COUNT]);
	}
	for (uint64_t line = 1;; line++) {
		uint64_t first[SIDE_COUNT];
		bool is_steady = true;

		for (enum side side = 0; side < SIDE_COUNT; side++) {
			first[side] = next_line(outputs->of[0][side]);
			if (rounds > 1)
				is_steady &= next_line(outputs->of[1][side]) ==
					     first[side];
		}
		if (first[SIDE_OLD] != first[SIDE_NEW] && is_steady)
			return line;
		if (!first[SIDE_OLD] && !first[SIDE_NEW])
			return 0;
	}
}

static bool are_small(FILE *const files[SIDE_COUNT])
{
	return lseek(fileno(files[SIDE_OLD]), 0, SEEK_END) +
		       lseek(fileno(files[SIDE_NEW]), 0, SEEK_END) <=
	       SMALL_OUTPUT_BYTES;
}

static struct error *record_rounds(const struct options *opts,
				   struct rounds *rounds)
{
	const uint64_t runs = opts->diff.runs ?: USUAL_RUNS;
	const int digits = snprintf(NULL, 0, "%" PRIu64, runs);
	const uint64_t start_ns = monotonic_ns();
	SCOPED(outputs_clear) struct outputs outputs = { 0 };

	for (uint64_t round = 0; round <= runs; round++) {
		const bool new_is_first =
			round &&
			hash_bytes(&round, sizeof(round), start_ns) % 2;
		const bool keeps_output =
			!round || (round == 1 && rounds->differing_line &&
				   are_small(outputs.of[0]));

		show_progress(opts, round, runs, monotonic_ns() - start_ns);
		for (unsigned turn = 0; turn < SIDE_COUNT; turn++) {
			const enum side side = turn != new_is_first;
			AUTO_FREE char *path = xasprintf(
				"%s/%s.%0*" PRIu64 ".samples", rounds->folder,
				side_names[side], digits, round);

			if (keeps_output)
				outputs.of[round][side] = file_open_temporary();
			if (opts->diff.prepare)
				TRY(record_one(opts, rounds, side, NULL, NULL));
			TRY(record_one(opts, rounds, side, path,
				       keeps_output ? outputs.of[round][side]
						    : NULL));
			if (round)
				vec_push(&rounds->recordings[side], TAKE(path));
			else
				unlink(path);
		}
		if (keeps_output)
			rounds->differing_line =
				first_differing_line(&outputs, round + 1);
	}
	return NULL;
}

struct error *rounds_record(const struct options *opts,
			    struct rounds *rounds_out)
{
	sigset_t held = ending_signals();

	// If SIGCHLD stayed ignored, the recorder's status would be lost.
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGPIPE);
	sigprocmask(SIG_BLOCK, &held, &rounds_out->old_mask);
	rounds_out->holds_signals = true;
	TRY(make_folder(opts->diff.keep, rounds_out));
	// A report is made to be passed on.
	for (enum side side = 0; side < SIDE_COUNT; side++)
		rounds_out->commands[side] =
			(opts->record.whole_arguments
				 ? xstrdup
				 : arguments_harmless_in_script)(
				opts->arguments.at[side]);

	struct error *err = record_rounds(opts, rounds_out);

	if (!opts->quiet && isatty(STDERR_FILENO))
		fputs(WIPE, stderr);
	return err;
}
