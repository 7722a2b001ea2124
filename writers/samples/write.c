// The text form.
#include "writers/samples/write.h"

#include "base/bulk_output.h"
#include "writers/samples/notes.h"
#include "writers/samples/order.h"

#define FLUSH_BYTES ((size_t)1 << 17)
#define ROWS_AHEAD ((size_t)6)

// A context's fields, as the three stretches of a row that they make. Each
// begins with a tab, and lies in the writer's `kept`. All zeros until it is
// needed.
struct spelt_context {
	size_t start, ends[3];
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
	struct spelt_context *contexts;
	struct row_order order;
	// The stack that the speller holds, and its callers, from none on.
	VEC(struct stack_mark) marks;
	// The row before, unless it was flushed, and where in `line` its fields
	// after the time are.
	const struct row *last;
	size_t tail_start, tail_len;
};

static void writer_clear(struct text_writer *w)
{
	bulk_output_clear(&w->out);
	speller_clear(&w->speller);
	buffer_clear(&w->line);
	buffer_clear(&w->kept);
	vec_clear(&w->path);
	vec_clear(&w->marks);
	free(w->contexts);
	row_order_clear(&w->order);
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

	if (spelt->ends[0])
		return spelt;
	spelt->start = w->kept.len;
	for (size_t i = 0; i < ARRAY_LEN(stretches); i++) {
		spell_context_fields(&w->speller, &w->kept, context,
				     stretches[i][0], stretches[i][1]);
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

// The fields after the time, but for the last.
static void put_tail(struct text_writer *w, const struct row *row)
{
	const struct spelt_context *shared = spelt_context(w, row->context);
	const struct frame *leaf = stack_frame(w->prof, row->stack);
	const struct stack_text *text = &w->speller.stack;

	w->tail_start = w->line.len;
	spell_stack(w, row->stack);
	put_leaf(w, leaf);
	spell_list(&w->line, &text->names, text->state.has_names);
	spell_list(&w->line, &text->addresses, text->state.has_addresses);
	put_word(w, reason_names[leaf->reason]);
	put_stretch(w, shared, 1);
	spell_list(&w->line, &text->frames, text->state.has_names);
	put_stretch(w, shared, 2);
	w->tail_len = w->line.len - w->tail_start;
}

static void repeat_tail(struct text_writer *w)
{
	char *copy = buffer_extend(&w->line, w->tail_len);

	memcpy(copy, w->line.at + w->tail_start, w->tail_len);
}

static void write_row(struct text_writer *w, const struct row *row)
{
	const struct context *context = row_context(w->prof, row);
	const double squares = stated_squares(w->prof, row);

	if (context->uncounted && !context->arcs)
		buffer_putc(&w->line, '-');
	else
		buffer_put_u64(&w->line, row->cost.samples);
	spell_number(&w->line, row->cost.weight);
	spell_number(&w->line, row->cost.calls);
	put_stretch(w, spelt_context(w, row->context), 0);
	if (row->time_ns == TIME_UNKNOWN)
		put_word(w, NULL);
	else
		spell_number(&w->line, row->time_ns);
	if (w->last && w->last->stack == row->stack &&
	    w->last->context == row->context)
		repeat_tail(w);
	else
		put_tail(w, row);
	w->last = row;
	if (squares > 0)
		buffer_printf(&w->line, "\t%.0f\n", squares);
	else
		buffer_puts(&w->line, "\t-\n");
}

static void flush(struct text_writer *w)
{
	bulk_output_write(&w->out, buffer_span(&w->line));
	w->line.len = 0;
	w->last = NULL;
}

// In their order the rows are in none in memory, so each step from a row to its
// leaf is asked for some rows ahead of the next.
static void prefetch_ahead(const struct row_order *order, size_t now)
{
	const struct profile *prof = order->prof;
	const struct stack *stacks = prof->stacks.at;
	const struct stack *near =
		&stacks[row_order_at(order, now + ROWS_AHEAD)->stack];
	const struct stack *middle =
		&stacks[row_order_at(order, now + 2 * ROWS_AHEAD)->stack];
	const struct row *far = row_order_at(order, now + 4 * ROWS_AHEAD);

	prefetch(far);
	prefetch(&far->cost.squares);
	prefetch(&stacks[row_order_at(order, now + 3 * ROWS_AHEAD)->stack]);
	prefetch(&prof->locations.at[middle->location]);
	prefetch(&stacks[middle->caller]);
	prefetch(&prof->frames.at[prof->locations.at[near->location].frame]);
	prefetch(&prof->locations.at[stacks[near->caller].location]);
}

static void write_rows(struct text_writer *w)
{
	vec_extend(&w->marks, 1);
	for (size_t i = 0; i < w->order.list.len; i++) {
		if (w->order.list.len - i > 4 * ROWS_AHEAD)
			prefetch_ahead(&w->order, i);
		write_row(w, row_order_at(&w->order, i));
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
		.contexts = xcalloc(prof->contexts.len,
				    sizeof(struct spelt_context)),
	};

	w.order = row_order_of(&w.speller);
	notes_spell(&w.speller, &w.line);
	buffer_puts(
		&w.line,
		"# fields samples weight calls event state run thread time "
		"function module line stack addresses reason unwind syscall "
		"frames labels span squares\n");
	write_rows(&w);
}
