// Pairs flat profiles with their call graphs, and turns each pair into a run.
#include "readers/gprof/gprof.h"

#include <inttypes.h>

#include "base/limits.h"
#include "readers/folded/folded.h"
#include "readers/gprof/clock.h"
#include "readers/named.h"
#include "readers/text.h"

static const struct producer producer = {
	"gprof-report", BY_SIGNAL | BY_MCOUNT | CHARGES_NEIGHBOURS
};

// A function of the report, be it in one listing or in both.
struct report_symbol {
	// As the flat profile and the graph have it; either may be null.
	const struct report_function *row, *node;
	// How many functions of its name came before it.
	uint32_t earlier_of_name;
	// One more than the position of the next flat row of its name, or 0.
	uint32_t next;
	uint32_t location;
	// The calls to it that the graph's arcs account for.
	uint64_t arc_calls;
};

// The functions of one name. Positions are in `symbols`, plus one.
struct name_group {
	struct symbol_key key;
	// Not part of the key.
	uint32_t count, last, unmatched;
};

// A flat row by all that the graph repeats of it.
struct row_figures {
	struct symbol_key key;
	double self;
	uint64_t calls;
	// Not part of the key.
	uint32_t symbol;
};

struct report_pair {
	// Either may be null.
	const struct report_table *flat, *graph;
	// The flat profile's rows come first, in their order.
	VEC(struct report_symbol) symbols;
	TABLE(struct name_group) names;
	TABLE(struct row_figures) rows_by_figures;
	// For each of the graph's functions, its position in `symbols`.
	uint32_t *graph_symbols;
	// The graph's entries that bear a flat row's name and its time, or not.
	size_t agreeing, disagreeing;
};

static void report_clear(struct report_pair *report)
{
	vec_clear(&report->symbols);
	table_clear(&report->names);
	table_clear(&report->rows_by_figures);
	free(report->graph_symbols);
	*report = (struct report_pair){ 0 };
}

static struct name_group *name_group_of(struct report_pair *report,
					const struct report_function *listed)
{
	const struct name_group name = { .key = listed->key };

	return table_entry_before(&report->names, &name, count);
}

static uint32_t add_symbol(struct report_pair *report,
			   const struct report_function *listed)
{
	vec_push(&report->symbols,
		 (struct report_symbol){
			 .earlier_of_name =
				 name_group_of(report, listed)->count++ });
	return (uint32_t)report->symbols.len - 1;
}

static void add_flat_symbol(struct report_pair *report,
			    const struct report_function *row)
{
	const uint32_t at = add_symbol(report, row);
	const struct row_figures figures = { row->key, row->self, row->calls,
					     at };
	struct name_group *name = name_group_of(report, row);

	report->symbols.at[at].row = row;
	if (name->last)
		report->symbols.at[name->last - 1].next = at + 1;
	else
		name->unmatched = at + 1;
	name->last = at + 1;
	table_intern_before(&report->rows_by_figures, &figures, symbol);
}

// Only the graph numbers its functions, so two of one name are matched with
// their flat rows by time and calls, and failing that by order.
static uint32_t match_symbol(struct report_pair *report,
			     const struct report_function *node)
{
	const struct row_figures figures = { node->key, node->self, node->calls,
					     0 };
	const uint32_t match =
		table_find_before(&report->rows_by_figures, &figures, symbol);
	struct name_group *name = name_group_of(report, node);
	const struct report_symbol *symbols = report->symbols.at;

	if (match != TABLE_NONE &&
	    !symbols[report->rows_by_figures.at[match].symbol].node)
		return report->rows_by_figures.at[match].symbol;
	while (name->unmatched && symbols[name->unmatched - 1].node)
		name->unmatched = symbols[name->unmatched - 1].next;
	return name->unmatched ? name->unmatched - 1 : add_symbol(report, node);
}

static void match_graph(struct report_pair *report, bool with_entries)
{
	for (size_t i = 0; i < report->graph->functions.len; i++) {
		const struct report_function *node =
			&report->graph->functions.at[i];

		if (node->has_entry != with_entries)
			continue;

		const uint32_t at = match_symbol(report, node);
		struct report_symbol *symbol = &report->symbols.at[at];

		report->graph_symbols[i] = at;
		symbol->node = node;
		if (!with_entries || !symbol->row)
			continue;
		if (symbol->row->self != node->self)
			report->disagreeing++;
		else if (node->self > 0)
			report->agreeing++;
	}
}

