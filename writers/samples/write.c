// Rows are merged and ordered by what they say, never by their indexes, so that
// the same samples always give the same bytes.
#include <inttypes.h>
#include <math.h>

#include "model/labels.h"
#include "writers/samples/spell.h"
#include "writers/samples/write.h"

enum {
	ROWS_AHEAD = 4
};

struct written_row {
	struct digest digest;

	// Not part of the key.
	struct row row;
};

struct writer {
	const struct profile *prof;
	FILE *out;
	struct speller speller;
	struct buffer line;
	u32_vec path;
	// Digests of the text of each; zero until it is needed.
	struct digest *locations, *stacks, *contexts;
	bool *module_is_used;
	TABLE(struct written_row) rows;
};

static void writer_clear(struct writer *w)
{
	speller_clear(&w->speller);
	buffer_clear(&w->line);
	vec_clear(&w->path);
	free(w->locations);
	free(w->stacks);
	free(w->contexts);
	free(w->module_is_used);
	table_clear(&w->rows);
}

static void put_word(struct writer *w, const char *word)
{
	buffer_putc(&w->line, '\t');
	buffer_puts(&w->line, word ? word : "-");
}

static void put_name(struct writer *w, str_id name)
{
	buffer_putc(&w->line, '\t');
	spell_name(&w->speller, &w->line, name);
}

static void put_number(struct writer *w, uint64_t value)
{
	buffer_putc(&w->line, '\t');
	buffer_put_u64(&w->line, value);
}

static void put_list(struct writer *w, struct buffer *list, bool is_known)
{
	put_word(w, is_known ? buffer_text(list) : NULL);
}

static void end_line(struct writer *w)
{
	buffer_putc(&w->line, '\n');
	fwrite(w->line.at, 1, w->line.len, w->out);
	w->line.len = 0;
}

// From the event to the thread.
static void put_setting(struct writer *w, const struct context *context)
{
	buffer_putc(&w->line, '\t');
	spell_event(&w->speller, &w->line, context->event);
	if (context->period) {
		buffer_putc(&w->line, ',');
		buffer_put_u64(&w->line, context->period);
	}
	put_word(w, state_names[context->state]);
	put_name(w, w->prof->runs.at[context->run].name);
	put_name(w, context->thread);
}

static void put_syscall(struct writer *w, const struct context *context)
{
	put_name(w, label_value(w->prof, context->labels, LABEL_SYSCALL));
}

static void put_labels(struct writer *w, const struct context *context)
{
	buffer_putc(&w->line, '\t');
	spell_labels(&w->speller, &w->line, context->labels);
}

// Most rows' samples weigh the same, and their sum of squares goes unsaid.
static void put_squares(struct writer *w, const struct cost *cost)
{
	const double weight = (double)cost->weight;
	const double squares = round(MIN(cost->squares, weight * weight));
	const double even = cost_even_squares(cost);

	if (squares < 1 || fabs(squares - even) < 1 + even * 1e-9)
		put_word(w, NULL);
	else
		buffer_printf(&w->line, "\t%.0f", squares);
}

static void put_stack(struct writer *w)
{
	struct stack_text *text = &w->speller.stack;

	put_list(w, &text->names, text->has_names);
	put_list(w, &text->addresses, text->has_addresses);
}

static struct digest take_digest(struct writer *w, uint64_t seed)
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

static struct digest context_digest(struct writer *w, uint32_t index)
{
	const struct context *context = &w->prof->contexts.at[index];

	if (!is_known(w->contexts[index])) {
		put_setting(w, context);
		put_syscall(w, context);
		put_number(w, context->unwind);
		put_number(w, context->uncounted);
		if (context->labels)
			put_labels(w, context);
		if (context->span_ns)
			put_number(w, context->span_ns);
		w->contexts[index] = take_digest(w, context->arcs);
	}
	return w->contexts[index];
}

static struct digest location_digest(struct writer *w, uint32_t location)
{
	if (!is_known(w->locations[location])) {
		spell_new_stack(&w->speller);
		spell_location(&w->speller, location);
		put_stack(w);
		put_list(w, &w->speller.stack.frames, true);
		w->locations[location] = take_digest(w, 0);
		w->module_is_used[w->prof->locations.at[location].module] =
			true;
	}
	return w->locations[location];
}

