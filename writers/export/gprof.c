// gprof's flat profile and call graph, in its brief layout, for the tools that
// read them. Its headings are part of that format.
#include <inttypes.h>

#include "analysis/graph.h"
#include "base/escape.h"
#include "readers/gprof/gprof.h"
#include "writers/export/export.h"

#define RULE "-----------------------------------------------\n"

// What the layout takes as a whole: a cycle, or a function that is in none.
struct unit {
	// `children` is the weight of its calls to other units.
	uint64_t self, children;
	// The calls from other units, and those from itself.
	uint64_t calls, inner_calls;
	// Its number in the call graph.
	uint32_t index;
	// A cycle's.
	u32_vec members;
};

struct report {
	const struct export_job *job;
	FILE *out;
	struct graph graph;
	// Indexed by node, and by a cycle's number.
	struct unit *functions, *cycles;
	// The weight in one of the printed units, and the decimals of those.
	double scale;
	int places;
};

static void report_clear(struct report *report)
{
	for (uint32_t i = 1; i <= report->graph.calls->cycles; i++)
		vec_clear(&report->cycles[i].members);
	free(report->functions);
	free(report->cycles);
	graph_clear(&report->graph);
}

static uint32_t cycle_of(const struct report *report, uint32_t node)
{
	return report->graph.calls->cycle[node];
}

static struct unit *unit_of(const struct report *report, uint32_t node)
{
	return cycle_of(report, node) ? &report->cycles[cycle_of(report, node)]
				      : &report->functions[node];
}

static bool is_inner(const struct report *report, const struct call_arc *arc)
{
	return arc->caller != CALLER_UNKNOWN &&
	       unit_of(report, arc->caller) == unit_of(report, arc->callee);
}

// Readers need a count on every arc, and split time by it. Samples in its place
// make them arrive at the measured split.
static uint64_t calls_of(const struct report *report,
			 const struct call_arc *arc)
{
	const struct export_job *job = report->job;

	if (report->graph.is_estimated)
		return arc->cost.calls;
	return job->period ? arc->cost.weight / job->period : arc->cost.weight;
}

static void add_arc(struct report *report, const struct call_arc *arc)
{
	struct unit *callee = &report->functions[arc->callee];
	struct unit *cycle = &report->cycles[cycle_of(report, arc->callee)];
	const uint64_t calls = calls_of(report, arc);

	if (is_inner(report, arc)) {
		cycle->inner_calls = add_saturating(cycle->inner_calls, calls);
		callee->inner_calls =
			add_saturating(callee->inner_calls, calls);
		return;
	}
	callee->calls += calls;
	cycle->calls += calls;
	if (arc->caller == CALLER_UNKNOWN)
		return;
	report->functions[arc->caller].children += arc->cost.weight;
	report->cycles[cycle_of(report, arc->caller)].children +=
		arc->cost.weight;
}

// A cycle is numbered just before its first member. Cycle 0 collects the sums
// of the functions that are in none, and is never shown.
static void sum_units(struct report *report)
{
	const struct graph *graph = &report->graph;
	uint32_t index = 0;

	vec_each (arc, &graph->calls->arcs)
		add_arc(report, arc);
	vec_each (node, &graph->order) {
		struct unit *function = &report->functions[*node];
		struct unit *cycle = unit_of(report, *node);

		function->self = graph->nodes[*node].entry->self.weight;
		if (cycle != function) {
			if (!cycle->index)
				cycle->index = ++index;
			cycle->self += function->self;
			vec_push(&cycle->members, *node);
		}
		function->index = ++index;
	}
}

// Enough decimals for every function's own time to be read back exactly. Where
// the period is stated, it is enough to tell the number of samples.
static int places_of(const struct report *report)
{
	const struct export_job *job = report->job;
	uint64_t step = 10 * NS_PER_MS;
	int places = 2;

	if (!event_is_clock(job->prof, job->event))
		return places;
	vec_each (node, &report->graph.order) {
		const uint64_t time =
			job->period ?: report->functions[*node].self;

		for (; time % step && step > job->period / 1000; step /= 10)
			places++;
	}
	return places;
}

