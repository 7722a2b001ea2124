#include "analysis/call_tree.h"

#include "analysis/paths.h"
#include "analysis/reshape.h"
#include "analysis/tree_estimate.h"
#include "analysis/tree_prune.h"
#include "model/own_code.h"
#include "model/runtime.h"

void call_tree_clear(struct call_tree *tree)
{
	vec_clear(&tree->nodes);
	graph_clear(&tree->graph);
	tally_free(TAKE(tree->own_tally));
	captions_clear(&tree->captions);
	profile_free(TAKE(tree->view));
}

// A stripped runtime starts threads in functions that have no names.
static bool may_start_threads(const struct profile *prof, uint32_t frame)
{
	const struct frame *at = &prof->frames.at[frame];
	const enum runtime_module runtime =
		at->reason ? runtime_module(profile_text(
				     prof,
				     prof->functions.at[at->function].module))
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

		if (hidden[frame] &&
		    strstr(function_name(prof, prof->frames.at[frame].function),
			   "::"))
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

		has_begun[i] =
			has_begun[prof->stacks.at[i].caller] || !hidden[frame];
		if (has_begun[i] && prof->frames.at[frame].reason)
			hidden[frame] = false;
	}
	show_inlined_starts(prof, kinds, hidden);
	vec_each (row, &prof->rows)
		hidden[stack_location(prof, row->stack)->frame] = false;
	return reshape_hide(prof, hidden);
}

struct tree_builder {
	const struct profile *prof;
	struct call_tree *tree;
	// The nodes of the current path, from the top one on.
	u32_vec path;
};

static void add_path(void *context, const struct path_step *step)
{
	struct tree_builder *b = context;
	const struct caption *caption =
		&b->tree->captions.list.at[step->caption];
	struct call_node node = { .caption = caption->text,
				  .function = caption->function,
				  .parent = b->path.at[step->depth] };

	vec_each (row, step->rows)
		cost_add(&node.self, &b->prof->rows.at[*row].cost);
	node.total = node.self;
	b->path.len = step->depth + 1;
	vec_push(&b->path, (uint32_t)b->tree->nodes.len);
	vec_push(&b->tree->nodes, node);
}

static void measure(struct call_tree *tree,
		    const struct call_tree_request *request)
{
	AUTO(profile_free) struct profile *view = view_of(tree->view);

	if (request->inverted)
		view_replace(&view, reshape_invert(view));
	if (request->wanted)
		view_replace(&view, reshape_start_at(view, request->wanted));

	struct tree_builder b = { view, .tree = tree };

	tree->captions = captions_sorted(view, NAMING_DISTINCT);
	vec_push(&b.path, 0);
	paths_walk(view, request->event, &tree->captions, add_path, &b);
	vec_clear(&b.path);
	for (size_t i = tree->nodes.len - 1; i; i--)
		cost_add(&tree->nodes.at[tree->nodes.at[i].parent].total,
			 &tree->nodes.at[i].total);
}

struct call_tree call_tree_of(const struct profile *prof,
			      const struct call_tree_request *request)
{
	struct call_tree tree = { 0 };
	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	tree.view = without_startup(prof, kinds, request->wanted);
	tree.own_tally =
		tally_new(prof, &(struct query){ .event = request->event });
	tree.tally = tree.own_tally;

	const struct event_summary *event = &tree.tally->events[request->event];

	if (event->has_stacks) {
		tree.own_tally->totals = TOTALS_MEASURED;
	} else {
		tree.graph =
			graph_of(tree.view, request->event, NAMING_DISTINCT);
		tree.tally = tree.graph.calls->tally;
	}
	vec_extend(&tree.nodes, 1);
	if (tree.graph.is_estimated)
		tree_estimate(&tree.graph, request, &tree.nodes);
	else
		measure(&tree, request);
	tree_prune(&tree, kinds, request);
	return tree;
}
