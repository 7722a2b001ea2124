#include "base/file.h"
#include "cli/comparison.h"
#include "cli/inputs.h"

// A program goes with the profile after it, or with the one before it if the
// words start with a profile. The only program serves both sides.
static void assign_arguments(struct comparison *c, size_t programs)
{
	const text_vec *words = &c->opts->arguments;
	const bool programs_lead = inputs_is_program(words->at[0]);
	size_t profiles = 0;

	vec_each (word, words) {
		if (!inputs_is_program(*word)) {
			vec_push(&c->inputs[profiles > 0], *word);
			profiles++;
		} else if (programs > 1) {
			vec_push(&c->inputs[profiles > !programs_lead], *word);
		} else {
			vec_push(&c->inputs[SIDE_OLD], *word);
			vec_push(&c->inputs[SIDE_NEW], *word);
		}
	}
}

static size_t count_profiles(const text_vec *words)
{
	size_t profiles = 0;

	vec_each (word, words)
		profiles += !inputs_is_program(*word);
	return profiles;
}

// Folded stacks with two counts are read once for each side.
static struct error *take_both_sides(struct comparison *c, const char *path)
{
	if (!strcmp(path, "-") || !file_is_regular(path)) {
		TRY(inputs_copy_to_standard_input(path));
		path = "-";
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_push(&c->inputs[side], path);
		c->sessions[side].which_count = side + 1;
	}
	return NULL;
}

static struct error *find_two_profiles(struct comparison *c)
{
	const text_vec *words = &c->opts->arguments;
	const size_t profiles = count_profiles(words);

	if (profiles == 1 && words->len == 1)
		return take_both_sides(c, words->at[0]);
	if (profiles != SIDE_COUNT)
		return error_add_line(
			error_new("diff needs two profiles, the old and the "
				  "new, and was given %zu",
				  profiles),
			"For several runs of each: profkit diff --old old/* "
			"--new new/*");
	assign_arguments(c, words->len - profiles);
	return NULL;
}

// Programs that follow neither option serve both sides.
static struct error *find_repetitions(struct comparison *c)
{
	const struct options *opts = c->opts;
	const text_vec *lists[] = { &opts->diff.old_files,
				    &opts->diff.new_files };

	vec_each (word, &opts->arguments)
		if (!inputs_is_program(*word))
			return error_new("%s is on neither side: put it right "
					 "after --old or --new",
					 *word);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (!count_profiles(lists[side]))
			return error_new("the %s side has no profile: give "
					 "--old FILE... and --new FILE...",
					 side_names[side]);
		vec_each (word, lists[side])
			vec_push(&c->inputs[side], *word);
		vec_each (word, &opts->arguments)
			vec_push(&c->inputs[side], *word);
	}
	return NULL;
}

static struct error *run_diff(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(comparison_clear) struct comparison c = { .opts = opts };
	size_t piped = 0;

	call->opts->symbols.beside_first = true;
	TRY(comparison_plan(&c));
	TRY(opts->diff.old_files.len || opts->diff.new_files.len
		    ? find_repetitions(&c)
		    : find_two_profiles(&c));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each (word, &c.inputs[side])
			piped += !strcmp(*word, "-");
	if (piped > 1 && !c.sessions[SIDE_OLD].which_count)
		return error_new("only one side can be standard input, and "
				 "only once");
	TRY(comparison_judge(&c));
	comparison_report(&c, call);
	return NULL;
}

static const struct example examples[] = {
	{ "Two builds, each with its own gmon.out",
	  "profkit diff old/prog old/gmon.out ./prog gmon.out" },
	{ "Fail a CI job if anything grew by 2% of the run or more",
	  "profkit diff --fail-on-regression --threshold 2 --old runs/old.* "
	  "--new runs/new.*" },
	{ "A flame graph of the difference",
	  "profkit diff --to svg old.samples run.samples -o change.svg" },
	{ "Which library changed",
	  "profkit diff --by module old.samples run.samples" },
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.arguments = "OLD NEW | --old FILE... --new FILE...",
	.summary = "what changed, and whether by more than noise",
	.description =
		"Sets two profiles, or two sets of runs, side by side. "
		"`cost_change` says\n"
		"whether a row's seconds moved by more than noise, and "
		"`change` whether its\n"
		"share did. Time spent waiting for a CPU is left out.\n"
		"\n"
		"After --old and --new, each file is one repetition, and noise "
		"is the spread\n"
		"between them. If nothing changed, the chance of any false "
		"`up` or `down` in a\n"
		"column is then at most 5%, however many rows there are. With "
		"one run a side,\n"
		"only sampling error is tested, and runs differ by more than "
		"that: it is no\n"
		"gate for CI. 'profkit compare' records the runs for you.\n"
		"\n"
		"The program may have been rebuilt or renamed. Each side finds "
		"its own binary\n"
		"as other commands do, or name each before its profiles. "
		"Folded stacks with two\n"
		"counts on each line serve as both OLD and NEW.",
	.sets = COMPARISON_SETS | SET_BIT(SET_SIDES),
	.columns = diff_columns,
	.examples = examples,
	.run = run_diff,
};
