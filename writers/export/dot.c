// The call graph for Graphviz, cut down to what a picture can hold.
#include <inttypes.h>
#include <math.h>

#include "analysis/graph.h"
#include "base/utf8.h"
#include "writers/export/export.h"

// Graphviz takes minutes over a few hundred nodes, and nobody reads them.
#define MOST_NODES 80
#define MOST_EDGES 240
// Graphviz refuses a string of 16 KiB.
#define MOST_NAME_BYTES 400
#define NAME_COLUMNS 48

struct drawing {
	const struct export_job *job;
	struct graph graph;
	bool *is_drawn;
	size_t nodes;
	VEC(const struct call_arc *) edges;
	struct buffer text;
};

static void drawing_clear(struct drawing *drawing)
{
	graph_clear(&drawing->graph);
	free(drawing->is_drawn);
	vec_clear(&drawing->edges);
	buffer_clear(&drawing->text);
}

// One line or more of a quoted string, in which Graphviz reads entities too.
static void put_text(FILE *out, const char *text)
{
	size_t column = 0;

	for (const char *c = text; *c; c++) {
		if (!utf8_continues(*c) && c - text >= MOST_NAME_BYTES) {
			fputs("...", out);
			break;
		}
		if (!utf8_continues(*c) && column++ == NAME_COLUMNS) {
			fputs("\\n", out);
			column = 1;
		}
		if (*c == '"' || *c == '\\')
			fputc('\\', out);
		fputc(*c, out);
		if (*c == '&')
			fputs("amp;", out);
	}
	fputs("\\n", out);
}

static void choose_node(struct drawing *drawing, uint32_t node, size_t most)
{
	if (drawing->nodes < most && !drawing->is_drawn[node]) {
		drawing->is_drawn[node] = true;
		drawing->nodes++;
	}
}

// Half the places go by self weight, so that a long chain of callers cannot
// crowd out the functions that do the work.
static void choose_nodes(struct drawing *drawing)
{
	const struct graph *graph = &drawing->graph;

	vec_each (node, &graph->by_self)
		if (graph->nodes[*node].entry->self.weight)
			choose_node(drawing, *node, MOST_NODES / 2);
	vec_each (node, &graph->order)
		choose_node(drawing, *node, MOST_NODES);
}

static void choose_edges(struct drawing *drawing)
{
	const struct graph *graph = &drawing->graph;

	vec_each (arc, &graph->arcs)
		if (drawing->edges.len < MOST_EDGES &&
		    (*arc)->caller != CALLER_UNKNOWN &&
		    drawing->is_drawn[(*arc)->caller] &&
		    drawing->is_drawn[(*arc)->callee])
			vec_push(&drawing->edges, *arc);
}

static void put_heading(struct drawing *drawing)
{
	const struct export_job *job = drawing->job;
	const struct graph *graph = &drawing->graph;
	size_t arcs = 0;

	vec_each (node, &graph->order)
		arcs += graph->nodes[*node].callees.len;
	export_put_title(&drawing->text, job);
	buffer_puts(&drawing->text, ": ");
	export_put_amount(&drawing->text, job, job->total.weight);
	fputs("digraph profile {\n\tgraph [fontname=Helvetica, labelloc=t, "
	      "nodesep=0.2, ranksep=0.3, label=\"",
	      job->out);
	put_text(job->out, buffer_text(&drawing->text));
	if (event_is_wall(job->prof, job->event))
		fputs("This is elapsed time, with waiting.\\n", job->out);
	if (graph->is_estimated)
		fputs("Times marked ~ are estimated from call counts.\\n",
		      job->out);
	if (drawing->nodes < graph->order.len || drawing->edges.len < arcs)
		fprintf(job->out,
			"Drawn: %zu of %zu functions, %zu of %zu arcs.\\n",
			drawing->nodes, graph->order.len, drawing->edges.len,
			arcs);
	fputs("\"];\n\tnode [fontname=Helvetica, fontsize=11, shape=box, "
	      "style=\"filled,rounded\", color=gray55];\n"
	      "\tedge [fontname=Helvetica, fontsize=10, color=gray40];\n",
	      job->out);
}

static void put_calls(FILE *out, uint64_t calls)
{
	if (calls)
		fprintf(out, "%" PRIu64 " call%s\\n", calls,
			calls == 1 ? "" : "s");
}

static void put_node(const struct drawing *drawing,
		     const struct graph_node *node)
{
	const struct export_job *job = drawing->job;
	const double self = export_percent(job, node->entry->self.weight);

	fprintf(job->out, "\tn%" PRIu32 " [label=\"", node->rank);
	put_text(job->out, node->caption);
	fprintf(job->out, "self %.2f%%\\n", self);
	if (graph_total(node) > node->entry->self.weight)
		fprintf(job->out, "total %s%.2f%%\\n",
			drawing->graph.is_estimated ? "~" : "",
			export_percent(job, graph_total(node)));
	put_calls(job->out, node->entry->self.calls);
	fprintf(job->out, "\", fillcolor=\"0.07 %.3f 1\"];\n",
		0.075 * sqrt(self));
}

static void put_edge(const struct drawing *drawing, const struct call_arc *arc)
{
	const struct graph *graph = &drawing->graph;
	const double percent = export_percent(drawing->job, arc->cost.weight);
	FILE *out = drawing->job->out;

	fprintf(out, "\tn%" PRIu32 " -> n%" PRIu32 " [label=\"",
		graph->nodes[arc->caller].rank, graph->nodes[arc->callee].rank);
	if (callgraph_arc_has_time(graph->calls, arc))
		fprintf(out, " %s%.2f%%\\n", graph->is_estimated ? "~" : "",
			percent);
	put_calls(out, arc->cost.calls);
	fprintf(out, "\", penwidth=%.2f];\n", 0.7 + percent / 30);
}

static struct error *write_dot(const struct export_job *job)
{
	SCOPED(drawing_clear)
	struct drawing drawing = { job, .graph = graph_of(job->prof, job->event,
							  NAMING_DISTINCT) };
	const struct graph *graph = &drawing.graph;

	drawing.is_drawn =
		xcalloc(graph->calls->tally->entries.len + 1, sizeof(bool));
	choose_nodes(&drawing);
	choose_edges(&drawing);
	put_heading(&drawing);
	vec_each (node, &graph->order)
		if (drawing.is_drawn[*node])
			put_node(&drawing, &graph->nodes[*node]);
	vec_each (arc, &drawing.edges)
		put_edge(&drawing, *arc);
	fputs("}\n", job->out);
	return NULL;
}

const struct export_format dot_format = { .name = "dot",
					  .query.by.keys = KEY_BIT(KEY_THREAD),
					  .arcs = true,
					  .write = write_dot };
