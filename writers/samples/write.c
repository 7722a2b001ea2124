// The text form.
#include "writers/samples/write.h"

#include "base/bulk_output.h"
#include "base/together.h"
#include "writers/samples/notes.h"
#include "writers/samples/order.h"

#define FLUSH_BYTES ((size_t)1 << 17)

// Where a stack's items end in the formatter's lists.
struct stack_end {
	uint32_t stack;
	size_t names_len, addresses_len, frames_len;
	struct stack_state state;
};

// A row has its context's fields in three places.
enum context_part {
	CONTEXT_HEAD,
	CONTEXT_MIDDLE,
	CONTEXT_TAIL,
	CONTEXT_PARTS,
};

// Where each part starts in `context_texts`, and where the last ends.
struct context_text {
	size_t starts[CONTEXT_PARTS + 1];
};

struct text_writer {
	const struct profile *prof;
	struct bulk_output out;
	struct row_formatter formatter;
	struct buffer text;
	// The stack that the formatter holds, and its callers, from none on.
	VEC(struct stack_end) ends;
	u32_vec path;
	// By context; zeros until it is first written.
	struct context_text *contexts;
	struct buffer context_texts;
	// The rows that are being written, and those that come next.
	struct row_gathering now, next;
};

static void writer_clear(struct text_writer *w)
{
	bulk_output_clear(&w->out);
	formatter_clear(&w->formatter);
	buffer_clear(&w->text);
	vec_clear(&w->ends);
	vec_clear(&w->path);
	free(w->contexts);
	vec_clear(&w->now.rows);
	vec_clear(&w->next.rows);
	buffer_clear(&w->context_texts);
}

// Keeps what the last row's stack has in common with it.
static void format_stack(struct text_writer *w, uint32_t stack)
{
	const struct stack *stacks = w->prof->stacks.at;
	struct stack_text *text = &w->formatter.stack;

	// A caller's index is less than its callee's.
	while (vec_last(&w->ends).stack != stack)
		if (vec_last(&w->ends).stack > stack) {
			w->ends.len--;
		} else {
			vec_push(&w->path, stack);
			stack = stacks[stack].caller;
		}

	const struct stack_end *common = &vec_last(&w->ends);

	text->names.len = common->names_len;
	text->addresses.len = common->addresses_len;
	text->frames.len = common->frames_len;
	text->state = common->state;
	while (w->path.len) {
		stack = w->path.at[--w->path.len];
		formatter_add_location(&w->formatter, stacks[stack].location);
		vec_push(&w->ends,
			 (struct stack_end){ stack, text->names.len,
					     text->addresses.len,
					     text->frames.len, text->state });
	}
}

// Each of these appends a tab and a field, or "-" for one that is not known.
static void put_field(struct text_writer *w, struct span text, bool is_known)
{
	buffer_putc(&w->text, '\t');
	buffer_put_span(&w->text, is_known ? text : span_of("-"));
}

static void put_number(struct text_writer *w, uint64_t value, bool is_known)
{
	put_field(w, span_of(""), is_known);
	if (is_known)
		buffer_put_u64(&w->text, value);
}

static void put_name(struct text_writer *w, str_id name)
{
	put_field(w, formatted_name(&w->formatter, name), true);
}

static void format_context(struct text_writer *w, uint32_t context)
{
	static const enum field fields[CONTEXT_PARTS][2] = {
		{ FIELD_EVENT, FIELD_THREAD },
		{ FIELD_UNWIND, FIELD_SYSCALL },
		{ FIELD_LABELS, FIELD_SPAN },
	};
	size_t *starts = w->contexts[context].starts;
	struct buffer *out = &w->context_texts;

	starts[0] = out->len;
	for (size_t part = 0; part < CONTEXT_PARTS; part++) {
		for (enum field field = fields[part][0];
		     field <= fields[part][1]; field++) {
			buffer_putc(out, '\t');
			buffer_put_span(out, formatted_context(&w->formatter,
							       context, field));
		}
		starts[part + 1] = out->len;
	}
}

static void put_context(struct text_writer *w, const struct row *row,
			enum context_part part)
{
	const size_t *starts = w->contexts[row->context].starts;

	if (!starts[CONTEXT_PARTS])
		format_context(w, row->context);
	buffer_append(&w->text, w->context_texts.at + starts[part],
		      starts[part + 1] - starts[part]);
}

