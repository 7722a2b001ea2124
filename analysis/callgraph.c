#include "analysis/callgraph.h"

#include "analysis/components.h"
#include "analysis/inclusive.h"
#include "analysis/walk.h"

static void clear_arcs(struct callgraph *graph)
{
	table_clear(&graph->arcs);
	free(graph->cycle);
}

void callgraph_free(struct callgraph *graph)
{
	if (!graph)
		return;
	clear_arcs(graph);
	tally_free(graph->tally);
	free(graph);
}

static uint32_t arc_between(struct callgraph *graph, uint32_t caller,
			    uint32_t callee)
{
	const struct call_arc arc = { .caller = caller, .callee = callee };

	return table_intern_before(&graph->arcs, &arc, cost);
}

// Those of at most TABLE_BATCH rows. Each step is taken for all of them, so
// that its waits for memory overlap.
static bool add_arcs_of_rows(struct callgraph *graph, const struct row *rows,
			     size_t count)
{
	struct tally *tally = graph->tally;
	const struct profile *prof = tally->prof;
	const struct row *taken[TABLE_BATCH];
	uint32_t frames[TABLE_BATCH], found[TABLE_BATCH];
	struct call_arc arcs[TABLE_BATCH];
	size_t len = 0;
	bool has_callers = false;

	for (const struct row *row = rows; row < rows + count; row++)
		if (row_context(prof, row)->arcs &&
		    (row->cost.calls || prof->stacks.at[row->stack].caller) &&
		    row_is_of(tally->prof, row, tally->query.event) &&
		    !tally_is_inner_arc(tally, row))
			taken[len++] = row;
	if (!len)
		return false;
	for (size_t i = 0; i < len; i++)
		frames[i] =
			stack_location(prof,
				       prof->stacks.at[taken[i]->stack].caller)
				->frame;
	for (size_t i = 0; i < len; i++) {
		const struct row *row = taken[i];
		const bool has_caller = prof->stacks.at[row->stack].caller;

		arcs[i] = (struct call_arc){
			.caller = has_caller ? tally_entry_of(tally, frames[i],
							      row->context)
					     : CALLER_UNKNOWN
		};
		arcs[i].callee = tally_entry_of(
			tally, stack_location(prof, row->stack)->frame,
			row->context);
		has_callers |= has_caller;
	}
	table_intern_many_before(&graph->arcs, arcs, len, cost, found);
	for (size_t i = 0; i < len; i++) {
		struct cost *cost = &graph->arcs.at[found[i]].cost;

		cost->calls += taken[i]->cost.calls;
		if (callgraph_is_stated(graph) &&
		    arcs[i].caller != CALLER_UNKNOWN)
			cost->weight = add_saturating(
				cost->weight,
				round_to_u64(taken[i]->cost.inclusive));
	}
	return has_callers;
}

// Returns whether any of the calls has a known caller.
static bool add_counted_arcs(struct callgraph *graph)
{
	const row_table *rows = &graph->tally->prof->rows;
	bool has_callers = false;

	if (graph->tally->totals != TOTALS_MEASURED)
		table_reserve(&graph->arcs, rows->len);
	for (size_t first = 0; first < rows->len; first += TABLE_BATCH)
		has_callers |=
			add_arcs_of_rows(graph, rows->at + first,
					 MIN(rows->len - first, TABLE_BATCH));
	return has_callers;
}

struct arc_walk {
	struct callgraph *graph;
	uint32_t context;
};

static uint32_t identify_arc(void *context, uint32_t caller, uint32_t frame)
{
	const struct arc_walk *walk = context;
	struct tally *tally = walk->graph->tally;

	if (!caller)
		return TABLE_NONE;
	return arc_between(walk->graph,
			   tally_entry_of(tally, caller, walk->context),
			   tally_entry_of(tally, frame, walk->context));
}

static void add_to_arc(void *context, uint32_t arc, uint32_t caller,
		       const struct cost *total)
{
	const struct arc_walk *walk = context;

	(void)caller;
	cost_add(&walk->graph->arcs.at[arc].cost, total);
}

static void add_sampled_arcs(struct callgraph *graph)
{
	const struct profile *prof = graph->tally->prof;
	AUTO(stack_tree_free) struct stack_tree *tree = stack_tree_new(prof);
	struct arc_walk walk = { .graph = graph };

	vec_each (row, &prof->rows) {
		if (row_context(prof, row)->arcs ||
		    !row_is_of(graph->tally->prof, row,
			       graph->tally->query.event))
			continue;
		stack_tree_add(tree, row->stack, &row->cost);
		walk.context = row->context;
	}
	stack_tree_walk(tree, &(struct stack_visitor){ identify_arc, add_to_arc,
						       &walk });
}

// The arcs by caller, and the entries by strongly connected component.
struct graph_shape {
	uint32_t *first, *arcs, *component;
	u32_vec callees_first;
};

