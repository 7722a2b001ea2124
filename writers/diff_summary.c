#include "writers/diff_summary.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/diff/causes.h"
#include "writers/table/cells.h"
#include "writers/words.h"

// The regressions that are named one by one.
#define MOST_NAMED 5
#define MOST_CONCLUDED ((size_t)3)
// A run that differs from its side's median by this factor is pointed out.
#define OUTLYING_FACTOR 2
// Less waiting for a CPU than this share of the total is not mentioned.
#define LEAST_RUNNABLE 0.005
// Two times that differ by less than this factor are alike.
#define ALIKE_FACTOR 1.2

void diff_summary_clear(struct diff_summary *summary)
{
	string_vec_clear(&summary->heading);
	string_vec_clear(&summary->notes);
	string_vec_clear(&summary->conclusion);
	string_vec_clear(&summary->warnings);
	string_vec_clear(&summary->regressions);
}

struct writer {
	const struct diff_summary_request *request;
	const struct diff *diff;
	struct diff_summary summary;
	// The sentence so far.
	struct buffer text;
};

#define put(w, ...) buffer_printf(&(w)->text, __VA_ARGS__)

static void put_name(struct writer *w, const char *name)
{
	w->request->put_name(&w->text, name);
}

static void end_in(struct writer *w, string_vec *sentences)
{
	vec_push(sentences, buffer_take(&w->text));
}

static void put_event(struct writer *w, enum side side)
{
	const struct tally *tally = w->diff->sides[side].tally;

	put_name(w, event_words(tally->prof, tally->query.event));
}

static void put_weight(struct writer *w, enum side side, double weight)
{
	const struct tally *tally = w->diff->sides[side].tally;

	put(w, "%s",
	    event_is_clock(tally->prof, tally->query.event) ? DURATION(weight)
							    : NUMBER(weight));
}

static void put_row_name(struct writer *w, const struct diff_row *row)
{
	const enum side side = diff_row_side(row);
	const struct tally *tally = w->diff->sides[side].tally;
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	const size_t start = w->text.len;

	for (enum key key = 0; key < KEY_COUNT; key++) {
		const char *text =
			keying_has(&tally->query.by, key)
				? tally_text(tally, row->pair.entry[side], key,
					     &scratch)
				: NULL;

		// The function "[kernel]" is in the module "[kernel]".
		if (!text ||
		    span_is(span_after(buffer_span(&w->text), start), text))
			continue;
		put(w, "%s", w->text.len > start ? " in " : "");
		put_name(w, text);
	}
	put(w, "%s", w->text.len > start ? "" : "the row '-'");
}

static void put_interval(struct writer *w, const struct movement *movement)
{
	const struct interval bounds = movement_interval(movement);

	if (w->diff->is_repeated && movement->change != CHANGE_UNTESTED)
		put(w, " (%+.2f to %+.2f)", 100 * bounds.low,
		    100 * bounds.high);
}

struct repetition {
	uint64_t weight;
	const char *file;
};

static void warn_of_outlier(struct writer *w, enum side side,
			    const struct repetition *run, uint64_t median)
{
	const struct diff_side *sides = w->diff->sides;

	if (run->weight / OUTLYING_FACTOR <= median &&
	    median / OUTLYING_FACTOR <= run->weight)
		return;
	put(w, "%s: ", side_names[side]);
	put_name(w,
		 w->request->commands[side] ? path_base(run->file) : run->file);
	put(w, " is unlike the other runs, with ");
	put_weight(w, side, (double)run->weight);
	put(w, " against a median of ");
	put_weight(w, side, (double)median);
	put(w, "; it %s",
	    spread_trimmed(sides[side].repetitions, sides[!side].repetitions)
		    ? "is in the means, but does not move the changes"
		    : "widens the intervals, so repeat it or leave it out");
	end_in(w, &w->summary.warnings);
}

