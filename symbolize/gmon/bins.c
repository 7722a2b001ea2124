// Shares out histogram bins that cover several functions, in whole samples.
#include "symbolize/gmon/ranges.h"

enum {
	// A byte of a function that is known to have run counts as this many
	// of one that nothing is known of.
	RAN_FACTOR = 8,
	USUAL_ALIGNMENT = 16,
};

struct bin_part {
	// As in struct location.
	uint32_t pick;
	uint64_t bytes, weight;
	// The samples still to be given to it.
	uint64_t left;
};

typedef VEC(struct bin_part) part_vec;

// amount * share / whole, to the nearest; zero if there is no whole.
static uint64_t portion(uint64_t amount, uint64_t share, uint64_t whole)
{
	if (share == whole)
		return whole ? amount : 0;
	return MIN(round_to_u64((double)amount * (double)share / (double)whole),
		   amount);
}

static uint64_t likelihood(const struct gmon_functions *functions,
			   const struct symbol *symbol)
{
	if (*gmon_ran(functions, symbol))
		return RAN_FACTOR;
	// It would have counted a call to itself.
	return gmon_body_start(functions, symbol) ? 0 : 1;
}

// Whether the gap before a symbol holds code that was stripped of its name,
// rather than padding.
static bool is_code_before(const struct gmon_functions *functions,
			   const struct symbol *symbol)
{
	const struct symtab *symtab = functions->symtab;

	if (symbol == symtab->symbols.at ||
	    symbol == symtab->symbols.at + symtab->symbols.len ||
	    !(binary_traits(functions->binary) >> TRAIT_STRIPPED & 1))
		return false;

	const uint64_t alignment = symbol->start & -symbol->start;

	return symbol->start - symbol[-1].end >=
	       MAX(alignment, USUAL_ALIGNMENT);
}

static void add_part(part_vec *parts, const struct symbol_overlap *bin,
		     uint64_t start, uint64_t end, uint64_t factor)
{
	if (start < end)
		vec_push(parts, (struct bin_part){
					.pick = (uint32_t)(end - bin->start),
					.bytes = end - start,
					.weight = (end - start) * factor });
}

static void list_parts(const struct gmon_functions *functions,
		       const struct location *location, part_vec *parts_out)
{
	const struct symbol_overlap bin = gmon_overlap(functions, location);
	uint64_t reached = bin.start;

	parts_out->len = 0;
	for (size_t i = 0; i < bin.count; i++) {
		const struct symbol *symbol = &bin.first[i];
		const uint64_t start = MAX(symbol->start, bin.start);

		if (is_code_before(functions, symbol))
			add_part(parts_out, &bin, reached, start, 1);
		reached = MIN(symbol->end, bin.end);
		// A tick is counted where an instruction starts.
		if (bin.count > 1 &&
		    instruction_from(functions->binary->object, symbol->start,
				     start) >= reached)
			continue;
		add_part(parts_out, &bin, start, reached,
			 likelihood(functions, symbol));
	}
	if (bin.count && is_code_before(functions, &bin.first[bin.count]))
		add_part(parts_out, &bin, reached, bin.end, 1);
}

static void set_quotas(part_vec *parts, uint64_t samples)
{
	uint64_t total_weight = 0;

	vec_each (part, parts)
		total_weight += part->weight;
	// One of them ran after all: a library or a signal called it.
	if (!total_weight)
		vec_each (part, parts) {
			part->weight = part->bytes;
			total_weight += part->bytes;
		}
	vec_each (part, parts) {
		part->left = portion(samples, part->weight, total_weight);
		samples -= part->left;
		total_weight -= part->weight;
	}
}

static void add_at(struct profile *prof, const struct bin_row *from,
		   enum location_kind kind, uint32_t pick, struct cost cost)
{
	struct location location = from->bin;
	struct row row = from->row;

	location.kind = kind;
	location.pick = pick;
	row.stack = profile_stack(prof, prof->stacks.at[row.stack].caller,
				  profile_location(prof, &location));
	row.cost = cost;
	profile_append(prof, &row);
}

