#include "writers/samples/order.h"

struct ordering {
	const struct profile *prof;
	struct speller *speller;
	struct buffer text;
	// Whether a row has it, or one that it calls.
	bool *stack_is_used;
	// Of their text. A context's is zero until it is needed.
	struct digest *stacks, *contexts;
};

static void ordering_clear(struct ordering *o)
{
	buffer_clear(&o->text);
	free(o->stack_is_used);
	free(o->stacks);
	free(o->contexts);
}

void row_order_clear(struct row_order *order)
{
	vec_clear(&order->list);
	vec_clear(&order->sums);
}

static struct digest take_digest(struct buffer *text, uint64_t seed)
{
	const struct digest digest = digest_bytes(text->at, text->len, seed);

	text->len = 0;
	return digest;
}

static struct digest join_digests(struct digest first, struct digest second,
				  uint64_t seed)
{
	const struct digest both[] = { first, second };

	return digest_bytes(both, sizeof(both), seed);
}

// It decides the order of rows of equal weight, which stays as it is for rows
// that have none of the later fields.
static struct digest context_digest(struct ordering *o, uint32_t index)
{
	const struct context *context = &o->prof->contexts.at[index];
	struct digest *digest = &o->contexts[index];

	if (digest->low || digest->high)
		return *digest;
	spell_context_fields(o->speller, &o->text, context, FIELD_EVENT,
			     FIELD_THREAD);
	spell_context_fields(o->speller, &o->text, context, FIELD_SYSCALL,
			     FIELD_SYSCALL);
	spell_number(&o->text, context->unwind);
	spell_number(&o->text, context->uncounted);
	if (context->labels || context->span_ns)
		spell_context_fields(o->speller, &o->text, context,
				     FIELD_LABELS, FIELD_SPAN);
	*digest = take_digest(&o->text, context->arcs);
	return *digest;
}

static struct digest location_digest(struct ordering *o, uint32_t location)
{
	const struct stack_text *stack = &o->speller->stack;

	spell_new_stack(o->speller);
	spell_location(o->speller, location);
	spell_list(&o->text, &stack->names, stack->state.has_names);
	spell_list(&o->text, &stack->addresses, stack->state.has_addresses);
	spell_list(&o->text, &stack->frames, true);
	return take_digest(&o->text, 0);
}

// Each table is read in its order, which spares most waits for memory.
static void digest_stacks(struct ordering *o)
{
	const struct profile *prof = o->prof;
	const struct stack *stacks = prof->stacks.at;
	AUTO_FREE bool *location_is_used =
		xcalloc(prof->locations.len, sizeof(bool));
	AUTO_FREE struct digest *locations =
		xcalloc(prof->locations.len, sizeof(*locations));

	for (size_t i = prof->stacks.len; --i;) {
		o->stack_is_used[stacks[i].caller] |= o->stack_is_used[i];
		location_is_used[stacks[i].location] |= o->stack_is_used[i];
	}
	for (uint32_t i = 0; i < prof->locations.len; i++)
		if (location_is_used[i])
			locations[i] = location_digest(o, i);
	for (size_t i = 1; i < prof->stacks.len; i++) {
		prefetch(&locations[stacks[MIN(i + 16, prof->stacks.len - 1)]
					    .location]);
		if (o->stack_is_used[i])
			o->stacks[i] =
				join_digests(o->stacks[stacks[i].caller],
					     locations[stacks[i].location], 0);
	}
}

static struct digest row_digest(struct ordering *o, const struct row *row)
{
	return join_digests(o->stacks[row->stack],
			    context_digest(o, row->context), row->time_ns);
}

// A stack in the tree of those that differ in their text.
struct tree_node {
	// The first stack with that text, which alone is in the tree; zero if
	// no row needs it.
	uint32_t first;
	// How many nodes are below it, and how many of those have a rank.
	uint32_t below, ranked;
	uint32_t rank;
};

// A used stack's rank is its place in a walk of the tree, callers first and
// siblings by their digests. For the caller to free.
static struct tree_node *rank_stacks(const struct ordering *o)
{
	const struct stack *stacks = o->prof->stacks.at;
	const size_t count = o->prof->stacks.len;
	struct tree_node *nodes = xcalloc(count, sizeof(*nodes));
	AUTO_VEC keyed_index_vec by_digest = { 0 };
	size_t first = 0;

