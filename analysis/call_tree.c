#include "analysis/call_tree.h"

#include "analysis/reshape.h"
#include "analysis/tree_estimate.h"
#include "model/own_code.h"
#include "model/runtime.h"

// The layer of an event's stacks that were cut or guessed.
#define CUT_LAYER(which) (MOST_EVENTS + (which))

void call_tree_clear(struct call_tree *tree)
{
	tree_clear(&tree->tree);
	vec_clear(&tree->branches);
	vec_clear(&tree->processes);
	free(TAKE(tree->kinds));
	tally_free(TAKE(tree->tally));
	captions_clear(&tree->captions);
	graph_clear(&tree->graph);
	profile_free(TAKE(tree->view));
}

// A stripped runtime starts threads in functions that have no names.
static bool may_start_threads(const struct profile *prof, uint32_t frame)
{
	const struct frame *at = &prof->frames.at[frame];
	const enum runtime_module runtime =
		at->reason ? runtime_module(function_module(prof, at->function))
			   : RUNTIME_NONE;

	return runtime == RUNTIME_LIBC || runtime == RUNTIME_OPENMP;
}

// In a stripped program, _start is known by what it calls.
static void hide_unnamed_start(const struct profile *prof, bool *hidden)
{
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t caller = prof->stacks.at[i].caller;

		if (caller && !prof->stacks.at[caller].caller &&
		    stack_frame(prof, caller)->reason &&
		    runtime_has_role(
			    span_of(function_name(
				    prof, stack_frame(prof, i)->function)),
			    ROLE_LIBC_LANDMARK))
			hidden[stack_location(prof, caller)->frame] = true;
	}
}

// A thread's function may be inlined into the template that starts it, which
// then calls libraries in its place, and is all that holds their branches
// together.
static void show_inlined_starts(const struct profile *prof,
				const uint8_t *kinds, bool *hidden)
{
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t caller = prof->stacks.at[i].caller;

		if (!caller ||
		    kinds[stack_frame(prof, i)->function] != CODE_SYSTEM)
			continue;

		const uint32_t frame = stack_location(prof, caller)->frame;

		if (hidden[frame] && strstr(frame_name(prof, frame), "::"))
			hidden[frame] = false;
	}
}

// Start-up frames stay where they were sampled, or asked for. One without a
// name is taken for such only if it never has another kind of caller.
static struct profile *without_startup(const struct profile *prof,
				       const uint8_t *kinds, const bool *wanted)
{
	AUTO_FREE bool *hidden = xcalloc(prof->frames.len, sizeof(*hidden));
	AUTO_FREE bool *has_begun =
		xcalloc(prof->stacks.len, sizeof(*has_begun));

	hide_unnamed_start(prof, hidden);
	for (uint32_t i = 1; i < prof->frames.len; i++)
		hidden[i] = (hidden[i] ||
			     frame_code_kind(prof, kinds, i) == CODE_ENTRY ||
			     may_start_threads(prof, i)) &&
			    !(wanted && wanted[prof->frames.at[i].function]);
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t frame = stack_location(prof, i)->frame;

		has_begun[i] = has_begun[prof->stacks.at[i].caller] ||
			       (!hidden[frame] &&
				prof->frames.at[frame].kind != FRAME_KEY);
		if (has_begun[i] && prof->frames.at[frame].reason)
			hidden[frame] = false;
	}
	show_inlined_starts(prof, kinds, hidden);
	vec_each (row, &prof->rows)
		hidden[stack_location(prof, row->stack)->frame] = false;
	return reshape_hide(prof, hidden);
}

// `nodes` has the node at which each row ends.
static void count_processes(struct call_tree *tree, const struct profile *view,
			    const uint32_t *nodes)
{
	AUTO_TABLE TABLE(uint64_t) seen = { 0 };

	for (size_t i = 0; i < view->rows.len; i++) {
		uint32_t node = nodes[i];

		for (uint32_t stack = view->rows.at[i].stack; node;
		     stack = view->stacks.at[stack].caller)
			frame_each (at, view,
				    stack_location(view, stack)->frame) {
				const struct frame *frame =
					&view->frames.at[at];
				const uint64_t key = (uint64_t)node << 32 | at;
				const size_t known = seen.len;

				if (frame->kind == FRAME_KEY && frame->line &&
				    table_intern(&seen, &key) == known) {
					vec_extend(&tree->processes,
						   (size_t)node + 1);
					tree->processes.at[node]++;
				}
				node = tree->tree.nodes.at[node].parent;
			}
	}
}

