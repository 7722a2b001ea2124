// One page that needs nothing beside it. The markup holds what a reader without
// scripts gets to see, and a place for each part that the script draws.
#include "analysis/label_frames.h"
#include "analysis/reshape.h"
#include "writers/page/contexts.h"
#include "writers/page/first_view.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"
#include "writers/page/script.h"

// How many functions a reader without scripts gets to see.
#define PLAIN_ROWS 25

static void page_free(struct page *page)
{
	page_contexts_free(page->contexts);
	profile_free(page->prof);
	thread_times_clear(&page->threads);
	profile_free(page->by_stack);
	places_clear(&page->places);
	picture_functions_clear(&page->functions);
	free(page->ids);
	free(page->is_folded);
	table_clear(&page->lines);
	free(page->columns);
	free(page);
}

static void put_total(const struct export_job *job)
{
	SCOPED(buffer_clear) struct buffer words = { 0 };
	const bool is_wrong = markup_seconds_are_wrong(job);

	fputs(is_wrong ? "<span><s class=\"wrong\">" : "<span>", job->out);
	markup_put_amount(job, job->total.weight);
	fputs(is_wrong ? "</s>" : "", job->out);
	markup_describe_total(&words, job);
	markup_put(job->out, buffer_span(&words));
	words.len = 0;
	if (is_wrong)
		markup_describe_correction(&words, job);
	if (words.len) {
		fputs("; <b>", job->out);
		markup_put(job->out, buffer_span(&words));
		fputs("</b>", job->out);
	}
	fputs("</span>", job->out);
}

static void put_header(const struct export_job *job, const char *title)
{
	const struct time_budget *budget = &job->audit->budget;
	const struct profile *prof = job->prof;
	const uint64_t left_out = prof->events.at[job->event].filtered.weight;
	const size_t runs = prof->runs.len - 1;
	FILE *out = job->out;

	fputs("<header id=\"top\">\n<h1>", out);
	markup_put(out, span_of(title));
	fputs(" <span id=\"chosen\"></span></h1>\n<p>", out);
	put_total(job);
	if (left_out)
		fprintf(out, " <span>%.1f%% of the whole profile</span>",
			100 * (double)job->total.weight /
				((double)job->total.weight + (double)left_out));
	if (budget->wall_ns)
		fprintf(out, " <span>%.2f s on the wall clock</span>",
			(double)budget->wall_ns / (double)NS_PER_SECOND);
	if (budget->cpu_ns && budget->sampled_ns &&
	    budget->cpu_ns != budget->sampled_ns && !left_out)
		fprintf(out, " <span>%.2f s of CPU used</span>",
			(double)budget->cpu_ns / (double)NS_PER_SECOND);
	if (runs > 1)
		fprintf(out, " <span>%zu runs</span>", runs);
	else if (runs)
		fprintf(out, " <span>%s</span>",
			profile_text(prof, prof->runs.at[1].format));
	fputs("</p>\n<p id=\"chosen-total\" role=\"status\"></p>\n</header>\n",
	      out);
}

// What the bar would show if more were known.
static const char *blind_spot(const struct export_job *job)
{
	const struct time_budget *budget = &job->audit->budget;

	if (event_is_wall(job->prof, job->event) || export_is_part(job))
		return "";
	if (!event_is_clock(job->prof, job->event))
		return "These samples are not of a clock, so they cannot show "
		       "waiting or time that went unsampled.";
	if (!budget->cpu_ns || !budget->wall_ns)
		return "Waiting and unsampled time may be missing: to show "
		       "them, export with the run's <code>--wall</code> and "
		       "<code>--cpu</code>.";
	return "";
}

struct plain_row {
	// Falls with the weight.
	uint64_t order;
	uint32_t function;
};

