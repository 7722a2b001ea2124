// Callgrind's format, for KCachegrind and callgrind_annotate: each function's
// cost by line, and each call site's.
#include <ctype.h>
#include <inttypes.h>

#include "analysis/graph.h"
#include "analysis/walk.h"
#include "base/escape.h"
#include "model/runtime.h"
#include "readers/callgrind/callgrind.h"
#include "writers/export/export.h"

#define NO_CALLEE UINT32_MAX
#define NO_NAME "???"

// A line of a function with its own cost, or with that of its calls to another.
struct costed_line {
	// Nodes of the graph.
	uint32_t function, callee;
	str_id file;
	uint32_t line;

	// Not part of the key.
	uint64_t weights[STATE_COUNT], calls;
};

struct callgrind_writer {
	const struct export_job *job;
	const struct profile *prof;
	struct graph graph;
	TABLE(struct costed_line) sites;
	// For each node, a site in its own source file, or null.
	const struct costed_line **homes;
	// Whether each of callgrind's names was spelled out yet.
	bool *file_is_named, *module_is_named, *node_is_named;
	bool by_state;
	struct buffer scratch;

	// That of the stacks being walked.
	enum state state;
};

static void writer_clear(struct callgrind_writer *w)
{
	graph_clear(&w->graph);
	table_clear(&w->sites);
	free(w->homes);
	free(w->file_is_named);
	free(w->module_is_named);
	free(w->node_is_named);
	buffer_clear(&w->scratch);
}

static struct costed_line *site_of(struct callgrind_writer *w, uint32_t frame,
				   uint32_t callee)
{
	const struct frame *at = &w->prof->frames.at[frame];
	const struct costed_line key = { graph_node_of(&w->graph, frame),
					 callee, at->file, .line = at->line };

	return table_entry_before(&w->sites, &key, weights);
}

// The index of the graph's arc, or TABLE_NONE.
static uint32_t identify_arc(void *context, uint32_t caller, uint32_t frame)
{
	const struct graph *graph =
		&((struct callgrind_writer *)context)->graph;
	const struct call_arc key = { graph_node_of(graph, caller),
				      .callee = graph_node_of(graph, frame) };

	return caller ? table_find_before(&graph->calls->arcs, &key, cost)
		      : TABLE_NONE;
}

static void add_call(void *context, uint32_t arc, uint32_t caller,
		     const struct cost *total)
{
	struct callgrind_writer *w = context;
	struct costed_line *site =
		site_of(w, caller, w->graph.calls->arcs.at[arc].callee);

	site->weights[w->state] += total->weight;
	if (!w->job->has_arcs)
		site->calls += MAX(total->samples, 1U);
}

static void add_stacks(struct callgrind_writer *w)
{
	const struct profile *prof = w->prof;
	AUTO(stack_tree_free) struct stack_tree *tree = stack_tree_new(prof);
	const struct stack_visitor visitor = { identify_arc, add_call, w };

	for (w->state = STATE_RUNNING; w->state < STATE_COUNT; w->state++) {
		vec_each (row, &prof->rows) {
			if (!row_weighs_in(w->job->prof, row, w->job->event) ||
			    row_state(w->job->prof, row) != w->state)
				continue;
			site_of(w, stack_location(prof, row->stack)->frame,
				NO_CALLEE)
				->weights[w->state] += row->cost.weight;
			if (!w->graph.is_estimated)
				stack_tree_add(tree, row->stack, &row->cost);
		}
		stack_tree_walk(tree, &visitor);
	}
}

