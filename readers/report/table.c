// Turns a table's percentages into samples and weights.
#include "readers/report/table.h"

#include <math.h>

#include "readers/folded/counts.h"
#include "readers/named.h"
#include "readers/script/event_name.h"

enum {
	// With more, a share of two decimals does not tell a row's samples.
	MOST_RECOVERABLE_SAMPLES = 10000,
	MOST_TRIED_COUNTS = 1000,
	BISECTIONS = 48,
};

// One event of a table.
struct weighing {
	struct perf_table *table;
	struct profile *prof;
	size_t column;
	struct context context;
	// What the rows are shares of; `percent` is 100 unless their rounding
	// says otherwise. Samples are zero if unknown.
	struct cost whole;
	double percent;
	bool knows_samples;
	// The samples of one percent, in a row that has more than one.
	double samples_per_percent;
	// What has been given out.
	double given_percent, given_samples;
	struct cost given;
};

void perf_table_clear(struct perf_table *table)
{
	vec_clear(&table->events);
	chains_clear(&table->chains);
	vec_clear(&table->threads);
	vec_clear(&table->figures);
	*table = (struct perf_table){ .chains = table->chains };
}

static const struct report_figures *figures_of(const struct weighing *w,
					       size_t row)
{
	return &w->table->figures.at[row * w->table->events.len + w->column];
}

// A clock's period is a second divided by its rate, and divides the total. Zero
// unless that leaves one number of samples.
static uint64_t samples_of_clock(const struct perf_table *table)
{
	uint64_t found = 0, fitting = 0;

	for (uint64_t i = 0; i < table->samples_step &&
			     table->samples_step <= MOST_TRIED_COUNTS;
	     i++) {
		const uint64_t samples = add_saturating(table->samples, i);
		const uint64_t period = table->weight / MAX(samples, 1U);

		if (period && period <= NS_PER_SECOND &&
		    period * samples == table->weight &&
		    NS_PER_SECOND / (NS_PER_SECOND / period) == period) {
			found = samples;
			fitting++;
		}
	}
	return fitting == 1 ? found : 0;
}

static void find_whole(struct weighing *w, bool is_clock, struct facts *facts)
{
	const struct perf_table *table = w->table;
	const size_t rows = table->chains.owners.len;
	// A group's heading sums its events.
	const bool is_alone = table->events.len == 1;
	struct cost listed = { 0 };
	double percent = 0;

	for (size_t i = 0; i < rows; i++) {
		percent += figures_of(w, i)->self;
		cost_add(&listed,
			 &(struct cost){ figures_of(w, i)->samples,
					 .weight = figures_of(w, i)->period });
	}

	const bool is_whole =
		percent > 100 - 0.005 * (1 + 2 * sqrt((double)rows));

	w->percent = is_whole ? percent : 100;
	w->whole.weight = is_alone ? table->weight : 0;
	if (!w->whole.weight && percent > 0)
		w->whole.weight = round_to_u64((double)listed.weight *
					       w->percent / percent);
	w->whole.samples = is_alone && is_clock ? samples_of_clock(table) : 0;
	w->knows_samples = w->whole.samples || table->samples_step == 1;
	if (!w->whole.samples)
		w->whole.samples =
			MAX(is_alone ? table->samples : 0, listed.samples);
	w->knows_samples |= is_whole && listed.samples;
	if (is_clock && w->knows_samples && w->whole.samples &&
	    !(w->whole.weight % w->whole.samples))
		w->context.period = w->whole.weight / w->whole.samples;
	if (percent > 100) {
		fact_set(facts, FACT_REPORTED_SHARE,
			 round_to_u64(100 * percent));
		fact_set(facts, FACT_REPORTED_ROUNDING, 1 + rows / 2);
	}
}

static double samples_of_share(const struct weighing *w, double percent)
{
	return percent > 0 && w->whole.samples
		       ? MAX(percent * w->samples_per_percent, 1)
		       : 0;
}

