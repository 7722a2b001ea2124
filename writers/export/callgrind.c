// Callgrind's format, for KCachegrind and callgrind_annotate: each function's
// cost by line, and each call site's.
#include <ctype.h>
#include <inttypes.h>

#include "analysis/walk.h"
#include "base/escape.h"
#include "writers/export/graph.h"

#define NO_CALLEE UINT32_MAX
#define NO_NAME "???"

// A line of a function with its own cost, or with that of its calls to another.
struct site {
	// Nodes of the graph.
	uint32_t function, callee;
	str_id file;
	uint32_t line;

	// Not part of the key.
	uint64_t weights[STATE_COUNT], calls;
};

// How often an arc is on the stack being walked.
struct open_arc {
	uint32_t caller, callee;
	uint32_t depth;
};

struct open_frame {
	uint32_t frame, node, arc;
};

struct writer {
	const struct export_job *job;
	const struct profile *prof;
	struct graph graph;
	TABLE(struct site) sites;
	// For each node, its heaviest site with a file, or null.
	const struct site **homes;
	// Whether each of callgrind's names was spelled out yet.
	bool *file_is_named, *module_is_named, *node_is_named;
	bool by_state;
	struct buffer scratch;

	// The walk: the state of its stacks, and where it is.
	enum state state;
	VEC(struct open_frame) path;
	TABLE(struct open_arc) open_arcs;
};

static void writer_clear(struct writer *w)
{
	graph_clear(&w->graph);
	table_clear(&w->sites);
	free(w->homes);
	free(w->file_is_named);
	free(w->module_is_named);
	free(w->node_is_named);
	buffer_clear(&w->scratch);
	vec_clear(&w->path);
	table_clear(&w->open_arcs);
}

static struct site *site_of(struct writer *w, uint32_t frame, uint32_t callee)
{
	const struct frame *at = &w->prof->frames.at[frame];
	const struct site key = { graph_node_of(&w->graph, frame), callee,
				  at->file, .line = at->line };

	return table_entry_before(&w->sites, &key, weights);
}

// As in the call graph, an arc counts once however often a stack takes it.
static void enter_frame(void *context, uint32_t frame, const struct cost *total)
{
	struct writer *w = context;
	struct open_frame open = { frame, graph_node_of(&w->graph, frame),
				   TABLE_NONE };

	if (w->path.len) {
		const struct open_frame *caller = &w->path.at[w->path.len - 1];
		const struct open_arc arc = { caller->node, open.node, 0 };

		open.arc = table_intern_before(&w->open_arcs, &arc, depth);
		if (!w->open_arcs.at[open.arc].depth++) {
			struct site *site =
				site_of(w, caller->frame, open.node);

			site->weights[w->state] += total->weight;
			site->calls += MAX(total->samples, 1U);
		}
	}
	vec_push(&w->path, open);
}

static void leave_frame(void *context, uint32_t frame)
{
	struct writer *w = context;
	const uint32_t arc = w->path.at[--w->path.len].arc;

	(void)frame;
	if (arc != TABLE_NONE)
		w->open_arcs.at[arc].depth--;
}