// An arc's estimate is shared among its call sites by their calls.
static void add_counted_calls(struct callgrind_writer *w)
{
	const struct profile *prof = w->prof;
	const struct callgraph *calls = w->graph.calls;

	vec_each (row, &prof->rows) {
		const uint32_t from = prof->stacks.at[row->stack].caller;

		if (!row_context(prof, row)->arcs || !from ||
		    !row_is_of(calls->tally->prof, row,
			       calls->tally->query.event) ||
		    tally_is_inner_arc(calls->tally, row))
			continue;

		const uint32_t entered =
			stack_location(prof, row->stack)->frame;
		const uint32_t frame = stack_location(prof, from)->frame;
		const uint32_t index = identify_arc(w, frame, entered);

		if (index == TABLE_NONE || !row->cost.calls)
			continue;

		const struct cost *whole = &calls->arcs.at[index].cost;
		struct costed_line *site =
			site_of(w, frame, calls->arcs.at[index].callee);

		site->calls += row->cost.calls;
		if (!w->job->has_stacks)
			site->weights[STATE_RUNNING] = round_to_u64(
				(double)whole->weight * (double)site->calls /
				(double)whole->calls);
	}
}

static uint64_t site_weight(const struct costed_line *site)
{
	return site->weights[STATE_RUNNING] + site->weights[STATE_RUNNABLE] +
	       site->weights[STATE_BLOCKED];
}

static int compare_sites(const void *a, const void *b, void *context)
{
	const struct graph_node *nodes = context;
	const struct costed_line *x = a, *y = b;

	if (x->function != y->function)
		return COMPARE(nodes[x->function].rank,
			       nodes[y->function].rank);
	if (x->file != y->file)
		return COMPARE(x->file, y->file);
	return x->line != y->line ? COMPARE(x->line, y->line)
				  : COMPARE(y->callee, x->callee);
}

// A stream without its binary has the lines of the headers that were inlined.
static bool is_better_home(const struct profile *prof,
			   const struct costed_line *site,
			   const struct costed_line *home)
{
	if (site->file == home->file)
		return site_weight(site) > site_weight(home);

	const bool is_system =
		runtime_is_system_source(profile_text(prof, site->file));

	if (is_system !=
	    runtime_is_system_source(profile_text(prof, home->file)))
		return !is_system;
	return site_weight(site) > site_weight(home);
}

static void find_homes(struct callgrind_writer *w)
{
	vec_each (site, &w->sites) {
		const struct costed_line **home = &w->homes[site->function];

		if (site->file &&
		    (!*home || is_better_home(w->prof, site, *home)))
			*home = site;
	}
}

// "key=(id) name" at first and "key=(id)" from then on, which also keeps a name
// that starts with a bracket from being taken for an id.
static void put_name(const struct callgrind_writer *w, const char *key,
		     uint32_t id, bool *is_named, const char *name)
{
	fprintf(w->job->out, "%s=(%" PRIu32 ")%s%s\n", key, id + 1,
		is_named[id] ? "" : " ", is_named[id] ? "" : name);
	is_named[id] = true;
}

static void put_string(struct callgrind_writer *w, const char *key,
		       const char *prefix, str_id id, bool *is_named)
{
	w->scratch.len = 0;
	buffer_puts(&w->scratch, prefix);
	if (!is_named[id])
		escape_for_terminal(&w->scratch,
				    id ? profile_text(w->prof, id) : NO_NAME);
	put_name(w, key, id, is_named, buffer_text(&w->scratch));
}

// callgrind_annotate 3.19 takes its working folder off a function's file, but
// not off a callee's, and then lists the function twice. No folder starts with
// "/./".
static const char *file_prefix(const char *path)
{
	return *path == '/' && !runtime_is_system_source(path) ? "/." : "";
}

static str_id home_file(const struct callgrind_writer *w, uint32_t node)
{
	return w->homes[node] ? w->homes[node]->file : 0;
}

static void put_function(struct callgrind_writer *w, uint32_t node,
			 bool is_callee)
{
	const struct profile *prof = w->prof;
	const uint32_t frame = w->graph.nodes[node].entry->frame;
	const str_id file = home_file(w, node);

	put_string(w, is_callee ? "cob" : "ob", "",
		   prof->functions.at[prof->frames.at[frame].function].module,
		   w->module_is_named);
	put_string(w, is_callee ? "cfi" : "fl",
		   w->file_is_named[file]
			   ? ""
			   : file_prefix(profile_text(prof, file)),
		   file, w->file_is_named);
	put_name(w, is_callee ? "cfn" : "fn", node, w->node_is_named,
		 w->graph.nodes[node].caption);
}

