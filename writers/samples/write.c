// The text form. Rows are merged and ordered by what they say, never by their
// indexes, so that the same samples always give the same bytes.
#include "writers/samples/write.h"

#include "base/bulk_output.h"
#include "writers/samples/notes.h"

enum {
	FLUSH_BYTES = 1 << 17,
	ROWS_AHEAD = 8,
};

struct ordered_row {
	uint64_t key;
	const struct row *row;
};

// A context's fields, as the three stretches of a row that they make. Each
// begins with a tab, and lies in the writer's `kept`.
struct spelt_context {
	struct digest digest;
	size_t start, ends[3];
};

struct distinct_stack {
	struct digest digest;
	// Not part of the key.
	uint32_t caller;
};

// Where a stack's items end in the speller.
struct stack_mark {
	uint32_t stack;
	size_t names_len, addresses_len, frames_len;
	struct stack_state state;
};

struct text_writer {
	const struct profile *prof;
	struct bulk_output out;
	struct speller speller;
	struct buffer line, kept;
	u32_vec path;
	// Digests of their text; zero until it is needed.
	struct digest *locations;
	// The stacks that differ in their text, and each stack's index there;
	// zero until it is needed.
	TABLE(struct distinct_stack) distinct;
	uint32_t *stacks;
	struct spelt_context *contexts;
	VEC(struct ordered_row) order;
	// Rows that are the sums of several.
	VEC(struct row *) sums;
	// The stack that the speller holds, and its callers, from none on.
	VEC(struct stack_mark) marks;
};

static void writer_clear(struct text_writer *w)
{
	bulk_output_clear(&w->out);
	speller_clear(&w->speller);
	buffer_clear(&w->line);
	buffer_clear(&w->kept);
	vec_clear(&w->path);
	free(w->locations);
	table_clear(&w->distinct);
	free(w->stacks);
	vec_clear(&w->marks);
	free(w->contexts);
	vec_clear(&w->order);
	vec_each (sum, &w->sums)
		free(*sum);
	vec_clear(&w->sums);
}

static void put_word(struct text_writer *w, const char *word)
{
	buffer_putc(&w->line, '\t');
	buffer_puts(&w->line, word ? word : "-");
}

static void put_name(struct text_writer *w, str_id name)
{
	buffer_putc(&w->line, '\t');
	spell_name(&w->speller, &w->line, name);
}

static void put_number(struct text_writer *w, uint64_t value)
{
	buffer_putc(&w->line, '\t');
	buffer_put_u64(&w->line, value);
}

static void put_list(struct text_writer *w, const struct buffer *list,
		     bool is_known)
{
	buffer_putc(&w->line, '\t');
	if (is_known)
		buffer_append(&w->line, list->at, list->len);
	else
		buffer_putc(&w->line, '-');
}

static void put_fields(struct text_writer *w, struct buffer *out,
		       const struct context *context, enum field first,
		       enum field last)
{
	for (enum field field = first; field <= last; field++) {
		buffer_putc(out, '\t');
		spell_context_field(&w->speller, out, context, field);
	}
}

// Of what was put on the line from `start` on, which is taken off again.
static struct digest take_digest(struct text_writer *w, size_t start,
				 uint64_t seed)
{
	const struct digest digest =
		digest_bytes(w->line.at + start, w->line.len - start, seed);

	w->line.len = start;
	return digest;
}

static bool is_known(struct digest digest)
{
	return digest.low || digest.high;
}

// The digest decides the order of rows of equal weight, which stays as it is
// for rows that have none of the later fields.
static struct digest context_digest(struct text_writer *w,
				    const struct context *context)
{
	const size_t start = w->line.len;

	put_fields(w, &w->line, context, FIELD_EVENT, FIELD_THREAD);
	put_fields(w, &w->line, context, FIELD_SYSCALL, FIELD_SYSCALL);
	put_number(w, context->unwind);
	put_number(w, context->uncounted);
	if (context->labels || context->span_ns)
		put_fields(w, &w->line, context, FIELD_LABELS, FIELD_SPAN);
	return take_digest(w, start, context->arcs);
}

static const struct spelt_context *spelt_context(struct text_writer *w,
						 uint32_t index)
{
	static const enum field stretches[][2] = {
		{ FIELD_EVENT, FIELD_THREAD },
		{ FIELD_UNWIND, FIELD_SYSCALL },
		{ FIELD_LABELS, FIELD_SPAN }
	};
	const struct context *context = &w->prof->contexts.at[index];
	struct spelt_context *spelt = &w->contexts[index];

	if (is_known(spelt->digest))
		return spelt;
	spelt->digest = context_digest(w, context);
	spelt->start = w->kept.len;
	for (size_t i = 0; i < ARRAY_LEN(stretches); i++) {
		put_fields(w, &w->kept, context, stretches[i][0],
			   stretches[i][1]);
		spelt->ends[i] = w->kept.len;
	}
	return spelt;
}

static void put_stretch(struct text_writer *w,
			const struct spelt_context *spelt, size_t which)
{
	const size_t start = which ? spelt->ends[which - 1] : spelt->start;

	buffer_append(&w->line, w->kept.at + start, spelt->ends[which] - start);
}