static void shape_clear(struct graph_shape *shape)
{
	free(shape->first);
	free(shape->arcs);
	free(shape->component);
	vec_clear(&shape->callees_first);
}

static struct graph_shape find_shape(const struct callgraph *graph)
{
	const uint32_t nodes = (uint32_t)graph->tally->entries.len;
	AUTO_FREE uint32_t *targets =
		xcalloc(graph->arcs.len, sizeof(*targets));
	struct graph_shape shape = {
		.first = xcalloc((size_t)nodes + 1, sizeof(uint32_t)),
		.arcs = xcalloc(graph->arcs.len, sizeof(uint32_t)),
		.component = xcalloc(nodes, sizeof(uint32_t)),
	};

	vec_each (arc, &graph->arcs)
		if (arc->caller != CALLER_UNKNOWN)
			shape.first[arc->caller]++;
	for (uint32_t node = 0; node < nodes; node++)
		shape.first[node + 1] += shape.first[node];
	for (uint32_t i = 0; i < graph->arcs.len; i++) {
		const struct call_arc *arc = &graph->arcs.at[i];

		if (arc->caller == CALLER_UNKNOWN)
			continue;

		const uint32_t slot = --shape.first[arc->caller];

		shape.arcs[slot] = i;
		targets[slot] = arc->callee;
	}
	find_components(&(struct digraph){ nodes, shape.first, targets },
			shape.component, &shape.callees_first);
	return shape;
}

// Callers' cycles get the lower numbers.
static void number_cycles(struct callgraph *graph,
			  const struct graph_shape *shape)
{
	const u32_vec *order = &shape->callees_first;

	graph->cycle = xcalloc(order->len, sizeof(*graph->cycle));
	for (size_t i = order->len; i > 1; i--) {
		const uint32_t node = order->at[i - 1];
		const uint32_t next = order->at[i - 2];

		if (shape->component[node] != shape->component[next])
			continue;
		if (!graph->cycle[node])
			graph->cycle[node] = ++graph->cycles;
		graph->cycle[next] = graph->cycle[node];
	}
}

// A function, or a cycle taken as one.
struct call_unit {
	double samples, weight, calls_in;
};

static struct cost rounded(double samples, double weight, uint64_t calls)
{
	return (struct cost){ .samples = round_to_u64(samples),
			      .weight = round_to_u64(weight),
			      .calls = calls };
}

// Gives an arc its part of the callee's unit, and adds that to the sum.
static void charge_arc(struct call_arc *arc, const struct call_unit *callee,
		       struct call_unit *sum)
{
	const double part = callee->calls_in > 0
				    ? (double)arc->cost.calls / callee->calls_in
				    : 0;

	arc->cost = rounded(part * callee->samples, part * callee->weight,
			    arc->cost.calls);
	sum->samples += part * callee->samples;
	sum->weight += part * callee->weight;
}

// In a static program, main's own caller is counted too.
static bool starts_program(const struct callgraph *graph,
			   const struct graph_shape *shape, uint32_t node)
{
	const struct tally_entry *entries = graph->tally->entries.at;
	bool found = !strcmp(entries[node].function, "main");

	for (uint32_t i = shape->first[node]; i < shape->first[node + 1]; i++)
		found |= !strcmp(
			entries[graph->arcs.at[shape->arcs[i]].callee].function,
			"main");
	return found;
}

static bool is_uncalled(const struct callgraph *graph,
			const struct graph_shape *shape,
			const struct call_unit *units, uint32_t node)
{
	return units[shape->component[node]].calls_in <= 0 &&
	       !starts_program(graph, shape, node);
}

static void sum_uncalled(struct callgraph *graph,
			 const struct graph_shape *shape,
			 const struct call_unit *units)
{
	struct tally *tally = graph->tally;
	uint64_t most = 0;
	bool has_main = false;

	vec_each (entry, &tally->entries)
		has_main |= !strcmp(entry->function, "main");
	for (uint32_t i = 0; has_main && i < tally->entries.len; i++) {
		const uint64_t weight = tally->entries.at[i].total.weight;

		if (!is_uncalled(graph, shape, units, i))
			continue;
		tally->uncalled_weight += weight;
		if (weight > most) {
			most = weight;
			tally->most_uncalled = i;
		}
	}
}

struct weight_bounds {
	uint64_t sure, possible;
};

