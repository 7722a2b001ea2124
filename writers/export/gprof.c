// gprof's report, and its call graph. The headings are part of the format that
// other tools read.
#include <inttypes.h>

#include "base/together.h"
#include "readers/gprof/gprof.h"
#include "writers/comments.h"
#include "writers/export/gprof_report.h"

#define RULE "-----------------------------------------------\n"

enum {
	// The entries that a thread lays out at a time.
	PART_ENTRIES = 1000,
};

static void report_clear(struct gprof_report *report)
{
	for (uint32_t i = 1; i <= report->graph.calls->cycles; i++)
		vec_clear(&report->cycles[i].members);
	free(report->functions);
	free(report->cycles);
	free(report->has_entry);
	buffer_clear(&report->labels);
	vec_clear(&report->by_name);
	graph_clear(&report->graph);
}

static uint32_t cycle_of(const struct gprof_report *report, uint32_t node)
{
	return report->graph.calls->cycle[node];
}

static struct gprof_unit *unit_of(const struct gprof_report *report,
				  uint32_t node)
{
	return cycle_of(report, node) ? &report->cycles[cycle_of(report, node)]
				      : &report->functions[node];
}

static bool is_inner(const struct gprof_report *report,
		     const struct call_arc *arc)
{
	return arc->caller != CALLER_UNKNOWN &&
	       unit_of(report, arc->caller) == unit_of(report, arc->callee);
}

// Readers need a count on every arc, and split time by it. Where none were
// counted, samples in its place make them arrive at the measured split.
static uint64_t calls_of(const struct gprof_report *report,
			 const struct call_arc *arc)
{
	const struct export_job *job = report->job;

	if (report->graph.is_estimated || job->has_arcs)
		return arc->cost.calls;
	return job->period ? arc->cost.weight / job->period : arc->cost.weight;
}

