#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/comparison.h"
#include "cli/last_comparison.h"
#include "cli/rounds.h"

static bool is_data(const char *path)
{
	return file_is_regular(path) && access(path, X_OK);
}

static struct error *check_commands(const struct options *opts)
{
	if (opts->diff.last && (opts->arguments.len || opts->diff.runs ||
				opts->diff.keep || opts->diff.prepare))
		return error_new(
			"--last runs nothing, so it takes no commands, "
			"--runs, --prepare or --keep");
	if (opts->diff.last)
		return NULL;
	if (opts->arguments.len != SIDE_COUNT)
		return error_add_line(
			error_new("compare needs two commands, the old and the "
				  "new, and was given %zu",
				  opts->arguments.len),
			"Put each in quotes: profkit compare './old input' "
			"'./new input'");
	if (is_data(opts->arguments.at[SIDE_OLD]) &&
	    is_data(opts->arguments.at[SIDE_NEW]))
		return error_add_line(
			error_new("compare runs two commands, and %s is a file "
				  "that cannot be run",
				  opts->arguments.at[SIDE_OLD]),
			"To compare two profiles, use 'profkit diff'.");
	if (opts->diff.runs == 1)
		return error_new("--runs needs at least 2, to see how runs "
				 "spread");
	return NULL;
}

// Returns the command that reads the recordings again, for the caller to free;
// null if they are gone.
static char *keep_recordings(const struct options *opts, struct rounds *rounds)
{
	SCOPED(buffer_clear) struct buffer folder = { 0 };

	if (!opts->diff.keep)
		return rounds->is_draft && last_comparison_keep(rounds)
			       ? xstrdup("profkit compare --last")
			       : NULL;
	last_comparison_forget();
	escape_path_for_shell(&folder, opts->diff.keep);
	return xasprintf("profkit diff --old %s/old.* --new %s/new.*",
			 buffer_text(&folder), buffer_text(&folder));
}

static struct error *run_compare(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(rounds_clear) struct rounds rounds = { 0 };
	SCOPED(comparison_clear) struct comparison c = { .opts = opts };

	TRY(check_commands(opts));
	call->opts->symbols.beside_first = true;
	TRY(comparison_plan(&c));
	TRY(session_check_options(opts));
	TRY(opts->diff.last ? last_comparison_open(&rounds)
			    : rounds_record(opts, &rounds));
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		c.commands[side] = rounds.commands[side];
		vec_each (path, &rounds.recordings[side])
			vec_push(&c.inputs[side], *path);
	}
	c.differing_line = rounds.differing_line;

	// The runs are kept even if this question cannot be answered.
	struct error *err = comparison_judge(&c);
	AUTO_FREE char *again = keep_recordings(opts, &rounds);

	rounds_end(&rounds);
	if (err)
		return err;
	c.again = again;
	comparison_report(&c, call);
	return NULL;
}

static const struct example examples[] = {
	{ "Which function got slower, if any",
	  "profkit compare 'old/app input.txt' './app input.txt'" },
	{ "The same, and then another question of those runs",
	  "profkit compare --runs 3 old/app ./app && profkit compare --last "
	  "--mine" },
	{ "A gate for CI, with a comment for the pull request",
	  "profkit compare --fail-on-regression --threshold 2 "
	  "--format markdown -o comment.md old/app ./app" },
	{ 0 },
};

const struct command compare_command = {
	.name = "compare",
	.arguments = "'OLD COMMAND' 'NEW COMMAND'",
	.summary = "run two commands in turn, and say what got slower",
	.description =
		"Records each command once to warm up, and then --runs times, "
		"in rounds whose\n"
		"order is shuffled, so that a busy machine slows both alike. "
		"It prints what\n"
		"'profkit diff --old ... --new ...' makes of the recordings.\n"
		"\n"
		"The shell runs each command, with no input. Its output is "
		"dropped, but a\n"
		"warning says if the two differ in it. If one fails, the "
		"comparison stops with\n"
		"status 2, and shows the end of its errors.",
	.sets = COMPARISON_SETS | SET_BIT(SET_COMPARE),
	.columns = diff_columns,
	.examples = examples,
	.run = run_compare,
};
