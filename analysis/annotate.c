#include "analysis/annotate.h"

#include "analysis/reshape.h"
#include "analysis/source_text.h"
#include "analysis/tally.h"
#include "model/view.h"

// The cost of one line of one function.
struct line_cost {
	// The listing's index, then the line's number.
	uint64_t order;
	struct costs cost;
};

struct annotate_work {
	const struct profile *prof;
	const struct query *query;
	const struct annotate_request *request;
	struct annotation *out;
	// For each function: its cost; its rank from 1, or 0 if it is left out;
	// a module that it lies in.
	struct function_notes {
		struct costs cost;
		uint32_t rank, module;
	} * functions;
	VEC(struct line_cost) line_costs;
	struct source_texts texts;
};

static void work_clear(struct annotate_work *work)
{
	free(work->functions);
	vec_clear(&work->line_costs);
	source_texts_clear(&work->texts);
}

void listing_clear(struct listing *listing)
{
	vec_each (line, &listing->lines)
		free(line->text);
	vec_clear(&listing->lines);
	free(listing->no_code);
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec_each (listing, &annotation->listings)
		listing_clear(listing);
	vec_clear(&annotation->listings);
	free(annotation);
}

static struct tally *tally_by(const struct annotate_work *work, uint32_t keys)
{
	struct query query = *work->query;

	query.by.keys = keys;
	query.totals = false;
	return tally_new(work->prof, &query);
}

static struct costs costs_of(const struct tally *tally,
			     const struct tally_entry *entry)
{
	struct costs costs = { 0 };

	for (size_t i = 0; i < query_event_count(&tally->query); i++)
		costs.of[i] = tally_amount(tally, entry, i, false).cost;
	return costs;
}

static bool has_share(const struct annotation *notes, const struct costs *costs,
		      double share)
{
	for (size_t i = 0; i < MOST_EVENTS; i++)
		if ((double)costs->of[i].weight /
			    (double)MAX(notes->total.of[i].weight, 1U) >=
		    share)
			return true;
	return false;
}

static struct function_notes *notes_of(const struct annotate_work *work,
				       uint32_t frame)
{
	return &work->functions[work->prof->frames.at[frame].function];
}

static void choose_functions(struct annotate_work *work)
{
	const struct annotate_request *request = work->request;
	AUTO(tally_free) struct tally *tally = NULL;
	AUTO_VEC u32_vec order = { 0 };
	uint32_t chosen = 0;

	tally = tally_by(work, KEY_BIT(KEY_FUNCTION));
	for (size_t i = 0; i < query_event_count(work->query); i++)
		work->out->total.of[i] =
			tally->events[work->query->events[i]].total;
	tally_rank(tally, false, &order);
	vec_each (index, &order) {
		const struct tally_entry *entry = &tally->entries.at[*index];
		struct function_notes *notes = notes_of(work, entry->frame);

		notes->cost = costs_of(tally, entry);
		if (!has_samples(&notes->cost))
			continue;
		if (chosen < request->functions &&
		    has_share(work->out, &notes->cost, request->least_share) &&
		    (!request->wanted ||
		     request->wanted[notes - work->functions])) {
			notes->rank = ++chosen;
		} else {
			costs_add(&work->out->left_out, &notes->cost);
			work->out->functions_left_out++;
		}
	}
	vec_each (location, &work->prof->locations)
		notes_of(work, location->frame)->module = location->module;
}

// Makes a listing for each file of each chosen function, and notes its lines.
static void gather_line_costs(struct annotate_work *work)
{
	struct listing_key {
		uint32_t function;
		str_id file;
	};
	AUTO_TABLE TABLE(struct listing_key) keys = { 0 };
	AUTO(tally_free) struct tally *tally = NULL;

	tally = tally_by(work, KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_FILE) |
				       KEY_BIT(KEY_LINE));
	vec_each (entry, &tally->entries) {
		const struct frame *frame =
			&work->prof->frames.at[entry->frame];
		const struct function_notes *notes =
			notes_of(work, entry->frame);
		const struct listing_key key = { frame->function, frame->file };
		const struct costs costs = costs_of(tally, entry);

		if (!notes->rank || !has_samples(&costs))
			continue;

		const uint64_t index = table_intern(&keys, &key);

		if (index == work->out->listings.len)
			vec_push(&work->out->listings,
				 (struct listing){ .frame = entry->frame,
						   .module = notes->module,
						   .function_cost =
							   notes->cost });
		costs_add(&work->out->listings.at[index].cost, &costs);
		vec_push(&work->line_costs,
			 (struct line_cost){
				 index << 32 | (frame->file ? frame->line : 0),
				 costs });
	}
	vec_sort_by(&work->line_costs, order);
}