static void put_weights(const struct callgrind_writer *w,
			const struct costed_line *site)
{
	FILE *out = w->job->out;

	fprintf(out, " %" PRIu64, site_weight(site));
	for (int state = STATE_RUNNING; w->by_state && state < STATE_COUNT;
	     state++)
		fprintf(out, " %" PRIu64, site->weights[state]);
	fputc('\n', out);
}

static void put_sites(struct callgrind_writer *w)
{
	FILE *out = w->job->out;
	uint32_t function = NO_CALLEE;

	vec_each (site, &w->sites) {
		if (site->function != function) {
			function = site->function;
			fputc('\n', out);
			put_function(w, function, false);
		}
		if (site->callee != NO_CALLEE) {
			put_function(w, site->callee, true);
			// Its tools pass over the cost of a call made no times.
			fprintf(out, "calls=%" PRIu64 " 0\n",
				MAX(site->calls, 1U));
		}
		// Callgrind's tools would list the function again for another
		// file, so a line there is given as none.
		fprintf(out, "%" PRIu32,
			site->file == home_file(w, function) ? site->line : 0);
		put_weights(w, site);
		if (w->graph.calls->cycle[function] &&
		    (site == &vec_last(&w->sites) ||
		     site[1].function != function))
			fprintf(out, CALLGRIND_TOTAL "%" PRIu64 "\n",
				w->graph.nodes[function].entry->total.weight);
	}
}

static void put_header(struct callgrind_writer *w)
{
	const struct export_job *job = w->job;
	const char *suffix = event_is_clock(w->prof, job->event) ? "_ns" : "";
	struct costed_line sum = { 0 };

	w->scratch.len = 0;
	export_put_title(&w->scratch, job);
	fprintf(job->out,
		"# callgrind format\nversion: 1\ncreator: profkit %s\ncmd: "
		"%s\n",
		PROFKIT_VERSION, buffer_text(&w->scratch));
	if (w->graph.is_estimated)
		fputs("desc: Inclusive cost: estimated from call counts\n",
		      job->out);
	else if (job->has_stacks && !job->has_arcs)
		fputs("desc: Calls: not counted; samples stand in for them\n",
		      job->out);
	fputs("positions: line\nevents: ", job->out);
	for (const char *c = export_event_name(job); *c; c++)
		fputc(isalnum((unsigned char)*c) ? *c : '_', job->out);
	fputs(suffix, job->out);
	for (int state = STATE_RUNNING; w->by_state && state < STATE_COUNT;
	     state++)
		fprintf(job->out, " %s%s", state_names[state], suffix);
	vec_each (row, &w->prof->rows)
		if (row_weighs_in(job->prof, row, job->event))
			sum.weights[row_state(job->prof, row)] +=
				row->cost.weight;
	fputs("\nsummary:", job->out);
	put_weights(w, &sum);
}

static struct error *write_callgrind(const struct export_job *job)
{
	const size_t strings = strings_count(&job->prof->strings);
	SCOPED(writer_clear)
	struct callgrind_writer w = {
		job,
		job->prof,
		graph_of(job->prof, job->event, NAMING_DISTINCT),
		.file_is_named = xcalloc(strings, sizeof(bool)),
		.module_is_named = xcalloc(strings, sizeof(bool)),
		.by_state = event_is_wall(job->prof, job->event)
	};
	const size_t nodes = w.graph.calls->tally->entries.len + 1;

	w.homes = xcalloc(nodes, sizeof(*w.homes));
	w.node_is_named = xcalloc(nodes, sizeof(bool));
	add_stacks(&w);
	add_counted_calls(&w);
	vec_sort(&w.sites, compare_sites, w.graph.nodes);
	find_homes(&w);
	put_header(&w);
	put_sites(&w);
	return NULL;
}

const struct export_format callgrind_format = {
	.name = "callgrind",
	.holds = HOLDS_PATHS,
	.query = { .by.keys = KEY_BIT(KEY_LINE) | KEY_BIT(KEY_THREAD),
		   .detail.outer_lines = true },
	.arcs = true,
	.write = write_callgrind
};