// Periods vary, so a row's share may be less than a sample's. It has one all
// the same, which leaves fewer for the other rows.
static void divide_samples(struct weighing *w)
{
	double low = 0, high = (double)w->whole.samples / w->percent;

	for (int step = 0; step < BISECTIONS; step++) {
		double samples = 0, unlisted = w->percent;

		w->samples_per_percent = (low + high) / 2;
		for (size_t i = 0; i < w->table->chains.owners.len; i++) {
			samples += samples_of_share(w, figures_of(w, i)->self);
			unlisted -= figures_of(w, i)->self;
		}
		samples += unlisted * w->samples_per_percent;
		if (samples > (double)w->whole.samples)
			high = w->samples_per_percent;
		else
			low = w->samples_per_percent;
	}
}

// Where no column has them, a row's samples and weight follow from its share.
static struct cost cost_of_row(struct weighing *w,
			       const struct report_figures *row)
{
	const struct report_layout *layout = &w->table->layout;
	const double before = w->given_percent / w->percent;
	const double after = (w->given_percent += row->self) / w->percent;
	const double samples = (double)w->whole.samples;
	const double weight = (double)w->whole.weight;
	const bool is_recoverable =
		w->context.period &&
		w->whole.samples <= MOST_RECOVERABLE_SAMPLES;
	const uint64_t samples_before = round_to_u64(w->given_samples);

	w->given_samples += samples_of_share(w, row->self);

	struct cost cost = { round_to_u64(w->given_samples) - samples_before,
			     .weight = round_to_u64(after * weight) -
				       round_to_u64(before * weight) };

	if (is_recoverable)
		cost.samples = round_to_u64(samples * row->self / 100);
	if (report_has(layout, REPORT_SAMPLES))
		cost.samples = row->samples;
	if (report_has(layout, REPORT_PERIOD))
		cost.weight = row->period;
	else if (is_recoverable ||
		 (w->context.period && report_has(layout, REPORT_SAMPLES)))
		cost.weight =
			multiply_saturating(cost.samples, w->context.period);
	cost_add(&w->given, &cost);
	return cost;
}

static void add_cost(struct weighing *w, uint32_t stack, struct cost cost)
{
	if (cost.samples || cost.weight)
		profile_add(
			w->prof,
			&(struct row){ TIME_UNKNOWN, stack,
				       profile_context(w->prof, &w->context),
				       cost });
}

// The part of what is left of a cost, in whole periods if it is.
static struct cost take_part(const struct weighing *w, struct cost *left,
			     double fraction)
{
	const uint64_t period = w->context.period;
	struct cost part = { MIN(round_to_u64((double)left->samples * fraction),
				 left->samples),
			     .weight = MIN(round_to_u64((double)left->weight *
							fraction),
					   left->weight) };

	if (fraction >= 1)
		part = *left;
	else if (period && left->weight == left->samples * period)
		part.weight = part.samples * period;
	cost_subtract(left, &part);
	return part;
}

static struct error *add_row(struct weighing *w, size_t index)
{
	struct perf_table *table = w->table;
	struct profile *prof = w->prof;
	struct chain_owner owner = table->chains.owners.at[index];
	const bool has_chains = table->chains.nodes.len && !w->column;
	struct cost left = cost_of_row(w, figures_of(w, index));
	AUTO_VEC chain_part_vec parts = { 0 };
	double percent = 0;

	// The chains are of a group's first event.
	if (!has_chains)
		owner.end = owner.first;
	TRY(chains_divide(&table->chains, &owner, &parts));
	w->context.thread = table->threads.at[index];
	vec_each (part, &parts)
		percent += part->share;
	vec_each (part, &parts) {
		w->context.unwind = !has_chains || !prof->detail.stacks
					    ? UNWIND_NONE
				    : part->is_cut ? UNWIND_CUT
						   : UNWIND_UNJUDGED;
		add_cost(w, part->stack,
			 take_part(w, &left,
				   part == &vec_last(&parts)
					   ? 1
					   : part->share / percent));
		percent -= part->share;
	}
	return NULL;
}

// The rows of one function in one thread. perf has a row for each clone, and
// for each place where it was inlined.
struct function_rows {
	uint32_t function;
	str_id thread;

	// Not part of the key. The rest are in percent.
	uint32_t location;
	// The sum of Children; what the function spent in calls, and what its
	// split-off parts spent.
	double total, in_calls, in_parts;
};