static void put_time(const struct report *report, int width, double weight)
{
	fprintf(report->out, " %*.*f", width + report->places - 2,
		report->places, weight / report->scale);
}

// The flat profile leaves out a function's calls of itself.
static uint64_t calls_by_others(const struct graph_node *node)
{
	uint64_t calls = node->entry->self.calls;

	vec_each (arc, &node->callers)
		if ((*arc)->caller == (*arc)->callee)
			calls -= MIN(calls, (*arc)->cost.calls);
	return calls;
}

static void put_flat_row(const struct report *report, uint32_t index,
			 uint64_t cumulative)
{
	const struct graph_node *node = &report->graph.nodes[index];
	const struct unit *unit = &report->functions[index];
	const uint64_t calls = calls_by_others(node);
	const double per_call = report->scale / 1000 * (double)calls;

	fprintf(report->out, "%6.2f", export_percent(report->job, unit->self));
	put_time(report, 9, (double)cumulative);
	put_time(report, 8, (double)unit->self);
	if (calls)
		fprintf(report->out, " %8" PRIu64 " %8.2f %8.2f", calls,
			(double)unit->self / per_call,
			(double)(unit->self + unit->children) / per_call);
	else
		fprintf(report->out, "%27s", "");
	fprintf(report->out, "  %s\n", node->caption);
}

static void put_flat_profile(const struct report *report)
{
	const struct export_job *job = report->job;
	const int wider = report->places - 2;
	SCOPED(buffer_clear) struct buffer unit = { 0 };
	uint64_t cumulative = 0;

	escape_as_word(&unit, event_is_clock(job->prof, job->event)
				      ? "seconds"
				      : export_event_name(job));
	fputs("Flat profile:\n\n", report->out);
	if (job->period)
		fprintf(report->out, "Each sample counts as %.9g %s.\n",
			(double)job->period / report->scale,
			buffer_text(&unit));
	fprintf(report->out,
		"  %%   %*s %*s           self     total\n"
		" time %*s %*s    calls  ms/call  ms/call  name\n",
		10 + wider, "cumulative", 8 + wider, "self  ", 10 + wider,
		buffer_text(&unit), 8 + wider, buffer_text(&unit));
	vec_each (node, &report->graph.by_self) {
		const struct cost *self =
			&report->graph.nodes[*node].entry->self;

		cumulative += self->weight;
		if (self->weight || self->calls)
			put_flat_row(report, *node, cumulative);
	}
}

static void put_name(const struct report *report, uint32_t node)
{
	fputs(report->graph.nodes[node].caption, report->out);
	if (cycle_of(report, node))
		fprintf(report->out, " <cycle %" PRIu32 ">",
			cycle_of(report, node));
	fprintf(report->out, " [%" PRIu32 "]\n", report->functions[node].index);
}

// The width of the columns before `called`.
static int times_width(const struct report *report)
{
	return 28 + 2 * (report->places - 2);
}

// A line about `other`, which is one end of the arc.
static void put_arc(const struct report *report, const struct call_arc *arc,
		    uint32_t other)
{
	const struct unit *callee = unit_of(report, arc->callee);
	const double whole = (double)callee->self + (double)callee->children;
	const double part = whole > 0 ? (double)arc->cost.weight / whole : 0;

	if (is_inner(report, arc)) {
		fprintf(report->out, "%*s %7" PRIu64 "%13s",
			times_width(report), "", calls_of(report, arc), "");
	} else {
		fprintf(report->out, "%12s", "");
		put_time(report, 7, part * (double)callee->self);
		put_time(report, 7, part * (double)callee->children);
		fprintf(report->out, " %7" PRIu64 "/%-7" PRIu64 "     ",
			calls_of(report, arc), callee->calls);
	}
	put_name(report, other);
}