static void describe_repetitions(struct writer *w, enum side side)
{
	const struct profile *prof = w->diff->sides[side].tally->prof;
	const size_t count = w->diff->sides[side].repetitions;
	AUTO_FREE struct repetition *runs = xcalloc(count, sizeof(*runs));

	for (size_t i = 0; i < count; i++)
		runs[i] = (struct repetition){
			round_to_u64(diff_repetition_weight(w->diff, side, i)),
			w->request->files[side]->at[i]
		};
	sort_by_u64_(runs, count, sizeof(*runs),
		     offsetof(struct repetition, weight));
	put(w, "%s of ", COUNT(count, "run"));
	put_event(w, side);
	put(w, ", %s", count > 1 ? "mean " : "");
	put_weight(w, side, w->diff->whole.mean[side]);
	if (count > 1) {
		put(w, " (");
		put_weight(w, side, (double)runs[0].weight);
		put(w, " to ");
		put_weight(w, side, (double)runs[count - 1].weight);
		put(w, ")");
	}
	if (prof->selection) {
		put(w, "; with ");
		put_name(w, profile_text(prof, prof->selection));
	}
	end_in(w, &w->summary.heading);
	if (count > 2) {
		warn_of_outlier(w, side, &runs[0], runs[count / 2].weight);
		warn_of_outlier(w, side, &runs[count - 1],
				runs[count / 2].weight);
	}
}

static void describe_side(struct writer *w, enum side side)
{
	const struct tally *tally = w->diff->sides[side].tally;
	const char *command = w->request->commands[side];

	put(w, "%s: ", side_names[side]);
	if (command || w->diff->sides[side].repetitions == 1) {
		put_name(w, command ?: w->request->files[side]->at[0]);
		put(w, ": ");
	}
	if (w->diff->is_repeated) {
		describe_repetitions(w, side);
		return;
	}

	AUTO_FREE char *about = describe_event(tally, tally->query.event);

	put_name(w, about);
	end_in(w, &w->summary.heading);
}

static void describe_total(struct writer *w)
{
	const struct diff_row *whole = &w->diff->whole;
	const struct movement *total = &whole->movement[FIGURE_COST];

	if (total->change == CHANGE_UNTESTED || w->request->is_concluded)
		return;
	put(w, "the total moved by %+.2f%%", 100 * total->growth);
	put_interval(w, total);
	put(w, ": %s", change_names[total->change]);
	end_in(w, &w->summary.heading);
}

static void describe_threads(struct writer *w)
{
	const struct tally *tally = w->diff->sides[SIDE_NEW].tally;
	const struct diff_row *whole = &w->diff->whole;
	const double wall_ns =
		(double)profile_sum_fact(tally->prof, FACT_WALL_NS);

	if (!w->diff->is_repeated || wall_ns <= 0 ||
	    !event_is_wall(tally->prof, tally->query.event) ||
	    (double)whole->cost[SIDE_NEW].weight < ALIKE_FACTOR * wall_ns)
		return;
	put(w, "Times are summed over threads; --critical-path compares what "
	       "the run waited for.");
	end_in(w, &w->summary.notes);
}

static void describe_runnable(struct writer *w)
{
	const struct diff_row *whole = &w->diff->whole;
	double runnable[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++)
		runnable[side] = (double)whole->runnable[side].weight /
				 (double)w->diff->sides[side].repetitions;
	if (runnable[SIDE_OLD] + runnable[SIDE_NEW] <=
	    LEAST_RUNNABLE * (whole->mean[SIDE_OLD] + whole->mean[SIDE_NEW]))
		return;
	put(w, "Waiting for a CPU is %s: %s in %s old run, %s in %s.",
	    w->diff->shows_runnable ? "not judged" : "left out",
	    DURATION(runnable[SIDE_OLD]), w->diff->is_repeated ? "an" : "the",
	    DURATION(runnable[SIDE_NEW]),
	    w->diff->is_repeated ? "a new one" : "the new");
	end_in(w, &w->summary.notes);
}

