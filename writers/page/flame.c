// The file holds a first view, for viewers that run no script, and the whole
// tree as data, from which flame.js draws every view.
#include "writers/page/flame.h"

#include <inttypes.h>

#include "base/embed.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"

EMBED(flame_style, "writers/page/flame.css");

#define ROW_PX 18
// Those of a file of its own, before a script fits it to the window.
#define WIDTH_PX 1200
#define HEADING_PX 72
// What the first view leaves out.
#define FIRST_VIEW_DEPTH 100
#define FIRST_VIEW_PERCENT 0.15
#define FIRST_VIEW_NAME_BYTES 300
#define LEAST_NAMED_PERCENT 2.0
// libxml2 refuses a text node of 10 MB.
#define DATA_PIECE_BYTES (1 << 20)

void flame_put_style(FILE *out)
{
	fputs(flame_style, out);
}

static double percent_of(const struct flame_tree *tree, uint64_t amount)
{
	return 100 * (double)amount / (double)MAX(tree->boxes.at[0].total, 1U);
}

static bool is_in_first_view(const struct flame_tree *tree,
			     const struct flame_box *box)
{
	return box->depth < FIRST_VIEW_DEPTH &&
	       percent_of(tree, box->total) >= FIRST_VIEW_PERCENT;
}

static uint32_t first_view_px(const struct flame_tree *tree)
{
	uint32_t depth = 0;

	vec_each (box, &tree->boxes)
		if (is_in_first_view(tree, box))
			depth = MAX(depth, box->depth);
	return (depth + 1) * ROW_PX;
}

static struct span short_name(const char *text)
{
	size_t len = strnlen(text, FIRST_VIEW_NAME_BYTES);

	while (!export_starts_character(text[len]))
		len--;
	return (struct span){ text, len };
}

// Each box is a viewport, which cuts its name to fit at any width.
static void put_box(FILE *out, const struct flame_tree *tree,
		    const struct flame_box *box)
{
	const struct flame_name *name = &tree->names.at[box->name];
	const double percent = percent_of(tree, box->total);
	const bool only_waits =
		box->waiting == box->total && name->kind < TIME_RUNNABLE;

	fprintf(out,
		"<svg class=\"box %s\" x=\"%.3f%%\" y=\"%" PRIu32
		"\" width=\"%.3f%%\" height=\"%d\"><title>",
		only_waits ? "waits" : time_kinds[name->kind].css,
		percent_of(tree, box->start), box->depth * ROW_PX, percent,
		ROW_PX);
	markup_put(out, short_name(name->text));
	fprintf(out, ": %.2f%%</title><rect width=\"100%%\" height=\"100%%\"/>",
		percent);
	if (box->waiting && box->waiting < box->total)
		fprintf(out,
			"<rect class=\"waits\" x=\"%.2f%%\" width=\"100%%\" "
			"height=\"100%%\"/><rect class=\"outline\" "
			"width=\"100%%\" height=\"100%%\"/>",
			100 - 100 * (double)box->waiting / (double)box->total);
	if (percent >= LEAST_NAMED_PERCENT) {
		fputs("<text x=\"4\" y=\"13\">", out);
		markup_put(out, short_name(name->text));
		fputs("</text>", out);
	}
	fputs("</svg>\n", out);
}

// A word for each box: NAME,DEPTH,START,TOTAL,WAITING. It is NAME alone for a
// box that lies just below the one before and is as wide.
static void put_box_data(FILE *out, const struct flame_tree *tree)
{
	SCOPED(buffer_clear) struct buffer piece = { 0 };

	for (size_t i = 0; i < tree->boxes.len; i++) {
		const struct flame_box *box = &tree->boxes.at[i];
		const uint64_t rest[] = { box->depth, box->start, box->total,
					  box->waiting };
		const bool is_plain = i && box->parent == i - 1 &&
				      box->total == box[-1].total;

		buffer_put_u64(&piece, box->name);
		for (size_t j = 0; !is_plain && j < ARRAY_LEN(rest); j++) {
			buffer_putc(&piece, ',');
			buffer_put_u64(&piece, rest[j]);
		}
		if (piece.len < DATA_PIECE_BYTES && i + 1 < tree->boxes.len) {
			buffer_putc(&piece, ' ');
			continue;
		}
		fprintf(out, "<metadata class=\"boxes\">%s</metadata>\n",
			buffer_text(&piece));
		piece.len = 0;
	}
}

