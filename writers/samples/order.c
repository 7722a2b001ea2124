#include "writers/samples/order.h"

#define GATHERED_ROWS ((size_t)1 << 15)

void row_order_clear(struct row_order *order)
{
	vec_clear(&order->merged);
	vec_clear(&order->list);
}

static uint64_t hash_text(struct span text, uint64_t seed)
{
	return hash_bytes(text.at, text.len, seed);
}

static uint64_t hash_context(struct row_formatter *f, uint32_t index)
{
	const struct context *context = &f->prof->contexts.at[index];
	uint64_t hash = context->arcs ? 2 : context->uncounted;

	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++)
		hash = hash_text(formatted_context(f, index, context_fields[i]),
				 hash);
	return hash;
}

// By context, a number that those of equal text share, for the caller to free.
static uint32_t *rank_contexts(struct row_formatter *f)
{
	const struct profile *prof = f->prof;
	uint32_t *ranks = xcalloc(prof->contexts.len, sizeof(*ranks));
	AUTO_VEC keyed_index_vec by_hash = { 0 };
	uint32_t rank = 0;

	vec_each (row, &prof->rows) {
		if (!ranks[row->context])
			vec_push(&by_hash, { hash_context(f, row->context),
					     row->context });
		ranks[row->context] = 1;
	}
	sort_keyed(&by_hash);
	vec_each (each, &by_hash) {
		rank += each != by_hash.at && each->key != each[-1].key;
		ranks[each->index] = rank;
	}
	return ranks;
}

static uint64_t hash_location(struct row_formatter *f, uint32_t index)
{
	formatter_start_stack(f);
	formatter_add_location(f, index);

	uint64_t hash = hash_text(buffer_span(&f->stack.names), 0);

	hash = hash_text(buffer_span(&f->stack.addresses), hash);
	return hash_text(buffer_span(&f->stack.frames), hash);
}

// By location, the hash of its text if a used stack has it. It marks those
// stacks' callers as used too. The caller frees the result.
static uint64_t *hash_locations(struct row_formatter *f, uint32_t *is_used)
{
	const struct profile *prof = f->prof;
	uint64_t *hashes = xcalloc(prof->locations.len, sizeof(*hashes));

	for (size_t i = prof->stacks.len; --i;) {
		is_used[prof->stacks.at[i].caller] |= is_used[i];
		hashes[prof->stacks.at[i].location] |= is_used[i];
	}
	for (uint32_t i = 0; i < prof->locations.len; i++)
		if (hashes[i])
			hashes[i] = hash_location(f, i);
	return hashes;
}

// A stack whose location is a hash, so that stacks of equal text are one node.
struct stack_node {
	uint64_t location;
	uint32_t caller;
	// Not part of the key: how many nodes are below it, how many of those
	// have a rank, and its own.
	uint32_t below, ranked, rank;
};

// Takes whether each stack is used, and leaves there its place in a walk of the
// tree, with callers first and siblings in the order of their hashes.
static void rank_stacks(struct row_formatter *f, uint32_t *stacks)
{
	const struct profile *prof = f->prof;
	AUTO_FREE uint64_t *locations = hash_locations(f, stacks);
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

// The indexes of the rows that are written, by stack, context and time. Rows
// that have the same stack and context get the same key.
static keyed_index_vec rows_by_text(struct row_formatter *f)
{
	const struct profile *prof = f->prof;
	const struct row *rows = prof->rows.at;
	AUTO_FREE uint32_t *stacks = xcalloc(prof->stacks.len, sizeof(*stacks));
	AUTO_FREE uint32_t *contexts = rank_contexts(f);
	keyed_index_vec list = { 0 };

	for (size_t i = 0; i < prof->rows.len; i++) {
		if (row_context(prof, &rows[i])->arcs &&
		    !cost_is_of_calls(&rows[i].cost))
			continue;
		stacks[rows[i].stack] = true;
		vec_push(&list, { rows[i].time_ns, i });
	}
	rank_stacks(f, stacks);
	sort_keyed(&list);
	vec_each (each, &list)
		each->key = (uint64_t)stacks[rows[each->index].stack] << 32 |
			    contexts[rows[each->index].context];
	sort_keyed(&list);
	return list;
}

static const struct row *row_of(const struct row_order *order, size_t index)
{
	const row_table *rows = &order->prof->rows;

	return index < rows->len ? &rows->at[index]
				 : &order->merged.at[index - rows->len];
}

struct row_order row_order_of(struct row_formatter *f)
{
	const row_table *rows = &f->prof->rows;
	struct row_order order = { f->prof, .list = rows_by_text(f) };
	// By row, whether it has any weight. Rows of counted calls have none,
	// and this saves fetching each of them from memory below.
	AUTO_FREE bool *weighs = xcalloc(rows->len, sizeof(*weighs));
	size_t kept = 0;

	for (size_t i = 0; i < rows->len; i++)
		weighs[i] = rows->at[i].cost.weight;
	vec_each (each, &order.list) {
		struct keyed_index *last = &order.list.at[kept - !!kept];

		if (!kept || each->key != last->key ||
		    rows->at[each->index].time_ns !=
			    row_of(&order, last->index)->time_ns) {
			order.list.at[kept++] = *each;
			continue;
		}
		if (last->index < rows->len) {
			vec_push(&order.merged, rows->at[last->index]);
			last->index = rows->len + order.merged.len - 1;
		}
		cost_add(&vec_last(&order.merged).cost,
			 &rows->at[each->index].cost);
	}
	order.list.len = kept;
	vec_each (each, &order.list)
		each->key = each->index < rows->len && !weighs[each->index]
				    ? UINT64_MAX
				    : ~row_of(&order, each->index)->cost.weight;
	sort_keyed(&order.list);
	return order;
}

void row_order_gather(void *context)
{
	struct row_gathering *batch = context;
	const struct row_order *order = batch->order;
	const struct keyed_index *next = order->list.at;
	const size_t first = batch->first;
	const size_t count = MIN(order->list.len - first, GATHERED_ROWS);

	vec_reserve(&batch->rows, count);
	batch->rows.len = count;

	struct row *rows = batch->rows.at;

	for (size_t i = 0; i < count; i++)
		rows[i] = *row_of(order, next[first + i].index);
}
