#include "analysis/tally.h"

#include "analysis/inclusive.h"
#include "analysis/walk.h"

// Frames that agree in every requested key form a class, and so do contexts. An
// entry, which is a table's row, is a class of frames in a class of contexts.
struct frame_class {
	struct key_values values;
	// Not part of the key: the first class of contexts that it was met in,
	// from 1, and its entry there. Most tallies have no other.
	uint32_t context_class, entry;
};

struct pairing {
	uint32_t frame_class, context_class;
	// Not part of the key.
	uint32_t entry;
};

// Each class is one more than an index, or zero before it is looked up.
struct known_frame {
	uint32_t frame_class;
	// Of the last search for it.
	uint32_t context_class, entry;
};

struct tally_index {
	uint32_t *class_of_context;
	struct known_frame *frames;
	TABLE(struct frame_class) frame_classes;
	TABLE(struct digest) context_classes;
	TABLE(struct pairing) pairings;
	// By class of contexts, once the rows are summed.
	u64_vec unplaced;
};

static void forget_lengths(struct tally *tally)
{
	vec_each (lengths, &tally->lengths)
		call_lengths_clear(lengths);
	vec_clear(&tally->lengths);
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
	free(tally->index->frames);
	free(tally->index->class_of_context);
	table_clear(&tally->index->frame_classes);
	table_clear(&tally->index->context_classes);
	table_clear(&tally->index->pairings);
	vec_clear(&tally->index->unplaced);
	free(tally->index);
	vec_clear(&tally->entries);
	forget_lengths(tally);
	free(tally->events);
	for (size_t i = 0; i < ARRAY_LEN(tally->beside); i++)
		vec_clear(&tally->beside[i]);
	free(tally);
}

static uint32_t context_class_of(struct tally *tally, uint32_t context)
{
	struct tally_index *index = tally->index;

	if (!index->class_of_context[context]) {
		const struct digest values = key_digest_of_context(
			tally->prof, &tally->query.by, context);

		index->class_of_context[context] =
			1 + table_intern(&index->context_classes, &values);
	}
	return index->class_of_context[context];
}

// Each entry could have the doubtful weight of its class of contexts.
static uint64_t doubt_of_class(const struct tally *tally,
			       const u64_vec *doubtful, uint32_t context)
{
	const uint32_t class = tally->index->class_of_context[context];

	return class < doubtful->len ? doubtful->at[class] : 0;
}

static void add_entry(struct tally *tally, uint32_t frame, uint32_t context)
{
	const struct profile *prof = tally->prof;
	const struct function *function =
		&prof->functions.at[prof->frames.at[frame].function];

	vec_push(&tally->entries,
		 (struct tally_entry){
			 .frame = frame,
			 .context = context,
			 .function = profile_text(prof, function->name),
			 .module = profile_text(prof, function->module),
			 .possible_weight = doubt_of_class(
				 tally, &tally->index->unplaced, context) });
	for (size_t i = 0; i < ARRAY_LEN(tally->beside) && tally->beside[i].len;
	     i++)
		vec_extend(&tally->beside[i], tally->entries.len);
}

static uint32_t find_entry(struct tally *tally, uint32_t frame,
			   uint32_t context, struct known_frame *known)
{
	struct tally_index *index = tally->index;

	if (tally->query.outermost)
		frame = outermost_frame(tally->prof, frame);
	if (!known->frame_class) {
		const struct frame_class frame_class = {
			.values = key_values_of_frame(tally->prof,
						      &tally->query.by, frame)
		};

		known->frame_class =
			1 + table_intern_before(&index->frame_classes,
						&frame_class, context_class);
	}

	const uint32_t fresh = (uint32_t)tally->entries.len;
	const struct pairing pairing = { known->frame_class,
					 known->context_class, fresh };
	struct frame_class *frame_class =
		&index->frame_classes.at[pairing.frame_class - 1];

	if (!frame_class->context_class) {
		frame_class->context_class = pairing.context_class;
		frame_class->entry = fresh;
	}

	const uint32_t entry =
		frame_class->context_class == pairing.context_class
			? frame_class->entry
			: table_entry_before(&index->pairings, &pairing, entry)
				  ->entry;

	if (entry == fresh)
		add_entry(tally, frame, context);
	return entry;
}