static void add_stacks(struct writer *w)
{
	const struct profile *prof = w->prof;
	AUTO(stack_tree_free) struct stack_tree *tree = stack_tree_new(prof);
	const struct stack_visitor visitor = { enter_frame, leave_frame, w };

	for (w->state = STATE_RUNNING; w->state < STATE_COUNT; w->state++) {
		vec_each (row, &prof->rows) {
			if (!export_takes(w->job, row) ||
			    export_state(w->job, row) != w->state)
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
static void add_counted_calls(struct writer *w)
{
	const struct profile *prof = w->prof;
	const struct callgraph *calls = w->graph.calls;

	vec_each (row, &prof->rows) {
		const uint32_t from = prof->stacks.at[row->stack].caller;

		if (!row_context(prof, row)->arcs || !from ||
		    !tally_takes(calls->tally, row) ||
		    tally_is_inner_arc(calls->tally, row))
			continue;

		const uint32_t entered =
			stack_location(prof, row->stack)->frame;
		const uint32_t frame = stack_location(prof, from)->frame;
		const struct call_arc key = { graph_node_of(&w->graph, frame),
					      .callee = graph_node_of(
						      &w->graph, entered) };
		const uint32_t index =
			table_find_before(&calls->arcs, &key, cost);

		if (index == TABLE_NONE || !row->cost.calls)
			continue;

		const struct cost *whole = &calls->arcs.at[index].cost;
		struct site *site = site_of(w, frame, key.callee);

		site->calls += row->cost.calls;
		site->weights[STATE_RUNNING] = round_to_u64(
			(double)whole->weight * (double)site->calls /
			(double)whole->calls);
	}
}

static uint64_t site_weight(const struct site *site)
{
	return site->weights[STATE_RUNNING] + site->weights[STATE_RUNNABLE] +
	       site->weights[STATE_BLOCKED];
}

static int compare_sites(const void *a, const void *b, void *context)
{
	const struct graph_node *nodes = context;
	const struct site *x = a, *y = b;

	if (x->function != y->function)
		return COMPARE(nodes[x->function].rank,
			       nodes[y->function].rank);
	if (x->file != y->file)
		return COMPARE(x->file, y->file);
	return x->line != y->line ? COMPARE(x->line, y->line)
				  : COMPARE(y->callee, x->callee);
}

static void find_homes(struct writer *w)
{
	vec_each (site, &w->sites) {
		const struct site **home = &w->homes[site->function];

		if (site->file &&
		    (!*home || site_weight(site) > site_weight(*home)))
			*home = site;
	}
}

// "key=(id) name" at first and "key=(id)" from then on, which also keeps a name
// that starts with a bracket from being taken for an id.
static void put_name(const struct writer *w, const char *key, uint32_t id,
		     bool *is_named, const char *name)
{
	fprintf(w->job->out, "%s=(%" PRIu32 ")%s%s\n", key, id + 1,
		is_named[id] ? "" : " ", is_named[id] ? "" : name);
	is_named[id] = true;
}

static void put_string(struct writer *w, const char *key, str_id id,
		       bool *is_named)
{
	w->scratch.len = 0;
	if (!is_named[id])
		escape_for_terminal(&w->scratch,
				    id ? profile_text(w->prof, id) : NO_NAME);
	put_name(w, key, id, is_named, buffer_text(&w->scratch));
}

static str_id home_file(const struct writer *w, uint32_t node)
{
	return w->homes[node] ? w->homes[node]->file : 0;
}

static void put_function(struct writer *w, uint32_t node, bool is_callee)
{
	const struct profile *prof = w->prof;
	const uint32_t frame = w->graph.nodes[node].entry->frame;

	put_string(w, is_callee ? "cob" : "ob",
		   prof->functions.at[prof->frames.at[frame].function].module,
		   w->module_is_named);
	put_string(w, is_callee ? "cfi" : "fl", home_file(w, node),
		   w->file_is_named);
	put_name(w, is_callee ? "cfn" : "fn", node, w->node_is_named,
		 w->graph.nodes[node].label);
}

static void put_weights(const struct writer *w, const struct site *site)
{
	FILE *out = w->job->out;

	fprintf(out, " %" PRIu64, site_weight(site));
	for (int state = STATE_RUNNING; w->by_state && state < STATE_COUNT;
	     state++)
		fprintf(out, " %" PRIu64, site->weights[state]);
	fputc('\n', out);
}

static void put_sites(struct writer *w)
{
	FILE *out = w->job->out;
	uint32_t function = NO_CALLEE;
	str_id file = 0;

	vec_each (site, &w->sites) {
		if (site->function != function) {
			function = site->function;
			file = home_file(w, function);
			fputc('\n', out);
			put_function(w, function, false);
		}

		const str_id wanted =
			site->file ? site->file : home_file(w, function);

		if (wanted != file)
			put_string(w, "fi", wanted, w->file_is_named);
		file = wanted;
		if (site->callee != NO_CALLEE) {
			put_function(w, site->callee, true);
			fprintf(out, "calls=%" PRIu64 " 0\n", site->calls);
		}
		fprintf(out, "%" PRIu32, site->line);
		put_weights(w, site);
	}
}

static void put_header(struct writer *w)
{
	const struct export_job *job = w->job;
	const char *suffix = event_is_clock(w->prof, job->event) ? "_ns" : "";
	struct site sum = { 0 };

	w->scratch.len = 0;
	export_put_title(&w->scratch, job);
	fprintf(job->out,
		"# callgrind format\nversion: 1\ncreator: profkit %s\ncmd: "
		"%s\n",
		PROFKIT_VERSION, buffer_text(&w->scratch));
	if (w->graph.is_estimated)
		fputs("desc: Inclusive cost: estimated from call counts\n",
		      job->out);
	else if (job->has_stacks)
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
		if (export_takes(job, row))
			sum.weights[export_state(job, row)] += row->cost.weight;
	fputs("\nsummary:", job->out);
	put_weights(w, &sum);
}

static struct error *write_callgrind(const struct export_job *job)
{
	const size_t strings = strings_count(&job->prof->strings);
	SCOPED(writer_clear)
	struct writer w = { job,
			    job->prof,
			    graph_of(job),
			    .file_is_named = xcalloc(strings, sizeof(bool)),
			    .module_is_named = xcalloc(strings, sizeof(bool)),
			    .by_state = event_is_wall(job->prof, job->event) };
	const size_t nodes = w.graph.calls->tally->entries.len + 1;

	w.homes = xcalloc(nodes, sizeof(*w.homes));
	w.node_is_named = xcalloc(nodes, sizeof(bool));
	add_stacks(&w);
	if (w.graph.is_estimated)
		add_counted_calls(&w);
	vec_sort(&w.sites, compare_sites, w.graph.nodes);
	find_homes(&w);
	put_header(&w);
	put_sites(&w);
	return NULL;
}

const struct export_format callgrind_format = { .name = "callgrind",
						.lines = true,
						.arcs = true,
						.write = write_callgrind };
