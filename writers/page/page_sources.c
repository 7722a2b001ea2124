// The source of the page's hottest functions. The script sums each line's cost.
#include "analysis/annotate.h"
#include "model/view.h"
#include "writers/listing_remark.h"
#include "writers/page/page.h"

#define MOST_FUNCTIONS 200
#define CONTEXT_LINES 3
// The table opens with those that ran themselves, so that counts for more.
#define SELF_FACTOR 10

#define WITHHELD                                                              \
	"The text is left out, since nothing shows that this file is source " \
	"code of the profiled program."

// By frame, a module that it lies in. The caller frees it.
static uint32_t *modules_of_frames(const struct profile *prof)
{
	uint32_t *modules = xcalloc(prof->frames.len, sizeof(*modules));

	vec_each (location, &prof->locations)
		for (uint32_t frame = location->frame; frame;
		     frame = prof->frames.at[frame].outer)
			modules[frame] = location->module;
	return modules;
}

// By frame, for the caller to free. They serve only to rank functions, and are
// in billionths of the whole.
static double *weights_of_frames(const struct page *page)
{
	const struct profile *prof = page->by_stack;
	const double unit = 1e9 / (double)MAX(page->job->total.weight, 1U);
	AUTO_FREE double *totals = xcalloc(prof->stacks.len, sizeof(*totals));
	AUTO_FREE double *sums = xcalloc(prof->locations.len, sizeof(*sums));
	double *weights = xcalloc(prof->frames.len, sizeof(*weights));

	vec_each (row, &prof->rows) {
		const uint32_t stack = page_sampled_stack(page, row->stack);

		if (!row_is_of(prof, row, page->job->event))
			continue;
		totals[stack] += unit * (double)row->cost.weight;
		sums[prof->stacks.at[stack].location] +=
			SELF_FACTOR * unit * (double)row->cost.weight;
	}
	for (size_t i = prof->stacks.len - 1; i; i--) {
		totals[prof->stacks.at[i].caller] += totals[i];
		sums[prof->stacks.at[i].location] += totals[i];
	}
	for (size_t i = 1; i < prof->locations.len; i++)
		for (uint32_t frame = prof->locations.at[i].frame; frame;
		     frame = prof->frames.at[frame].outer)
			weights[frame] += sums[i];
	return weights;
}

// By function, whether it is among the heaviest. The caller frees it.
static bool *heaviest_functions(const struct profile *prof,
				const double *weights)
{
	bool *chosen = xcalloc(prof->functions.len, sizeof(*chosen));
	AUTO_VEC keyed_index_vec order = { 0 };

	for (size_t i = 0; i < prof->functions.len; i++)
		vec_push(&order, (struct keyed_index){ 0, i });
	for (size_t i = 1; order.at && i < prof->frames.len; i++)
		order.at[prof->frames.at[i].function].key +=
			round_to_u64(weights[i]);
	sort_keyed(&order);
	for (size_t i = 1; i <= MIN(order.len, (size_t)MOST_FUNCTIONS); i++)
		chosen[order.at[order.len - i].index] = true;
	return chosen;
}

// A view in which each frame of the heaviest functions is a row by itself, so
// that a listing also has the lines that only call.
static struct profile *view_of_frames(const struct page *page)
{
	const struct profile *prof = page->by_stack;
	AUTO_FREE double *weights = weights_of_frames(page);
	AUTO_FREE bool *chosen = heaviest_functions(prof, weights);
	AUTO_FREE uint32_t *modules = modules_of_frames(prof);
	struct profile *view = view_without_rows(prof);
	struct row ranked = { TIME_UNKNOWN, .cost.samples = 1 };

	// The view's stacks and locations are new, and adding them to the old
	// ones would copy millions.
	table_clear(&view->locations);
	table_intern(&view->locations, &(struct location){ 0 });
	table_clear(&view->stacks);
	table_intern(&view->stacks, &(struct stack){ 0 });
	ranked.context = profile_context(
		view, &(struct context){ .event = page->job->event });
	for (uint32_t frame = 1; frame < prof->frames.len; frame++) {
		if (weights[frame] <= 0 ||
		    !chosen[prof->frames.at[frame].function])
			continue;
		ranked.stack = profile_stack(
			view, 0, profile_named(view, modules[frame], frame));
		ranked.cost.weight = round_to_u64(weights[frame]);
		profile_add(view, &ranked);
	}
	return view;
}

// A stranger's profile may name any file, and the page may go back to them.
// Returns whether the text was taken out.
static bool withhold_unproved(const struct export_job *job,
			      const struct profile *view,
			      struct listing *listing)
{
	const struct source_file *source =
		profile_source(view, view->frames.at[listing->frame].file);
	size_t kept = 0;

	if (!listing->path)
		return false;
	if (source->is_proved) {
		table_intern(&job->excerpts->shown, &source->found);
		return false;
	}
	table_intern(&job->excerpts->withheld, &source->found);
	vec_each (line, &listing->lines) {
		free(TAKE(line->text));
		if (has_samples(&line->cost))
			listing->lines.at[kept++] = *line;
	}
	listing->lines.len = kept;
	return true;
}

static json_t *lines_of(struct page *page, const struct listing *listing)
{
	const struct frame *frame = &page->prof->frames.at[listing->frame];
	json_t *lines = json_array();

	if (listing->status >= LISTING_NO_LINES)
		return lines;
	vec_each (line, &listing->lines) {
		const struct page_line key = { frame->function, frame->file,
					       line->number };
		const uint32_t id =
			has_samples(&line->cost)
				? 1 + table_intern(&page->lines, &key)
				: 0;

		json_array_append_new(
			lines,
			json_pack("[I o I]", (json_int_t)line->number,
				  data_text(line->text ?: ""), (json_int_t)id));
	}
	return lines;
}

void page_add_sources(struct page *page)
{
	AUTO(profile_free) struct profile *view = view_of_frames(page);
	const struct annotate_request request = { MOST_FUNCTIONS,
						  .context_lines =
							  CONTEXT_LINES };
	AUTO(annotation_free)
	struct annotation *annotation = annotation_new(
		view, &(struct query){ .event = page->job->event }, &request);
	json_t *listings = json_array();

	vec_each (listing, &annotation->listings) {
		AUTO_FREE char *words =
			withhold_unproved(page->job, view, listing)
				? xstrdup(WITHHELD)
				: listing_remark(view, listing);
		const struct frame *frame = &view->frames.at[listing->frame];
		AUTO_FREE char *remark =
			page_without_folders(page->job, words ?: "");

		json_array_append_new(
			listings,
			json_pack("{s:I, s:o, s:o, s:o}", "func",
				  (json_int_t)page->ids[frame->function],
				  "file",
				  data_text(path_base(
					  profile_text(view, frame->file))),
				  "remark", data_text(remark), "lines",
				  lines_of(page, listing)));
	}
	json_object_set_new(page->data, "listings", listings);
}
