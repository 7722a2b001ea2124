#include "model/spans.h"

// Dividing makes a row for each step, which a file's size does not bound.
#define MOST_PARTS 10000000

static uint32_t context_with_span(struct profile *prof, uint32_t index,
				  uint64_t span_ns)
{
	struct context context = prof->contexts.at[index];

	if (context.span_ns == span_ns)
		return index;
	context.span_ns = span_ns;
	return profile_context(prof, &context);
}

static uint64_t amount_before(uint64_t amount, uint64_t part_ns,
			      uint64_t span_ns)
{
	return amount == span_ns ? part_ns : share_of(amount, part_ns, span_ns);
}

static struct cost cost_between(const struct row *row, uint64_t span_ns,
				uint64_t from_ns, uint64_t until_ns)
{
	const uint64_t time_ns = row->time_ns;
	const uint64_t start_ns =
		MIN(subtract_saturating(from_ns, time_ns), span_ns);
	const uint64_t end_ns =
		until_ns == UINT64_MAX
			? span_ns
			: MIN(subtract_saturating(until_ns, time_ns), span_ns);
	struct cost part = { 0 };

	if (!span_ns)
		return time_ns >= from_ns && time_ns < until_ns ? row->cost
								: part;
	if (start_ns >= end_ns)
		return part;
	part.samples = amount_before(row->cost.samples, end_ns, span_ns) -
		       amount_before(row->cost.samples, start_ns, span_ns);
	part.weight = amount_before(row->cost.weight, end_ns, span_ns) -
		      amount_before(row->cost.weight, start_ns, span_ns);
	part.longest_ns = row->cost.longest_ns;
	// They go with the samples, so that the parts' add up to the row's.
	if (part.samples)
		part.squares =
			(row->cost.squares > 0
				 ? row->cost.squares
				 : cost_even_squares(&row->cost)) *
			((double)part.samples / (double)row->cost.samples);
	return part;
}

struct cost row_cost_between(const struct profile *prof, const struct row *row,
			     uint64_t from_ns, uint64_t until_ns)
{
	return cost_between(row, row_span_ns(prof, row), from_ns, until_ns);
}

void profile_add_span(struct profile *prof, const struct row *row,
		      uint64_t span_ns)
{
	const uint64_t step_ns = prof->detail.time_step_ns;
	const uint64_t end_ns = add_saturating(row->time_ns, span_ns);
	struct row part = *row;

	if (!span_ns || !step_ns || end_ns == TIME_UNKNOWN) {
		part.context = context_with_span(prof, row->context, 0);
		profile_add(prof, &part);
		return;
	}

	// The whole steps lie between the second bound and the third.
	const uint64_t ahead_ns = (step_ns - row->time_ns % step_ns) % step_ns;
	const uint64_t first_ns = row->time_ns + MIN(ahead_ns, span_ns);
	const uint64_t bounds[] = { row->time_ns, first_ns,
				    MAX(first_ns, end_ns - end_ns % step_ns),
				    end_ns };

	for (size_t i = 0; i + 1 < ARRAY_LEN(bounds); i++) {
		part.cost =
			cost_between(row, span_ns, bounds[i], bounds[i + 1]);
		if (!part.cost.samples && !part.cost.weight)
			continue;
		part.time_ns = bounds[i];
		part.context = context_with_span(
			prof, row->context, i == 1 ? bounds[2] - bounds[1] : 0);
		profile_add(prof, &part);
	}
}

struct cost profile_add_between(struct profile *prof, const struct row *row,
				uint64_t from_ns, uint64_t until_ns)
{
	const uint64_t span_ns = row_span_ns(prof, row);
	const uint64_t end_ns = MIN(row->time_ns + span_ns, until_ns);
	struct row part = *row;

	part.time_ns = MAX(row->time_ns, from_ns);
	part.cost = cost_between(row, span_ns, from_ns, until_ns);
	if (part.cost.samples || part.cost.weight || part.cost.calls)
		profile_add_span(prof, &part, end_ns - part.time_ns);
	return part.cost;
}

void row_divide(struct profile *prof, const struct row *row, uint64_t step_ns,
		void (*visit)(void *context, const struct row *part),
		void *context)
{
	const uint64_t span_ns = row_span_ns(prof, row);
	const struct row whole = *row;
	struct row part = whole;

	if (whole.time_ns != TIME_UNKNOWN)
		part.time_ns -= whole.time_ns % step_ns;
	if (!span_ns) {
		visit(context, &part);
		return;
	}
	part.context = context_with_span(prof, whole.context, 0);
	while (part.time_ns < whole.time_ns + span_ns) {
		const uint64_t next_ns = add_saturating(part.time_ns, step_ns);

		part.cost =
			cost_between(&whole, span_ns, part.time_ns, next_ns);
		if (part.cost.samples || part.cost.weight)
			visit(context, &part);
		part.time_ns = next_ns;
	}
}

bool spans_can_divide(const struct profile *prof, uint64_t step_ns)
{
	uint64_t parts = 0;

	vec_each (row, &prof->rows)
		parts = add_saturating(parts, row_span_ns(prof, row) / step_ns);
	return parts <= MOST_PARTS;
}

uint64_t profile_own_time_step(const struct profile *prof)
{
	uint64_t step_ns = 0;

	vec_each (row, &prof->rows)
		if (row->time_ns != TIME_UNKNOWN)
			step_ns = common_divisor(
				row_span_ns(prof, row),
				common_divisor(row->time_ns, step_ns));
	return step_ns;
}

// A row whose weight is its span, with the span taken out of its context.
struct stretch {
	uint64_t order;
	struct row row;
};

static bool continues(const struct row *row, const struct row *next)
{
	return next->stack == row->stack && next->context == row->context &&
	       next->time_ns == row->time_ns + row->cost.weight;
}

void profile_join_spans(struct profile *prof)
{
	AUTO_TABLE row_table rows = profile_take_rows(prof);
	AUTO_VEC VEC(struct stretch) stretches = { 0 };

	table_drop_index(&rows);
	vec_each (row, &rows) {
		const uint64_t span_ns = row_span_ns(prof, row);

		if (!span_ns || span_ns != row->cost.weight) {
			profile_add(prof, row);
			continue;
		}
		row->context = context_with_span(prof, row->context, 0);
		vec_push(&stretches, (struct stretch){ row->time_ns, *row });
	}
	vec_sort_by(&stretches, order);
	vec_each (each, &stretches)
		each->order =
			(uint64_t)each->row.context << 32 | each->row.stack;
	vec_sort_by(&stretches, order);
	for (size_t i = 0; i < stretches.len;) {
		struct row row = stretches.at[i++].row;

		while (i < stretches.len &&
		       continues(&row, &stretches.at[i].row))
			cost_add(&row.cost, &stretches.at[i++].row.cost);
		profile_add_span(prof, &row, row.cost.weight);
	}
}