static void put_data(const struct export_job *job,
		     const struct flame_tree *tree)
{
	json_t *names = json_array(), *kinds = json_array();
	json_t *classes = json_array();

	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		json_array_append_new(classes, json_string(time_kinds[i].css));
	vec_each (name, &tree->names) {
		json_array_append_new(names, json_string(name->text));
		json_array_append_new(kinds, json_integer(name->kind));
	}
	fputs("<metadata class=\"about\">", job->out);
	markup_put_json(
		job->out,
		json_pack("{s:o, s:I, s:I, s:i, s:o, s:o, s:o}", "scale",
			  markup_scale(job), "unit", (json_int_t)tree->unit,
			  "count", (json_int_t)tree->boxes.len, "rowPx", ROW_PX,
			  "classes", classes, "kinds", kinds, "names", names));
	fputs("</metadata>\n", job->out);
	put_box_data(job->out, tree);
}

static void put_graph(const struct export_job *job,
		      const struct flame_tree *tree, int top_px)
{
	fprintf(job->out,
		"<svg id=\"flame\" y=\"%d\" width=\"100%%\" height=\"%" PRIu32
		"\">\n<g>\n",
		top_px, first_view_px(tree));
	vec_each (box, &tree->boxes)
		if (is_in_first_view(tree, box))
			put_box(job->out, tree, box);
	fputs("</g>\n", job->out);
	put_data(job, tree);
	fputs("</svg>\n", job->out);
}

void flame_put_element(const struct export_job *job)
{
	SCOPED(captions_clear)
	struct captions captions = captions_sorted(job->prof, NAMING_DISTINCT);
	SCOPED(flame_tree_clear)
	struct flame_tree tree =
		flame_tree_of(job->prof, job->event, job->period, &captions);

	put_graph(job, &tree, 0);
}

static void put_heading(const struct export_job *job,
			const struct flame_tree *tree)
{
	AUTO_FREE char *verdict = audit_verdict(job->audit);
	bool is_used[TIME_KIND_COUNT] = { 0 };

	fputs("<text x=\"8\" y=\"22\"><tspan class=\"title\">", job->out);
	markup_put_title(job);
	fputs("</tspan> <tspan dx=\"6\">", job->out);
	markup_put_total(job);
	fputs("</tspan></text>\n<text x=\"8\" y=\"42\">", job->out);
	markup_put_raw(job->out, verdict);
	fputs("</text>\n<text x=\"8\" y=\"62\">", job->out);
	vec_each (name, &tree->names)
		is_used[name->kind] = true;
	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		if (is_used[i])
			fprintf(job->out,
				"<tspan class=\"key %s\">\u25A0</tspan> "
				"%s\u2003",
				time_kinds[i].css, time_kinds[i].legend);
	fputs("</text>\n", job->out);
}

static struct error *write_svg(const struct export_job *job)
{
	SCOPED(captions_clear)
	struct captions captions = captions_sorted(job->prof, NAMING_DISTINCT);
	SCOPED(flame_tree_clear)
	struct flame_tree tree =
		flame_tree_of(job->prof, job->event, job->period, &captions);

	fprintf(job->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" "
		"width=\"%d\" height=\"%" PRIu32 "\">\n<title>",
		WIDTH_PX, HEADING_PX + first_view_px(&tree));
	markup_put_title(job);
	fprintf(job->out,
		"</title>\n<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		flame_style);
	put_heading(job, &tree);
	put_graph(job, &tree, HEADING_PX);
	markup_put_script(job->out, "startPicture();\n");
	fputs("</svg>\n", job->out);
	return NULL;
}

const struct export_format svg_format = { .name = "svg",
					  .audit = true,
					  .write = write_svg };