	vec_reserve(&by_digest, count);
	for (size_t i = 1; i < count; i++)
		if (o->stack_is_used[i])
			vec_push(&by_digest, { o->stacks[i].low, i });
	sort_keyed(&by_digest);
	vec_each (each, &by_digest) {
		if (!first || each->key != each[-1].key ||
		    o->stacks[each->index].high != o->stacks[first].high)
			first = each->index;
		nodes[each->index].first = (uint32_t)first;
	}
	for (size_t i = count; --i;)
		if (nodes[i].first == i)
			nodes[nodes[stacks[i].caller].first].below +=
				1 + nodes[i].below;
	vec_each (each, &by_digest) {
		struct tree_node *node = &nodes[each->index];
		struct tree_node *caller =
			&nodes[nodes[stacks[each->index].caller].first];

		if (node->first != each->index)
			continue;
		node->rank = 1 + caller->ranked;
		caller->ranked += 1 + node->below;
	}
	for (size_t i = 1; i < count; i++)
		nodes[i].rank =
			nodes[i].first == i
				? nodes[i].rank + nodes[stacks[i].caller].rank
				: nodes[nodes[i].first].rank;
	return nodes;
}

static void add_to_row(struct row_order *order, size_t place,
		       const struct row *row)
{
	const size_t row_count = order->prof->rows.len;
	size_t *index = &order->list.at[place].index;

	if (*index < row_count) {
		vec_push(&order->sums, *row_order_at(order, place));
		*index = row_count + order->sums.len - 1;
	}
	cost_add(&order->sums.at[*index - row_count].cost, &row->cost);
}

// Rows of one key go by their digests. Those that say the same become one,
// though they differ in the profile.
static void settle_ties(struct ordering *o, struct row_order *order)
{
	struct keyed_index *all = order->list.at;
	size_t kept = 0;

	for (size_t first = 0, end = 0; first < order->list.len; first = end) {
		while (end < order->list.len && all[end].key == all[first].key)
			end++;
		if (end - first > 1) {
			for (size_t i = first; i < end; i++)
				all[i].key =
					row_digest(o, row_order_at(order, i))
						.high;
			sort_keyed(&(keyed_index_vec){ all + first, end - first,
						       0 });
		}
		all[kept++] = all[first];
		for (size_t i = first + 1; i < end; i++)
			if (all[i].key == all[kept - 1].key)
				add_to_row(order, kept - 1,
					   row_order_at(order, i));
			else
				all[kept++] = all[i];
	}
	order->list.len = kept;
}

static void key_by_text(struct ordering *o, struct row_order *order)
{
	AUTO_FREE struct tree_node *nodes = NULL;

	vec_each (each, &order->list) {
		const struct row *row = &o->prof->rows.at[each->index];

		if (row->time_ns == TIME_UNKNOWN) {
			each->key = row_digest(o, row).low;
			continue;
		}
		nodes = nodes ?: rank_stacks(o);
		each->key = (uint64_t)nodes[row->stack].rank << 32 |
			    (uint32_t)(row->time_ns / NS_PER_MS);
	}
}

struct row_order row_order_of(struct speller *speller)
{
	const struct profile *prof = speller->prof;
	struct row_order order = { .prof = prof };
	SCOPED(ordering_clear)
	struct ordering o = {
		.prof = prof,
		.speller = speller,
		.stack_is_used = xcalloc(prof->stacks.len, sizeof(bool)),
		.stacks = xcalloc(prof->stacks.len, sizeof(struct digest)),
		.contexts = xcalloc(prof->contexts.len, sizeof(struct digest)),
	};

	vec_reserve(&order.list, prof->rows.len);
	for (size_t i = 0; i < prof->rows.len; i++) {
		if (!row_is_written(prof, &prof->rows.at[i]))
			continue;
		o.stack_is_used[prof->rows.at[i].stack] = true;
		vec_push(&order.list, { 0, i });
	}
	digest_stacks(&o);
	key_by_text(&o, &order);
	sort_keyed(&order.list);
	settle_ties(&o, &order);
	for (size_t i = 0; i < order.list.len; i++)
		order.list.at[i].key = ~row_order_at(&order, i)->cost.weight;
	sort_keyed(&order.list);
	return order;
}