// Gives each part its share of one row, in proportion to what it is still due.
static void distribute(struct profile *prof, const struct bin_row *from,
		       part_vec *parts)
{
	struct cost rest = { .samples = from->row.cost.samples,
			     .weight = from->row.cost.weight };
	uint64_t due = 0;

	vec_each (part, parts)
		due += part->left;
	vec_each (part, parts) {
		const uint64_t due_after = due - part->left;
		const uint64_t least =
			rest.samples - MIN(rest.samples, due_after);
		const uint64_t fair = portion(rest.samples, part->left, due);
		struct cost share = { .samples = MAX(least,
						     MIN(fair, part->left)) };

		share.weight =
			portion(rest.weight, share.samples, rest.samples);
		if (part == &parts->at[parts->len - 1])
			share = rest;
		add_at(prof, from, LOCATION_SHARED, part->pick, share);
		part->left -= share.samples;
		rest.samples -= share.samples;
		rest.weight -= share.weight;
		due = due_after;
	}
}

// Rows that compare equal are one bin of several runs.
static int compare_bins(const struct profile *prof, const struct bin_row *a,
			const struct bin_row *b)
{
	const struct context *first = row_context(prof, &a->row);
	const struct context *second = row_context(prof, &b->row);
	const int order[] = {
		COMPARE(a->bin.module, b->bin.module),
		COMPARE(a->bin.addr, b->bin.addr),
		COMPARE(a->bin.width, b->bin.width),
		COMPARE(first->event, second->event),
		COMPARE(first->period, second->period),
	};

	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		if (order[i])
			return order[i];
	return 0;
}

static const char *run_name(const struct profile *prof, const struct row *row)
{
	return profile_text(prof,
			    prof->runs.at[row_context(prof, row)->run].name);
}

static int compare_rows(const void *left, const void *right, void *prof)
{
	const struct bin_row *a = left;
	const struct bin_row *b = right;
	int order = compare_bins(prof, a, b);

	if (!order)
		order = strcmp(run_name(prof, &a->row),
			       run_name(prof, &b->row));
	return order ? order : COMPARE(a->row.context, b->row.context);
}

// Joins the parts that an earlier pass made of one row.
static void merge_parts(const struct profile *prof, bin_row_vec *rows)
{
	size_t kept = 0;

	vec_each (row, rows) {
		struct bin_row *last = kept ? &rows->at[kept - 1] : NULL;

		if (last && !compare_bins(prof, last, row) &&
		    last->row.context == row->row.context &&
		    last->row.time_ns == row->row.time_ns &&
		    prof->stacks.at[last->row.stack].caller ==
			    prof->stacks.at[row->row.stack].caller)
			cost_add(&last->row.cost, &row->row.cost);
		else
			rows->at[kept++] = *row;
	}
	rows->len = kept;
}

// The quotas are set for all runs of a bin together, so that a function's total
// is the same whether or not the runs are kept apart.
void share_bins(struct profile *prof, const struct gmon_functions *by_module,
		bin_row_vec *rows)
{
	AUTO_VEC part_vec parts = { 0 };
	size_t end = 0;

	vec_sort(rows, compare_rows, prof);
	merge_parts(prof, rows);
	for (size_t i = 0; i < rows->len;) {
		const struct bin_row *first = &rows->at[i];
		uint64_t samples = 0;

		while (end < rows->len &&
		       !compare_bins(prof, first, &rows->at[end]))
			samples += rows->at[end++].row.cost.samples;
		list_parts(&by_module[first->bin.module], &first->bin, &parts);
		set_quotas(&parts, samples);
		if (parts.len == 1 && parts.at[0].bytes == first->bin.width)
			parts.at[0].pick =
				gmon_loop_end(&by_module[first->bin.module],
					      &first->bin)
					?: parts.at[0].pick;
		for (; i < end; i++)
			if (parts.len > 1)
				distribute(prof, &rows->at[i], &parts);
			else
				add_at(prof, &rows->at[i], LOCATION_RANGE,
				       parts.len ? parts.at[0].pick : 0,
				       rows->at[i].row.cost);
	}
}