uint32_t tally_entry_of(struct tally *tally, uint32_t frame, uint32_t context)
{
	struct known_frame *known = &tally->index->frames[frame];
	const uint32_t context_class = context_class_of(tally, context);

	if (known->context_class != context_class) {
		known->context_class = context_class;
		known->entry = find_entry(tally, frame, context, known);
	}
	return known->entry;
}

bool tally_is_inner_arc(const struct tally *tally, const struct row *arc)
{
	const struct profile *prof = tally->prof;
	const uint32_t from = prof->stacks.at[arc->stack].caller;
	const struct frame *callee = stack_frame(prof, arc->stack);

	if (!from || !callee->symbol ||
	    keying_has(&tally->query.by, KEY_SYMBOL))
		return false;

	const struct frame *caller = stack_frame(prof, from);

	return caller->function == callee->function &&
	       caller->symbol != callee->symbol &&
	       strstr(profile_text(prof, callee->symbol), ".part.");
}

// The parts of one histogram bin, in one run.
struct shared_bin {
	uint64_t addr;
	uint32_t module, context;

	// Not part of the key.
	uint64_t weight;
	uint32_t entries;
};

struct bin_share {
	uint32_t bin, entry;

	// Not part of the key.
	uint64_t weight;
};

struct sharing {
	TABLE(struct shared_bin) bins;
	TABLE(struct bin_share) shares;
};

static void sharing_clear(struct sharing *sharing)
{
	table_clear(&sharing->bins);
	table_clear(&sharing->shares);
}

static void sharing_add(struct sharing *sharing, const struct location *piece,
			const struct row *row, uint32_t entry)
{
	const struct shared_bin bin = { .addr = piece->addr,
					.module = piece->module,
					.context = row->context };
	const struct bin_share share = { .bin = table_intern_before(
						 &sharing->bins, &bin, weight),
					 .entry = entry };
	const size_t known_shares = sharing->shares.len;

	table_entry_before(&sharing->shares, &share, weight)->weight +=
		row->cost.weight;
	sharing->bins.at[share.bin].weight += row->cost.weight;
	sharing->bins.at[share.bin].entries +=
		sharing->shares.len > known_shares;
}

static bool is_ambiguous(const struct tally *tally, uint32_t frame)
{
	return tally->prof->frames.at[frame].other_names &&
	       tally->query.by.keys & FRAME_KEYS & ~KEY_BIT(KEY_MODULE);
}

static void add_doubtful(struct tally *tally, u64_vec *doubtful,
			 const struct row *row)
{
	const uint32_t class = context_class_of(tally, row->context);

	vec_extend(doubtful, (size_t) class + 1);
	doubtful->at[class] += row->cost.weight;
}

static void sum_rows(struct tally *tally)
{
	const struct profile *prof = tally->prof;
	SCOPED(sharing_clear) struct sharing sharing = { 0 };
	u64_vec unplaced = { 0 };

	vec_each (row, &prof->rows) {
		if (!row_is_of(tally->prof, row, tally->query.event) ||
		    (row->cost.calls && tally_is_inner_arc(tally, row)))
			continue;

		const struct location *leaf = stack_location(prof, row->stack);
		const uint32_t entry =
			tally_entry_of(tally, leaf->frame, row->context);
		struct tally_entry *sum = &tally->entries.at[entry];

		cost_add(&sum->self, &row->cost);
		if (row->cost.calls && row_context(prof, row)->labels) {
			vec_extend(&tally->lengths, (size_t)entry + 1);
			call_lengths_add_row(&tally->lengths.at[entry], prof,
					     row);
		}
		if (!is_ambiguous(tally, leaf->frame))
			sum->sure_weight += row->cost.weight;
		if (row_is_unplaced(prof, row))
			add_doubtful(tally, &unplaced, row);
		else
			sum->possible_weight += row->cost.weight;
		if (leaf->kind == LOCATION_SHARED &&
		    !is_ambiguous(tally, leaf->frame))
			sharing_add(&sharing, leaf, row, entry);
	}
	vec_each (entry, &tally->entries)
		entry->possible_weight +=
			doubt_of_class(tally, &unplaced, entry->context);
	tally->index->unplaced = unplaced;
	vec_each (share, &sharing.shares) {
		const struct shared_bin *bin = &sharing.bins.at[share->bin];
		struct tally_entry *entry = &tally->entries.at[share->entry];

		if (bin->entries > 1) {
			entry->sure_weight -= share->weight;
			entry->possible_weight += bin->weight - share->weight;
		}
	}
}

