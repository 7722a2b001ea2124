#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "load/inputs.h"
#include "writers/table/cells.h"
#include "writers/table/diff_table.h"

// The regressions that are named one by one.
#define MOST_NAMED 5

static const char *const side_labels[SIDE_COUNT] = { "old: ", "new: " };
static const char *const measure_names[MEASURE_COUNT] = { "share", "cost" };

struct comparison {
	const struct options *opts;
	struct table_request request;
	struct table_keys keys;
	// A share of the old total.
	double threshold;
	enum measure measure;

	text_vec inputs[SIDE_COUNT];
	struct session sessions[SIDE_COUNT];
	struct groups groups[SIDE_COUNT];
	struct tally *tallies[SIDE_COUNT];
	struct diff *diff;
};

static void comparison_clear(struct comparison *c)
{
	diff_free(c->diff);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		tally_free(c->tallies[side]);
		groups_clear(&c->groups[side]);
		session_clear(&c->sessions[side]);
		vec_clear(&c->inputs[side]);
	}
	table_keys_clear(&c->keys);
}

// A program goes with the profile after it, or with the one before it if the
// words start with a profile. The only program serves both sides.
static void deal_arguments(struct comparison *c, size_t programs)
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

static struct error *find_inputs(struct comparison *c)
{
	const struct options *opts = c->opts;
	size_t programs = 0, piped = 0;

	vec_each (word, &opts->arguments) {
		programs += inputs_is_program(*word);
		piped += !strcmp(*word, "-");
	}
	if (opts->arguments.len - programs != SIDE_COUNT)
		return error_add_line(
			error_new("diff needs two profiles, the old and the "
				  "new, and was given %zu",
				  opts->arguments.len - programs),
			"To compare sets of runs, join each first: profkit cat "
			"old/* -o old.samples");
	if (piped > 1)
		return error_new("only one side can be standard input");
	deal_arguments(c, programs);
	vec_each (path, &opts->old_binaries)
		vec_push(&c->inputs[SIDE_OLD], *path);
	vec_each (path, &opts->new_binaries)
		vec_push(&c->inputs[SIDE_NEW], *path);
	return NULL;
}

static struct error *check_binaries(const char *side, const text_vec *paths)
{
	vec_each (path, paths)
		if (!inputs_is_program(*path))
			return error_new(
				"--%s-binary %s: there is no program there",
				side, *path);
	return NULL;
}

static struct error *plan(struct comparison *c)
{
	const struct options *opts = c->opts;
	struct span threshold =
		span_of(opts->threshold ? opts->threshold : "0");
	const int measure =
		opts->judge ? SPAN_INDEX(span_of(opts->judge), measure_names)
			    : MEASURE_SHARE;

	threshold.len -= span_ends(threshold, "%");
	if (!span_to_decimal(threshold, &c->threshold))
		return error_new(
			"--threshold needs a percentage such as 2.5, not '%s'",
			opts->threshold);
	c->threshold /= 100;
	if (opts->threshold && !opts->fail_on_regression)
		return error_new("--threshold says when --fail-on-regression "
				 "fails; give that too");
	if (measure < 0)
		return error_new("--judge: use share or cost, not '%s'",
				 opts->judge);
	c->measure = (enum measure)measure;
	TRY(check_binaries("old", &opts->old_binaries));
	TRY(check_binaries("new", &opts->new_binaries));
	c->request = table_request_of(opts);
	TRY(diff_table_keys(&c->request, &c->keys));
	return find_inputs(c);
}

static const char *event_name(const struct session *session)
{
	return profile_text(session->prof,
			    session->prof->events.at[session->event].name);
}

// Where the sides' usual events differ, one side may have the other's too.
static void agree_on_event(struct session *sessions)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const uint32_t event = events_choose(
			sessions[!side].prof, event_name(&sessions[side]));

		if (event) {
			sessions[!side].event = event;
			return;
		}
	}
}

static struct error *load_sides(struct comparison *c)
{
	const struct options *opts = c->opts;
	struct needs needs = needs_of_keys(c->keys.keys);

	needs.detail.stacks |= opts->total;
	needs.beside_first = true;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		TRY(session_load(opts, &c->inputs[side], &needs,
				 &c->sessions[side]));
		c->sessions[side].label = side_labels[side];
		if (c->keys.keys & KEY_BIT(KEY_THREAD))
			view_replace(
				&c->sessions[side].prof,
				pairs_drop_thread_ids(c->sessions[side].prof));
		c->groups[side].takes_misfits = true;
		TRY(session_groups(&c->sessions[side], &c->groups[side]));
	}
	agree_on_event(c->sessions);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct session *session = &c->sessions[side];
		const struct tally_request request = {
			.by = table_keys_keying(&c->keys,
						c->groups[side].group_of_frame),
			.event = session->event,
			.totals = opts->total
		};

		c->tallies[side] = tally_new(session->prof, &request);
		if (opts->total && c->tallies[side]->totals != TOTALS_MEASURED)
			return error_new("--total: %s has no stacks, so its "
					 "totals cannot be tested",
					 session->profiles.at[0]);
	}
	return NULL;
}

// A share also rises when other code gets faster, so costs are judged where
// they mean something. Bare counts do not: nothing says their rates are equal.
static struct error *choose_measure(struct comparison *c)
{
	const bool costs_compare = c->diff->costs_compare;

	if (c->measure == MEASURE_COST && !costs_compare)
		return error_new("--judge cost: the two sides do not weigh the "
				 "same thing");
	if (!c->opts->judge && costs_compare &&
	    strcmp(event_name(&c->sessions[SIDE_NEW]), EVENT_SAMPLES) != 0)
		c->measure = MEASURE_COST;
	return NULL;
}