// `second` is null or of the other kind.
static void report_init(struct report_pair *report,
			const struct report_table *first,
			const struct report_table *second)
{
	report->flat = first->is_graph ? second : first;
	report->graph = first->is_graph ? first : second;
	if (report->flat)
		vec_each (row, &report->flat->functions)
			add_flat_symbol(report, row);
	if (report->graph) {
		report->graph_symbols =
			xcalloc(report->graph->functions.len, sizeof(uint32_t));
		match_graph(report, true);
		match_graph(report, false);
	}
}

static const struct report_function *
listed_of(const struct report_symbol *symbol)
{
	return symbol->row ?: symbol->node;
}

static struct error *locate(struct profile *prof, const struct report_text *doc,
			    struct report_symbol *symbol)
{
	const struct report_function *listed = listed_of(symbol);
	AUTO_FREE char *scope =
		xasprintf("#%" PRIu32, symbol->earlier_of_name + 1);
	struct frame frame;

	TRY(named_frame(
		prof, 0, strings_get(&doc->strings, (str_id)listed->key.name),
		symbol->earlier_of_name ? profile_string(prof, scope) : 0,
		REASON_NO_SYMBOL, &frame));
	frame.file =
		profile_intern(prof, strings_get(&doc->strings, listed->file));
	frame.line = listed->line;
	symbol->location = profile_locate_frame(prof, 0, &frame);
	return NULL;
}

// `caller` is a location, or 0.
static void add_cost(struct profile *prof, const struct context *context,
		     uint32_t caller, uint32_t location, struct cost cost)
{
	if (!cost.weight && !cost.calls)
		return;

	const uint32_t above = caller ? profile_stack(prof, 0, caller) : 0;

	profile_add(prof,
		    &(struct row){ TIME_UNKNOWN,
				   profile_stack(prof, above, location),
				   profile_context(prof, context), cost });
}

// The arcs, then the calls that a function's own count has beyond them.
static void add_calls(struct profile *prof, struct report_pair *report,
		      const struct context *context)
{
	struct report_symbol *symbols = report->symbols.at;

	for (size_t i = 0; report->graph && i < report->graph->arcs.len; i++) {
		const struct report_arc *arc = &report->graph->arcs.at[i];
		const uint32_t *symbol_of = report->graph_symbols;
		const struct report_symbol *caller =
			&symbols[symbol_of[arc->caller]];
		struct report_symbol *callee = &symbols[symbol_of[arc->callee]];

		add_cost(prof, context, caller->location, callee->location,
			 (struct cost){ .calls = arc->calls });
		if (caller != callee)
			callee->arc_calls =
				add_saturating(callee->arc_calls, arc->calls);
	}
	vec_each (symbol, &report->symbols) {
		const struct report_function *listed = listed_of(symbol);
		const struct cost rest = { .calls = listed->calls -
						    symbol->arc_calls };

		if (listed->has_entry && listed->calls > symbol->arc_calls)
			add_cost(prof, context, 0, symbol->location, rest);
	}
}

static void add_times(struct profile *prof, const struct report_pair *report,
		      bool by_flat, struct report_clock *clock,
		      struct facts *facts)
{
	fact_set(facts, FACT_SAMPLES, 0);
	vec_each (symbol, &report->symbols) {
		const struct report_function *timed =
			by_flat ? symbol->row : symbol->node;

		if (!timed)
			continue;

		const struct cost cost = gprof_cost(clock, timed);

		add_cost(prof, &clock->context, 0, symbol->location, cost);
		fact_add(facts, FACT_SAMPLES, cost.samples);
	}
}

static void add_bad_lines(struct facts *facts,
			  const struct report_table *listing)
{
	if (listing)
		text_note_bad_lines(
			facts, fact_get(&listing->facts, FACT_FIRST_BAD_LINE),
			fact_get(&listing->facts, FACT_BAD_LINES));
}