// A callee's time is surely a caller's only if no other called it, and may all
// be any one caller's. What no counted call reaches may be anyone's.
static void bound_estimates(struct callgraph *graph,
			    const struct graph_shape *shape,
			    const struct call_unit *units,
			    uint64_t unknown_callers)
{
	struct tally *tally = graph->tally;
	const uint32_t *component = shape->component;
	AUTO_FREE struct weight_bounds *of_unit =
		xcalloc(shape->callees_first.len, sizeof(*of_unit));

	vec_each (node, &shape->callees_first) {
		struct weight_bounds sum = {
			tally->entries.at[*node].sure_weight,
			tally->entries.at[*node].possible_weight
		};
		struct weight_bounds *own = &of_unit[component[*node]];

		for (uint32_t i = shape->first[*node];
		     i < shape->first[*node + 1]; i++) {
			const struct call_arc *arc =
				&graph->arcs.at[shape->arcs[i]];
			const uint32_t callee = component[arc->callee];

			if (callee == component[*node] || !arc->cost.calls)
				continue;
			if ((double)arc->cost.calls >= units[callee].calls_in)
				sum.sure += of_unit[callee].sure;
			sum.possible = add_saturating(sum.possible,
						      of_unit[callee].possible);
		}
		tally->entries.at[*node].sure_total = sum.sure;
		own->sure += sum.sure;
		own->possible = add_saturating(own->possible, sum.possible);
	}
	for (uint32_t i = 0; i < tally->entries.len; i++) {
		struct tally_entry *entry = &tally->entries.at[i];
		const uint64_t own = is_uncalled(graph, shape, units, i)
					     ? entry->total.weight
					     : 0;

		entry->possible_total = add_saturating(
			of_unit[component[i]].possible,
			unknown_callers + tally->uncalled_weight -
				MIN(own, tally->uncalled_weight));
	}
}

static void propagate(struct callgraph *graph, const struct graph_shape *shape)
{
	const uint32_t *component = shape->component;
	AUTO_FREE struct call_unit *units =
		xcalloc(shape->callees_first.len, sizeof(*units));
	struct call_unit from_outside = { 0 };

	vec_each (arc, &graph->arcs)
		if (arc->caller == CALLER_UNKNOWN ||
		    component[arc->caller] != component[arc->callee])
			units[component[arc->callee]].calls_in +=
				(double)arc->cost.calls;
	vec_each (node, &shape->callees_first) {
		struct tally_entry *entry = &graph->tally->entries.at[*node];
		struct call_unit sum = { (double)entry->self.samples,
					 (double)entry->self.weight, 0 };

		for (uint32_t i = shape->first[*node];
		     i < shape->first[*node + 1]; i++) {
			struct call_arc *arc = &graph->arcs.at[shape->arcs[i]];

			if (component[arc->callee] != component[*node])
				charge_arc(arc, &units[component[arc->callee]],
					   &sum);
		}
		entry->total = rounded(sum.samples, sum.weight, 0);
		units[component[*node]].samples += sum.samples;
		units[component[*node]].weight += sum.weight;
	}
	vec_each (arc, &graph->arcs)
		if (arc->caller == CALLER_UNKNOWN)
			charge_arc(arc, &units[component[arc->callee]],
				   &from_outside);
	sum_uncalled(graph, shape, units);
	if (graph->tally->query.total_bounds)
		bound_estimates(graph, shape, units,
				round_to_u64(from_outside.weight));
	graph->tally->totals = TOTALS_ESTIMATED;
}

static void link_entries(struct callgraph *graph)
{
	const bool has_callers = add_counted_arcs(graph);

	if (graph->tally->totals == TOTALS_MEASURED &&
	    !callgraph_is_stated(graph))
		add_sampled_arcs(graph);

	SCOPED(shape_clear) struct graph_shape shape = find_shape(graph);

	number_cycles(graph, &shape);
	if (graph->tally->totals == TOTALS_UNKNOWN && has_callers)
		propagate(graph, &shape);
}

struct callgraph *callgraph_new(const struct profile *prof, uint32_t event,
				enum key key)
{
	AUTO_FREE struct event_summary *events = events_summarize(prof);
	struct callgraph *graph = xcalloc(1, sizeof(*graph));
	// Calls are counted only to functions that were not inlined.
	const struct query query = {
		// As one node, they would close cycles that are not there.
		.by = { .keys = KEY_BIT(key), .splits_unnamed = true },
		.event = event,
		.totals = true,
		.outermost = !events[event].has_stacks,
	};

	graph->tally = tally_new(prof, &query);
	link_entries(graph);
	return graph;
}

bool callgraph_arc_has_time(const struct callgraph *graph,
			    const struct call_arc *arc)
{
	if (graph->tally->totals != TOTALS_ESTIMATED)
		return graph->tally->totals == TOTALS_MEASURED &&
		       arc->caller != CALLER_UNKNOWN;
	return arc->caller != arc->callee &&
	       !callgraph_arc_is_in_cycle(graph, arc);
}

void callgraph_estimate_totals(struct tally *tally)
{
	SCOPED(clear_arcs) struct callgraph graph = { .tally = tally };

	if (tally->totals == TOTALS_UNKNOWN &&
	    tally_keeps_functions_whole(tally))
		link_entries(&graph);
}
