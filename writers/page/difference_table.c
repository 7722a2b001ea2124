#include "writers/page/difference_table.h"

#include <math.h>

#include "writers/page/markup.h"
#include "writers/words.h"

// Every change is shown, and noise fills up to the first of these. The rest
// start folded.
#define LEAST_OPEN_ROWS 8
#define MOST_ROWS 500
#define MOST_CALLERS 8

static bool has_changed(const struct diff *diff, const struct diff_row *row)
{
	return change_is_found(row->movement[diff->measure].change);
}

static const char *change_words(const struct diff *diff,
				const struct diff_row *row)
{
	const enum change change = row->movement[diff->measure].change;

	if (change == CHANGE_FOLLOWS)
		return "follows other rows";
	if (!has_changed(diff, row))
		return change == CHANGE_NOISE ? "within noise" : "not tested";
	if (!row->cost[SIDE_OLD].weight || !row->cost[SIDE_NEW].weight)
		return change == CHANGE_UP ? "new" : "gone";
	return change_names[change];
}

static void put_interval(struct buffer *out, const struct movement *movement)
{
	if (movement->change == CHANGE_UNTESTED)
		return;

	const struct interval bounds = movement_interval(movement);

	buffer_printf(out, " (%+.2f to %+.2f)", 100 * bounds.low,
		      100 * bounds.high);
}

void difference_put_verdict(struct buffer *out, const struct diff *diff,
			    const struct diff_row *row)
{
	const struct movement *movement = &row->movement[diff->measure];

	buffer_printf(out, "%s, %+.2f%s", change_words(diff, row),
		      100 * movement->growth,
		      diff->measure == FIGURE_COST ? "% of the old total"
						   : " points");
	put_interval(out, movement);
}

// Beside a function, its module is only a remark.
static void put_key(FILE *out, enum key key, const char *text,
		    bool has_function)
{
	const bool is_remark = has_function && key == KEY_MODULE;

	if (is_remark && !text)
		return;
	fputs(is_remark ? "<small>" : "<code>", out);
	markup_put_raw(out, text ?: "-");
	fputs(is_remark ? "</small> " : "</code> ", out);
}

// The row's function in the tree; zero if it is not just one.
static uint32_t function_of(const struct diff *diff,
			    const struct diff_tree *tree,
			    const struct diff_row *row)
{
	const enum side side = diff_row_side(row);
	const struct tally *tally = diff->sides[side].tally;
	const struct frame *frame =
		&tally->prof->frames.at[row->pair.entry[side]->frame];

	// A row for code without a name may stand for many functions.
	return keying_has(&tally->query.by, KEY_FUNCTION) && !frame->reason
		       ? tree->ids[side][frame->function]
		       : 0;
}

static void put_function(FILE *out, const struct picture_function *function)
{
	fputs("<button class=\"link name\" title=\"", out);
	markup_put(out, span_of(function->caption));
	fputs("\">", out);
	markup_put(out, span_of(function->label));
	fputs("</button> ", out);
}

static void put_name(FILE *out, const struct diff *diff,
		     const struct diff_tree *tree, const struct diff_row *row)
{
	const enum side side = diff_row_side(row);
	const struct tally *tally = diff->sides[side].tally;
	const uint32_t id = function_of(diff, tree, row);
	const struct picture_function *function = &tree->functions.list.at[id];
	// Own code is in the program, whose name may differ between the sides.
	const bool needs_module =
		!id ||
		(!function->is_own && !function->caption[function->name_len]);
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	for (enum key key = 0; key < KEY_COUNT; key++)
		if (key == KEY_FUNCTION && id)
			put_function(out, function);
		else if (keying_has(&tally->query.by, key) &&
			 (key != KEY_MODULE || needs_module))
			put_key(out, key,
				tally_text(tally, row->pair.entry[side], key,
					   &scratch),
				keying_has(&tally->query.by, KEY_FUNCTION));
}

void difference_put_name(FILE *out, const struct diff *diff,
			 const struct diff_tree *tree,
			 const struct diff_row *row)
{
	const uint32_t id = function_of(diff, tree, row);

	if (id)
		put_key(out, KEY_FUNCTION, tree->functions.list.at[id].label,
			true);
	else
		put_name(out, diff, tree, row);
}

