#include "writers/page/first_view.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "model/short_names.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"

#define ROW_PX 20
// Few letters are wider.
#define LETTER_PX 7.2
// What is left out.
#define DEEPEST 100
#define LEAST_PERCENT 0.15
#define LEAST_LETTERS 3
#define TOOLTIP_LETTERS 400

static double percent_of(const struct first_view *view, double weight)
{
	const double whole = view->tree->at[0].total;

	return whole > 0 ? 100 * weight / whole : 0;
}

static bool is_shown(const struct first_view *view, const struct flame_box *box)
{
	return box->depth < DEEPEST &&
	       percent_of(view, box->total) >= LEAST_PERCENT;
}

uint32_t first_view_height_px(const struct first_view *view)
{
	uint32_t depth = 0;

	vec_each (box, view->tree)
		if (is_shown(view, box))
			depth = MAX(depth, box->depth);
	return (depth + 1) * ROW_PX;
}

static void put_clipped(FILE *out, const char *text, size_t letters)
{
	const bool fits = text_width(span_of(text)) <= letters;

	markup_put(out, text_head(span_of(text), letters - !fits));
	fputs(fits ? "" : CUT_MARK, out);
}

static struct box_paint paint_of(const struct first_view *view,
				 const struct flame_box *box)
{
	const enum time_kind kind =
		view->functions->list.at[box->function].kind;

	if (view->paints)
		return view->paints[box - view->tree->at];
	return (struct box_paint){
		time_kinds[kind].css,
		.part = time_kind_is_wait(kind) ? 0 : box->waiting / box->total
	};
}

// Each box is a viewport, so that in a narrow window its name stays inside it.
static void put_box(FILE *out, const struct first_view *view,
		    const struct flame_box *box)
{
	const struct picture_function *function =
		&view->functions->list.at[box->function];
	const struct box_paint paint = paint_of(view, box);
	const double percent = percent_of(view, box->total);
	const double letters =
		(percent / 100 * FIRST_VIEW_WIDTH_PX - 6) / LETTER_PX;

	fprintf(out,
		"<svg class=\"box still %s\" x=\"%.3f%%\" y=\"%" PRIu32
		"\" width=\"%.3f%%\" height=\"%d\"><title>",
		paint.css, percent_of(view, box->start), box->depth * ROW_PX,
		percent, ROW_PX - 1);
	put_clipped(out, function->caption, TOOLTIP_LETTERS);
	if (!view->paints)
		fprintf(out, ": %.2f%%", percent);
	else if (paint.words)
		fprintf(out, ": %s", paint.words);
	fputs("</title><rect width=\"100%\" height=\"100%\"/>", out);
	if (paint.part > 0)
		fprintf(out,
			"<rect class=\"part\" x=\"%.2f%%\" width=\"100%%\" "
			"height=\"100%%\"/>",
			100 - 100 * paint.part);
	fputs("<line y2=\"100%\"/>", out);
	if (letters >= LEAST_LETTERS) {
		fputs("<text x=\"4\" y=\"14\">", out);
		put_clipped(out, function->label, (size_t)letters);
		fputs("</text>", out);
	}
	fputs("</svg>\n", out);
}

void first_view_put(FILE *out, const struct first_view *view, uint32_t top_px)
{
	fprintf(out,
		"<svg id=\"flame\" y=\"%" PRIu32
		"\" width=\"100%%\" height=\"%" PRIu32 "\">\n<g>\n",
		top_px, first_view_height_px(view));
	vec_each (box, view->tree)
		if (is_shown(view, box))
			put_box(out, view, box);
	fputs("</g>\n</svg>\n", out);
}
