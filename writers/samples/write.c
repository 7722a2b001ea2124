// The text form. Rows are merged and ordered by what they say, never by their
// indexes, so that the same samples always give the same bytes.
#include "writers/samples/write.h"

#include "writers/samples/notes.h"

#define ROWS_AHEAD ((size_t)4)

enum {
	FLUSH_BYTES = 1 << 18,
	// Past this, callers are spelled again for each row.
	MOST_KEPT_BYTES = 128 << 20,
};

struct written_row {
	struct digest digest;

	// Not part of the key.
	struct row row;
};

// A context's fields, as the three stretches of a row that they make. Each
// begins with a tab, and lies in the writer's `kept`.
struct spelt_context {
	struct digest digest;
	size_t start, ends[3];
};

// The items of a stack that is some row's callers. They lie in `kept`, one list
// after the other.
struct spelt_callers {
	size_t start;
	uint32_t names_len, addresses_len, frames_len;
	struct stack_state state;
};

struct text_writer {
	const struct profile *prof;
	FILE *out;
	struct speller speller;
	struct buffer line, kept;
	u32_vec path;
	// Digests of the text of each; zero until it is needed.
	struct digest *locations, *stacks;
	struct spelt_context *contexts;
	// For each stack, one more than its index in `callers`, or zero.
	uint32_t *callers_of_stack;
	VEC(struct spelt_callers) callers;
	TABLE(struct written_row) rows;
};