// The columns from `self` to `called`.
static void put_unit(const struct report *report, const struct unit *unit)
{
	put_time(report, 7, (double)unit->self);
	put_time(report, 7, (double)unit->children);
	if (unit->inner_calls)
		fprintf(report->out, " %7" PRIu64 "+%-7" PRIu64 " ",
			unit->calls, unit->inner_calls);
	else if (unit->calls)
		fprintf(report->out, " %7" PRIu64 "%9s", unit->calls, "");
	else
		fprintf(report->out, "%17s", "");
}

static void put_primary(const struct report *report, const struct unit *unit)
{
	const int width = fprintf(report->out, "[%" PRIu32 "]", unit->index);

	fprintf(report->out, "%*s %5.1f", MAX(6 - width, 0), "",
		export_percent(report->job, unit->self + unit->children));
	put_unit(report, unit);
}

static void put_cycle(const struct report *report, uint32_t number)
{
	const struct unit *cycle = &report->cycles[number];

	put_primary(report, cycle);
	fprintf(report->out, "<cycle %" PRIu32 " as a whole> [%" PRIu32 "]\n",
		number, cycle->index);
	vec_each (node, &cycle->members) {
		fprintf(report->out, "%12s", "");
		put_unit(report, &report->functions[*node]);
		fputs("    ", report->out);
		put_name(report, *node);
	}
	fputs(RULE, report->out);
}

static void put_function(const struct report *report, uint32_t index)
{
	const struct graph_node *node = &report->graph.nodes[index];
	bool has_caller = false;

	// The heaviest caller and callee stand next to the function.
	for (size_t i = node->callers.len; i--;) {
		const struct call_arc *arc = node->callers.at[i];

		if (arc->caller == CALLER_UNKNOWN)
			continue;
		put_arc(report, arc, arc->caller);
		has_caller = true;
	}
	if (!has_caller)
		fprintf(report->out, "%*s<spontaneous>\n",
			times_width(report) + 21, "");
	put_primary(report, &report->functions[index]);
	put_name(report, index);
	vec_each (arc, &node->callees)
		put_arc(report, *arc, (*arc)->callee);
	fputs(RULE, report->out);
}

static void put_call_graph(const struct report *report)
{
	const struct export_job *job = report->job;
	const int wider = report->places - 2;

	fputs("\f\n\t\t\tCall graph\n\n", report->out);
	if (!report->graph.is_estimated && job->has_stacks)
		fprintf(report->out,
			GPROF_NO_CALLS " The column \"called\" holds "
				       "%s.\n\n",
			job->period ? "samples" : "weights");
	fprintf(report->out, "index %% time %*s %*s    called     name\n",
		7 + wider, "self", 9 + wider, "children");
	vec_each (node, &report->graph.order) {
		const struct unit *unit = unit_of(report, *node);

		if (unit->members.len && unit->members.at[0] == *node)
			put_cycle(report, cycle_of(report, *node));
		put_function(report, *node);
	}
	// Readers take a form feed for the end of the graph.
	fputs("\f\n", report->out);
}

static struct error *write_gprof(const struct export_job *job)
{
	SCOPED(report_clear)
	struct report report = {
		job, job->out, graph_of(job->prof, job->event, NAMING_DISTINCT),
		.scale = event_is_clock(job->prof, job->event)
				 ? (double)NS_PER_SECOND
				 : 1
	};
	const struct callgraph *calls = report.graph.calls;

	report.functions =
		xcalloc(calls->tally->entries.len + 1, sizeof(struct unit));
	report.cycles = xcalloc(calls->cycles + 1, sizeof(struct unit));
	sum_units(&report);
	report.places = places_of(&report);
	put_flat_profile(&report);
	put_call_graph(&report);
	return NULL;
}

const struct export_format gprof_format = { .name = "gprof",
					    .arcs = true,
					    .write = write_gprof };