static void measure_event(struct call_tree *tree, const struct profile *view,
			  size_t which, bool is_keyed)
{
	const uint32_t event = tree->tally->query.events[which];
	const struct profile *prof = tree->tally->prof;
	AUTO_FREE uint32_t *nodes = tree_add_paths(&tree->tree, view, event,
						   tree->captions.of_function);

	if (is_keyed && !which)
		count_processes(tree, view, nodes);
	for (size_t i = 0; i < view->rows.len; i++) {
		const struct row *row = &view->rows.at[i];

		if (!nodes[i])
			continue;
		cost_add(&tree_cost_at(&tree->tree, which, nodes[i])->self,
			 &row->cost);
		if (context_is_cut(row_context(view, row)))
			cost_add(&tree_cost_at(&tree->tree, CUT_LAYER(which),
					       nodes[i])
					  ->self,
				 &row->cost);
	}
	vec_each (row, &prof->rows)
		if (row_is_of(prof, row, event) &&
		    row_may_lack_callers(prof, row))
			tree->incomplete[which] += row->cost.weight;
}

static bool cut_light_row(void *is_light, struct profile *view, struct row *row)
{
	const uint32_t leaf = view->stacks.at[row->stack].location;

	if (((const bool *)is_light)[stack_frame(view, row->stack)->function])
		row->stack = profile_stack(view, 0, leaf);
	return true;
}

// Inverting takes long. Where only so many nodes are shown, a root that is
// lighter than as many others needs no callers.
static struct profile *cut_light_roots(const struct call_tree *tree,
				       const struct profile *base, size_t most)
{
	const uint32_t *of_function = tree->captions.of_function;
	const size_t count = tree->captions.list.len;

	if (count <= most + 1)
		return view_of(base);

	AUTO_FREE uint64_t *weights = xcalloc(count, sizeof(*weights));
	AUTO_FREE uint64_t *sorted = xcalloc(count, sizeof(*sorted));
	AUTO_FREE bool *is_light = xcalloc(base->functions.len, sizeof(bool));

	vec_each (row, &base->rows)
		if (row_is_of(base, row, tree->tally->query.event))
			weights[of_function[stack_frame(base, row->stack)
						    ->function]] +=
				row->cost.weight;
	memcpy(sorted, weights, count * sizeof(*sorted));
	sort_by_u64_(sorted, count, sizeof(*sorted), 0);
	for (size_t i = 0; i < base->functions.len; i++)
		is_light[i] =
			weights[of_function[i]] < sorted[count - most - 1];
	return view_reshaped(base, cut_light_row, is_light);
}

static void measure(struct call_tree *tree, const struct tree_shape *shape)
{
	AUTO(profile_free) struct profile *view = view_of(tree->view);

	if (!shape->wanted)
		tree->captions = captions_sorted(view, NAMING_DISTINCT);
	if (shape->inverted && shape->most_nodes && !shape->wanted &&
	    query_event_count(&tree->tally->query) == 1)
		view_replace(&view,
			     cut_light_roots(tree, view, shape->most_nodes));
	if (shape->inverted)
		view_replace(&view, reshape_invert(view));
	if (shape->wanted) {
		view_replace(&view, reshape_start_at(view, shape->wanted));
		tree->captions = captions_sorted(view, NAMING_DISTINCT);
	}
	for (size_t i = 0; i < query_event_count(&tree->tally->query); i++)
		measure_event(tree, view, i, shape->is_keyed);
	tree_sum(&tree->tree);
}

struct call_tree call_tree_of(const struct profile *prof,
			      const struct query *query,
			      const struct tree_shape *shape)
{
	struct call_tree tree = { .tally = tally_of_events(prof, query),
				  .kinds = code_kinds(prof) };

	tree.view = without_startup(prof, tree.kinds, shape->wanted);
	if (tree.tally->events[query->event].has_stacks || shape->is_keyed) {
		tree.tally->totals = TOTALS_MEASURED;
	} else {
		tree.graph = graph_of(tree.view, query->event, NAMING_DISTINCT);
		// Where arcs were measured, longer paths still were not.
		tree.graph.is_estimated |=
			callgraph_is_stated(tree.graph.calls) &&
			tree.graph.arcs.len;
		tree.tally->totals = tree.graph.is_estimated ? TOTALS_ESTIMATED
							     : TOTALS_UNKNOWN;
		tree.tally->uncalled_weight =
			tree.graph.calls->tally->uncalled_weight;
	}
	if (tree.graph.is_estimated) {
		tree.captions = captions_sorted(tree.view, NAMING_DISTINCT);
		tree_estimate(&tree, shape);
	} else {
		measure(&tree, shape);
	}
	tree.whole_nodes = tree.tree.nodes.len;
	call_tree_prune(&tree, shape);
	return tree;
}

// A stack that was cut may belong below any node, and one that is in a node may
// belong to the same function on another path.
struct amount call_tree_amount(const struct call_tree *tree, uint32_t node,
			       size_t which, bool is_total)
{
	const struct tally *tally = tree->tally;
	const struct node_cost *all = tree_cost(&tree->tree, which, node);
	const struct node_cost *cuts =
		tree_cost(&tree->tree, CUT_LAYER(which), node);
	const struct cost *cost = is_total ? &all->total : &all->self;
	const uint64_t cut = is_total ? cuts->total.weight : cuts->self.weight;

	return (struct amount){ &tally->events[tally->query.events[which]],
				*cost, cost->weight - cut,
				cost->weight - cut + tree->incomplete[which] };
}