struct total_walk {
	struct tally *tally;
	uint32_t context;
	// By entry: the doubtful weight that is already in its total.
	uint64_t *shown;
};

static uint32_t identify_entry(void *context, uint32_t caller, uint32_t frame)
{
	const struct total_walk *walk = context;

	(void)caller;
	return tally_entry_of(walk->tally, frame, walk->context);
}

static void add_to_total(void *context, uint32_t entry, uint32_t caller,
			 const struct cost *total)
{
	const struct total_walk *walk = context;

	(void)caller;
	cost_add(&walk->tally->entries.at[entry].total, total);
}

static void add_to_shown(void *context, uint32_t entry, uint32_t caller,
			 const struct cost *total)
{
	const struct total_walk *walk = context;

	(void)caller;
	walk->shown[entry] += total->weight;
}

struct classed_row {
	uint64_t context_class;
	const struct row *row;
};

typedef VEC(struct classed_row) classed_row_vec;

// The stacks of each class of contexts are a tree of their own.
static void walk_classes(struct total_walk *walk, struct stack_tree *tree,
			 const classed_row_vec *rows,
			 const struct stack_visitor *visitor)
{
	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->at[i].row;

		stack_tree_add(tree, row->stack, &row->cost);
		if (i + 1 == rows->len || rows->at[i + 1].context_class !=
						  rows->at[i].context_class) {
			walk->context = row->context;
			stack_tree_walk(tree, visitor);
		}
	}
}

static void bound_total(const struct tally *tally, struct tally_entry *entry)
{
	const uint64_t unsure = entry->self.weight - entry->sure_weight;

	entry->possible_total = MAX(entry->total.weight + entry->possible_total,
				    entry->possible_weight);
	entry->sure_total = is_ambiguous(tally, entry->frame)
				    ? entry->sure_weight
				    : entry->total.weight - unsure;
}

// Allows for the stacks that may lack any function or, if `by_jumps`, for those
// that can lack only one that ends in a jump.
static void doubt_totals(struct total_walk *walk, struct stack_tree *tree,
			 const classed_row_vec *rows, bool by_jumps)
{
	struct tally *tally = walk->tally;
	const struct profile *prof = tally->prof;
	AUTO_VEC classed_row_vec doubted = { 0 };
	AUTO_VEC u64_vec doubtful = { 0 };

	vec_each (classed, rows) {
		const struct row *row = classed->row;

		if (row_may_lack_callers(prof, row) &&
		    unwind_doubts_jumps(row_context(prof, row)->unwind) ==
			    by_jumps) {
			vec_push(&doubted, *classed);
			add_doubtful(tally, &doubtful, row);
		}
	}
	if (!doubted.len)
		return;

	AUTO_FREE uint64_t *shown = xcalloc(tally->entries.len, sizeof(*shown));

	walk->shown = shown;
	walk_classes(
		walk, tree, &doubted,
		&(struct stack_visitor){ identify_entry, add_to_shown, walk });
	vec_each (entry, &tally->entries) {
		const uint32_t function =
			prof->frames.at[entry->frame].function;

		if (!by_jumps || !keying_has(&tally->query.by, KEY_FUNCTION) ||
		    prof->functions.at[function].jumps != JUMPS_NONE)
			entry->possible_total +=
				doubt_of_class(tally, &doubtful,
					       entry->context) -
				shown[entry - tally->entries.at];
	}
	walk->shown = NULL;
}

