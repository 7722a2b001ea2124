// The profile is a tree of nodes, and a list of the nodes that were sampled.
// Before Node.js 8 the nodes were nested, and samples had times and not steps.
#include "readers/cpuprofile/cpuprofile.h"

#include "base/limits.h"
#include "readers/interpreted.h"
#include "readers/json.h"

static const struct producer producer = { "cpuprofile", NAMES_PLACEHOLDERS };

enum {
	NS_PER_US = 1000,
	// V8 keeps the innermost frames.
	DEEPEST_STACK = 255,
};

struct node {
	uint64_t id;

	// Not part of the key. Both are indexes, and TABLE_NONE is none.
	struct doc_value value;
	uint32_t parent, function;
	// Zero until they are needed.
	uint32_t stack, depth, context;
	// Where times are not kept, the row of all its samples, from 1.
	uint32_t row;
};

struct tick {
	uint64_t time_ns;
	uint32_t node;
};

struct v8_input {
	struct profile *prof;
	uint32_t run;
	struct doc_value root;
	TABLE(struct node) nodes;
	interpreted_vec functions;
	VEC(struct tick) ticks;
	u32_vec path;
	// For the names of files that are not as the document has them.
	struct strings files;
};

static void input_clear(struct v8_input *in)
{
	table_clear(&in->nodes);
	vec_clear(&in->functions);
	vec_clear(&in->ticks);
	vec_clear(&in->path);
	strings_clear(&in->files);
}

static uint32_t node_called(const struct v8_input *in, struct doc_value id)
{
	const struct node key = { .id = doc_index(id, UINT32_MAX) };

	// V8 numbers them from 1, and often lists them in that order.
	if (key.id - 1 < in->nodes.len && in->nodes.at[key.id - 1].id == key.id)
		return (uint32_t)key.id - 1;
	return key.id == UINT32_MAX
		       ? TABLE_NONE
		       : table_find_before(&in->nodes, &key, value);
}

// Lines and columns count from 0, but in the nested form from 1.
static uint32_t position(struct doc_value frame, const char *key, bool from_1)
{
	const uint32_t number = doc_index(doc_get(frame, key), INT32_MAX);

	return number == UINT32_MAX ? 0 : number + !from_1;
}

static struct interpreted function_of(struct doc_value node)
{
	const bool is_nested = !doc_get(node, "callFrame").at;
	const struct doc_value frame =
		is_nested ? node : doc_get(node, "callFrame");
	const uint32_t line = position(frame, "lineNumber", is_nested);
	struct interpreted function = {
		doc_text(doc_get(frame, "functionName")),
		doc_text(doc_get(frame, "url")), line,
		position(frame, "columnNumber", is_nested), .line = line
	};

	if (!function.name.len)
		function.name = span_of("(anonymous)");
	if (!function.file.len && !line)
		return (struct interpreted){ function.name,
					     .file = span_of(BUILT_IN) };
	if (!function.file.len)
		function.file = span_of("<eval>");
	return function;
}

static struct error *add_node(struct v8_input *in, struct doc_value value,
			      uint32_t parent)
{
	const struct node node = { doc_index(doc_get(value, "id"), UINT32_MAX),
				   value, parent,
				   .function = (uint32_t)in->functions.len };
	const size_t known = in->nodes.len;

	if (node.id == UINT32_MAX ||
	    table_intern_before(&in->nodes, &node, value) != known)
		return error_new("node %zu has no id of its own", known + 1);
	vec_push(&in->functions, function_of(value));
	return NULL;
}

static struct error *read_nodes(struct v8_input *in)
{
	if (doc_get(in->root, "head").at)
		TRY(add_node(in, doc_get(in->root, "head"), TABLE_NONE));
	doc_each (node, doc_get(in->root, "nodes"))
		TRY(add_node(in, node, TABLE_NONE));
	if (!in->nodes.len)
		return error_new(
			"it looks like a V8 profile, but has no nodes");
	for (uint32_t i = 0; i < in->nodes.len; i++) {
		const struct doc_value node = in->nodes.at[i].value;

		if (in->nodes.at[i].parent == TABLE_NONE)
			in->nodes.at[i].parent =
				node_called(in, doc_get(node, "parent"));
		doc_each (child, doc_get(node, "children"))
			if (doc_kind(child) == DOC_OBJECT)
				TRY(add_node(in, child, i));
			else if (node_called(in, child) != TABLE_NONE)
				in->nodes.at[node_called(in, child)].parent = i;
	}
	return NULL;
}

