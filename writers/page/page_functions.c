// The page's functions and arcs, as data for report.js.
#include "base/escape.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"
#include "writers/page/page.h"

// The functions that a reader without scripts gets to see.
#define PLAIN_ROWS 25

struct waiting {
	uint64_t self, total;
};

// For each node, how much of its weight was waiting. The caller frees it.
static struct waiting *waiting_of_nodes(const struct export_job *job,
					const struct graph *graph)
{
	const struct profile *prof = job->prof;
	struct waiting *waiting =
		xcalloc(graph->calls->tally->entries.len + 1, sizeof(*waiting));

	if (!event_is_wall(prof, job->event))
		return waiting;

	const struct tally_request request = {
		.by.keys = KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_STATE),
		.event = job->event,
		.totals = true
	};
	AUTO(tally_free) struct tally *tally = tally_new(prof, &request);

	vec_each (entry, &tally->entries) {
		struct waiting *sum =
			&waiting[graph_node_of(graph, entry->frame)];

		if (prof->contexts.at[entry->context].state <= STATE_RUNNING)
			continue;
		sum->self += entry->self.weight;
		sum->total += MAX(entry->total.weight, entry->self.weight);
	}
	return waiting;
}

// In the order of FUNCTION_FIELDS in report.js.
static json_t *function_of(const struct export_job *job,
			   const struct graph *graph, uint32_t index,
			   struct waiting waiting)
{
	const struct profile *prof = job->prof;
	const struct graph_node *node = &graph->nodes[index];
	const struct tally_entry *entry = node->entry;
	const struct caption *caption =
		&graph->captions.list.at[caption_of_frame(&graph->captions,
							  prof, entry->frame)];
	const struct function *function =
		&prof->functions.at[prof->frames.at[entry->frame].function];
	SCOPED(buffer_clear) struct buffer module = { 0 };
	struct interval interval = { 0 };
	const bool has_interval =
		tally_interval(graph->calls->tally, entry, &interval);

	escape_for_terminal(&module, profile_text(prof, function->module));
	return json_pack(
		"[s s s I I I I I I i o? o?]", node->caption,
		buffer_text(&module),
		time_kinds[time_kind_of(caption, STATE_RUNNING)].css,
		(json_int_t)entry->self.samples, (json_int_t)entry->self.weight,
		(json_int_t)graph_total(node), (json_int_t)waiting.self,
		(json_int_t)waiting.total, (json_int_t)entry->self.calls,
		graph->is_estimated ? (int)graph->calls->cycle[index] : 0,
		has_interval ? json_real(interval.low) : NULL,
		has_interval ? json_real(interval.high) : NULL);
}

// Each is the caller or null, the callee, the calls, and the weight or null.
static json_t *arcs_of(const struct graph *graph)
{
	json_t *arcs = json_array();

	vec_each (arc, &graph->calls->arcs) {
		json_t *caller =
			arc->caller == CALLER_UNKNOWN
				? NULL
				: json_integer(graph->nodes[arc->caller].rank);
		json_t *weight =
			callgraph_arc_has_time(graph->calls, arc)
				? json_integer((json_int_t)arc->cost.weight)
				: NULL;

		json_array_append_new(
			arcs,
			json_pack("[o? I I o?]", caller,
				  (json_int_t)graph->nodes[arc->callee].rank,
				  (json_int_t)arc->cost.calls, weight));
	}
	return arcs;
}

static void put_data(const struct export_job *job, const struct graph *graph,
		     bool with_arcs)
{
	AUTO_FREE struct waiting *waiting = waiting_of_nodes(job, graph);
	json_t *functions = json_array();

	vec_each (node, &graph->order)
		json_array_append_new(functions, function_of(job, graph, *node,
							     waiting[*node]));
	fputs("<div id=\"data\" hidden>", job->out);
	markup_put_json(job->out,
			json_pack("{s:o, s:I, s:b, s:b, s:b, s:o, s:o}",
				  "scale", markup_scale(job), "weight",
				  (json_int_t)job->total.weight, "hasSamples",
				  !job->uncounted, "hasTotals",
				  graph->calls->tally->totals != TOTALS_UNKNOWN,
				  "isEstimated", graph->is_estimated,
				  "functions", functions, "arcs",
				  with_arcs ? arcs_of(graph) : json_array()));
	fputs("</div>\n", job->out);
}

static void put_plain_rows(const struct export_job *job,
			   const struct graph *graph)
{
	fputs("<noscript><p>Scripts are off, so these are only the hottest "
	      "functions, by their own share.</p><pre>",
	      job->out);
	for (size_t i = 0; i < MIN(graph->by_self.len, (size_t)PLAIN_ROWS);
	     i++) {
		const struct graph_node *node =
			&graph->nodes[graph->by_self.at[i]];

		fprintf(job->out, "%6.2f%%  ",
			export_percent(job, node->entry->self.weight));
		markup_put(job->out, span_of(node->caption));
		fputc('\n', job->out);
	}
	fputs("</pre></noscript>\n", job->out);
}

void page_put_functions(const struct export_job *job, const struct graph *graph,
			bool with_arcs)
{
	fputs("<section id=\"functions\">\n<h2>Functions</h2>\n", job->out);
	put_plain_rows(job, graph);
	put_data(job, graph, with_arcs);
	fputs("</section>\n", job->out);
	if (with_arcs)
		fputs("<section id=\"calls\" hidden>\n"
		      "<h2>Callers and callees</h2>\n</section>\n",
		      job->out);
}