static void put_row(struct text_writer *w, const struct row *row)
{
	const struct context *context = row_context(w->prof, row);
	const struct frame *leaf = stack_frame(w->prof, row->stack);
	const struct stack_text *stack = &w->formatter.stack;
	const double squares = stated_squares(w->prof, row);

	format_stack(w, row->stack);
	if (context->uncounted && !context->arcs)
		buffer_putc(&w->text, '-');
	else
		buffer_put_u64(&w->text, row->cost.samples);
	put_number(w, row->cost.weight, true);
	put_number(w, row->cost.calls, true);
	put_context(w, row, CONTEXT_HEAD);
	put_number(w, row->time_ns, row->time_ns != TIME_UNKNOWN);
	put_name(w, w->prof->functions.at[leaf->function].name);
	put_name(w, w->prof->functions.at[leaf->function].module);
	put_name(w, leaf->file);
	if (leaf->file) {
		buffer_putc(&w->text, ':');
		buffer_put_u64(&w->text, leaf->line);
	}
	put_field(w, buffer_span(&stack->names), stack->state.has_names);
	put_field(w, buffer_span(&stack->addresses),
		  stack->state.has_addresses);
	put_field(w, span_of(reason_names[leaf->reason] ?: "-"), true);
	put_context(w, row, CONTEXT_MIDDLE);
	put_field(w, buffer_span(&stack->frames), stack->state.has_names);
	put_context(w, row, CONTEXT_TAIL);
	if (squares > 0)
		buffer_printf(&w->text, "\t%.0f", squares);
	else
		buffer_puts(&w->text, "\t-");
	if (row->cost.longest_ns)
		put_number(w, row->cost.longest_ns, true);
	buffer_putc(&w->text, '\n');
}

static void flush(struct text_writer *w)
{
	bulk_output_write(&w->out, buffer_span(&w->text));
	w->text.len = 0;
}

// Each step from a row to its frame is asked for some rows ahead of the next.
static void prefetch_ahead(const struct text_writer *w, size_t position)
{
	const struct profile *prof = w->prof;
	const size_t lead = 6;
	const struct row *rows = w->now.rows.at + position;
	const struct stack *stacks = prof->stacks.at;

	if (position + 3 * lead >= w->now.rows.len)
		return;
	prefetch(&stacks[rows[3 * lead].stack]);
	prefetch(stack_location(prof, rows[2 * lead].stack));
	prefetch(&stacks[stacks[rows[2 * lead].stack].caller]);
	prefetch(row_context(prof, &rows[2 * lead]));
	prefetch(&w->contexts[rows[2 * lead].context]);
	prefetch(stack_frame(prof, rows[lead].stack));
	prefetch(stack_location(prof, stacks[rows[lead].stack].caller));
	prefetch(&w->context_texts
			  .at[w->contexts[rows[lead].context].starts[0]]);
}

static void put_rows(void *context)
{
	struct text_writer *w = context;

	for (size_t i = 0; i < w->now.rows.len; i++) {
		prefetch_ahead(w, i);
		put_row(w, &w->now.rows.at[i]);
		if (w->text.len >= FLUSH_BYTES)
			flush(w);
	}
}

void samples_write(const struct profile *prof, FILE *out)
{
	SCOPED(writer_clear)
	struct text_writer w = { .prof = prof,
				 .out.file = out,
				 .formatter.prof = prof,
				 .contexts = xcalloc(prof->contexts.len,
						     sizeof(*w.contexts)) };
	SCOPED(row_order_clear)
	struct row_order order = row_order_of(&w.formatter);

	notes_put(&w.formatter, &w.text);
	buffer_puts(
		&w.text,
		"# fields samples weight calls event state run thread time "
		"function module line stack addresses reason unwind syscall "
		"frames labels span squares longest\n");
	vec_extend(&w.ends, 1);
	// So that prefetch_ahead never counts from a null pointer.
	buffer_putc(&w.context_texts, '\0');
	w.now.order = w.next.order = &order;
	row_order_gather(&w.now);
	while (w.now.rows.len && !ferror(out)) {
		const struct row_gathering written = w.now;

		w.next.first = written.first + written.rows.len;
		run_together(order.list.len - w.next.first,
			     (struct task){ put_rows, &w },
			     (struct task){ row_order_gather, &w.next });
		w.now = w.next;
		w.next = written;
	}
	flush(&w);
}
