// Whether the threads and processes of one run did equal work.
#include "analysis/audit/rules.h"

enum {
	COMPARED_FUNCTIONS = 5,
};

// The standard normal deviate that chance passes once in 10,000 times.
#define Z_RARE 3.719
// Threads share a function if each has at least this part of the most.
#define LEAST_PEER_PART 0.05
// From this ratio of the most to the mean, threads are uneven.
#define UNEVEN_FACTOR 1.2

// How one quantity varies over threads.
struct variation {
	double chi_square, least, most;
	uint32_t least_at, most_at;
};

static void variation_add(struct variation *spread, uint32_t at, double value,
			  double mean, double variance)
{
	if (variance > 0)
		spread->chi_square +=
			(value - mean) * (value - mean) / variance;
	if (!spread->least_at || value < spread->least) {
		spread->least = value;
		spread->least_at = at;
	}
	if (!spread->most_at || value > spread->most) {
		spread->most = value;
		spread->most_at = at;
	}
}

// By Wilson and Hilferty's approximation of the chi-square distribution.
static bool is_beyond_chance(const struct variation *spread, size_t count)
{
	const double freedom = (double)count - 1;
	const double variance = 2 / (9 * freedom);

	return cbrt(spread->chi_square / freedom) >
	       1 - variance + Z_RARE * sqrt(variance);
}

// The running time of one thread in one function.
struct thread_work {
	str_id thread;
	uint32_t run, function, unused;

	// Not part of the key.
	struct cost cost;
};

typedef VEC(struct thread_work) thread_work_vec;
typedef TABLE(struct thread_work) thread_work_table;

// The threads that do a fair part of a function, in the run of the one that
// does most. Any other has another job, as a main thread or a launcher has.
static void find_peers(const thread_work_table *all, uint32_t function,
		       thread_work_vec *peers_out)
{
	struct thread_work most = { 0 };

	vec_each (work, all)
		if (work->function == function &&
		    work->cost.weight > most.cost.weight)
			most = *work;
	peers_out->len = 0;
	vec_each (work, all)
		if (work->function == function && work->run == most.run &&
		    work->cost.samples >= MEANINGFUL_SAMPLES &&
		    (double)work->cost.weight >=
			    LEAST_PEER_PART * (double)most.cost.weight)
			vec_push(peers_out, *work);
}

static bool compare_peers(const struct survey *survey, uint32_t function,
			  const thread_work_vec *peers)
{
	struct variation spread = { 0 };
	struct cost all = { 0 };

	vec_each (work, peers)
		cost_add(&all, &work->cost);

	const double mean = (double)all.weight / (double)peers->len;

	vec_each (work, peers)
		variation_add(&spread, work->thread, (double)work->cost.weight,
			      mean,
			      mean * (double)all.weight /
				      cost_effective_samples(&all));
	if (spread.most < UNEVEN_FACTOR * mean ||
	    !is_beyond_chance(&spread, peers->len))
		return false;
	REPORT(survey, UNEVEN_THREADS, .count = peers->len,
	       .function = survey_function(survey, function),
	       .name = survey_text(survey, spread.most_at),
	       .number = spread.most / mean,
	       .other_name = survey_text(survey, spread.least_at),
	       .other_number = spread.least / mean,
	       .where = survey->is_wall ? state_names[STATE_RUNNING] : NULL);
	return true;
}

// The work of each thread in each of the functions.
static void sum_work(const struct survey *survey, const u32_vec *functions,
		     thread_work_table *all_out)
{
	const struct profile *prof = survey->prof;
	// By location, its function if that is among them.
	AUTO_FREE uint32_t *wanted =
		xcalloc(prof->locations.len, sizeof(*wanted));

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct frame *frame =
			&prof->frames.at[prof->locations.at[i].frame];

		vec_each (function, functions)
			if (frame->function == *function)
				wanted[i] = *function;
	}
	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct thread_work key = {
			context->thread, context->run,
			.function = wanted[prof->stacks.at[row->stack].location]
		};

		if (key.function && key.thread &&
		    context->state <= STATE_RUNNING &&
		    survey_takes(survey, row))
			cost_add(&table_entry_before(all_out, &key, cost)->cost,
				 &row->cost);
	}
}

void check_uneven_threads(const struct survey *survey)
{
	AUTO_VEC u32_vec top = { 0 };
	AUTO_TABLE thread_work_table all = { 0 };
	AUTO_VEC thread_work_vec peers = { 0 };
	size_t compared = 0;

	survey_top(survey, COMPARED_FUNCTIONS, &top);
	vec_each (function, &top) {
		// Spinning is uneven too, but as the effect.
		if (survey_share(survey,
				 survey->by_function[*function].weight) <
			    NOTABLE_SHARE ||
		    runtime_has_role(
			    span_of(function_name(survey->prof, *function)),
			    ROLES_RUNTIME_SPIN))
			continue;
		if (!all.len)
			sum_work(survey, &top, &all);
		find_peers(&all, *function, &peers);
		if (peers.len < 2)
			continue;
		if (compare_peers(survey, *function, &peers))
			return;
		compared++;
	}
	if (compared)
		REPORT(survey, EVEN_THREADS);
}