static void add_arc(struct gprof_report *report, const struct call_arc *arc)
{
	struct gprof_unit *callee = &report->functions[arc->callee];
	struct gprof_unit *cycle =
		&report->cycles[cycle_of(report, arc->callee)];
	const uint64_t calls = calls_of(report, arc);

	if (arc->caller == arc->callee)
		callee->recursive_calls += arc->cost.calls;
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
static void sum_units(struct gprof_report *report)
{
	const struct graph *graph = &report->graph;
	uint32_t index = 0;

	vec_each (arc, &graph->calls->arcs)
		add_arc(report, arc);
	vec_each (node, &graph->order) {
		struct gprof_unit *function = &report->functions[*node];
		struct gprof_unit *cycle = unit_of(report, *node);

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
static int places_of(const struct gprof_report *report)
{
	const struct export_job *job = report->job;
	uint64_t step = 10 * NS_PER_MS;
	int places = 2;

	if (!event_is_clock(job->prof, job->event))
		return places;
	// Measured times are to be read by people, as a gmon.out's are.
	if (job->has_arcs && job->has_stacks && !job->period)
		return places + 1;
	vec_each (node, &report->graph.order) {
		const uint64_t time =
			job->period ?: report->functions[*node].self;

		for (; time % step && step > job->period / 1000; step /= 10)
			places++;
	}
	return places;
}

void gprof_flush(const struct gprof_report *report)
{
	fwrite(buffer_text(report->text), 1, report->text->len, report->out);
	report->text->len = 0;
}

// Blanks up to a column that is counted from `start`.
static void pad_to(struct buffer *text, size_t start, size_t width)
{
	buffer_repeat(text, ' ', width - MIN(text->len - start, width));
}

static void make_labels(struct gprof_report *report)
{
	struct buffer *text = &report->labels;

	vec_each (node, &report->graph.order) {
		struct gprof_unit *function = &report->functions[*node];

		function->label_at = text->len;
		buffer_puts(text, report->graph.nodes[*node].caption);
		if (cycle_of(report, *node))
			buffer_printf(text, " <cycle %" PRIu32 ">",
				      cycle_of(report, *node));
		buffer_puts(text, report->has_entry[*node] ? " [" : " (");
		buffer_put_u64(text, function->index);
		buffer_puts(text, report->has_entry[*node] ? "]\n" : ")\n");
		function->label_len =
			(uint32_t)(text->len - function->label_at);
	}
}

static void put_name(const struct gprof_report *report, uint32_t node)
{
	const struct gprof_unit *function = &report->functions[node];

	buffer_append(report->text, report->labels.at + function->label_at,
		      function->label_len);
}

// The width of the columns before `called`.
static size_t times_width(const struct gprof_report *report)
{
	return 28 + 2 * ((size_t)report->places - 2);
}

// The column `called`: one count, or two with a sign between them.
static void put_calls(const struct gprof_report *report, uint64_t calls,
		      char sign, uint64_t other)
{
	put_count(report, 7, calls);

	const size_t start = report->text->len;

	if (sign) {
		buffer_putc(report->text, sign);
		buffer_put_u64(report->text, other);
	}
	pad_to(report->text, start, 8);
	buffer_putc(report->text, ' ');
}

// A line about `other`, which is one end of the arc.
static void put_arc(const struct gprof_report *report,
		    const struct call_arc *arc, uint32_t other)
{
	const struct gprof_unit *callee = unit_of(report, arc->callee);
	const double whole = (double)callee->self + (double)callee->children;
	const double part = whole > 0 ? (double)arc->cost.weight / whole : 0;
	const bool has_times = !is_inner(report, arc);

	buffer_repeat(report->text, ' ', has_times ? 12 : times_width(report));
	if (has_times) {
		put_time(report, 7, part * (double)callee->self);
		put_time(report, 7, part * (double)callee->children);
	}
	put_calls(report, calls_of(report, arc), has_times ? '/' : 0,
		  callee->calls);
	buffer_puts(report->text, "    ");
	put_name(report, other);
}

// The columns from `self` to `called`.
static void put_unit(const struct gprof_report *report,
		     const struct gprof_unit *unit)
{
	put_time(report, 7, (double)unit->self);
	put_time(report, 7, (double)unit->children);
	if (unit->calls || unit->inner_calls)
		put_calls(report, unit->calls, unit->inner_calls ? '+' : 0,
			  unit->inner_calls);
	else
		buffer_repeat(report->text, ' ', 17);
}

static void put_primary(const struct gprof_report *report,
			const struct gprof_unit *unit)
{
	const size_t start = report->text->len;

	buffer_putc(report->text, '[');
	buffer_put_u64(report->text, unit->index);
	buffer_putc(report->text, ']');
	pad_to(report->text, start, 6);
	put_decimal(report, 5,
		    export_percent(report->job, unit->self + unit->children),
		    1);
	put_unit(report, unit);
}

static void put_cycle(const struct gprof_report *report, uint32_t number)
{
	const struct gprof_unit *cycle = &report->cycles[number];

	put_primary(report, cycle);
	buffer_printf(report->text,
		      "<cycle %" PRIu32 " as a whole> [%" PRIu32 "]\n", number,
		      cycle->index);
	vec_each (node, &cycle->members) {
		buffer_repeat(report->text, ' ', 12);
		put_unit(report, &report->functions[*node]);
		buffer_puts(report->text, "    ");
		put_name(report, *node);
	}
	buffer_puts(report->text, RULE);
}

static void put_function(const struct gprof_report *report, uint32_t index)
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
	if (!has_caller) {
		buffer_repeat(report->text, ' ', times_width(report) + 21);
		buffer_puts(report->text, "<spontaneous>\n");
	}
	put_primary(report, &report->functions[index]);
	put_name(report, index);
	vec_each (arc, &node->callees)
		put_arc(report, *arc, (*arc)->callee);
	buffer_puts(report->text, RULE);
}

static const char legend[] =
	"\n"
	" Each entry is one function. Its own line starts with its index; its "
	"callers\n"
	" are above that line, and the functions that it calls are below.\n"
	"\n"
	" % time     its share of the whole profile, with all that it calls\n"
	" self       the time in its own code\n"
	" children   the time in what it calls\n"
	" called     how often others called it; after a +, how often it "
	"called itself\n"
	"\n"
	" On a caller's or callee's line, `called` is the calls along that arc "
	"out of\n"
	" all calls of the callee, and the times are the callee's in that "
	"proportion.\n"
	" For a gmon.out they are estimates, as if every call cost the same. "
	"Functions\n"
	" that call one another form a cycle, which has an entry of its own.\n";

// Gives entries to the functions that were named and to all that they call.
static void choose_entries(struct gprof_report *report)
{
	const struct gprof_part *part = &report->style->graph;
	const struct graph *graph = &report->graph;
	AUTO_VEC u32_vec reached = { 0 };

	vec_each (node, &graph->order)
		if (gprof_part_takes(part, graph_function_of(graph, *node))) {
			report->has_entry[*node] = true;
			vec_push(&reached, *node);
		}
	for (size_t i = 0; i < reached.len && reached.len < graph->order.len;
	     i++)
		vec_each (arc, &graph->nodes[reached.at[i]].callees) {
			const uint32_t callee = (*arc)->callee;

			if (report->has_entry[callee] ||
			    (part->left_out &&
			     part->left_out[graph_function_of(graph, callee)]))
				continue;
			report->has_entry[callee] = true;
			vec_push(&reached, callee);
		}
}

static void put_granularity(const struct gprof_report *report)
{
	const struct export_job *job = report->job;
	uint32_t bin_bytes = 0;

	vec_each (row, &job->prof->rows)
		if (row_weighs_in(job->prof, row, job->event))
			bin_bytes = MAX(
				bin_bytes,
				stack_location(job->prof, row->stack)->width);
	if (bin_bytes && job->period && event_is_clock(job->prof, job->event))
		fprintf(report->out,
			"\ngranularity: each sample hit covers %" PRIu32
			" byte(s) for %.2f%% of %.*f seconds\n\n",
			bin_bytes, export_percent(job, job->period),
			report->places,
			(double)job->total.weight / report->scale);
}

static int by_caption(const void *left, const void *right, void *context)
{
	const struct graph_node *nodes = context;
	const struct graph_node *a = &nodes[*(const uint32_t *)left];
	const struct graph_node *b = &nodes[*(const uint32_t *)right];

	return strcmp(a->caption, b->caption) ?: COMPARE(a->rank, b->rank);
}

static void sort_names(void *context)
{
	struct gprof_report *report = context;

	if (!report->style->graph.is_shown || !report->style->is_like_gprof)
		return;
	vec_each (node, &report->graph.order)
		if (report->has_entry[*node])
			vec_push(&report->by_name, *node);
	vec_sort(&report->by_name, by_caption, report->graph.nodes);
}

static void put_index(const struct gprof_report *report)
{
	struct buffer *text = report->text;

	buffer_puts(text, "Index by function name\n\n");
	vec_each (node, &report->by_name) {
		const uint32_t index = report->functions[*node].index;

		for (uint32_t wider = 1000; wider > index; wider /= 10)
			buffer_putc(text, ' ');
		buffer_putc(text, '[');
		buffer_put_u64(text, index);
		buffer_puts(text, "] ");
		buffer_puts(text, report->graph.nodes[*node].caption);
		buffer_putc(text, '\n');
	}
	gprof_flush(report);
}

// Some entries of the call graph, and a copy of the report with its own text.
struct graph_part {
	_Alignas(CACHE_LINE_BYTES) struct buffer text;
	struct gprof_report report;
	size_t first;
};

static void put_part(void *context)
{
	const struct graph_part *part = context;
	const struct gprof_report *report = &part->report;
	const u32_vec *order = &report->graph.order;

	for (size_t i = part->first;
	     i < MIN(part->first + PART_ENTRIES, order->len); i++) {
		const uint32_t node = order->at[i];
		const struct gprof_unit *unit = unit_of(report, node);

		if (!report->has_entry[node])
			continue;
		if (unit->members.len && unit->members.at[0] == node)
			put_cycle(report, cycle_of(report, node));
		put_function(report, node);
	}
}

static void put_entries(const struct gprof_report *report)
{
	const size_t count = report->graph.order.len;
	struct graph_part parts[2];

	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		parts[i] = (struct graph_part){ .report = *report,
						.first = i * PART_ENTRIES };
		parts[i].report.text = &parts[i].text;
	}
	while (parts[0].first < count) {
		run_together(count, (struct task){ put_part, &parts[0] },
			     (struct task){ put_part, &parts[1] });
		for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
			gprof_flush(&parts[i].report);
			parts[i].first += ARRAY_LEN(parts) * PART_ENTRIES;
		}
	}
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		buffer_clear(&parts[i].text);
}