static void sum_totals(struct tally *tally)
{
	AUTO(stack_tree_free)
	struct stack_tree *tree = stack_tree_new(tally->prof);
	AUTO_VEC classed_row_vec rows = { 0 };
	struct total_walk walk = { .tally = tally };

	vec_each (row, &tally->prof->rows)
		if (row_is_of(tally->prof, row, tally->query.event) &&
		    !row_context(tally->prof, row)->arcs)
			vec_push(&rows,
				 (struct classed_row){
					 context_class_of(tally, row->context),
					 row });
	if (tally->index->context_classes.len > 1)
		vec_sort_by(&rows, context_class);
	walk_classes(
		&walk, tree, &rows,
		&(struct stack_visitor){ identify_entry, add_to_total, &walk });
	tally->totals = TOTALS_MEASURED;
	if (!tally->query.total_bounds)
		return;
	doubt_totals(&walk, tree, &rows, false);
	doubt_totals(&walk, tree, &rows, true);
	vec_each (entry, &tally->entries)
		bound_total(tally, entry);
}

static bool has_stacks(const struct tally *tally)
{
	for (uint32_t event = 1; event < tally->prof->events.len; event++)
		if (tally->events[event].has_stacks &&
		    (!tally->query.event || event == tally->query.event))
			return true;
	return false;
}

static void sum_event(struct tally *tally)
{
	vec_clear(&tally->index->unplaced);
	vec_each (entry, &tally->entries)
		*entry = (struct tally_entry){ entry->frame, entry->context,
					       entry->function,
					       .module = entry->module };
	tally->totals = TOTALS_UNKNOWN;
	forget_lengths(tally);
	sum_rows(tally);
	if (tally->query.totals && has_stacks(tally))
		sum_totals(tally);
	if (tally->query.totals)
		tally_take_inclusive(tally);
	tally_allow_for_overhead(tally);
}

// Each event is summed into the same entries. An entry that only a later event
// has still gets the doubt of an earlier one, so a first round finds them all.
static void sum_further_events(struct tally *tally)
{
	const struct query query = tally->query;
	const size_t count = query_event_count(&query);

	for (size_t i = 0; i < count; i++) {
		tally->query.event = query.events[i];
		sum_event(tally);
	}
	for (size_t i = 1; i < count; i++) {
		tally->query.event = query.events[i];
		sum_event(tally);
		vec_each (entry, &tally->entries)
			vec_push(&tally->beside[i - 1], *entry);
	}
	tally->query = query;
}

struct tally *tally_of_events(const struct profile *prof,
			      const struct query *query)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));

	tally->prof = prof;
	tally->query = *query;
	tally->events = events_summarize(prof);
	tally->index = xcalloc(1, sizeof(*tally->index));
	return tally;
}

struct tally *tally_new(const struct profile *prof, const struct query *query)
{
	struct tally *tally = tally_of_events(prof, query);

	tally->index->frames =
		xcalloc(prof->frames.len, sizeof(struct known_frame));
	tally->index->class_of_context =
		xcalloc(prof->contexts.len, sizeof(uint32_t));
	table_reserve(&tally->index->frame_classes, prof->functions.len);
	vec_reserve(&tally->entries, prof->functions.len);
	if (query_event_count(query) > 1)
		sum_further_events(tally);
	sum_event(tally);
	return tally;
}

double tally_share(const struct tally *tally, const struct tally_entry *entry,
		   uint64_t weight)
{
	const uint64_t whole =
		tally->events[tally_event(tally, entry)].total.weight;

	return whole ? (double)weight / (double)whole : 0;
}

struct amount tally_amount(const struct tally *tally,
			   const struct tally_entry *entry, size_t which,
			   bool is_total)
{
	const struct event_summary *whole =
		&tally->events[which ? tally->query.events[which]
				     : tally_event(tally, entry)];

	if (which)
		entry = &tally->beside[which - 1].at[entry - tally->entries.at];
	if (is_total)
		return (struct amount){ whole, entry->total, entry->sure_total,
					entry->possible_total };
	return (struct amount){ whole, entry->self, entry->sure_weight,
				entry->possible_weight };
}

bool tally_interval(const struct tally *tally, const struct tally_entry *entry,
		    struct interval *interval_out)
{
	const struct amount self = tally_amount(tally, entry, 0, false);

	return amount_interval(&self, tally->query.left_out, interval_out);
}