static struct digest stack_digest(struct writer *w, uint32_t stack)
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

static void merge_batch(struct writer *w, const struct row *rows, size_t count)
{
	struct written_row keys[TABLE_BATCH];
	const struct cost *costs[TABLE_BATCH];
	uint32_t indexes[TABLE_BATCH];
	size_t kept = 0;

	for (const struct row *row = rows; row < rows + count; row++) {
		if (row_context(w->prof, row)->arcs && !row->cost.calls)
			continue;

		const struct digest both[] = { stack_digest(w, row->stack),
					       context_digest(w,
							      row->context) };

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

static void merge_rows(struct writer *w)
{
	const row_table *rows = &w->prof->rows;

	table_reserve(&w->rows, rows->len);
	for (size_t first = 0; first < rows->len; first += TABLE_BATCH)
		merge_batch(w, rows->at + first,
			    MIN(rows->len - first, TABLE_BATCH));
	table_drop_index(&w->rows);
}

static void write_row(struct writer *w, const struct row *row)
{
	const struct profile *prof = w->prof;
	const struct context *context = row_context(prof, row);
	const struct frame *leaf = stack_frame(prof, row->stack);

	for (uint32_t i = row->stack; i; i = prof->stacks.at[i].caller)
		vec_push(&w->path, prof->stacks.at[i].location);
	spell_new_stack(&w->speller);
	while (w->path.len)
		spell_location(&w->speller, w->path.at[--w->path.len]);
	if (context->uncounted && !context->arcs)
		buffer_putc(&w->line, '-');
	else
		buffer_put_u64(&w->line, row->cost.samples);
	put_number(w, row->cost.weight);
	put_number(w, row->cost.calls);
	put_setting(w, context);
	if (row->time_ns == TIME_UNKNOWN)
		put_word(w, NULL);
	else
		put_number(w, row->time_ns);
	put_name(w, prof->functions.at[leaf->function].name);
	put_name(w, prof->functions.at[leaf->function].module);
	put_name(w, leaf->file);
	if (leaf->file) {
		buffer_putc(&w->line, ':');
		buffer_put_u64(&w->line, leaf->line);
	}
	put_stack(w);
	put_word(w, reason_names[leaf->reason]);
	put_word(w, unwind_names[context->unwind]);
	put_syscall(w, context);
	put_list(w, &w->speller.stack.frames, w->speller.stack.has_names);
	put_labels(w, context);
	if (context->span_ns)
		put_number(w, context->span_ns);
	else
		put_word(w, NULL);
	put_squares(w, &row->cost);
	end_line(w);
}

struct place_in_order {
	uint64_t key;
	const struct written_row *written;
};

// The heaviest first, so that `head` shows what matters.
static void write_rows(struct writer *w)
{
	AUTO_VEC VEC(struct place_in_order) order = { 0 };

	vec_each (written, &w->rows)
		vec_push(&order, (struct place_in_order){ written->digest.low,
							  written });
	vec_sort_by(&order, key);
	vec_each (place, &order)
		place->key = ~place->written->row.cost.weight;
	vec_sort_by(&order, key);
	for (size_t i = 0; i < order.len && !ferror(w->out); i++) {
		// The rows are now in no order in memory.
		if (i + ROWS_AHEAD < order.len)
			__builtin_prefetch(
				&order.at[i + ROWS_AHEAD].written->row.stack);
		write_row(w, &order.at[i].written->row);
	}
}

static void put_pair(struct writer *w, const char *key, str_id value)
{
	if (!value)
		return;
	buffer_printf(&w->line, " %s=", key);
	spell_name(&w->speller, &w->line, value);
}

static bool is_nothing(const struct cost *cost)
{
	return !cost->samples && !cost->weight && !cost->calls;
}

typedef VEC(char *) line_vec;

static void keep_line(struct writer *w, line_vec *lines)
{
	vec_push(lines, buffer_take(&w->line));
}

static void list_events(struct writer *w, line_vec *lines)
{
	AUTO_FREE struct cost *totals =
		xcalloc(w->prof->events.len, sizeof(*totals));

	vec_each (row, &w->prof->rows)
		cost_add(&totals[row_context(w->prof, row)->event], &row->cost);
	for (uint32_t i = 1; i < w->prof->events.len; i++) {
		const struct event *event = &w->prof->events.at[i];
		const struct cost accounts[ACCOUNT_COUNT] = { totals[i],
							      event->filtered,
							      event->missing,
							      event->surplus };
		bool holds_any = false;

		buffer_puts(&w->line, "# event ");
		spell_event(&w->speller, &w->line, i);
		for (size_t account = 0; account < ACCOUNT_COUNT; account++) {
			const char *prefix = account_prefixes[account];
			const struct cost *cost = &accounts[account];

			holds_any |= !is_nothing(cost);
			if (account == ACCOUNT_ROWS || !is_nothing(cost))
				buffer_printf(&w->line,
					      " %ssamples=%" PRIu64
					      " %sweight=%" PRIu64
					      " %scalls=%" PRIu64,
					      prefix, cost->samples, prefix,
					      cost->weight, prefix,
					      cost->calls);
		}
		// A profile with no samples still says what it would have
		// counted.
		if (holds_any || is_nothing(&w->prof->total))
			keep_line(w, lines);
		w->line.len = 0;
	}
}

static void list_runs(struct writer *w, line_vec *lines)
{
	for (size_t i = 1; i < w->prof->runs.len; i++) {
		const struct run *run = &w->prof->runs.at[i];

		buffer_puts(&w->line, "# run ");
		spell_name(&w->speller, &w->line, run->name);
		buffer_printf(&w->line, " format=%s",
			      format_names[run->format]);
		put_pair(w, "about", run->about);
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if (fact_known(&run->facts, fact))
				buffer_printf(&w->line, " %s=%" PRIu64,
					      fact_names[fact],
					      fact_get(&run->facts, fact));
		keep_line(w, lines);
	}
}

static void list_modules(struct writer *w, line_vec *lines)
{
	for (uint32_t i = 1; i < w->prof->modules.len; i++) {
		const struct module *module = &w->prof->modules.at[i];

		if (!module->status &&
		    !(module->recorded_ns && w->module_is_used[i]))
			continue;
		buffer_puts(&w->line, "# module ");
		spell_module(&w->speller, &w->line, i);
		if (module->recorded_ns)
			buffer_printf(&w->line, " recorded_ns=%" PRIu64,
				      module->recorded_ns);
		buffer_printf(&w->line, " status=%s",
			      binary_status_names[module->status]);
		put_pair(w, "binary", module->binary);
		put_pair(w, "refusal", module->refusal);
		put_pair(w, "package", module->package);
		for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
			if (module_has(module, trait))
				buffer_printf(&w->line, " %s=1",
					      trait_names[trait]);
		keep_line(w, lines);
	}
}

static int compare_lines(const void *a, const void *b, void *context)
{
	(void)context;
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void write_notes(struct writer *w)
{
	AUTO_VEC line_vec lines = { 0 };

	list_events(w, &lines);
	list_runs(w, &lines);
	list_modules(w, &lines);
	vec_sort(&lines, compare_lines, NULL);
	fputs("# " SAMPLES_SIGNATURE " " SAMPLES_VERSION "\n", w->out);
	vec_each (line, &lines) {
		fprintf(w->out, "%s\n", *line);
		free(*line);
	}
	fputs("# fields samples weight calls event state run thread time "
	      "function module line stack addresses reason unwind syscall "
	      "frames labels span squares\n",
	      w->out);
}

void samples_write(const struct profile *prof, FILE *out)
{
	SCOPED(writer_clear)
	struct writer w = {
		.prof = prof,
		.out = out,
		.speller.prof = prof,
		.locations =
			xcalloc(prof->locations.len, sizeof(struct digest)),
		.stacks = xcalloc(prof->stacks.len, sizeof(struct digest)),
		.contexts = xcalloc(prof->contexts.len, sizeof(struct digest)),
		.module_is_used = xcalloc(prof->modules.len, sizeof(bool)),
	};

	merge_rows(&w);
	write_notes(&w);
	write_rows(&w);
}