static struct digest location_digest(struct text_writer *w, uint32_t location)
{
	const struct stack_text *text = &w->speller.stack;

	if (!is_known(w->locations[location])) {
		spell_new_stack(&w->speller);
		spell_location(&w->speller, location);
		put_list(w, &text->names, text->state.has_names);
		put_list(w, &text->addresses, text->state.has_addresses);
		put_list(w, &text->frames, true);
		w->locations[location] = take_digest(w, 0, 0);
	}
	return w->locations[location];
}

static uint32_t distinct_stack(struct text_writer *w, uint32_t stack)
{
	const struct stack *stacks = w->prof->stacks.at;

	for (uint32_t i = stack; i && !w->stacks[i]; i = stacks[i].caller)
		vec_push(&w->path, i);
	while (w->path.len) {
		const uint32_t i = w->path.at[--w->path.len];
		const uint32_t caller = w->stacks[stacks[i].caller];
		const struct digest both[] = { w->distinct.at[caller].digest,
					       location_digest(
						       w, stacks[i].location) };
		const struct distinct_stack wanted = {
			digest_bytes(both, sizeof(both), 0), caller
		};

		w->stacks[i] =
			table_intern_before(&w->distinct, &wanted, caller);
	}
	return w->stacks[stack];
}

static struct digest row_digest(struct text_writer *w, const struct row *row)
{
	const uint32_t stack = distinct_stack(w, row->stack);
	const struct digest both[] = { w->distinct.at[stack].digest,
				       spelt_context(w, row->context)->digest };

	return digest_bytes(both, sizeof(both), row->time_ns);
}

// The place of each distinct stack in a walk of their tree, callers first and
// siblings by their digests. For the caller to free.
static uint32_t *rank_stacks(const struct text_writer *w)
{
	const struct distinct_stack *stacks = w->distinct.at;
	const size_t count = w->distinct.len;
	uint32_t *ranks = xcalloc(count, sizeof(*ranks));
	AUTO_FREE uint32_t *below = xcalloc(count, sizeof(*below));
	AUTO_FREE uint32_t *taken = xcalloc(count, sizeof(*taken));
	AUTO_VEC VEC(struct {
		uint64_t digest;
		size_t index;
	}) order = { 0 };

	for (size_t i = count; --i;) {
		below[stacks[i].caller] += 1 + below[i];
		vec_push(&order, { stacks[i].digest.low, i });
	}
	vec_sort_by(&order, digest);
	vec_each (each, &order) {
		ranks[each->index] = 1 + taken[stacks[each->index].caller];
		taken[stacks[each->index].caller] += 1 + below[each->index];
	}
	for (size_t i = 1; i < count; i++)
		ranks[i] += ranks[stacks[i].caller];
	return ranks;
}

static void add_to_last(struct text_writer *w, struct ordered_row *last,
			const struct row *row)
{
	if (!w->sums.len || w->sums.at[w->sums.len - 1] != last->row)
		vec_push(&w->sums, memcpy(xcalloc(1, sizeof(*row)), last->row,
					  sizeof(*row)));
	cost_add(&w->sums.at[w->sums.len - 1]->cost, &row->cost);
	last->row = w->sums.at[w->sums.len - 1];
}

// Rows of one key go by their digests. Those that say the same become one,
// though they differ in the profile.
static void settle_ties(struct text_writer *w)
{
	struct ordered_row *all = w->order.at;
	size_t kept = 0;

	for (size_t first = 0, end = 0; first < w->order.len; first = end) {
		while (end < w->order.len && all[end].key == all[first].key)
			end++;
		if (end - first > 1) {
			for (size_t i = first; i < end; i++)
				all[i].key = row_digest(w, all[i].row).high;
			sort_by_u64_(all + first, end - first, sizeof(*all),
				     offsetof(struct ordered_row, key));
		}
		all[kept++] = all[first];
		for (size_t i = first + 1; i < end; i++)
			if (all[i].key == all[kept - 1].key)
				add_to_last(w, &all[kept - 1], all[i].row);
			else
				all[kept++] = all[i];
	}
	w->order.len = kept;
}

// The heaviest first, so that `head` shows what matters. Rows with times repeat
// their stacks, so those of one weight go by stack and then by time: what a row
// shares with the one before is neither spelled nor parsed again.
static void order_rows(struct text_writer *w)
{
	table_reserve(&w->distinct, w->prof->stacks.len);
	table_intern_before(&w->distinct, &(struct distinct_stack){ 0 },
			    caller);
	vec_each (row, &w->prof->rows)
		if (row_is_written(w->prof, row))
			vec_push(&w->order,
				 (struct ordered_row){
					 distinct_stack(w, row->stack), row });

	AUTO_FREE uint32_t *ranks = rank_stacks(w);

	vec_each (each, &w->order) {
		const uint64_t time_ns = each->row->time_ns;

		each->key = time_ns == TIME_UNKNOWN
				    ? row_digest(w, each->row).low
				    : (uint64_t)ranks[each->key] << 32 |
					      (uint32_t)(time_ns / NS_PER_MS);
	}
	vec_sort_by(&w->order, key);
	settle_ties(w);
	table_clear(&w->distinct);
	vec_each (each, &w->order)
		each->key = ~each->row->cost.weight;
	vec_sort_by(&w->order, key);
}

