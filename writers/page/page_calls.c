// What the page knows of calls beyond its stacks: counts, the totals that are
// estimated from them, the lengths of single calls and waits, and tail calls.
#include "analysis/graph.h"
#include "analysis/reshape.h"
#include "writers/page/page.h"

static json_t *function_of(const struct graph *graph, const uint32_t *ids,
			   uint32_t index)
{
	const struct graph_node *node = &graph->nodes[index];
	struct interval interval = { 0 };

	tally_interval(graph->calls->tally, node->entry, &interval);
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:f, s:f}", "func",
			 (json_int_t)ids[graph_function_of(graph, index)],
			 "self", (json_int_t)node->entry->self.weight, "total",
			 (json_int_t)graph_total(node), "calls",
			 (json_int_t)node->entry->self.calls, "cycle",
			 (json_int_t)(graph->is_estimated
					      ? graph->calls->cycle[index]
					      : 0),
			 "low", interval.low, "high", interval.high);
}

// Stacks tell the rest. Null if the function has none of these figures.
static json_t *beside_stacks(const struct graph *graph, const uint32_t *ids,
			     uint32_t index)
{
	const struct tally_entry *entry = graph->nodes[index].entry;
	const struct call_lengths *lengths =
		tally_lengths(graph->calls->tally, entry);

	if (!entry->self.calls && !entry->total.longest_ns)
		return NULL;
	return json_pack(
		"{s:I, s:I, s:I, s:o*}", "func",
		(json_int_t)ids[graph_function_of(graph, index)], "calls",
		(json_int_t)entry->self.calls, "longestWait",
		(json_int_t)entry->total.longest_ns, "lengths",
		lengths ? json_pack("{s:I, s:I, s:I, s:I, s:I}", "least",
				    (json_int_t)lengths->least_ns, "median",
				    (json_int_t)call_lengths_quantile(lengths,
								      0.5),
				    "p99",
				    (json_int_t)call_lengths_quantile(lengths,
								      0.99),
				    "most", (json_int_t)lengths->most_ns,
				    "slowestAt",
				    (json_int_t)lengths->slowest_at_ns)
			: NULL);
}

static json_t *arc_of(const struct graph *graph, const uint32_t *ids,
		      const struct call_arc *arc)
{
	return json_pack(
		"[o? I I o?]",
		arc->caller == CALLER_UNKNOWN
			? NULL
			: json_integer(
				  ids[graph_function_of(graph, arc->caller)]),
		(json_int_t)ids[graph_function_of(graph, arc->callee)],
		(json_int_t)arc->cost.calls,
		callgraph_arc_has_time(graph->calls, arc)
			? json_integer((json_int_t)arc->cost.weight)
			: NULL);
}

// `view` is the job's profile, or its own code.
static json_t *counted_calls(struct page *page, const struct profile *view)
{
	SCOPED(graph_clear)
	struct graph graph = graph_of(view, page->job->event, NAMING_BARE);
	AUTO_FREE uint32_t *ids = xcalloc(view->functions.len, sizeof(*ids));
	json_t *functions = json_array(), *arcs = json_array();

	memcpy(ids, page->ids, page->job->prof->functions.len * sizeof(*ids));
	picture_functions_add(&page->functions, view, ids);
	vec_each (node, &graph.order) {
		json_t *function = page->job->has_stacks
					   ? beside_stacks(&graph, ids, *node)
					   : function_of(&graph, ids, *node);

		if (function)
			json_array_append_new(functions, function);
	}
	vec_each (arc, &graph.arcs)
		if (!page->job->has_stacks || (*arc)->cost.calls)
			json_array_append_new(arcs, arc_of(&graph, ids, *arc));
	return json_pack("{s:b, s:o, s:o}", "isEstimated", graph.is_estimated,
			 "functions", functions, "arcs", arcs);
}

// A histogram's bins may be shared, which widens intervals.
static bool needs_counted_calls(const struct export_job *job)
{
	bool has_shared_bins = false;

	vec_each (location, &job->prof->locations)
		has_shared_bins |= location->kind == LOCATION_SHARED;
	return job->has_arcs || job->total.longest_ns ||
	       (!job->has_stacks && has_shared_bins);
}

void page_add_calls(struct page *page)
{
	const struct export_job *job = page->job;
	json_t *tail_calls = json_array();

	vec_each (call, &job->tail_calls)
		json_array_append_new(
			tail_calls,
			json_pack("[I o I]",
				  (json_int_t)page->ids[call->caller],
				  data_text(profile_text(job->prof,
							 call->missing)),
				  (json_int_t)page->ids[call->callee]));
	json_object_set_new(page->data, "tailCalls", tail_calls);
	if (!needs_counted_calls(job))
		return;

	AUTO(profile_free) struct profile *own = reshape_own_code(job->prof);
	json_t *all = counted_calls(page, job->prof);

	json_object_set_new(page->data, "counted",
			    json_pack("[o o]", all, counted_calls(page, own)));
}