static void add_totals(const struct weighing *w, uint32_t run)
{
	struct profile *prof = w->prof;
	AUTO_TABLE TABLE(struct function_rows) functions = { 0 };

	for (size_t i = 0; i < w->table->chains.owners.len; i++) {
		const struct chain_owner *owner =
			&w->table->chains.owners.at[i];
		const struct report_figures *row = figures_of(w, i);
		const struct frame *frame =
			&prof->frames
				 .at[prof->locations.at[owner->location].frame];
		const struct function_rows key = { frame->function,
						   w->table->threads.at[i],
						   .location =
							   owner->location };

		// Addresses share a row, and one may be under another.
		if (!owner->name || row->children <= 0)
			continue;

		struct function_rows *rows =
			table_entry_before(&functions, &key, location);

		rows->total += row->children;
		if (strstr(profile_text(prof, frame->symbol), ".part."))
			rows->in_parts += row->children;
		else
			rows->in_calls += MAX(row->children - row->self, 0);
	}
	vec_each (rows, &functions) {
		const struct context context = {
			.event = w->context.event,
			.run = prof->detail.runs_of_arcs ? run : 0,
			.thread = rows->thread,
			.arcs = true,
		};
		// What is left of a function after the split does little but
		// call its part.
		const double total = round(
			(double)w->whole.weight *
			(rows->total - MIN(rows->in_calls, rows->in_parts)) /
			100);

		if (total > 0)
			profile_add(
				prof,
				&(struct row){
					TIME_UNKNOWN,
					profile_stack(prof, 0, rows->location),
					profile_context(prof, &context),
					{ .inclusive = total } });
	}
}

static struct error *add_event(struct perf_table *table, size_t column,
			       uint32_t run)
{
	struct profile *prof = table->chains.prof;
	struct facts *facts = profile_facts(prof, run);
	const struct span name = profile_span(prof, table->events.at[column]);
	struct weighing w = { table, prof, .column = column };

	find_whole(&w, script_event_is_clock(name), facts);
	divide_samples(&w);
	w.context.event = profile_event(
		prof, name.len ? name : span_of(EVENT_SAMPLES),
		span_of(!w.whole.weight		      ? UNIT_MILLIONTHS
			: script_event_is_clock(name) ? UNIT_NS
						      : UNIT_COUNT));
	w.whole.weight = w.whole.weight ?: MILLION;
	w.context.run = profile_kept_run(prof, run);
	w.context.uncounted = !w.whole.samples;
	for (size_t i = 0; i < table->chains.owners.len; i++)
		TRY(add_row(&w, i));
	add_totals(&w, run);
	w.context.thread = 0;
	w.context.unwind = UNWIND_NONE;
	if (w.given.weight < w.whole.weight && w.given_percent < w.percent)
		add_cost(&w, profile_no_stack(prof),
			 (struct cost){
				 w.whole.samples -
					 MIN(w.whole.samples, w.given.samples),
				 .weight = w.whole.weight - w.given.weight });
	fact_add(facts, FACT_SAMPLES, MAX(w.whole.samples, w.given.samples));
	if (script_event_excludes_kernel(name))
		fact_set(facts, FACT_KERNEL_EXCLUDED, 1);
	if (w.whole.samples && !report_has(&table->layout, REPORT_SAMPLES) &&
	    !(w.context.period && w.whole.samples <= MOST_RECOVERABLE_SAMPLES))
		prof->runs.at[run].about = profile_string(
			prof,
			w.knows_samples
				? "each row's samples estimated from its share"
				: "samples rounded down, and each row's "
				  "estimated from its share");
	return NULL;
}

struct error *perf_table_add(struct perf_table *table, uint32_t run)
{
	if (!table->chains.owners.len)
		return NULL;
	if (!report_has(&table->layout, REPORT_SELF))
		return error_new("this perf report has the column Children, "
				 "but not Self");
	chains_settle(&table->chains,
		      report_has(&table->layout, REPORT_CHILDREN));
	for (size_t column = 0; column < table->events.len; column++)
		TRY(add_event(table, column, run));
	return NULL;
}
