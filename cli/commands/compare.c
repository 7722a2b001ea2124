#include <unistd.h>

#include "base/file.h"
#include "cli/comparison.h"
#include "cli/rounds.h"
#include "record/arguments.h"

static bool is_data(const char *path)
{
	return file_is_regular(path) && access(path, X_OK);
}

// A report is made to be passed on. For the caller to free.
static char *shown_command(const struct options *opts, enum side side)
{
	const char *command = opts->arguments.at[side];

	return opts->record.whole_arguments
		       ? xstrdup(command)
		       : arguments_harmless_in_script(command);
}

static struct error *run_compare(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(rounds_clear) struct rounds rounds = { 0 };
	SCOPED(comparison_clear) struct comparison c = { .opts = opts };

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
	call->opts->symbols.beside_first = true;
	TRY(comparison_plan(&c));
	TRY(session_check_options(opts));

	AUTO_FREE char *old_command = shown_command(opts, SIDE_OLD);
	AUTO_FREE char *new_command = shown_command(opts, SIDE_NEW);

	c.commands[SIDE_OLD] = old_command;
	c.commands[SIDE_NEW] = new_command;
	TRY(rounds_record(opts, &rounds));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each (path, &rounds.recordings[side])
			vec_push(&c.inputs[side], *path);
	TRY(comparison_judge(&c));
	rounds_end(&rounds);
	comparison_report(&c, call);
	return NULL;
}

static const struct example examples[] = {
	{ "Which function got slower, if any",
	  "profkit compare 'old/app input.txt' './app input.txt'" },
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
		"dropped. If it\n"
		"fails, the comparison stops with status 2, and shows the end "
		"of its errors.",
	.sets = COMPARISON_SETS | SET_BIT(SET_COMPARE),
	.columns = diff_columns,
	.examples = examples,
	.run = run_compare,
};