// Before version 15, Node.js gave its own files no "node:".
static bool is_old_node_file(struct span file)
{
	static const char modules[] =
		" assert async_hooks bootstrap_node buffer child_process "
		"cluster "
		"console crypto dgram dns domain events fs http http2 https "
		"inspector module net node os path perf_hooks querystring "
		"readline repl stream string_decoder timers tls tty url util "
		"v8 "
		"vm zlib ";

	if (!span_ends(file, ".js") || span_starts(file, "file:"))
		return false;

	AUTO_FREE char *word = xasprintf(
		" %.*s ", SPAN_ARG(span_first(file, file.len - strlen(".js"))));

	return span_starts(file, "internal/") || span_starts(file, "_") ||
	       span_starts(file, "native ") || strstr(modules, word);
}

static void mark_old_node_files(struct v8_input *in)
{
	vec_each (function, &in->functions) {
		const struct span file = function->file;

		if (!is_old_node_file(file))
			continue;

		AUTO_FREE char *marked = xasprintf("node:%.*s", SPAN_ARG(file));

		function->file = strings_get(
			&in->files,
			strings_intern(&in->files, span_of(marked)));
	}
}

static bool is_called(const struct v8_input *in, const struct node *node,
		      const char *name)
{
	return span_is(in->functions.at[node->function].name, name);
}

// Nodes that are each other's parents meet the limit on depth.
static struct error *find_stack(struct v8_input *in, uint32_t leaf)
{
	struct node *nodes = in->nodes.at;
	uint32_t at = leaf;

	in->path.len = 0;
	for (; at != TABLE_NONE && !nodes[at].stack; at = nodes[at].parent) {
		if (in->path.len > MIN(LIMIT_STACK_DEPTH, in->nodes.len))
			return limit_error(LIMIT_DEPTH);
		if (nodes[at].parent != TABLE_NONE ||
		    !is_called(in, &nodes[at], "(root)"))
			vec_push(&in->path, at);
	}

	struct node above = at == TABLE_NONE ? (struct node){ 0 } : nodes[at];

	while (in->path.len) {
		struct node *node = &nodes[in->path.at[--in->path.len]];

		node->stack = profile_stack(
			in->prof, above.stack,
			in->functions.at[node->function].location);
		node->depth = above.depth + 1;
		above = *node;
	}
	return above.depth > LIMIT_STACK_DEPTH ? limit_error(LIMIT_DEPTH)
					       : NULL;
}

static struct error *add_row(struct v8_input *in, uint32_t index,
			     uint64_t time_ns, struct cost cost)
{
	struct profile *prof = in->prof;
	struct node *node = &in->nodes.at[index];

	fact_add(profile_facts(prof, in->run), FACT_SAMPLES, cost.samples);
	if (node->row && !prof->detail.time_step_ns) {
		profile_add_to(prof, node->row - 1, &cost);
		return NULL;
	}
	if (!node->context) {
		TRY(find_stack(in, index));

		const struct context context = {
			.event = profile_event(prof, span_of(EVENT_WALL),
					       span_of(UNIT_NS)),
			.run = profile_kept_run(prof, in->run),
			.state = is_called(in, node, "(idle)") ? STATE_BLOCKED
							       : STATE_NONE,
			.unwind = node->depth == DEEPEST_STACK
					  ? UNWIND_CUT_DEPTH_LIMIT
					  : UNWIND_WHOLE,
		};

		node->context = profile_context(prof, &context);
	}
	node->row =
		1 +
		profile_add(prof, &(struct row){
					  time_ns,
					  node->stack ?: profile_no_stack(prof),
					  node->context, cost });
	return NULL;
}

// Samples are not always listed in the order of their times, which makes steps
// negative.
static struct error *read_ticks(struct v8_input *in)
{
	const struct doc_value samples = doc_get(in->root, "samples");
	const struct doc_value steps = doc_get(in->root, "timeDeltas");
	const struct doc_value times = doc_get(in->root, "timestamps");
	double time_us = 0;