static struct error *add_run(struct profile *prof,
			     const struct report_text *doc,
			     struct report_pair *report, const char *name)
{
	const struct report_table *flat = report->flat;
	const struct report_table *graph = report->graph;
	const bool by_flat = !graph || (flat && flat->functions.len);
	const uint32_t run = profile_add_run(prof, name, &producer);
	struct facts *facts = profile_facts(prof, run);
	struct report_clock clock =
		gprof_clock(prof, doc, by_flat ? flat : graph,
			    by_flat ? graph : flat, facts);
	const struct context arcs = {
		.event = clock.context.event,
		.run = prof->detail.runs_of_arcs ? run : 0,
		.arcs = true,
	};

	prof->runs.at[run].about =
		profile_string(prof, !graph ? "flat profile"
				     : flat ? "flat profile and call graph"
					    : "call graph");
	clock.context.run = profile_kept_run(prof, run);
	vec_each (symbol, &report->symbols)
		TRY(locate(prof, doc, symbol));
	add_times(prof, report, by_flat, &clock, facts);
	if (!graph || !graph->preamble.has_no_calls)
		add_calls(prof, report, &arcs);
	add_bad_lines(facts, flat);
	add_bad_lines(facts, graph);
	return NULL;
}

// Neighbouring listings of both kinds are one run, unless their times differ.
static struct error *add_runs(struct profile *prof,
			      const struct report_text *doc, const char *name)
{
	for (size_t i = 0; i < doc->listings.len; i++) {
		const struct report_table *first = &doc->listings.at[i];
		bool is_pair = i + 1 < doc->listings.len &&
			       first[1].is_graph != first->is_graph;
		SCOPED(report_clear) struct report_pair report = { 0 };

		report_init(&report, first, is_pair ? first + 1 : NULL);
		if (report.disagreeing > report.agreeing) {
			is_pair = false;
			report_clear(&report);
			report_init(&report, first, NULL);
		}
		TRY(add_run(prof, doc, &report, name));
		i += is_pair;
	}
	return NULL;
}

// Parsing is slow, so the whole text is held against the limits first.
static struct error *parse_lines(struct source *src, struct report_text *doc)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	uint64_t number = 0;

	for (struct span line; source_line(src, &line);) {
		if (source_offset(src) > LIMIT_WHOLE_FILE_BYTES)
			return limit_error(LIMIT_WHOLE_FILE);
		if (source_line_number(src) > LIMIT_RECORDS)
			return limit_error(LIMIT_RECORD_COUNT);
		buffer_put_span(&text, line);
		buffer_putc(&text, '\n');
	}
	for (struct span rest = buffer_span(&text); rest.len;)
		TRY(error_prefix(
			report_text_add_line(doc, span_cut(&rest, '\n')),
			"line %" PRIu64, ++number));
	return NULL;
}

static struct error *read_gprof(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(report_text_clear) struct report_text doc = { 0 };

	TRY(parse_lines(src, &doc));
	report_text_finish(&doc);
	if (!doc.listings.len)
		return error_new("it begins like a gprof report, but holds no "
				 "whole row");
	TRY(add_runs(prof, &doc, source_name(src)));
	if (doc.ends_in_damage && !source_line_was_ended(src))
		fact_set(profile_facts(prof, (uint32_t)prof->runs.len - 1),
			 FACT_TRUNCATED_AT, source_offset(src));
	return NULL;
}

static bool is_gprof_report(struct span head)
{
	SCOPED(report_text_clear) struct report_text doc = { 0 };
	struct span line;

	head = span_first(head, READER_TEXT_HEAD_BYTES);
	// No name in so short a text is past the limit.
	while (!doc.listings.len && text_head_line(&head, &line))
		if (!folded_is_stack(line))
			error_free(report_text_add_line(&doc, line));
	report_text_finish(&doc);
	return doc.listings.len > 0;
}

const struct reader gprof_reader = {
	.is_text = true,
	.recognises = is_gprof_report,
	.read = read_gprof,
	.producer = &producer,
	.signs = "Flat profile:|Each sample counts|granularity:|cumulative   "
		 "self|index % time"
};
