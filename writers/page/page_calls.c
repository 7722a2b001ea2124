// What the page knows of calls beyond its stacks: counts, the totals that are
// estimated from them, the lengths of single calls, and tail calls.
#include "analysis/graph.h"
#include "analysis/reshape.h"
#include "writers/page/contexts.h"

static json_t *function_of(const struct tally *tally, const struct graph *graph,
			   const uint32_t *ids, const struct tally_entry *entry)
{
	const uint32_t function = tally->prof->frames.at[entry->frame].function;
	const bool is_estimated = tally->totals == TOTALS_ESTIMATED;
	struct interval interval = { 0 };

	tally_interval(tally, entry, &interval);
	return json_pack(
		"{s:I, s:I, s:I, s:I, s:f, s:f}", "func",
		(json_int_t)ids[function], "total",
		(json_int_t)MAX(entry->total.weight, entry->self.weight),
		"calls", (json_int_t)entry->self.calls, "cycle",
		(json_int_t)(is_estimated ? graph->calls->cycle[graph_node_of(
						    graph, entry->frame)]
					  : 0),
		"low", interval.low, "high", interval.high);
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

// By function of the view, its index in the page's. The caller frees it.
static uint32_t *ids_in(struct page *page, const struct profile *view)
{
	uint32_t *ids = xcalloc(view->functions.len, sizeof(*ids));

	memcpy(ids, page->ids, page->job->prof->functions.len * sizeof(*ids));
	picture_functions_add(&page->functions, view, ids);
	return ids;
}

// Null unless the row's calls were timed.
static json_t *lengths_of(const struct profile *prof, const struct row *row)
{
	SCOPED(call_lengths_clear) struct call_lengths lengths = { 0 };

	if (!call_lengths_add_row(&lengths, prof, row) || !lengths.calls)
		return NULL;

	json_t *bins = json_array();

	vec_each (bin, &lengths.bins)
		json_array_append_new(bins,
				      json_pack("[I I]", (json_int_t)bin->ns,
						(json_int_t)bin->calls));
	return json_pack("{s:I, s:I, s:I, s:o}", "least",
			 (json_int_t)lengths.least_ns, "most",
			 (json_int_t)lengths.most_ns, "slowestAt",
			 (json_int_t)lengths.slowest_at_ns, "bins", bins);
}

// Beside stacks, calls belong to threads, so the script sums them.
static json_t *call_rows(struct page *page, const struct profile *view)
{
	AUTO(tally_free)
	struct tally *tally = tally_of_events(view, &(struct query){ 0 });
	AUTO_FREE uint32_t *ids = ids_in(page, view);
	const struct frame *const no_leaves[] = { view->frames.at,
						  view->frames.at };
	json_t *rows = json_array();

	vec_each (row, &view->rows) {
		if (!row->cost.calls ||
		    !row_is_of(view, row, page->job->event) ||
		    tally_is_inner_arc(tally, row))
			continue;

		const uint32_t from = view->stacks.at[row->stack].caller;

		json_array_append_new(
			rows,
			json_pack(
				"[I I I I o*]",
				(json_int_t)
					ids[stack_frame(view, from)->function],
				(json_int_t)ids[stack_frame(view, row->stack)
							->function],
				(json_int_t)row->cost.calls,
				(json_int_t)page_contexts_find(page->contexts,
							       row->context,
							       no_leaves),
				lengths_of(view, row)));
	}
	return rows;
}

// As `flat --total` and `graph` give them, for all code or for own code.
static json_t *counted_calls(struct page *page, const struct profile *view)
{
	const struct export_job *job = page->job;
	AUTO(tally_free)
	struct tally *tally = tally_new(
		view, &(struct query){ .by.keys = KEY_BIT(KEY_FUNCTION),
				       .event = job->event,
				       .totals = true,
				       .left_out = job->audit->left_out });
	SCOPED(graph_clear)
	struct graph graph = graph_of(view, job->event, NAMING_BARE);
	AUTO_FREE uint32_t *ids = ids_in(page, view);
	AUTO_VEC u32_vec order = { 0 };
	json_t *functions = json_array(), *arcs = json_array();

	callgraph_estimate_totals(tally);
	tally_rank(tally, true, &order);
	vec_each (index, &order)
		json_array_append_new(functions,
				      function_of(tally, &graph, ids,
						  &tally->entries.at[*index]));
	vec_each (arc, &graph.arcs)
		json_array_append_new(arcs, arc_of(&graph, ids, *arc));
	return json_pack("{s:b, s:b, s:b, s:o, s:o}", "hasTotals",
			 tally->totals != TOTALS_UNKNOWN, "hasArcs",
			 graph.calls->tally->totals != TOTALS_UNKNOWN,
			 "isEstimated", graph.is_estimated, "functions",
			 functions, "arcs", arcs);
}

// A histogram's bins may be shared, which widens intervals.
static bool needs_counted_calls(const struct export_job *job)
{
	bool has_shared_bins = false;

	vec_each (location, &job->prof->locations)
		has_shared_bins |= location->kind == LOCATION_SHARED;
	return job->has_arcs || (!job->has_stacks && has_shared_bins);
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
	AUTO(profile_free)
	struct profile *folded = reshape_hide(job->prof, page->is_folded);
	json_t *(*const calls_in)(struct page *, const struct profile *) =
		job->has_stacks ? call_rows : counted_calls;
	json_t *all = calls_in(page, folded);

	json_object_set_new(page->data, job->has_stacks ? "calls" : "counted",
			    json_pack("[o o]", all, calls_in(page, own)));
}
