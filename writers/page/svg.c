#include "writers/page/svg.h"

#include <inttypes.h>

#include "base/escape.h"
#include "writers/page/data.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"
#include "writers/page/script.h"

#define LINE_PX 20
#define LINE_LETTERS 160

void svg_heading_clear(struct svg_heading *heading)
{
	vec_each (line, &heading->lines)
		free(*line);
	vec_clear(&heading->lines);
	vec_clear(&heading->legend);
}

void svg_heading_add(struct svg_heading *heading, const char *text)
{
	SCOPED(buffer_clear) struct buffer safe = { 0 }, line = { 0 };

	escape_for_terminal(&safe, text);
	for (struct span rest = buffer_span(&safe); rest.len;) {
		const struct span word = span_cut(&rest, ' ');

		if (line.len && line.len + word.len > LINE_LETTERS)
			vec_push(&heading->lines, buffer_take(&line));
		buffer_printf(&line, "%s%.*s", line.len ? " " : "",
			      (int)word.len, word.at);
	}
	vec_push(&heading->lines, buffer_take(&line));
}

static void put_heading(FILE *out, const struct svg_heading *heading)
{
	uint32_t y = LINE_PX + 4;

	fprintf(out, "<text class=\"title\" x=\"8\" y=\"%" PRIu32 "\">", y);
	markup_put(out, span_of(heading->title));
	vec_each (line, &heading->lines) {
		fprintf(out, "</text>\n<text x=\"8\" y=\"%" PRIu32 "\">",
			y += LINE_PX);
		markup_put(out, span_of(*line));
	}
	fprintf(out, "</text>\n<text x=\"8\" y=\"%" PRIu32 "\">", y + LINE_PX);
	for (size_t i = 0; i < heading->legend.len; i += 2)
		fprintf(out, "<tspan class=\"key %s\">\u25A0</tspan> %s\u2003",
			heading->legend.at[i], heading->legend.at[i + 1]);
	fputs("</text>\n", out);
}

void svg_put_start(FILE *out, const struct svg_heading *heading,
		   const struct first_view *view)
{
	const uint32_t top_px =
		(uint32_t)(heading->lines.len + 2) * LINE_PX + 14;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" "
		"width=\"%d\" height=\"%" PRIu32 "\">\n<title>",
		FIRST_VIEW_WIDTH_PX, top_px + first_view_height_px(view));
	markup_put(out, span_of(heading->title));
	fputs("</title>\n", out);
	style_put(out, SCRIPT_PICTURE);
	fputs("<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n", out);
	put_heading(out, heading);
	first_view_put(out, view, top_px);
}

void svg_put_end(FILE *out)
{
	script_put(out, SCRIPT_PICTURE);
	fputs("</svg>\n", out);
}

void svg_put_tree(FILE *out, const struct first_view *view, json_t *data)
{
	static const char *const names[] = { "up", "func", "self", "waiting",
					     "before" };
	struct packed_column columns[ARRAY_LEN(names)] = { 0 };

	for (size_t i = 0; i < view->tree->nodes.len; i++) {
		const struct tree_node *node = &view->tree->nodes.at[i];
		const double first = first_view_self(view, 0, i);
		const double second = first_view_self(view, 1, i);
		const uint64_t values[] = {
			i ? i - node->parent : 0, node->id,
			round_to_u64(first + second),
			view->paints ? 0 : round_to_u64(second),
			view->paints ? round_to_u64(first) : 0
		};

		for (size_t k = 0; k < ARRAY_LEN(names); k++)
			packed_column_add(&columns[k], values[k]);
	}
	json_object_set_new(data, "functions", data_functions(view->functions));
	data_put(out, NO_TASK, data, columns, names, ARRAY_LEN(names));
}

static void list_kinds(const struct picture_functions *functions,
		       text_vec *legend_out)
{
	bool is_used[TIME_KIND_COUNT] = { 0 };

	vec_each (function, &functions->list)
		is_used[function->kind] = true;
	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		if (is_used[i] && time_kinds[i].legend) {
			vec_push(legend_out, time_kinds[i].css);
			vec_push(legend_out, time_kinds[i].legend);
		}
	if (is_used[TIME_BLOCKED] || is_used[TIME_RUNNABLE]) {
		vec_push(legend_out, "waits");
		vec_push(legend_out, "a frame's part that waited");
	}
}

struct flame_graph {
	struct picture_functions functions;
	struct tree tree;
	struct first_view view;
};

static void *prepare_svg(const struct export_job *job)
{
	struct flame_graph *graph = xcalloc(1, sizeof(*graph));
	AUTO_FREE uint32_t *ids =
		xcalloc(job->prof->functions.len, sizeof(*ids));

	picture_functions_add(&graph->functions, job->prof, ids);
	picture_functions_shorten(&graph->functions);
	graph->view = first_view_of(job->prof, job->event, &graph->functions,
				    ids, &graph->tree);
	return graph;
}

static struct error *write_svg(const struct export_job *job)
{
	AUTO_FREE struct flame_graph *graph = job->prepared;
	SCOPED(buffer_clear) struct buffer title = { 0 }, total = { 0 };
	AUTO_FREE char *verdict = audit_verdict(job->audit);
	SCOPED(svg_heading_clear) struct svg_heading heading = { 0 };

	export_put_title(&title, job);
	export_put_amount(&total, job, job->total.weight);
	if (markup_correction(job).factor > 0) {
		buffer_puts(&total, " (really ");
		markup_describe_correction(&total, job);
		buffer_putc(&total, ')');
	}
	markup_describe_total(&total, job);
	buffer_puts(&total, job->is_inverted
				    ? ". Inverted: callers are below."
				    : ". Callers are above their callees.");
	heading.title = buffer_text(&title);
	svg_heading_add(&heading, buffer_text(&total));
	svg_heading_add(&heading, verdict);
	list_kinds(&graph->functions, &heading.legend);

	svg_put_start(job->out, &heading, &graph->view);
	svg_put_tree(job->out, &graph->view,
		     json_pack("{s:o}", "scale", markup_scale(job)));
	svg_put_end(job->out);
	tree_clear(&graph->tree);
	picture_functions_clear(&graph->functions);
	return NULL;
}

const struct export_format svg_format = { .name = "svg",
					  .holds = HOLDS_WAITS,
					  .query = { .is_audited = true,
						     .detail.inlines = true },
					  .reshapes = true,
					  .wait_frames = true,
					  .prepare = prepare_svg,
					  .write = write_svg };
