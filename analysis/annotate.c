#include "analysis/annotate.h"

#include <inttypes.h>

#include "analysis/reshape.h"
#include "analysis/source_text.h"
#include "analysis/tally.h"
#include "model/view.h"

// The cost of one line of one function.
struct line_cost {
	// The listing's index, then the line's number.
	uint64_t order;
	struct cost cost;
};

struct annotate_work {
	const struct profile *prof;
	const struct annotate_request *request;
	struct annotation *out;
	// For each function: its cost; its rank from 1, or 0 if it is left out;
	// a module that it lies in.
	struct function_notes {
		struct cost cost;
		uint32_t rank, module;
	} * functions;
	VEC(struct line_cost) spots;
	struct source_texts texts;
};

static void work_clear(struct annotate_work *work)
{
	free(work->functions);
	vec_clear(&work->spots);
	source_texts_clear(&work->texts);
}

void listing_clear(struct listing *listing)
{
	vec_each (line, &listing->lines)
		free(line->text);
	vec_clear(&listing->lines);
	free(listing->remark);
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
	return tally_new(work->prof,
			 &(struct query){ .by.keys = keys,
					  .event = work->request->event });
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
	work->out->total = tally->events[request->event].total;
	tally_rank(tally, false, &order);
	vec_each (index, &order) {
		const struct tally_entry *entry = &tally->entries.at[*index];
		struct function_notes *notes = notes_of(work, entry->frame);

		notes->cost = entry->self;
		if (!entry->self.weight && !entry->self.samples)
			continue;
		if (chosen < request->functions &&
		    tally_share(tally, entry, entry->self.weight) >=
			    request->least_share &&
		    (!request->wanted ||
		     request->wanted[notes - work->functions])) {
			notes->rank = ++chosen;
		} else {
			cost_add(&work->out->left_out, &entry->self);
			work->out->functions_left_out++;
		}
	}
	vec_each (location, &work->prof->locations)
		notes_of(work, location->frame)->module = location->module;
}

// Makes a listing for each file of each chosen function, and notes its lines.
static void gather_spots(struct annotate_work *work)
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

		if (!notes->rank || !(entry->self.weight | entry->self.samples))
			continue;

		const uint64_t index = table_intern(&keys, &key);

		if (index == work->out->listings.len)
			vec_push(&work->out->listings,
				 (struct listing){ .frame = entry->frame,
						   .function_cost =
							   notes->cost });
		cost_add(&work->out->listings.at[index].cost, &entry->self);
		vec_push(&work->spots,
			 (struct line_cost){
				 index << 32 | (frame->file ? frame->line : 0),
				 entry->self });
	}
	vec_sort_by(&work->spots, order);
}

static void add_line(struct listing *listing, const struct source_text *text,
		     uint32_t number, struct cost cost)
{
	const uint32_t last =
		listing->lines.len
			? listing->lines.at[listing->lines.len - 1].number
			: 0;
	struct listing_line line = { .number = number,
				     .cost = cost,
				     .text = source_text_line(text, number) };

	line.follows_gap = line.text && last && last + 1 < number;
	vec_push(&listing->lines, line);
}

// Adds the lines from `first` up to `end` that the file has.
static void add_context(struct listing *listing, const struct source_text *text,
			uint64_t first, uint64_t end)
{
	for (uint64_t n = first; text && n < end && n <= text->lines.len; n++)
		add_line(listing, text, (uint32_t)n, (struct cost){ 0 });
}

static void add_lines(struct listing *listing, const struct source_text *text,
		      const struct line_cost *spots, size_t count,
		      uint64_t reach)
{
	// The first line that is not yet in the listing.
	uint64_t next = 1;

	for (size_t i = 0; i < count; i++) {
		const uint32_t number = (uint32_t)spots[i].order;
		uint64_t end = number ? number + reach + 1 : 1;

		if (i + 1 < count)
			end = MIN(end, (uint32_t)spots[i + 1].order);
		// A gap of one line would take as much room as the line.
		add_context(listing, text,
			    number > next + reach + 1 ? number - reach : next,
			    number);
		add_line(listing, text, number, spots[i].cost);
		add_context(listing, text, (uint64_t)number + 1, end);
		next = end;
	}
}

static void explain(struct listing *listing, enum listing_status status,
		    char *remark)
{
	listing->status = status;
	listing->remark = remark;
}

static void explain_no_lines(const struct annotate_work *work,
			     struct listing *listing)
{
	const struct profile *prof = work->prof;
	const struct module *module =
		&prof->modules.at[notes_of(work, listing->frame)->module];
	const char *binary = profile_text(prof, module->binary ? module->binary
							       : module->path);
	const struct span name = span_of(
		function_name(prof, prof->frames.at[listing->frame].function));