static void add_line(struct listing *listing, const struct source_text *text,
		     uint32_t number, const struct costs *cost)
{
	const uint32_t last =
		listing->lines.len ? vec_last(&listing->lines).number : 0;
	struct listing_line line = { .number = number,
				     .cost = *cost,
				     .text = source_text_line(text, number) };

	line.follows_gap = line.text && last && last + 1 < number;
	vec_push(&listing->lines, line);
}

// Adds the lines from `first` up to `end` that the file has.
static void add_context(struct listing *listing, const struct source_text *text,
			uint64_t first, uint64_t end)
{
	for (uint64_t n = first; text && n < end && n <= text->lines.len; n++)
		add_line(listing, text, (uint32_t)n, &(struct costs){ 0 });
}

static void add_lines(struct listing *listing, const struct source_text *text,
		      const struct line_cost *line_costs, size_t count,
		      uint64_t reach)
{
	// The first line that is not yet in the listing.
	uint64_t next = 1;

	for (size_t i = 0; i < count; i++) {
		const uint32_t number = (uint32_t)line_costs[i].order;
		uint64_t end = number ? number + reach + 1 : 1;

		if (i + 1 < count)
			end = MIN(end, (uint32_t)line_costs[i + 1].order);
		// A gap of one line would take as much room as the line.
		add_context(listing, text,
			    number > next + reach + 1 ? number - reach : next,
			    number);
		add_line(listing, text, number, &line_costs[i].cost);
		add_context(listing, text, (uint64_t)number + 1, end);
		next = end;
	}
}

static enum listing_status why_no_lines(const struct profile *prof,
					const struct listing *listing)
{
	const struct module *module = &prof->modules.at[listing->module];
	const struct frame *frame = &prof->frames.at[listing->frame];
	const struct span name = span_of(function_name(prof, frame->function));

	if (frame_is_marker(frame))
		return LISTING_TAKEN_OUT;
	if (frame->reason == REASON_NO_STACK)
		return LISTING_NO_STACK;
	if (frame->kind == FRAME_KERNEL && module->kind == MODULE_NAMED)
		return LISTING_NO_FILE;
	if (!module_is_file(module) && !module_is_gmon(module))
		return module->kind == MODULE_NAMED ? LISTING_NAMES_ONLY
						    : LISTING_NO_FILE;
	if (!binary_was_used(module->status))
		return LISTING_NO_BINARY;
	if (span_ends(name, "@plt") || span_starts(name, ".plt") ||
	    span_is(name, ".iplt"))
		return LISTING_STUB;
	return module_has(module, TRAIT_STRIPPED) &&
			       module_has(module, TRAIT_NO_LINES)
		       ? LISTING_STRIPPED
		       : LISTING_NO_LINES;
}

// Sets the listing's status, and returns its file's text or null.
static const struct source_text *find_text(struct annotate_work *work,
					   struct listing *listing,
					   uint32_t last_line)
{
	const struct profile *prof = work->prof;
	const str_id file = prof->frames.at[listing->frame].file;
	const struct source_file *source = profile_source(prof, file);

	if (!source || source->status == SOURCE_MISSING) {
		listing->status =
			source ? LISTING_MOVED : why_no_lines(prof, listing);
		return NULL;
	}

	const struct source_text *text =
		source_text_of(&work->texts, prof, source->found);

	listing->path = profile_text(prof, source->found);
	listing->file_lines = text->lines.len;
	listing->last_line = last_line;
	if (!text->lines.len)
		listing->status = LISTING_NOT_TEXT;
	else if (last_line > text->lines.len ||
		 source->status == SOURCE_CHANGED)
		listing->status = LISTING_CHANGED;
	return text->lines.len ? text : NULL;
}