static void describe_test(struct writer *w)
{
	const struct diff *diff = w->diff;
	bool is_corrected = false;

	if (!diff->is_repeated) {
		put(w, "With one run a side, only sampling error was tested, "
		       "and runs differ by more than that. For a verdict, use "
		       "'profkit compare', or several runs after --old and "
		       "--new.");
		end_in(w, &w->summary.notes);
		return;
	}
	if (w->request->is_concluded) {
		put(w, "Means per run.%s",
		    diff->measure == FIGURE_COST
			    ? " growth is in percent of the row, and "
			      "cost_points of the old total."
			    : "");
		end_in(w, &w->summary.notes);
		return;
	}
	vec_each (row, &diff->rows)
		is_corrected |= row->movement[diff->measure].is_corrected;
	put(w,
	    "Figures are means per run. A change%s is shown with its 95%% "
	    "interval%s.",
	    diff->measure == FIGURE_COST && !w->request->is_for_picture
		    ? ", in percent of the row (growth) and of the old total "
		      "(cost_points),"
		    : "",
	    is_corrected ? ", after allowing for each run's speed" : "");
	end_in(w, &w->summary.notes);
}

// A fall by luck must not make a rise look as if it had been ruled out.
static double hidden_growth(const struct movement *movement)
{
	return movement_interval(movement).high - fmin(0, movement->growth);
}

// There is nothing to advise where the runs that were made would do.
static void put_runs_needed(struct writer *w, const struct movement *movement,
			    double growth, const char *what)
{
	const struct diff_side *sides = w->diff->sides;
	const size_t runs = movement_runs_needed(w->diff, movement, growth);

	if (!runs)
		put(w, "; no number of runs would find %s 9 times in 10", what);
	else if (runs >
		 MIN(sides[SIDE_OLD].repetitions, sides[SIDE_NEW].repetitions))
		put(w, "; %zu runs of each would find %s 9 times in 10", runs,
		    what);
}

static void put_hidden(struct writer *w, const struct diff_row *row)
{
	const struct movement *movement = &row->movement[w->diff->measure];
	const double hidden = hidden_growth(movement);
	const double threshold = w->request->threshold;

	if (row == &w->diff->whole) {
		put(w, " A rise of up to %.1f%% in the total", 100 * hidden);
	} else {
		put(w, " In ");
		put_row_name(w, row);
		put(w, " alone, a rise of up to %.1f%s", 100 * hidden,
		    w->diff->measure == FIGURE_COST ? "% of the total"
						    : " points");
	}
	put(w, " could have been missed");
	if (w->diff->is_repeated)
		put_runs_needed(w, movement, hidden, "it");
	if (w->diff->is_repeated && threshold > 0 && threshold < hidden)
		put_runs_needed(w, movement, threshold,
				"one of the threshold's size");
	put(w, ".");
}

// Said where nothing rose, of the total and of the row that could hide most.
static void describe_missable_rise(struct writer *w)
{
	const struct diff *diff = w->diff;
	const enum change total = diff->whole.movement[diff->measure].change;
	const struct diff_row *widest = NULL;
	double most = 0;
	bool fell = total == CHANGE_DOWN;

	if (total == CHANGE_UP)
		return;
	vec_each (row, &diff->rows) {
		const struct movement *movement = &row->movement[diff->measure];
		const double size = fmax(0, movement->growth) +
				    movement->bias_up + Z_95 * movement->error;

		if (movement->change == CHANGE_UP)
			return;
		fell |= movement->change == CHANGE_DOWN;
		if (movement->change == CHANGE_NOISE && size > most) {
			widest = row;
			most = size;
		}
	}
	if (fell && total != CHANGE_NOISE)
		return;
	if (w->request->is_concluded) {
		if (total != CHANGE_NOISE && !widest)
			return;
		put_hidden(w, total == CHANGE_NOISE ? &diff->whole : widest);
		memmove(w->text.at, w->text.at + 1, --w->text.len);
		end_in(w, &w->summary.conclusion);
		return;
	}
	put(w, "No %s was found.", fell ? "rise" : "change");
	if (total == CHANGE_NOISE)
		put_hidden(w, &diff->whole);
	if (widest && diff->rows.len > 1)
		put_hidden(w, widest);
	end_in(w, &w->summary.notes);
	w->summary.missed = vec_last(&w->summary.notes);
}