static void put_plain_rows(const struct page *page)
{
	const struct export_job *job = page->job;
	AUTO_VEC VEC(struct plain_row) rows = { 0 };

	for (uint32_t i = 0; i < page->functions.list.len; i++)
		vec_push(&rows, (struct plain_row){ UINT64_MAX, i });
	vec_each (row, &page->by_stack->rows) {
		uint32_t leaf =
			stack_location(page->prof,
				       page_sampled_stack(page, row->stack))
				->frame;

		if (page->is_folded[leaf])
			leaf = outermost_frame(page->prof, leaf);
		if (row_is_of(page->prof, row, job->event) && rows.at)
			rows.at[page->ids[page->prof->frames.at[leaf].function]]
				.order -= row->cost.weight;
	}
	vec_sort_by(&rows, order);
	fputs("<noscript><p>Scripts are off, so these are only the hottest "
	      "functions, by their own share.</p><pre>",
	      job->out);
	vec_each (row, &rows) {
		if (row - rows.at == PLAIN_ROWS || row->order == UINT64_MAX)
			break;
		fprintf(job->out, "%6.2f%%  ",
			export_percent(job, UINT64_MAX - row->order));
		markup_put(
			job->out,
			span_of(page->functions.list.at[row->function].label));
		fputc('\n', job->out);
	}
	fputs("</pre></noscript>\n", job->out);
}

static void put_flame_graph(const struct page *page)
{
	const struct export_job *job = page->job;
	AUTO(profile_free)
	struct profile *view = job->is_inverted ? reshape_invert(page->by_stack)
						: view_of(page->by_stack);
	AUTO(profile_free)
	struct profile *pruned = first_view_prune(view, job->event);
	SCOPED(tree_clear) struct tree tree = { 0 };
	const struct first_view first = first_view_of(
		pruned, job->event, &page->functions, page->ids, &tree);

	fputs("<section id=\"stacks\">\n<h2>Flame graph</h2>\n"
	      "<p class=\"hint scripted\"><span id=\"direction\"></span> Width "
	      "is share, and left to right is not time. Click a frame to zoom, "
	      "or use the arrow keys and Enter.</p>\n",
	      job->out);
	first_view_put(job->out, &first, 0);
	fputs("</section>\n", job->out);
}

// The run's time that no row holds. It belongs to no selection.
static void add_kinds(const struct page *page)
{
	const struct export_job *job = page->job;
	const struct time_budget *budget = &job->audit->budget;
	json_t *legends = json_object(), *unseen = json_object();

	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		if (time_kinds[i].legend)
			json_object_set_new(legends, time_kinds[i].css,
					    json_string(time_kinds[i].legend));
	if (event_is_clock(job->prof, job->event) && !export_is_part(job)) {
		json_object_set_new(unseen, time_kinds[TIME_UNSAMPLED].css,
				    json_real((double)budget->unsampled_ns));
		json_object_set_new(unseen, time_kinds[TIME_UNSEEN_WAIT].css,
				    json_real((double)budget->waiting_ns));
	}
	json_object_set_new(page->data, "legends", legends);
	json_object_set_new(page->data, "unseen", unseen);
}

// What stands for a function in a stack that has no own code, as in
// reshape_mine; zero for own code and for waits.
static uint32_t not_mine_id(struct picture_functions *set, uint32_t id)
{
	const struct picture_function *function = &set->list.at[id];

	if (!id || function->is_own || time_kind_is_wait(function->kind))
		return 0;
	return function->kind == TIME_SPINNING || function->could_be_any
		       ? id
		       : picture_functions_rest(set, id, NOT_MINE_NAME,
						TIME_LIBRARY);
}

// The same where it has no caller at all; zero if that makes no difference.
static uint32_t bare_id(struct picture_functions *set, uint32_t id)
{
	return strcmp(set->list.at[id].caption, KERNEL_NAME)
		       ? 0
		       : picture_functions_rest(set, id, UNKNOWN_NAME,
						TIME_HIDDEN_KERNEL);
}

static void put_ids(json_t *functions, const char *key, const u32_vec *ids)
{
	for (size_t i = 0; i < ids->len; i++)
		if (ids->at[i])
			json_object_set_new(json_array_get(functions, i), key,
					    json_integer(ids->at[i]));
}