	if (frame_is_marker(&prof->frames.at[listing->frame]))
		explain(listing, LISTING_NO_FRAME,
			xstrdup("The selection left none of these samples' "
				"functions, so they have no lines."));
	else if (prof->frames.at[listing->frame].reason == REASON_NO_STACK)
		explain(listing, LISTING_NO_FRAME,
			xstrdup("This time was measured, but no sample says "
				"where it went."));
	else if (module->kind != MODULE_FILE && !module_is_gmon(module))
		explain(listing, LISTING_NAMES_ONLY,
			xstrdup(module->kind == MODULE_NAMED
					? "The profile gives names alone, with "
					  "no lines or addresses. Annotate the "
					  "gmon.out or perf.data that it was "
					  "made from."
					: "This code is not from a program or "
					  "a library, so it has no lines."));
	else if (!binary_was_used(module->status))
		explain(listing, LISTING_NO_BINARY,
			xasprintf("No binary could be used%s%s%s%s. Name the "
				  "one that ran with --binary FILE or "
				  "--symbol-path DIR.",
				  module->path ? " for " : "",
				  profile_text(prof, module->path),
				  module->refusal ? ": " : "",
				  profile_text(prof, module->refusal)));
	else if (span_ends(name, "@plt") || span_starts(name, ".plt") ||
		 span_is(name, ".iplt"))
		explain(listing, LISTING_STUB,
			xstrdup("This is the linker's stub for calls of a "
				"shared library, so it has no source."));
	else if (module_has(module, TRAIT_STRIPPED) &&
		 module_has(module, TRAIT_NO_LINES))
		explain(listing, LISTING_STRIPPED,
			xasprintf("%s is stripped. Install its debug symbols, "
				  "or give the folder of an unstripped copy "
				  "with --symbol-path DIR.",
				  binary));
	else
		explain(listing, LISTING_NO_LINES,
			xasprintf("%s%s was built without -g. Add -g, which "
				  "does not slow the code, and profile again.",
				  module_has(module, TRAIT_NO_LINES)
					  ? ""
					  : "This part of ",
				  binary));
}

static void explain_doubts(const struct annotate_work *work,
			   struct listing *listing,
			   const struct source_file *source,
			   const struct source_text *text, uint32_t last_line)
{
	SCOPED(buffer_clear) struct buffer remark = { 0 };

	if (last_line > text->lines.len)
		buffer_printf(&remark,
			      "%s was edited since the build: it has %zu "
			      "lines, and line %" PRIu32 " has samples. ",
			      listing->path, text->lines.len, last_line);
	else if (source->status == SOURCE_CHANGED)
		buffer_printf(&remark,
			      "%s is newer than the binary. If it was edited "
			      "since the build, and not just copied, the "
			      "samples are beside the wrong lines. ",
			      listing->path);
	if (remark.len)
		listing->status = LISTING_CHANGED;
	if (source->rival)
		buffer_printf(&remark,
			      "%s fits the path %s as well as %s does. Choose "
			      "with --source-map OLD=NEW. ",
			      profile_text(work->prof, source->rival),
			      profile_text(work->prof, source->path),
			      listing->path);
	if (remark.len)
		listing->remark = xstrndup(remark.at, remark.len - 1);
}

// Sets the listing's status, and returns its file's text or null.
static const struct source_text *find_text(struct annotate_work *work,
					   struct listing *listing,
					   uint32_t last_line)
{
	const struct profile *prof = work->prof;
	const str_id file = prof->frames.at[listing->frame].file;
	const struct source_file *source = profile_source(prof, file);

	if (!source) {
		explain_no_lines(work, listing);
		return NULL;
	}
	if (source->status == SOURCE_MISSING) {
		explain(listing, LISTING_MOVED,
			xasprintf("The source has moved, or was never on this "
				  "machine. Tried: %s. Say where it is with "
				  "--source-path DIR or --source-map OLD=NEW.",
				  profile_text(prof, source->tried)));
		return NULL;
	}

	const struct source_text *text =
		source_text_of(&work->texts, prof, source->found);

	listing->path = profile_text(prof, source->found);
	if (!text->lines.len) {
		explain(listing, LISTING_NOT_TEXT,
			xasprintf("%s is empty or is not text.",
				  listing->path));
		return NULL;
	}
	explain_doubts(work, listing, source, text, last_line);
	return text;
}

static int by_heat(const void *first, const void *second, void *context)
{
	const struct annotate_work *work = context;
	const struct profile *prof = work->prof;
	const struct listing *a = first, *b = second;
	const int order = COMPARE(notes_of(work, a->frame)->rank,
				  notes_of(work, b->frame)->rank);

	if (order || a->cost.weight != b->cost.weight)
		return order ? order : COMPARE(b->cost.weight, a->cost.weight);
	return strcmp(profile_text(prof, prof->frames.at[a->frame].file),
		      profile_text(prof, prof->frames.at[b->frame].file));
}

struct annotation *annotation_new(const struct profile *prof,
				  const struct annotate_request *request)
{
	SCOPED(work_clear)
	struct annotate_work work = { prof, .request = request };

	work.out = xcalloc(1, sizeof(*work.out));
	work.functions = xcalloc(prof->functions.len, sizeof(*work.functions));
	choose_functions(&work);
	gather_spots(&work);
	for (size_t first = 0, end = 0; first < work.spots.len; first = end) {
		const struct line_cost *spots = work.spots.at;
		const uint64_t index = spots[first].order >> 32;
		struct listing *listing = &work.out->listings.at[index];

		end = vec_count_up_to(&work.spots, order,
				      index << 32 | UINT32_MAX);
		add_lines(listing,
			  find_text(&work, listing,
				    (uint32_t)spots[end - 1].order),
			  spots + first, end - first, request->context_lines);
	}
	vec_sort(&work.out->listings, by_heat, &work);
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
		row->stack = ((uint32_t *)cuts)[row->stack] ?: row->stack;
	return true;
}

struct profile *annotate_charge_callees(const struct profile *base,
					const bool *wanted)
{
	struct profile *view = view_without_rows(base);
	AUTO_FREE uint32_t *cuts = xcalloc(base->stacks.len, sizeof(*cuts));

	for (uint32_t stack = 1; stack < base->stacks.len; stack++)
		cuts[stack] = end_at_wanted(view, stack, wanted)
				      ?: cuts[base->stacks.at[stack].caller];
	view_add_rows(view, base, cut_row, cuts);
	return view;
}