// Of the functions whose calls changed, the one that gained or lost the most.
static void describe_calls(struct writer *w)
{
	const struct diff_row *most = NULL;
	double most_calls = 0;
	size_t changed = 0;

	vec_each (row, &w->diff->rows) {
		const double calls =
			diff_row_has_calls(row)
				? fabs(diff_calls_growth(w->diff, row)) *
					  (double)row->cost[SIDE_OLD].calls
				: 0;

		changed += calls > 0;
		if (calls > most_calls) {
			most = row;
			most_calls = calls;
		}
	}
	if (!most)
		return;

	const double growth = diff_calls_growth(w->diff, most);

	put_row_name(w, most);
	put(w, " is called %s %s often", PERCENT(fabs(growth)),
	    growth > 0 ? "more" : "less");
	if (changed > 1)
		put(w, ", and the calls of %s changed",
		    COUNT(changed - 1, "other row"));
	put(w, ". Calls were counted exactly.");
	end_in(w, &w->summary.notes);
}

static void warn_of_sums(struct writer *w)
{
	size_t runs[SIDE_COUNT], files[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		runs[side] = w->diff->sides[side].tally->prof->runs.len - 1;
		files[side] = w->diff->sides[side].repetitions;
	}
	if (runs[SIDE_OLD] * files[SIDE_NEW] ==
		    runs[SIDE_NEW] * files[SIDE_OLD] ||
	    w->request->commands[SIDE_OLD])
		return;
	put(w,
	    "the old side has %s in %s and the new %zu in %zu, and a file's "
	    "runs are added up; if they are repetitions, give each its own "
	    "file, after --old and --new",
	    COUNT(runs[SIDE_OLD], "run"), COUNT(files[SIDE_OLD], "file"),
	    runs[SIDE_NEW], files[SIDE_NEW]);
	end_in(w, &w->summary.warnings);
}

// Runs that took turns met the same machine, whatever their luck.
static void warn_of_busier_side(struct writer *w)
{
	const struct diff_row *whole = &w->diff->whole;
	double stretch[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const uint64_t running =
			whole->cost[side].weight - whole->blocked[side];

		if (!running || w->request->commands[side])
			return;
		stretch[side] = 1 + (double)whole->runnable[side].weight /
					    (double)running;
	}

	const enum side busier = stretch[SIDE_NEW] > stretch[SIDE_OLD];

	if (stretch[busier] < ALIKE_FACTOR * stretch[!busier] ||
	    whole->movement[FIGURE_COST].change !=
		    (busier == SIDE_NEW ? CHANGE_UP : CHANGE_DOWN))
		return;
	put(w,
	    "the %s side waited more for a CPU; if other programs took it, "
	    "they also slowed its code, through the cores and caches that they "
	    "share",
	    side_names[busier]);
	end_in(w, &w->summary.warnings);
}

static void warn_of_untested(struct writer *w)
{
	if (!w->diff->is_tested) {
		put(w, "change cannot be told from noise: a side has no "
		       "samples, or does not say how many");
	} else if (!w->diff->costs_compare) {
		put(w, "the old side measures '");
		put_event(w, SIDE_OLD);
		put(w, "' and the new '");
		put_event(w, SIDE_NEW);
		put(w, "', so only shares are compared");
	} else {
		return;
	}
	end_in(w, &w->summary.warnings);
}

static void warn_of_output(struct writer *w)
{
	if (!w->request->differing_line)
		return;
	put(w,
	    "the two commands print different output, first in line %" PRIu64
	    ", so they may not do the same work",
	    w->request->differing_line);
	end_in(w, &w->summary.warnings);
}

static void put_own_caller(struct writer *w, const char *caller)
{
	if (!caller)
		return;
	put(w, ", mostly in calls from ");
	put_name(w, words_of_name(caller).text);
}

// A sentence for each of the largest changes. Beside a table, only where it
// adds the user's function.
static void describe_changes(struct writer *w)
{
	const struct diff *diff = w->diff;
	const bool concludes = w->request->is_concluded;

	for (size_t i = 0; i < MIN(diff->rows.len, MOST_CONCLUDED); i++) {
		const struct diff_row *row = &diff->rows.at[i];
		const enum change change = row->movement[diff->measure].change;
		const char *caller =
			change == CHANGE_UP ||
					(concludes && change == CHANGE_DOWN)
				? causes_own_caller(diff, row)
				: NULL;

		if (!change_is_found(change) || (!caller && (i || !concludes)))
			continue;
		put_row_name(w, row);
		put(w, " %s from ", change == CHANGE_UP ? "rose" : "fell");
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			put(w, "%s", side ? " to " : "");
			if (diff->measure == FIGURE_COST)
				put_weight(w, side, row->mean[side]);
			else
				put(w, "%.1f%%", 100 * row->share[side]);
		}
		put_own_caller(w, caller);
		put(w, ".");
		end_in(w,
		       concludes ? &w->summary.conclusion : &w->summary.notes);
	}
}

