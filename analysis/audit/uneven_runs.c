// Whether runs did equal work, by the tests with which `diff` compares two.
#include "analysis/audit/rules.h"
#include "analysis/diff/significance.h"

// From this ratio of the most to the least, totals are uneven.
#define UNEVEN_FACTOR 1.15

struct function_in_run {
	uint64_t function, run;

	// Not part of the key.
	struct cost cost;
};

struct run_comparison {
	const struct survey *survey;
	TABLE(struct function_in_run) functions;
	// By run: all of it, and the function at hand.
	struct cost *wholes, *parts;
	// The runs with samples enough to compare.
	u32_vec runs;
	// The level of each test, for the number of rows and of pairs of runs.
	double level;
	// Whether any test has found a difference, however slight.
	bool differs;
	// The greatest difference of note. One in shares outranks one in work.
	double greatest;
	enum statement_id statement;
	struct figures figures;
};

static void comparison_clear(struct run_comparison *cmp)
{
	table_clear(&cmp->functions);
	free(cmp->wholes);
	free(cmp->parts);
	vec_clear(&cmp->runs);
}

static void comparison_fill(struct run_comparison *cmp)
{
	const struct survey *survey = cmp->survey;
	const struct profile *prof = survey->prof;
	double rows = 1;

	cmp->wholes = xcalloc(prof->runs.len, sizeof(struct cost));
	cmp->parts = xcalloc(prof->runs.len, sizeof(struct cost));
	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct function_in_run key = {
			stack_frame(prof, row->stack)->function,
			.run = context->run
		};

		if (!survey_takes(survey, row) || !row->cost.weight ||
		    context->state == STATE_RUNNABLE)
			continue;
		cost_add(&cmp->wholes[key.run], &row->cost);
		cost_add(&table_entry_before(&cmp->functions, &key, cost)->cost,
			 &row->cost);
	}
	vec_sort_by(&cmp->functions, function);
	vec_each (run, &survey->runs)
		if (cmp->wholes[*run].samples >= MEANINGFUL_SAMPLES)
			vec_push(&cmp->runs, *run);
	for (size_t i = 0; i < prof->functions.len; i++)
		rows += survey->by_function[i].weight > 0;
	cmp->level =
		2 * DIFF_LEVEL / rows /
		MAX(1, (double)cmp->runs.len * (double)(cmp->runs.len - 1));
}

// What one run has of the function at hand, or of everything.
struct run_part {
	const struct cost *own, *whole;
	double weight, share;
	const char *name;
};

static struct run_part part_in(const struct run_comparison *cmp,
			       const struct cost *costs, uint32_t run)
{
	const double weight = (double)costs[run].weight;

	return (struct run_part){ &costs[run], &cmp->wholes[run], weight,
				  weight / (double)cmp->wholes[run].weight,
				  run_name(cmp->survey,
					   &cmp->survey->prof->runs.at[run]) };
}

// The two runs that lie furthest below and above the others. A share counts by
// how well it is measured, or the shortest runs would always be chosen.
static void find_extremes(const struct run_comparison *cmp,
			  const struct cost *costs, bool by_share,
			  struct run_part *low_out, struct run_part *high_out)
{
	double part = 0, whole = 0, least = INFINITY, most = -INFINITY;
	uint32_t low = cmp->runs.at[0], high = low;

	vec_each (run, &cmp->runs) {
		part += (double)costs[*run].weight;
		whole += (double)cmp->wholes[*run].weight;
	}
	vec_each (run, &cmp->runs) {
		const struct cost *all = &cmp->wholes[*run];
		double value = (double)costs[*run].weight;

		if (by_share)
			value = (value / (double)all->weight - part / whole) *
				sqrt(cost_effective_samples(all));
		low = value < least ? *run : low;
		high = value > most ? *run : high;
		least = fmin(least, value);
		most = fmax(most, value);
	}
	*low_out = part_in(cmp, costs, low);
	*high_out = part_in(cmp, costs, high);
}

// Notes a difference that a test has found. `function` is null for the totals.
static void note_difference(struct run_comparison *cmp, const char *function,
			    const struct run_part *low,
			    const struct run_part *high, double size,
			    enum statement_id statement)
{
	const double rank = size + (statement == SAY_RUNS_DIFFER_IN_SHARE);

	cmp->differs = true;
	if (size < NOTABLE_SHARE || rank < cmp->greatest + 1e-9)
		return;
	cmp->greatest = rank;
	cmp->statement = statement;
	cmp->figures = FIGURES(.extent.share = high->share - low->share,
			       .number = high->weight / fmax(low->weight, 1),
			       .function = function, .most = high->share,
			       .name = high->name, .least = low->share,
			       .other_name = low->name);
}

static struct noisy_amount amount_in(const struct run_part *part)
{
	return noisy_amount_of(part->weight, part->own, part->whole);
}

static void compare_work(struct run_comparison *cmp, const struct cost *costs,
			 const char *function)
{
	struct run_part low, high;

	find_extremes(cmp, costs, false, &low, &high);
	if (p_same_amount(amount_in(&low), amount_in(&high)) < cmp->level)
		note_difference(cmp, function, &low, &high,
				high.weight < UNEVEN_FACTOR * low.weight
					? 0
					: (high.weight - low.weight) /
						  (double)high.whole->weight,
				low.weight > 0 ? SAY_RUNS_DIFFER_IN_WORK
					       : SAY_RUNS_DIFFER_IN_SHARE);
}

static void compare_shares(struct run_comparison *cmp, const char *function)
{
	struct run_part low, high;

	find_extremes(cmp, cmp->parts, true, &low, &high);
	if (p_same_share(proportion_of(low.weight, low.whole),
			 proportion_of(high.weight, high.whole)) < cmp->level)
		note_difference(cmp, function, &low, &high,
				high.share - low.share,
				SAY_RUNS_DIFFER_IN_SHARE);
}

static void compare_functions(struct run_comparison *cmp)
{
	const struct function_in_run *all = cmp->functions.at;

	for (size_t i = 0; i < cmp->functions.len; i++) {
		cmp->parts[all[i].run] = all[i].cost;
		if (i + 1 < cmp->functions.len &&
		    all[i + 1].function == all[i].function)
			continue;

		const char *name =
			survey_function(cmp->survey, (uint32_t)all[i].function);

		compare_shares(cmp, name);
		compare_work(cmp, cmp->parts, name);
		memset(cmp->parts, 0,
		       cmp->survey->prof->runs.len * sizeof(struct cost));
	}
}

void check_uneven_runs(const struct survey *survey)
{
	SCOPED(comparison_clear)
	struct run_comparison cmp = { .survey = survey };

	comparison_fill(&cmp);
	if (cmp.runs.len < 2) {
		ADD(REPORT(survey, RUNS_TOO_SHORT), LONGER_RUNS);
		return;
	}
	compare_work(&cmp, cmp.wholes, NULL);
	if (cmp.greatest <= 0)
		compare_functions(&cmp);
	if (cmp.greatest > 0)
		report(survey, cmp.statement, cmp.figures);
	else
		report(survey,
		       cmp.differs ? SAY_RUNS_NEARLY_AGREE : SAY_RUNS_AGREE,
		       FIGURES(.count = cmp.runs.len));
}