static int by_rank_and_weight(const void *first, const void *second,
			      void *context)
{
	const struct annotate_work *work = context;
	const struct profile *prof = work->prof;
	const struct listing *a = first, *b = second;
	const int order = COMPARE(notes_of(work, a->frame)->rank,
				  notes_of(work, b->frame)->rank);

	if (order || a->cost.of->weight != b->cost.of->weight)
		return order ? order
			     : COMPARE(b->cost.of->weight, a->cost.of->weight);
	return strcmp(profile_text(prof, prof->frames.at[a->frame].file),
		      profile_text(prof, prof->frames.at[b->frame].file));
}

struct annotation *annotation_new(const struct profile *prof,
				  const struct query *query,
				  const struct annotate_request *request)
{
	SCOPED(work_clear)
	struct annotate_work work = { prof, query, .request = request };

	work.out = xcalloc(1, sizeof(*work.out));
	work.functions = xcalloc(prof->functions.len, sizeof(*work.functions));
	choose_functions(&work);
	gather_line_costs(&work);
	for (size_t first = 0, end = 0; first < work.line_costs.len;
	     first = end) {
		const struct line_cost *line_costs = work.line_costs.at;
		const uint64_t index = line_costs[first].order >> 32;
		struct listing *listing = &work.out->listings.at[index];

		end = vec_count_up_to(&work.line_costs, order,
				      index << 32 | UINT32_MAX);
		add_lines(listing,
			  find_text(&work, listing,
				    (uint32_t)line_costs[end - 1].order),
			  line_costs + first, end - first,
			  request->context_lines);
	}
	vec_sort(&work.out->listings, by_rank_and_weight, &work);
	return work.out;
}

// The stack as far as a wanted frame at its leaf, or 0 if there is none.
static uint32_t end_at_wanted(struct profile *prof, uint32_t stack,
			      const bool *wanted)
{
	const struct location leaf = *stack_location(prof, stack);
	uint32_t frame = leaf.frame;

	while (frame && !wanted[prof->frames.at[frame].function])
		frame = prof->frames.at[frame].outer;
	if (!frame || frame == leaf.frame)
		return frame ? stack : 0;
	return profile_stack(prof, prof->stacks.at[stack].caller,
			     profile_named(prof, leaf.module, frame));
}

static bool cut_row(void *cuts, struct profile *view, struct row *row)
{
	if (!row_context(view, row)->arcs)
		row->stack = ((uint32_t *)cuts)[row->stack];
	return true;
}

// No listing shows the stacks that were not cut, so one for each function
// stands for them all.
static void merge_uncut_stacks(const struct profile *base, uint32_t *cuts)
{
	AUTO_FREE uint32_t *first_of_function =
		xcalloc(base->functions.len, sizeof(*first_of_function));

	for (uint32_t stack = 1; stack < base->stacks.len; stack++) {
		uint32_t *first =
			&first_of_function[stack_frame(base, stack)->function];

		if (!cuts[stack])
			cuts[stack] = *first = *first ?: stack;
	}
}

struct profile *annotate_charge_callees(const struct profile *base,
					const bool *wanted)
{
	struct profile *view = view_without_rows(base);
	AUTO_FREE uint32_t *cuts = xcalloc(base->stacks.len, sizeof(*cuts));
	AUTO_FREE bool *holds_wanted =
		xcalloc(base->locations.len, sizeof(*holds_wanted));

	for (size_t i = 1; i < base->locations.len; i++)
		frame_each (frame, base, base->locations.at[i].frame)
			holds_wanted[i] |=
				wanted[base->frames.at[frame].function];
	for (uint32_t stack = 1; stack < base->stacks.len; stack++)
		cuts[stack] = holds_wanted[base->stacks.at[stack].location]
				      ? end_at_wanted(view, stack, wanted)
				      : cuts[base->stacks.at[stack].caller];
	merge_uncut_stacks(base, cuts);
	view_add_rows(view, base, cut_row, cuts);
	return view;
}
