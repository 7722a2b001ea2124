#include "readers/gprof/listing.h"

#include "base/limits.h"
#include "readers/gprof/gprof.h"
#include "readers/text.h"

enum {
	// "no time accumulated" and two lines of columns follow the period.
	PERIOD_REACH_LINES = 3,
	// People quote rows again from the top of a table only.
	QUOTABLE_ROWS = 100,
};

void report_text_clear(struct report_text *doc)
{
	vec_each (listing, &doc->listings) {
		table_clear(&listing->functions);
		table_clear(&listing->arcs);
	}
	vec_clear(&doc->listings);
	vec_clear(&doc->block);
	strings_clear(&doc->strings);
	buffer_clear(&doc->text);
}

// The last listing if it is of that kind, or else null.
static struct report_table *current(const struct report_text *doc,
				    bool is_graph)
{
	struct report_table *last =
		doc->listings.len ? &vec_last(&doc->listings) : NULL;

	return last && last->is_graph == is_graph ? last : NULL;
}

static struct report_table *open_listing(struct report_text *doc, bool is_graph)
{
	vec_push(&doc->listings,
		 (struct report_table){ .is_graph = is_graph,
					.preamble = doc->preamble });
	doc->preamble = (struct preamble){ 0 };
	doc->graph_announced = false;
	doc->gap = (struct table_gap){ 0 };
	doc->in_table = true;
	return &vec_last(&doc->listings);
}

static void note_bad_lines(struct report_text *doc, uint64_t first,
			   uint64_t count)
{
	if (doc->listings.len)
		text_note_bad_lines(&vec_last(&doc->listings).facts, first,
				    count);
}

static void resume_table(struct report_text *doc)
{
	note_bad_lines(doc, doc->gap.first_line, doc->gap.lines);
	doc->gap = (struct table_gap){ 0 };
	doc->in_table = true;
}

static struct report_function to_listed(struct report_text *doc,
					const struct piece *piece)
{
	const struct printed_name *label = &piece->label;

	return (struct report_function){
		.index = label->index,
		.key = { label->address,
			 strings_intern(&doc->strings, label->name) },
		.file = strings_intern(&doc->strings, label->file),
		.line = label->line,
		.percent = piece->percent,
		.percent_step = piece->percent_step,
		.time_step = piece->time_step,
		.cumulative = piece->cumulative,
		.self = piece->self,
		.calls = piece->calls,
		.has_entry = piece->kind != PIECE_ARC,
	};
}

static bool same_listed(const struct report_function *a,
			const struct report_function *b)
{
	return a->key.name == b->key.name && a->self == b->self &&
	       a->cumulative == b->cumulative && a->calls == b->calls;
}

// The graph that an entry belongs to; null if it was only quoted again.
static struct report_table *graph_for(struct report_text *doc,
				      const struct report_function *entry)
{
	struct report_table *graph = current(doc, true);

	if (!graph || doc->graph_announced)
		return open_listing(doc, true);

	const uint32_t at = table_find_before(&graph->functions, entry, key);

	if (at == TABLE_NONE || !graph->functions.at[at].has_entry) {
		resume_table(doc);
		return graph;
	}
	return same_listed(&graph->functions.at[at], entry)
		       ? NULL
		       : open_listing(doc, true);
}

static void add_block(struct report_text *doc)
{
	const struct report_function *entry =
		&doc->block.at[doc->block_callers];
	struct report_table *graph = graph_for(doc, entry);

	// A cycle's entry repeats what its members' entries say.
	if (!graph || !entry->key.name)
		return;

	const uint32_t own = table_intern_before(&graph->functions, entry, key);

	graph->functions.at[own] = *entry;
	vec_each (other, &doc->block) {
		if (other == entry || !other->key.name)
			continue;

		const uint32_t at =
			table_intern_before(&graph->functions, other, key);
		const struct report_arc arc = { other < entry ? at : own,
						other < entry ? own : at,
						other->calls };

		// Each arc is printed in the entries of both its ends.
		table_intern_before(&graph->arcs, &arc, calls);
	}
}

static void end_block(struct report_text *doc)
{
	if (doc->block_has_entry)
		add_block(doc);
	else if (current(doc, true) && doc->in_table)
		note_bad_lines(doc, doc->line_number - doc->block.len,
			       doc->block.len);
	doc->block.len = doc->block_callers = 0;
	doc->block_has_entry = false;
}

static void add_entry(struct report_text *doc, const struct piece *piece)
{
	if (doc->block_has_entry) {
		// With no rule between two entries, the arcs between them may
		// be of either.
		const size_t unsure = doc->block.len - doc->block_callers - 1;

		doc->block.len -= unsure;
		end_block(doc);
		note_bad_lines(doc, doc->line_number - unsure, unsure);
	}
	doc->block_callers = doc->block.len;
	doc->block_has_entry = true;
	vec_push(&doc->block, to_listed(doc, piece));
}