static void conclude(struct writer *w)
{
	const struct diff *diff = w->diff;
	const struct tally *tally = diff->sides[SIDE_NEW].tally;
	const struct movement *total = &diff->whole.movement[FIGURE_COST];

	put(w, "Result: ");
	if (total->change == CHANGE_UNTESTED) {
		put(w, "the totals cannot be compared");
	} else if (total->change == CHANGE_NOISE) {
		put(w, "the total moved by %+.1f%%", 100 * total->growth);
		put_interval(w, total);
		put(w, ", which may be noise");
	} else {
		const double sign = total->change == CHANGE_UP ? 100 : -100;

		put(w, "the new %s takes %.1f%% %s%s",
		    w->request->commands[SIDE_NEW] ? "command" : "side",
		    sign * total->growth, sign > 0 ? "more" : "less",
		    event_is_clock(tally->prof, tally->query.event) ? " time"
								    : "");
		if (diff->is_repeated) {
			const struct interval bounds = movement_interval(total);

			put(w, " (%.1f%% to %.1f%%)",
			    fmin(sign * bounds.low, sign * bounds.high),
			    fmax(sign * bounds.low, sign * bounds.high));
		}
	}
	put(w, "%s.",
	    w->request->differing_line ? ", and its output differs" : "");
	end_in(w, &w->summary.conclusion);
}

static void name_regression(struct writer *w, const struct diff_row *row)
{
	const struct movement *movement = &row->movement[w->diff->measure];
	const bool is_cost = w->diff->measure == FIGURE_COST;

	put(w, "regression: ");
	put_row_name(w, row);
	put(w, " rose by %.2f%s", 100 * movement->growth,
	    is_cost ? "% of the old total" : " points");
	put_interval(w, movement);
	if (is_cost && row->cost[SIDE_OLD].weight)
		put(w, ", which is %.0f%% of its own",
		    100 * diff_own_growth(row));
	put_own_caller(w, causes_own_caller(w->diff, row));
	end_in(w, &w->summary.regressions);
}

static void list_regressions(struct writer *w)
{
	const struct diff *diff = w->diff;
	const struct movement *total = &diff->whole.movement[diff->measure];
	const double threshold = w->request->threshold;
	size_t found = 0;

	vec_each (row, &diff->rows)
		if (diff_is_regression(diff, row, threshold) &&
		    found++ < MOST_NAMED)
			name_regression(w, row);
	if (found > MOST_NAMED) {
		put(w, "and %s", COUNT(found - MOST_NAMED, "more regression"));
		end_in(w, &w->summary.regressions);
	}
	if (diff->measure != FIGURE_COST ||
	    !diff_is_regression(diff, &diff->whole, threshold))
		return;
	put(w, "regression: the total rose by %.2f%%", 100 * total->growth);
	put_interval(w, total);
	if (!w->request->commands[SIDE_OLD])
		put(w, "; %s",
		    diff->is_repeated
			    ? "a slower machine looks the same, unless the old "
			      "and new runs took turns"
			    : "if the runs differ in length on purpose, use "
			      "--judge share");
	end_in(w, &w->summary.regressions);
}

struct diff_summary diff_summarize(const struct diff_summary_request *request)
{
	struct writer w = { .request = request, .diff = request->diff };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		describe_side(&w, side);
	describe_total(&w);
	describe_threads(&w);
	describe_runnable(&w);
	conclude(&w);
	if (w.diff->is_tested) {
		describe_test(&w);
		describe_changes(&w);
		describe_missable_rise(&w);
	}
	if (diff_has_exact_calls(w.diff))
		describe_calls(&w);
	warn_of_output(&w);
	warn_of_sums(&w);
	warn_of_busier_side(&w);
	warn_of_untested(&w);
	list_regressions(&w);
	return w.summary;
}