// The cells that follow the name.
static void put_figures(FILE *out, const struct diff *diff,
			const struct diff_row *row)
{
	static const char *const styles[CHANGE_COUNT] = {
		"", "", "", [CHANGE_UP] = " rose", [CHANGE_DOWN] = " fell"
	};
	const struct tally *tally = diff->sides[SIDE_NEW].tally;
	const struct movement *movement = &row->movement[diff->measure];
	SCOPED(buffer_clear) struct buffer interval = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (diff->measure == FIGURE_SHARE)
			fprintf(out, "<td>%.2f%%", 100 * row->share[side]);
		else if (!row->cost[side].weight)
			fputs("<td>0", out);
		else
			fprintf(out, "<td>%s",
				event_is_clock(tally->prof, tally->query.event)
					? DURATION(row->mean[side])
					: NUMBER(row->mean[side]));
	put_interval(&interval, movement);
	fprintf(out,
		"<td class=\"bounded\">%+.2f%s<small>%s</small>"
		"<td class=\"words%s\">%s\n",
		100 * movement->growth, diff->measure == FIGURE_COST ? "%" : "",
		buffer_text(&interval), styles[movement->change],
		change_words(diff, row));
}

// Those whose calls of it changed most come first.
static void put_callers(FILE *out, const struct diff *diff,
			const struct diff_tree *tree, uint32_t callee)
{
	AUTO_VEC keyed_index_vec order = { 0 };

	vec_each (call, &tree->calls) {
		if (call->callee != callee || !call->test)
			continue;

		const struct diff_row *row =
			&tree->judged_calls.at[call->test - 1];
		const uint64_t size = round_to_u64(
			1e9 * fabs(row->movement[diff->measure].growth));

		vec_push(&order,
			 (struct keyed_index){
				 ~((uint64_t)has_changed(diff, row) << 63 |
				   size),
				 (size_t)(call - tree->calls.at) });
	}
	sort_keyed(&order);
	order.len = MIN(order.len, (size_t)MOST_CALLERS);
	vec_each (each, &order) {
		const struct diff_call *call = &tree->calls.at[each->index];

		fputs("<tr class=\"caller\"><td class=\"function\">from <code>",
		      out);
		markup_put(
			out,
			span_of(tree->functions.list.at[call->caller].label));
		fputs("</code>", out);
		put_figures(out, diff, &tree->judged_calls.at[call->test - 1]);
	}
	if (!order.len)
		fputs("<tr class=\"caller\"><td class=\"function\" "
		      "colspan=\"5\">No caller is known that holds enough to "
		      "be "
		      "tested.\n",
		      out);
}

static void put_rows(FILE *out, const struct diff *diff,
		     const struct diff_tree *tree, size_t first, size_t end)
{
	fprintf(out,
		"<div class=\"scroll\"><table class=\"rows\">\n<thead><tr>"
		"<th class=\"function\"><th>Old<th>New<th>Change, in %s"
		"<th class=\"words\">Verdict\n",
		diff->measure == FIGURE_COST ? "% of the old total" : "points");
	for (size_t i = first; i < end; i++) {
		const struct diff_row *row = &diff->rows.at[i];
		const uint32_t function = function_of(diff, tree, row);

		fputs("<tbody><tr><td class=\"function\">", out);
		put_name(out, diff, tree, row);
		put_figures(out, diff, row);
		if (function)
			put_callers(out, diff, tree, function);
	}
	fputs("</table></div>\n", out);
}

void difference_put_table(FILE *out, const struct diff *diff,
			  const struct diff_tree *tree, bool is_own)
{
	const bool has_totals = diff->sides[SIDE_NEW].tally->query.totals;
	const size_t count = MIN(diff->rows.len, (size_t)MOST_ROWS);
	size_t open = MIN(count, (size_t)LEAST_OPEN_ROWS);

	while (open < count && has_changed(diff, &diff->rows.at[open]))
		open++;
	fprintf(out, "<h2>What changed%s</h2>\n",
		!is_own ? has_totals ? ", with callees" : ", without callees"
		: has_totals ? " in your own code, with callees"
			     : " in your own code, with the libraries that it "
			       "calls");
	put_rows(out, diff, tree, 0, open);
	if (open < count) {
		fprintf(out, "<details><summary>%zu more%s</summary>\n",
			count - open,
			count < diff->rows.len ? ", and others left out" : "");
		put_rows(out, diff, tree, open, count);
		fputs("</details>\n", out);
	}
	fputs("<p class=\"hint scripted\">Click a name to see which of its "
	      "callers changed.</p>\n",
	      out);
}
