#include "writers/page/first_view.h"

#include <inttypes.h>

#include "analysis/events.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "model/short_names.h"
#include "model/view.h"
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

struct profile *first_view_prune(const struct profile *base, uint32_t event)
{
	const size_t count = base->stacks.len;
	AUTO_FREE double *totals = xcalloc(count, sizeof(*totals));
	AUTO_FREE uint32_t *kept = xcalloc(count, sizeof(*kept));
	// More than its total where a function recurses, which does no harm.
	AUTO_FREE double *sums = xcalloc(base->functions.len, sizeof(*sums));
	struct profile *view = view_without_rows(base);

	vec_each (row, &base->rows)
		if (row_is_of(base, row, event))
			totals[row->stack] += (double)row->cost.weight;
	for (uint32_t i = (uint32_t)count - 1; i; i--) {
		kept[i] = outermost_function(base, stack_location(base, i));
		sums[kept[i]] += totals[i];
		totals[base->stacks.at[i].caller] += totals[i];
	}
	for (uint32_t i = 1; i < count; i++) {
		const uint32_t caller = base->stacks.at[i].caller;
		const bool is_light =
			100 * sums[kept[i]] < LEAST_PERCENT * totals[0];

		kept[i] = kept[caller] != caller || (caller && is_light)
				  ? kept[caller]
				  : i;
	}
	vec_each (row, &base->rows)
		profile_add(view, &(struct row){ TIME_UNKNOWN, kept[row->stack],
						 row->context, row->cost });
	return view;
}

struct first_view first_view_of(const struct profile *prof, uint32_t event,
				const struct picture_functions *functions,
				const uint32_t *ids, struct tree *tree_out)
{
	AUTO_FREE uint32_t *nodes = tree_add_paths(tree_out, prof, event, ids);

	vec_reserve(&tree_out->layers[0], tree_out->nodes.len);
	for (size_t i = 0; i < prof->rows.len; i++) {
		const struct row *row = &prof->rows.at[i];
		const bool waits = row_state(prof, row) != STATE_RUNNING;

		if (nodes[i])
			cost_add(&tree_cost_at(tree_out, waits, nodes[i])->self,
				 &row->cost);
	}
	tree_sum(tree_out);
	return (struct first_view){ tree_out, functions, .factors = { 1, 1 } };
}

static double total_in(const struct first_view *view, size_t layer, size_t node)
{
	return view->factors[layer] *
	       (double)tree_cost(view->tree, layer, node)->total.weight;
}

static double width_of(const struct first_view *view, size_t node)
{
	return total_in(view, 0, node) + total_in(view, 1, node);
}

// In a difference, colour tells the change, so waiting has no place of its own.
static double waiting_part(const struct first_view *view, size_t node)
{
	return view->paints ? 0
			    : total_in(view, 1, node) / width_of(view, node);
}

static double percent_of(const struct first_view *view, double weight)
{
	const double whole = width_of(view, 0);

	return whole > 0 ? 100 * weight / whole : 0;
}

static bool is_shown(const struct first_view *view, size_t node)
{
	return view->tree->nodes.at[node].depth < DEEPEST &&
	       percent_of(view, width_of(view, node)) >= LEAST_PERCENT;
}

uint32_t first_view_height_px(const struct first_view *view)
{
	uint32_t depth = 0;

	for (size_t i = 0; i < view->tree->nodes.len; i++)
		if (is_shown(view, i))
			depth = MAX(depth, view->tree->nodes.at[i].depth);
	return (depth + 1) * ROW_PX;
}

// The left edge of each box that is shown, for the caller to free. As the
// script does: waiting is drawn at the right of each box, so callees that wait
// go there too. Otherwise the heaviest is first.
static double *place_boxes(const struct first_view *view)
{
	const struct tree_node *nodes = view->tree->nodes.at;
	const size_t count = view->tree->nodes.len;
	double *starts = xcalloc(count, sizeof(*starts));
	AUTO_FREE double *used = xcalloc(count, sizeof(*used));
	AUTO_VEC keyed_index_vec placed = { 0 };

	for (uint32_t i = 1; i < count; i++) {
		if (!is_shown(view, nodes[i].parent))
			continue;

		const uint64_t waits =
			round_to_u64(1000 * waiting_part(view, i));
		const uint64_t lightness = round_to_u64(
			UINT32_MAX *
			(1 - width_of(view, i) / width_of(view, 0)));

		vec_push(&placed,
			 (struct keyed_index){ waits << 32 | lightness, i });
	}
	sort_keyed(&placed);
	vec_each (box, &placed) {
		starts[box->index] = used[nodes[box->index].parent];
		used[nodes[box->index].parent] += width_of(view, box->index);
	}
	for (uint32_t i = 1; i < count; i++) {
		const uint32_t parent = nodes[i].parent;

		starts[i] += starts[parent];
		if (waiting_part(view, parent) > 0)
			starts[i] += first_view_self(view, 0, parent) +
				     first_view_self(view, 1, parent);
	}
	return starts;
}

static void put_clipped(FILE *out, const char *text, size_t letters)
{
	const bool fits = text_width(span_of(text)) <= letters;

	markup_put(out, text_head(span_of(text), letters - !fits));
	fputs(fits ? "" : CUT_MARK, out);
}

static struct box_paint paint_of(const struct first_view *view, size_t node)
{
	const enum time_kind kind =
		view->functions->list.at[view->tree->nodes.at[node].id].kind;

	if (view->paints)
		return view->paints[node];
	return (struct box_paint){ time_kinds[kind].css,
				   .part = time_kind_is_wait(kind)
						   ? 0
						   : waiting_part(view, node) };
}

// Each box is a viewport, so that in a narrow window its name stays inside it.
static void put_box(FILE *out, const struct first_view *view, size_t node,
		    double start)
{
	const struct tree_node *box = &view->tree->nodes.at[node];
	const struct picture_function *function =
		&view->functions->list.at[box->id];
	const struct box_paint paint = paint_of(view, node);
	const double percent = percent_of(view, width_of(view, node));
	const double letters =
		(percent / 100 * FIRST_VIEW_WIDTH_PX - 6) / LETTER_PX;

	fprintf(out,
		"<svg class=\"box still %s\" x=\"%.3f%%\" y=\"%" PRIu32
		"\" width=\"%.3f%%\" height=\"%d\"><title>",
		paint.css, percent_of(view, start), box->depth * ROW_PX,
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
	AUTO_FREE double *starts = place_boxes(view);

	fprintf(out,
		"<svg id=\"flame\" y=\"%" PRIu32
		"\" width=\"100%%\" height=\"%" PRIu32 "\">\n<g>\n",
		top_px, first_view_height_px(view));
	for (size_t i = 0; i < view->tree->nodes.len; i++)
		if (is_shown(view, i))
			put_box(out, view, i, starts[i]);
	fputs("</g>\n</svg>\n", out);
}