static struct error *check_gate(const struct comparison *c)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!c->diff->whole.cost[side].weight)
			return error_new("--fail-on-regression: %s has no "
					 "samples to judge by",
					 c->sessions[side].profiles.at[0]);
	if (!c->diff->is_tested && !c->opts->threshold)
		return error_new("--fail-on-regression: without sample counts, "
				 "change cannot be told from noise; give a "
				 "--threshold to judge by size alone");
	return NULL;
}

static bool is_regression(const struct comparison *c,
			  const struct diff_row *row)
{
	const struct movement *movement = &row->movement[c->measure];

	// A rise of exactly the threshold must not hang on rounding.
	return movement->growth > 0 &&
	       movement->growth >= c->threshold - 1e-12 &&
	       movement->change != CHANGE_NOISE;
}

static void name_regression(const struct comparison *c,
			    const struct diff_row *row)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	for (enum key key = 0; key < KEY_COUNT; key++) {
		const char *text =
			c->keys.keys & KEY_BIT(key)
				? diff_row_text(c->diff, row, key, &scratch)
				: NULL;

		if (text)
			buffer_printf(&name, "%s%s", name.len ? " in " : "",
				      text);
	}
	say_remark(c->opts, "regression: %s rose by %.2f%s",
		   name.len ? buffer_text(&name) : "-",
		   100 * row->movement[c->measure].growth,
		   c->measure == MEASURE_COST ? "% of the old total"
					      : " points");
}

static enum status gate(const struct comparison *c)
{
	const struct diff_row *whole = &c->diff->whole;
	size_t found = 0;

	vec_each (row, &c->diff->rows)
		if (is_regression(c, row) && found++ < MOST_NAMED)
			name_regression(c, row);
	if (found > MOST_NAMED)
		say_remark(c->opts, "and %zu more regressions",
			   found - MOST_NAMED);
	if (is_regression(c, whole)) {
		say_remark(c->opts,
			   "regression: the total rose by %.2f%%; if the runs "
			   "differ in length on purpose, use --judge share",
			   100 * whole->movement[c->measure].growth);
		found++;
	}
	return found ? STATUS_FINDINGS : STATUS_DONE;
}

static void print_heading(const struct comparison *c, FILE *out)
{
	const struct movement *total = &c->diff->whole.movement[MEASURE_COST];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		AUTO_FREE char *about = describe_event(c->tallies[side],
						       c->sessions[side].event);

		say_comment(out, "%s%s: %s", side_labels[side],
			    c->sessions[side].profiles.at[0], about);
	}
	if (total->change != CHANGE_UNTESTED)
		say_comment(out, "the total moved by %+.2f%%: %s",
			    100 * total->growth, change_names[total->change]);
}

static void remark(const struct comparison *c)
{
	const struct diff *diff = c->diff;

	if (!diff->is_tested)
		say_remark(c->opts, "change cannot be told from noise: a side "
				    "has no samples, or does not say how many");
	else if (!diff->costs_compare)
		say_remark(c->opts,
			   "the old side measures '%s' and the new '%s', so "
			   "only shares are compared",
			   event_name(&c->sessions[SIDE_OLD]),
			   event_name(&c->sessions[SIDE_NEW]));
	groups_remark(c->sessions[SIDE_NEW].prof, remarks_of(c->opts),
		      &c->groups[SIDE_NEW], &c->groups[SIDE_OLD]);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		session_remark(&c->sessions[side]);
}

static struct error *run_diff(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(comparison_clear) struct comparison c = { .opts = opts };

	TRY(plan(&c));
	TRY(load_sides(&c));
	c.diff = diff_new(c.tallies[SIDE_OLD], c.tallies[SIDE_NEW]);
	TRY(choose_measure(&c));
	if (opts->fail_on_regression)
		TRY(check_gate(&c));
	diff_rank(c.diff, c.measure);
	if (grid_takes_comments(opts))
		print_heading(&c, call->out);
	diff_table_print(c.diff, &c.keys, &c.request, call->out);
	remark(&c);
	if (opts->fail_on_regression)
		call->status = (int)gate(&c);
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.arguments = "[PROGRAM] OLD [PROGRAM] NEW",
	.summary = "what changed, and whether by more than sampling error",
	.description = "Sets two profiles side by side. `change` says whether "
		       "a row's share moved by\n"
		       "more than sampling error, and `cost_change` whether "
		       "its seconds did. If nothing\n"
		       "changed, the chance of any false `up` or `down` in a "
		       "column is at most 5%,\n"
		       "however many rows there are.\n"
		       "\n"
		       "The program may have been rebuilt or renamed. Each "
		       "side finds its own binary\n"
		       "as other commands do, or name each before its profile.",
	.sets = (READING_SETS & ~SET_BIT(SET_RUN)) | SET_BIT(SET_TABLE) |
		SET_BIT(SET_KEYS) | SET_BIT(SET_FLAT) | SET_BIT(SET_DIFF),
	.columns = diff_columns,
	.examples =
		(const struct example[]){
			{ "two builds, each with its own gmon.out",
			  "profkit diff old/prog old/gmon.out ./prog "
			  "gmon.out" },
			{ "fail a CI job if anything grew by 5% of the run or "
			  "more",
			  "profkit diff --fail-on-regression --threshold 5 "
			  "old.samples run.samples" },
			{ "which library changed",
			  "profkit diff --by module old.samples run.samples" },
			{ 0 },
		},
	.run = run_diff,
};