	if (doc_len(steps.at ? steps : times) < doc_len(samples))
		return error_new("it has %u samples, but %u times",
				 doc_len(samples),
				 doc_len(steps.at ? steps : times));
	for (uint32_t i = 0; i < doc_len(samples); i++) {
		const uint32_t node = node_called(in, doc_at(samples, i));

		if (node == TABLE_NONE)
			return error_new("sample %u is of no node", i + 1);
		time_us = steps.at ? time_us + doc_number(doc_at(steps, i), 0)
				   : doc_number(doc_at(times, i), 0) -
					     doc_number(doc_at(times, 0), 0);
		vec_push(&in->ticks,
			 { round_to_u64(time_us * NS_PER_US), node });
	}
	vec_sort_by(&in->ticks, time_ns);
	return NULL;
}

// A sample lasts until the next, and the last as long as the others do.
static struct error *add_ticks(struct v8_input *in, uint64_t wall_ns)
{
	const struct tick *ticks = in->ticks.at;
	const size_t last = in->ticks.len - 1;
	const uint64_t last_ns =
		last ? (ticks[last].time_ns - ticks[0].time_ns) / last
		     : subtract_saturating(wall_ns, ticks[0].time_ns);

	for (size_t i = 0; i <= last; i++) {
		const struct cost cost = {
			1, .weight = i < last ? ticks[i + 1].time_ns -
							ticks[i].time_ns
					      : last_ns
		};

		TRY(add_row(in, ticks[i].node, ticks[i].time_ns, cost));
	}
	return NULL;
}

static uint64_t hits_of(const struct node *node)
{
	return round_to_u64(doc_number(doc_get(node->value, "hitCount"), 0));
}

// Without the list of samples, they are taken to fill the run evenly.
static struct error *add_hits(struct v8_input *in, uint64_t wall_ns)
{
	uint64_t all = 0;

	vec_each (node, &in->nodes)
		all = add_saturating(all, hits_of(node));
	for (uint32_t i = 0; i < in->nodes.len; i++) {
		const uint64_t hits = hits_of(&in->nodes.at[i]);

		if (hits)
			TRY(add_row(in, i, TIME_UNKNOWN,
				    (struct cost){ hits, .weight = share_of(
								 wall_ns, hits,
								 all) }));
	}
	return NULL;
}

static struct error *read_cpuprofile(struct reading *reading,
				     struct source *src)
{
	struct profile *prof = reading->prof;
	AUTO(doc_free) struct doc *doc = NULL;

	TRY(doc_read(src, &doc));

	// The inspector's reply holds it as a member.
	const struct doc_value inner = doc_get(doc_root(doc), "profile");
	SCOPED(input_clear)
	struct v8_input in = {
		prof, profile_add_run(prof, source_name(src), &producer),
		.root = inner.at ? inner : doc_root(doc)
	};
	const bool is_nested = doc_get(in.root, "head").at;
	const uint64_t wall_ns =
		round_to_u64((doc_number(doc_get(in.root, "endTime"), 0) -
			      doc_number(doc_get(in.root, "startTime"), 0)) *
			     (is_nested ? (double)NS_PER_SECOND : NS_PER_US));

	// The nested form may have whole seconds.
	if (wall_ns && !is_nested)
		fact_set(profile_facts(prof, in.run), FACT_WALL_NS, wall_ns);
	fact_set(profile_facts(prof, in.run), FACT_THREADS, 1);
	TRY(read_nodes(&in));
	mark_old_node_files(&in);
	TRY(interpreted_locate(prof, &in.functions));
	if (doc_get(in.root, is_nested ? "timestamps" : "timeDeltas").at)
		TRY(read_ticks(&in));
	return in.ticks.len ? add_ticks(&in, wall_ns) : add_hits(&in, wall_ns);
}

// Chrome's traces and heap profiles have such nodes too.
static bool is_cpuprofile(struct span head)
{
	return doc_head_has(head, "\"functionName\"") &&
	       (doc_head_has(head, "\"nodes\"") ||
		doc_head_has(head, "\"hitCount\"")) &&
	       !doc_head_has(head, "\"traceEvents\"") &&
	       !doc_head_has(head, "\"selfSize\"");
}

const struct reader cpuprofile_reader = { .is_text = true,
					  .recognises = is_cpuprofile,
					  .read = read_cpuprofile,
					  .producer = &producer };