static void writer_clear(struct text_writer *w)
{
	speller_clear(&w->speller);
	buffer_clear(&w->line);
	buffer_clear(&w->kept);
	vec_clear(&w->path);
	free(w->locations);
	free(w->stacks);
	free(w->contexts);
	free(w->callers_of_stack);
	vec_clear(&w->callers);
	table_clear(&w->rows);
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

// The callers' items, then those that the speller holds.
static void put_list(struct text_writer *w, struct span callers,
		     const struct buffer *rest, bool is_known)
{
	if (!is_known) {
		put_word(w, NULL);
		return;
	}
	buffer_putc(&w->line, '\t');
	buffer_append(&w->line, callers.at, callers.len);
	buffer_append(&w->line, rest->at, rest->len);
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

static struct digest take_digest(struct text_writer *w, uint64_t seed)
{
	const struct digest digest =
		digest_bytes(w->line.at, w->line.len, seed);

	w->line.len = 0;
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
	put_fields(w, &w->line, context, FIELD_EVENT, FIELD_THREAD);
	put_fields(w, &w->line, context, FIELD_SYSCALL, FIELD_SYSCALL);
	put_number(w, context->unwind);
	put_number(w, context->uncounted);
	if (context->labels || context->span_ns)
		put_fields(w, &w->line, context, FIELD_LABELS, FIELD_SPAN);
	return take_digest(w, context->arcs);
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
	const struct span none = { 0 };

	if (!is_known(w->locations[location])) {
		spell_new_stack(&w->speller);
		spell_location(&w->speller, location);
		put_list(w, none, &text->names, text->state.has_names);
		put_list(w, none, &text->addresses, text->state.has_addresses);
		put_list(w, none, &text->frames, true);
		w->locations[location] = take_digest(w, 0);
	}
	return w->locations[location];
}

static struct digest stack_digest(struct text_writer *w, uint32_t stack)
{
	const struct stack *stacks = w->prof->stacks.at;

	for (uint32_t i = stack; i && !is_known(w->stacks[i]);
	     i = stacks[i].caller)
		vec_push(&w->path, i);
	while (w->path.len) {
		const uint32_t i = w->path.at[--w->path.len];
		const struct digest both[] = { w->stacks[stacks[i].caller],
					       location_digest(
						       w, stacks[i].location) };

		w->stacks[i] = digest_bytes(both, sizeof(both), 0);
	}
	return w->stacks[stack];
}

static void merge_batch(struct text_writer *w, const struct row *rows,
			size_t count)
{
	struct written_row keys[TABLE_BATCH];
	const struct cost *costs[TABLE_BATCH];
	uint32_t indexes[TABLE_BATCH];
	size_t kept = 0;

	for (const struct row *row = rows; row < rows + count; row++) {
		if (!row_is_written(w->prof, row))
			continue;

		const struct digest both[] = {
			stack_digest(w, row->stack),
			spelt_context(w, row->context)->digest
		};

		costs[kept] = &row->cost;
		keys[kept++] = (struct written_row){
			digest_bytes(both, sizeof(both), row->time_ns),
			{ row->time_ns, row->stack, row->context, { 0 } }
		};
	}
	if (!kept)
		return;
	table_intern_many_before(&w->rows, keys, kept, row, indexes);
	for (size_t i = 0; i < kept; i++)
		cost_add(&w->rows.at[indexes[i]].row.cost, costs[i]);
}

static void merge_rows(struct text_writer *w)
{
	const row_table *rows = &w->prof->rows;

	table_reserve(&w->rows, rows->len);
	for (size_t first = 0; first < rows->len; first += TABLE_BATCH)
		merge_batch(w, rows->at + first,
			    MIN(rows->len - first, TABLE_BATCH));
	table_drop_index(&w->rows);
}

static void spell_whole_stack(struct text_writer *w, uint32_t stack)
{
	const struct stack *stacks = w->prof->stacks.at;

	for (uint32_t i = stack; i; i = stacks[i].caller)
		vec_push(&w->path, stacks[i].location);
	spell_new_stack(&w->speller);
	while (w->path.len)
		spell_location(&w->speller, w->path.at[--w->path.len]);
}

// Many rows differ only in their leaves. Returns what is kept of the stack, and
// leaves the speller at its end, holding whatever is not kept.
static struct spelt_callers spell_callers(struct text_writer *w, uint32_t stack)
{
	const struct stack_text *text = &w->speller.stack;
	uint32_t *known = &w->callers_of_stack[stack];

	if (!*known) {
		spell_whole_stack(w, stack);
		if (w->kept.len > MOST_KEPT_BYTES)
			return (struct spelt_callers){ 0 };
		vec_push(&w->callers,
			 (struct spelt_callers){
				 w->kept.len, (uint32_t)text->names.len,
				 (uint32_t)text->addresses.len,
				 (uint32_t)text->frames.len, text->state });
		buffer_append(&w->kept, text->names.at, text->names.len);
		buffer_append(&w->kept, text->addresses.at,
			      text->addresses.len);
		buffer_append(&w->kept, text->frames.at, text->frames.len);
		*known = (uint32_t)w->callers.len;
	}
	spell_new_stack(&w->speller);
	w->speller.stack.state = w->callers.at[*known - 1].state;
	return w->callers.at[*known - 1];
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
	const struct spelt_context *shared = &w->contexts[row->context];
	const struct stack *stack = &w->prof->stacks.at[row->stack];
	const struct frame *leaf = stack_frame(w->prof, row->stack);
	const struct stack_text *text = &w->speller.stack;
	const struct spelt_callers callers = spell_callers(w, stack->caller);
	const struct span names = { w->kept.at + callers.start,
				    callers.names_len };
	const struct span addresses = { names.at + names.len,
					callers.addresses_len };
	const struct span frames = { addresses.at + addresses.len,
				     callers.frames_len };
	const double squares = stated_squares(&row->cost);

	spell_location(&w->speller, stack->location);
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
	put_list(w, names, &text->names, text->state.has_names);
	put_list(w, addresses, &text->addresses, text->state.has_addresses);
	put_word(w, reason_names[leaf->reason]);
	put_stretch(w, shared, 1);
	put_list(w, frames, &text->frames, text->state.has_names);
	put_stretch(w, shared, 2);
	if (squares > 0)
		buffer_printf(&w->line, "\t%.0f\n", squares);
	else
		buffer_puts(&w->line, "\t-\n");
}

static void flush(struct text_writer *w)
{
	fwrite(buffer_span(&w->line).at, 1, w->line.len, w->out);
	w->line.len = 0;
}

struct ordered_row {
	uint64_t key;
	const struct written_row *written;
};

// In that order the rows are in none in memory, so each step from a row to its
// callers' text is asked for some rows ahead of the next.
static void prefetch_ahead(const struct text_writer *w,
			   const struct ordered_row *now)
{
	const struct stack *stacks = w->prof->stacks.at;
	const uint32_t near =
		w->callers_of_stack[stacks[now[ROWS_AHEAD].written->row.stack]
					    .caller];
	const uint32_t next =
		w->callers_of_stack[stacks[now[1].written->row.stack].caller];
	const struct stack *far =
		&stacks[now[2 * ROWS_AHEAD].written->row.stack];

	__builtin_prefetch(&now[4 * ROWS_AHEAD].written->row);
	__builtin_prefetch(&stacks[now[3 * ROWS_AHEAD].written->row.stack]);
	__builtin_prefetch(&w->callers_of_stack[far->caller]);
	__builtin_prefetch(&w->prof->locations.at[far->location]);
	if (near)
		__builtin_prefetch(&w->callers.at[near - 1]);
	if (next)
		__builtin_prefetch(w->kept.at + w->callers.at[next - 1].start);
}

// The heaviest first, so that `head` shows what matters.
static void write_rows(struct text_writer *w)
{
	AUTO_VEC VEC(struct ordered_row) order = { 0 };

	vec_each (written, &w->rows)
		vec_push(&order,
			 (struct ordered_row){ written->digest.low, written });
	vec_sort_by(&order, key);
	vec_each (each, &order)
		each->key = ~each->written->row.cost.weight;
	vec_sort_by(&order, key);
	for (size_t i = 0; i < order.len; i++) {
		if (i + 4 * ROWS_AHEAD < order.len)
			prefetch_ahead(w, &order.at[i]);
		write_row(w, &order.at[i].written->row);
		if (w->line.len < FLUSH_BYTES)
			continue;
		flush(w);
		if (ferror(w->out))
			return;
	}
	flush(w);
}

void samples_write(const struct profile *prof, FILE *out)
{
	SCOPED(writer_clear)
	struct text_writer w = {
		.prof = prof,
		.out = out,
		.speller.prof = prof,
		.locations =
			xcalloc(prof->locations.len, sizeof(struct digest)),
		.stacks = xcalloc(prof->stacks.len, sizeof(struct digest)),
		.contexts = xcalloc(prof->contexts.len,
				    sizeof(struct spelt_context)),
		.callers_of_stack = xcalloc(prof->stacks.len, sizeof(uint32_t)),
	};

	merge_rows(&w);
	free(TAKE(w.stacks));
	notes_spell(&w.speller, &w.line);
	buffer_puts(
		&w.line,
		"# fields samples weight calls event state run thread time "
		"function module line stack addresses reason unwind syscall "
		"frames labels span squares\n");
	write_rows(&w);
}
