#include "writers/samples/order.h"

// The texts of the locations and contexts that rows use.
struct entry_texts {
	struct strings all;
	// By index: the id of its text, and later its rank; zero if unused.
	uint32_t *locations, *contexts;
	struct buffer text;
};

static void entry_texts_clear(struct entry_texts *texts)
{
	strings_clear(&texts->all);
	free(texts->locations);
	free(texts->contexts);
	buffer_clear(&texts->text);
}

void row_order_clear(struct row_order *order)
{
	vec_clear(&order->rows);
	vec_clear(&order->list);
}

static void add_context(struct entry_texts *texts, struct row_formatter *f,
			uint32_t index)
{
	const struct context *context = &f->prof->contexts.at[index];

	texts->text.len = 0;
	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++) {
		put_span(&texts->text,
			 formatted_context(f, index, context_fields[i]));
		buffer_putc(&texts->text, '\t');
	}
	buffer_put_u64(&texts->text, context->arcs ? 2 : context->uncounted);
	texts->contexts[index] =
		strings_intern(&texts->all, buffer_span(&texts->text));
}

static void add_location(struct entry_texts *texts, struct row_formatter *f,
			 uint32_t index)
{
	const struct buffer *lists[] = { &f->stack.names, &f->stack.addresses,
					 &f->stack.frames };

	formatter_start_stack(f);
	formatter_add_location(f, index);
	texts->text.len = 0;
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		put_span(&texts->text, buffer_span(lists[i]));
		buffer_putc(&texts->text, '\t');
	}
	texts->locations[index] =
		strings_intern(&texts->all, buffer_span(&texts->text));
}

static int compare_texts(const void *a, const void *b, void *all)
{
	return strcmp(strings_get(all, *(const str_id *)a).at,
		      strings_get(all, *(const str_id *)b).at);
}

static void rank_texts(struct entry_texts *texts, const struct profile *prof)
{
	const size_t count = strings_count(&texts->all);
	AUTO_FREE uint32_t *ranks = xcalloc(count, sizeof(*ranks));
	AUTO_VEC u32_vec ids = { 0 };

	for (str_id id = 0; id < count; id++)
		vec_push(&ids, id);
	vec_sort(&ids, compare_texts, &texts->all);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[ids.at[rank]] = rank;
	for (size_t i = 0; i < prof->locations.len; i++)
		texts->locations[i] = ranks[texts->locations[i]];
	for (size_t i = 0; i < prof->contexts.len; i++)
		texts->contexts[i] = ranks[texts->contexts[i]];
}

// A stack whose location is a rank, so that stacks of equal text are one node.
struct stack_node {
	uint32_t caller, location;
	// Not part of the key: how many nodes are below it, how many of those
	// have a rank, and its own.
	uint32_t below, ranked, rank;
};

// Takes whether each stack is used, and leaves there its place in a walk of the
// tree, with callers first and siblings in the order of their locations.
static void rank_stacks(const struct profile *prof, const uint32_t *locations,
			uint32_t *stacks)
{
	AUTO_TABLE TABLE(struct stack_node) tree = { 0 };
	AUTO_VEC keyed_index_vec by_location = { 0 };

	stacks[0] =
		table_intern_before(&tree, &(struct stack_node){ 0 }, below);
	for (size_t i = 1; i < prof->stacks.len; i++) {
		const struct stack_node node = {
			.caller = stacks[prof->stacks.at[i].caller],
			.location = locations[prof->stacks.at[i].location]
		};

		if (stacks[i])
			stacks[i] = table_intern_before(&tree, &node, below);
	}
	for (size_t i = tree.len; --i;) {
		tree.at[tree.at[i].caller].below += 1 + tree.at[i].below;
		vec_push(&by_location, { tree.at[i].location, i });
	}
	sort_keyed(&by_location);
	vec_each (each, &by_location) {
		struct stack_node *node = &tree.at[each->index];

		node->rank = 1 + tree.at[node->caller].ranked;
		tree.at[node->caller].ranked += 1 + node->below;
	}
	vec_each (node, &tree)
		node->rank += tree.at[node->caller].rank;
	for (size_t i = 0; i < prof->stacks.len; i++)
		stacks[i] = tree.at[stacks[i]].rank;
}

// The profile's rows by time within stack and context, which are their key.
static keyed_index_vec rows_by_text(struct row_formatter *f)
{
	const struct profile *prof = f->prof;
	AUTO_FREE uint32_t *stacks = xcalloc(prof->stacks.len, sizeof(*stacks));
	SCOPED(entry_texts_clear)
	struct entry_texts texts = {
		.locations = xcalloc(prof->locations.len, sizeof(uint32_t)),
		.contexts = xcalloc(prof->contexts.len, sizeof(uint32_t)),
	};
	keyed_index_vec list = { 0 };

	vec_each (row, &prof->rows) {
		if (row_context(prof, row)->arcs && !row->cost.calls)
			continue;
		stacks[row->stack] = true;
		if (!texts.contexts[row->context])
			add_context(&texts, f, row->context);
		vec_push(&list,
			 { row->time_ns, (size_t)(row - prof->rows.at) });
	}
	for (size_t i = prof->stacks.len; --i;) {
		const struct stack *stack = &prof->stacks.at[i];

		stacks[stack->caller] |= stacks[i];
		if (stacks[i] && !texts.locations[stack->location])
			add_location(&texts, f, stack->location);
	}
	rank_texts(&texts, prof);
	rank_stacks(prof, texts.locations, stacks);
	sort_keyed(&list);
	vec_each (each, &list) {
		const struct row *row = &prof->rows.at[each->index];

		each->key = (uint64_t)stacks[row->stack] << 32 |
			    texts.contexts[row->context];
	}
	sort_keyed(&list);
	return list;
}

struct row_order row_order_of(struct row_formatter *f)
{
	struct row_order order = { .list = rows_by_text(f) };

	vec_reserve(&order.rows, order.list.len);
	vec_each (each, &order.list) {
		const struct row *row = &f->prof->rows.at[each->index];
		const size_t last = order.rows.len - 1;

		if (order.rows.len && each->key == each[-1].key &&
		    row->time_ns == order.rows.at[last].time_ns)
			cost_add(&order.rows.at[last].cost, &row->cost);
		else
			vec_push(&order.rows, *row);
	}
	order.list.len = order.rows.len;
	for (size_t i = 0; i < order.rows.len; i++)
		order.list.at[i] =
			(struct keyed_index){ ~order.rows.at[i].cost.weight,
					      i };
	sort_keyed(&order.list);
	return order;
}