static void put_call_graph(const struct gprof_report *report)
{
	const struct export_job *job = report->job;
	const int wider = report->places - 2;

	if (report->style->flat.is_shown)
		fputs("\f\n", report->out);
	fputs("\t\t\tCall graph\n\n", report->out);
	if (report->style->is_like_gprof)
		put_granularity(report);
	if (!job->has_arcs && job->has_stacks)
		fprintf(report->out,
			GPROF_NO_CALLS " The column \"called\" holds "
				       "%s.\n\n",
			job->period ? "samples" : "weights");
	fprintf(report->out, "index %% time %*s %*s    called     name\n",
		7 + wider, "self", 9 + wider, "children");
	put_entries(report);
	if (report->style->explains)
		fputs(legend, report->out);
	// Readers take a form feed for the end of the graph.
	fputs("\f\n", report->out);
	if (report->style->is_like_gprof)
		put_index(report);
}

static void put_flat(void *context)
{
	const struct gprof_report *report = context;

	if (report->style->flat.is_shown)
		gprof_write_flat(report);
}

void gprof_write(const struct export_job *job, const struct gprof_style *style)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	SCOPED(report_clear)
	struct gprof_report report = {
		job,
		job->out,
		graph_of(job->prof, job->event, NAMING_DISTINCT),
		.style = style,
		.text = &text,
		.scale = event_is_clock(job->prof, job->event)
				 ? (double)NS_PER_SECOND
				 : 1
	};
	const struct callgraph *calls = report.graph.calls;

	report.functions = xcalloc(calls->tally->entries.len + 1,
				   sizeof(struct gprof_unit));
	report.cycles = xcalloc(calls->cycles + 1, sizeof(struct gprof_unit));
	report.has_entry = xcalloc(calls->tally->entries.len + 1, sizeof(bool));
	choose_entries(&report);
	sum_units(&report);
	report.places = places_of(&report);
	if (job->prof->selection)
		say_line(job->out, "Selected with ",
			 profile_text(job->prof, job->prof->selection));
	make_labels(&report);
	run_together(report.graph.order.len, (struct task){ put_flat, &report },
		     (struct task){ sort_names, &report });
	if (style->graph.is_shown)
		put_call_graph(&report);
	if (style->source.is_shown)
		gprof_write_source(job, &style->source);
}

static struct error *write_gprof(const struct export_job *job)
{
	gprof_write(job, &(struct gprof_style){ .flat.is_shown = true,
						.graph.is_shown = true });
	return NULL;
}

const struct export_format gprof_format = { .name = "gprof",
					    .query.by.keys =
						    KEY_BIT(KEY_THREAD),
					    .arcs = true,
					    .write = write_gprof };