static bool was_listed(const struct report_table *flat,
		       const struct report_function *row)
{
	for (size_t i = 0; i < MIN(flat->functions.len, QUOTABLE_ROWS); i++)
		if (same_listed(&flat->functions.at[i], row))
			return true;
	return false;
}

// The table that a row belongs to; null if it is no row, or was quoted again.
static struct report_table *flat_for(struct report_text *doc,
				     const struct report_function *row,
				     bool per_call)
{
	struct report_table *flat = current(doc, false);
	const bool is_top = row->self > 0 && row->cumulative == row->self;

	if (flat && !flat->functions.len)
		return flat;
	if (flat) {
		const double reached = vec_last(&flat->functions).cumulative;

		if (doc->in_table ? !is_top || row->cumulative >= reached
				  : !is_top && row->cumulative >= reached)
			return flat;
		if (was_listed(flat, row))
			return NULL;
	} else if (doc->listings.len > 1 &&
		   was_listed(&doc->listings.at[doc->listings.len - 2], row)) {
		return NULL;
	}
	// Without a heading, three numbers and a word are not proof enough.
	if ((is_top || per_call) && row->cumulative >= row->self &&
	    row->percent < 200)
		return open_listing(doc, false);
	return NULL;
}

static void add_row(struct report_text *doc, const struct piece *piece)
{
	struct report_function row = to_listed(doc, piece);
	struct report_table *flat = flat_for(doc, &row, piece->per_call);

	if (!flat)
		return;
	resume_table(doc);
	row.index = flat->functions.len;
	table_intern_before(&flat->functions, &row, key);
}

static void note_heading(struct report_text *doc, const struct heading *heading)
{
	struct preamble *preamble = &doc->preamble;

	if (heading->has_period) {
		preamble->has_period = true;
		preamble->period = heading->period;
		doc->lines_since_period = 0;
	} else if (++doc->lines_since_period > PERIOD_REACH_LINES) {
		preamble->has_period = false;
	}
	if (heading->unit.len && (heading->has_period || !preamble->unit))
		preamble->unit = strings_intern(&doc->strings, heading->unit);
	if (heading->total > 0) {
		preamble->total = heading->total;
		preamble->sample_percent = heading->sample_percent;
	}
	if (heading->scale > 0)
		preamble->scale = heading->scale;
	doc->graph_announced |= heading->of_graph;
}

// As a damaged row or entry does, and "1. Results" or "[a link]" does not.
static bool starts_with_numbers(struct span text)
{
	const struct span first = span_word(&text);
	const struct span second = span_word(&text);
	const size_t skip = first.len > 1 && first.at[0] == '[';

	return first.len && is_digit(first.at[skip]) &&
	       (!second.len || is_digit(second.at[0]));
}

static void add_prose(struct report_text *doc, struct span prose)
{
	const struct heading heading = gprof_heading(prose);
	struct report_table *flat = current(doc, false);
	const bool awaits_rows = flat && !flat->functions.len;

	end_block(doc);
	if (heading.scale > 0 && awaits_rows && !heading.of_flat) {
		flat->preamble.scale = heading.scale;
		return;
	}
	note_heading(doc, &heading);
	if (heading.of_flat) {
		open_listing(doc, false);
	} else if (doc->in_table && starts_with_numbers(prose)) {
		note_bad_lines(doc, doc->line_number, 1);
		doc->ends_in_damage = true;
	} else {
		doc->in_table = false;
		if (!doc->gap.lines++)
			doc->gap.first_line = doc->line_number;
	}
}

static void add_piece(struct report_text *doc, const struct piece *piece)
{
	switch (piece->kind) {
	case PIECE_PROSE:
		doc->preamble.has_no_calls |=
			span_starts(span_trim(piece->text), GPROF_NO_CALLS);
		add_prose(doc, piece->text);
		break;
	case PIECE_ROW:
		end_block(doc);
		add_row(doc, piece);
		break;
	case PIECE_ENTRY:
		add_entry(doc, piece);
		break;
	case PIECE_ARC:
		vec_push(&doc->block, to_listed(doc, piece));
		break;
	case PIECE_RULE:
		end_block(doc);
		break;
	case PIECE_FILLER:
		break;
	}
}

static struct error *add_text(struct report_text *doc)
{
	struct span rest = buffer_span(&doc->text);
	struct piece piece;

	doc->text.len = 0;
	for (bool first = true; gprof_next_piece(&rest, first, &piece);
	     first = false) {
		if (piece.label.name.len > LIMIT_NAME_BYTES)
			return limit_error(LIMIT_NAME);
		doc->ends_in_damage = false;
		add_piece(doc, &piece);
	}
	return NULL;
}

struct error *report_text_add_line(struct report_text *doc, struct span line)
{
	const bool is_wrapped = doc->text.len > 0;

	doc->line_number++;
	gprof_unquote(line, &doc->text);
	if (!is_wrapped && gprof_lacks_name(buffer_span(&doc->text)))
		return NULL;
	return add_text(doc);
}

void report_text_finish(struct report_text *doc)
{
	if (doc->text.len)
		add_prose(doc, span_trim(buffer_span(&doc->text)));
	end_block(doc);
}
