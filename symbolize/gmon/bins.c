// Shares out histogram bins that cover several functions, in whole samples.
#include "symbolize/gmon/ranges.h"

enum {
	// A byte of a function that is known to have run counts as this many
	// of one that nothing is known of.
	RAN_FACTOR = 8,
	USUAL_ALIGNMENT = 16,
};

struct piece {
	// As in struct location.
	uint32_t pick;
	uint64_t bytes, claim;
	// The samples still to be dealt to it.
	uint64_t left;
};

typedef VEC(struct piece) piece_vec;

// amount * part / whole, to the nearest; zero if there is no whole.
static uint64_t portion(uint64_t amount, uint64_t part, uint64_t whole)
{
	if (part == whole)
		return whole ? amount : 0;
	return MIN(round_to_u64((double)amount * (double)part / (double)whole),
		   amount);
}

static uint64_t likelihood(const struct activity *activity,
			   const struct symbol *symbol)
{
	if (*activity_ran(activity, symbol))
		return RAN_FACTOR;
	// It would have counted a call to itself.
	return activity_entry(activity, symbol) ? 0 : 1;
}

// Whether the gap before a symbol holds code that was stripped of its name,
// rather than padding.
static bool is_code_before(const struct activity *activity,
			   const struct symbol *symbol)
{
	const struct symtab *symtab = activity->symtab;

	if (symbol == symtab->symbols.at ||
	    symbol == symtab->symbols.at + symtab->symbols.len ||
	    !(binary_traits(activity->binary) >> TRAIT_STRIPPED & 1))
		return false;

	const uint64_t alignment = symbol->start & -symbol->start;

	return symbol->start - symbol[-1].end >=
	       MAX(alignment, USUAL_ALIGNMENT);
}

static void add_piece(piece_vec *pieces, const struct overlap *bin,
		      uint64_t start, uint64_t end, uint64_t factor)
{
	if (start < end)
		vec_push(pieces,
			 (struct piece){ .pick = (uint32_t)(end - bin->start),
					 .bytes = end - start,
					 .claim = (end - start) * factor });
}

static void list_pieces(const struct activity *activity,
			const struct location *location, piece_vec *pieces_out)
{
	const struct overlap bin = activity_overlap(activity, location);
	uint64_t reached = bin.start;

	pieces_out->len = 0;
	for (size_t i = 0; i < bin.count; i++) {
		const struct symbol *symbol = &bin.first[i];
		const uint64_t start = MAX(symbol->start, bin.start);

		if (is_code_before(activity, symbol))
			add_piece(pieces_out, &bin, reached, start, 1);
		reached = MIN(symbol->end, bin.end);
		add_piece(pieces_out, &bin, start, reached,
			  likelihood(activity, symbol));
	}
	if (bin.count && is_code_before(activity, &bin.first[bin.count]))
		add_piece(pieces_out, &bin, reached, bin.end, 1);
}

static void set_quotas(piece_vec *pieces, uint64_t samples)
{
	uint64_t claims = 0;

	vec_each (piece, pieces)
		claims += piece->claim;
	// One of them ran after all: a library or a signal called it.
	if (!claims)
		vec_each (piece, pieces) {
			piece->claim = piece->bytes;
			claims += piece->bytes;
		}
	vec_each (piece, pieces) {
		piece->left = portion(samples, piece->claim, claims);
		samples -= piece->left;
		claims -= piece->claim;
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
	profile_add(prof, &row);
}

// Gives each piece its part of one row, in proportion to what it is still due.
static void deal(struct profile *prof, const struct bin_row *from,
		 piece_vec *pieces)
{
	struct cost rest = from->row.cost;
	uint64_t due = 0;

	vec_each (piece, pieces)
		due += piece->left;
	vec_each (piece, pieces) {
		const uint64_t due_after = due - piece->left;
		const uint64_t least =
			rest.samples - MIN(rest.samples, due_after);
		const uint64_t fair = portion(rest.samples, piece->left, due);
		struct cost part = { MAX(least, MIN(fair, piece->left)), 0, 0 };

		part.weight = portion(rest.weight, part.samples, rest.samples);
		if (piece == &pieces->at[pieces->len - 1])
			part = rest;
		add_at(prof, from, LOCATION_SHARED, piece->pick, part);
		piece->left -= part.samples;
		rest.samples -= part.samples;
		rest.weight -= part.weight;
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

// Joins the pieces that an earlier pass made of one row.
static void merge_pieces(const struct profile *prof, bin_row_vec *rows)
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
void share_bins(struct profile *prof, const struct activity *activities,
		bin_row_vec *rows)
{
	AUTO_VEC piece_vec pieces = { 0 };
	size_t end = 0;

	vec_sort(rows, compare_rows, prof);
	merge_pieces(prof, rows);
	for (size_t i = 0; i < rows->len;) {
		const struct bin_row *first = &rows->at[i];
		uint64_t samples = 0;

		while (end < rows->len &&
		       !compare_bins(prof, first, &rows->at[end]))
			samples += rows->at[end++].row.cost.samples;
		list_pieces(&activities[first->bin.module], &first->bin,
			    &pieces);
		set_quotas(&pieces, samples);
		for (; i < end; i++)
			if (pieces.len > 1)
				deal(prof, &rows->at[i], &pieces);
			else
				add_at(prof, &rows->at[i], LOCATION_RANGE,
				       pieces.len ? pieces.at[0].pick : 0,
				       rows->at[i].row.cost);
	}
}