// No function can be added after this.
static void add_functions(struct page *page)
{
	struct picture_functions *set = &page->functions;
	AUTO_VEC u32_vec not_mine_ids = { 0 };
	AUTO_VEC u32_vec bare_ids = { 0 };

	for (uint32_t i = 0; i < set->list.len; i++) {
		vec_push(&not_mine_ids, not_mine_id(set, i));
		vec_push(&bare_ids, bare_id(set, i));
	}
	picture_functions_shorten(set);

	json_t *functions = data_functions(set);

	put_ids(functions, "notMine", &not_mine_ids);
	put_ids(functions, "notMineIfBare", &bare_ids);
	for (size_t i = 0; i < page->prof->frames.len; i++) {
		const struct frame *frame = &page->prof->frames.at[i];
		const uint32_t id = page->ids[frame->function];

		if (page->is_folded[i] && set->list.at[id].is_inlined)
			data_set_flag(json_array_get(functions, id), "isFolded",
				      true);
		if (frame->other_names)
			data_set_flag(json_array_get(functions, id),
				      "isAmbiguous", true);
	}
	json_object_set_new(page->data, "functions", functions);
}

static void *prepare_html(const struct export_job *job)
{
	struct page *page = xcalloc(1, sizeof(*page));

	*page = (struct page){ job, .prof = view_of(job->prof),
			       .data = json_object() };
	page_add_events(page);
	page_add_timeline(page);
	page_rank_places(page);
	view_replace(&page->prof, label_frames_waits(page->prof));
	page->ids = xcalloc(page->prof->functions.len, sizeof(*page->ids));
	picture_functions_add(&page->functions, page->prof, page->ids);
	page->is_folded = job->wants_inlined ? xcalloc(page->prof->frames.len,
						       sizeof(bool))
					     : frames_found_inlined(page->prof);
	page->contexts = page_contexts_new(page);
	page_sum_stacks(page);
	page_add_sentences(page);
	page_add_sources(page);
	page_add_rows(page);
	return page;
}

static void finish_data(struct page *page, const char *title)
{
	const struct export_job *job = page->job;

	json_object_update_new(
		page->data,
		json_pack("{s:s, s:o, s:b, s:b, s:[f f]}", "title", title,
			  "scale", markup_scale(job), "isInverted",
			  job->is_inverted, "hasStacks", job->has_stacks,
			  "leftOut", job->audit->left_out,
			  audit_left_out_of_part(job->audit)));
	page_add_calls(page);
	page_contexts_add(page->contexts);
	add_kinds(page);
	add_functions(page);
}

// All up to the data.
static void put_markup(void *context)
{
	struct page *page = context;
	const struct export_job *job = page->job;
	SCOPED(buffer_clear) struct buffer title = { 0 };
	FILE *out = job->out;

	export_put_title(&title, job);
	finish_data(page, buffer_text(&title));
	markup_put_head(out, buffer_text(&title));
	put_header(job, buffer_text(&title));
	page_put_findings(job);
	fputs("<section id=\"summary\">", out);
	page_put_plain_sentences(page);
	fprintf(out,
		"</section>\n"
		"<nav id=\"controls\" class=\"tools\" hidden></nav>\n"
		"<section id=\"timeline\"></section>\n"
		"<section id=\"processes\"></section>\n"
		"<section id=\"budget\" class=\"scripted\">\n"
		"<h2>Where the time went</h2>\n<div id=\"bar\"></div>\n"
		"<p class=\"hint\">%s</p>\n</section>\n"
		"<section id=\"functions\">\n<h2>Functions</h2>\n",
		blind_spot(job));
	put_plain_rows(page);
	fputs("</section>\n", out);
	if (job->has_stacks && job->total.weight)
		put_flame_graph(page);
	markup_put_footer(out);
	fputs("<svg style=\"display:none\">\n", out);
}

static struct error *write_html(const struct export_job *job)
{
	struct page *page = job->prepared;

	page_put_data(page, (struct task){ put_markup, page });
	fputs("</svg>\n", job->out);
	script_put(job->out, SCRIPT_PAGE);
	page_free(page);
	return NULL;
}

const struct export_format html_format = {
	.name = "html",
	.holds = HOLDS_PATHS | HOLDS_THREADS | HOLDS_WAITS | HOLDS_COMMANDS,
	.query = { .is_audited = true,
		   .total_bounds = true,
		   .detail.inlines = true },
	.arcs = true,
	.has_time = true,
	.is_explored = true,
	.prepare = prepare_html,
	.write = write_html
};