// Keeps what the last row's stack has in common with it.
static void spell_stack(struct text_writer *w, uint32_t stack)
{
	const struct stack *stacks = w->prof->stacks.at;
	struct stack_text *text = &w->speller.stack;

	// A caller's index is less than its callee's.
	while (w->marks.at[w->marks.len - 1].stack != stack)
		if (w->marks.at[w->marks.len - 1].stack > stack) {
			w->marks.len--;
		} else {
			vec_push(&w->path, stack);
			stack = stacks[stack].caller;
		}

	const struct stack_mark *common = &w->marks.at[w->marks.len - 1];

	text->names.len = common->names_len;
	text->addresses.len = common->addresses_len;
	text->frames.len = common->frames_len;
	text->state = common->state;
	while (w->path.len) {
		stack = w->path.at[--w->path.len];
		spell_location(&w->speller, stacks[stack].location);
		vec_push(&w->marks,
			 (struct stack_mark){ stack, text->names.len,
					      text->addresses.len,
					      text->frames.len, text->state });
	}
}

static void put_leaf(struct text_writer *w, const struct frame *leaf)
{
	put_name(w, w->prof->functions.at[leaf->function].name);
	put_name(w, w->prof->functions.at[leaf->function].module);
	put_name(w, leaf->file);
	if (leaf->file) {
		buffer_putc(&w->line, ':');
		buffer_put_u64(&w->line, leaf->line);
	}
}

static void write_row(struct text_writer *w, const struct row *row)
{
	const struct context *context = row_context(w->prof, row);
	const struct spelt_context *shared = spelt_context(w, row->context);
	const struct frame *leaf = stack_frame(w->prof, row->stack);
	const struct stack_text *text = &w->speller.stack;
	const double squares = stated_squares(&row->cost);

	spell_stack(w, row->stack);
	if (context->uncounted && !context->arcs)
		buffer_putc(&w->line, '-');
	else
		buffer_put_u64(&w->line, row->cost.samples);
	put_number(w, row->cost.weight);
	put_number(w, row->cost.calls);
	put_stretch(w, shared, 0);
	if (row->time_ns == TIME_UNKNOWN)
		put_word(w, NULL);
	else
		put_number(w, row->time_ns);
	put_leaf(w, leaf);
	put_list(w, &text->names, text->state.has_names);
	put_list(w, &text->addresses, text->state.has_addresses);
	put_word(w, reason_names[leaf->reason]);
	put_stretch(w, shared, 1);
	put_list(w, &text->frames, text->state.has_names);
	put_stretch(w, shared, 2);
	if (squares > 0)
		buffer_printf(&w->line, "\t%.0f\n", squares);
	else
		buffer_puts(&w->line, "\t-\n");
}

static void flush(struct text_writer *w)
{
	bulk_output_write(&w->out, buffer_span(&w->line));
	w->line.len = 0;
}

// In their order the rows are in none in memory, so each step from a row to its
// leaf is asked for some rows ahead of the next.
static void prefetch_ahead(const struct profile *prof,
			   const struct ordered_row *now)
{
	const struct ordered_row *near = now + ROWS_AHEAD;
	const struct ordered_row *far = near + ROWS_AHEAD;

	prefetch(far[ROWS_AHEAD].row);
	prefetch(&far[ROWS_AHEAD].row->cost.calls);
	prefetch(&prof->stacks.at[far->row->stack]);
	prefetch(&prof->locations
			  .at[prof->stacks.at[near->row->stack].location]);
}

static void write_rows(struct text_writer *w)
{
	vec_extend(&w->marks, 1);
	for (size_t i = 0; i < w->order.len; i++) {
		if (w->order.len - i > (size_t)3 * ROWS_AHEAD)
			prefetch_ahead(w->prof, &w->order.at[i]);
		write_row(w, w->order.at[i].row);
		if (w->line.len < FLUSH_BYTES)
			continue;
		flush(w);
		if (ferror(w->out.file))
			return;
	}
	flush(w);
}

void samples_write(const struct profile *prof, FILE *out)
{
	SCOPED(writer_clear)
	struct text_writer w = {
		.prof = prof,
		.out.file = out,
		.speller.prof = prof,
		.locations =
			xcalloc(prof->locations.len, sizeof(struct digest)),
		.stacks = xcalloc(prof->stacks.len, sizeof(uint32_t)),
		.contexts = xcalloc(prof->contexts.len,
				    sizeof(struct spelt_context)),
	};

	order_rows(&w);
	notes_spell(&w.speller, &w.line);
	buffer_puts(
		&w.line,
		"# fields samples weight calls event state run thread time "
		"function module line stack addresses reason unwind syscall "
		"frames labels span squares\n");
	write_rows(&w);
}
