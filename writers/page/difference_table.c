#include "writers/page/difference_table.h"

#include <math.h>

#include "writers/page/markup.h"
#include "writers/words.h"

// Every change is shown, and noise fills up to the first of these. The rest
// start folded.
#define LEAST_OPEN_ROWS 8
#define MOST_ROWS 500

static bool has_changed(const struct diff *diff, const struct diff_row *row)
{
	return change_is_found(row->movement[diff->measure].change);
}

static void put_change(struct buffer *out, const struct diff *diff,
		       const struct diff_row *row)
{
	const enum change change = row->movement[diff->measure].change;

	if (change == CHANGE_FOLLOWS)
		buffer_puts(out, "follows other rows");
	else if (!has_changed(diff, row))
		buffer_puts(out, change == CHANGE_NOISE ? "within noise"
							: "not tested");
	else if (!row->cost[SIDE_OLD].weight || !row->cost[SIDE_NEW].weight)
		buffer_puts(out, change == CHANGE_UP ? "new" : "gone");
	else if (diff->measure == FIGURE_COST)
		buffer_printf(out, "%s %.1f%%", change_names[change],
			      100 * fabs(diff_own_growth(row)));
	else
		buffer_puts(out, change_names[change]);
}

// False if there is none.
static bool put_interval(struct buffer *out, const struct movement *movement)
{
	if (movement->change == CHANGE_UNTESTED)
		return false;

	const struct interval bounds = movement_interval(movement);

	buffer_printf(out, "%+.2f to %+.2f", 100 * bounds.low,
		      100 * bounds.high);
	return true;
}

void difference_put_verdict(struct buffer *out, const struct diff *diff,
			    const struct diff_row *row)
{
	SCOPED(buffer_clear) struct buffer interval = { 0 };

	put_change(out, diff, row);
	if (put_interval(&interval, &row->movement[diff->measure]))
		buffer_printf(out, " (%s%s)", buffer_text(&interval),
			      diff->measure == FIGURE_COST
				      ? "% of the old total"
				      : " points");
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

static void put_name(FILE *out, const struct diff *diff,
		     const struct diff_tree *tree, const struct diff_row *row)
{
	const enum side side = diff_row_side(row);
	const struct tally *tally = diff->sides[side].tally;
	const struct tally_entry *entry = row->pair.entry[side];
	const uint32_t id =
		tree->ids[side][tally->prof->frames.at[entry->frame].function];
	const struct picture_function *function = &tree->functions.list.at[id];
	SCOPED(buffer_clear) struct buffer scratch = { 0 };

	fputs("<td class=\"function\">", out);
	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (!keying_has(&tally->query.by, key))
			continue;
		// A row for code without a name may stand for many functions.
		if (key != KEY_FUNCTION || !id ||
		    function->kind == TIME_UNNAMED) {
			put_key(out, key,
				tally_text(tally, entry, key, &scratch),
				keying_has(&tally->query.by, KEY_FUNCTION));
			continue;
		}
		fputs("<button class=\"link name\" title=\"", out);
		markup_put(out, span_of(function->caption));
		fputs("\">", out);
		markup_put(out, span_of(function->label));
		fputs("</button> ", out);
	}
}

static void put_row(FILE *out, const struct diff *diff,
		    const struct diff_tree *tree, const struct diff_row *row)
{
	static const char *const styles[CHANGE_COUNT] = {
		"", "", "", [CHANGE_UP] = " rose", [CHANGE_DOWN] = " fell"
	};
	const struct tally *tally = diff->sides[SIDE_NEW].tally;
	const struct movement *movement = &row->movement[diff->measure];
	SCOPED(buffer_clear) struct buffer change = { 0 }, interval = { 0 };

	fputs("<tr>", out);
	put_name(out, diff, tree, row);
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
	put_change(&change, diff, row);
	put_interval(&interval, movement);
	fprintf(out,
		"<td class=\"words%s\">%s<td class=\"minor\">%+.2f"
		"<td class=\"interval minor\">%s\n",
		styles[movement->change], buffer_text(&change),
		100 * movement->growth, buffer_text(&interval));
}

static void put_rows(FILE *out, const struct diff *diff,
		     const struct diff_tree *tree, size_t first, size_t end)
{
	fputs("<div class=\"scroll\"><table class=\"rows\">\n<thead><tr>"
	      "<th class=\"function\"><th>Old<th>New<th class=\"words\">Change"
	      "<th class=\"minor\">Points<th class=\"minor\">Interval<tbody>\n",
	      out);
	for (size_t i = first; i < end; i++)
		put_row(out, diff, tree, &diff->rows.at[i]);
	fputs("</table></div>\n", out);
}

void difference_put_table(FILE *out, const struct diff *diff,
			  const struct diff_tree *tree)
{
	const size_t count = MIN(diff->rows.len, (size_t)MOST_ROWS);
	size_t open = MIN(count, (size_t)LEAST_OPEN_ROWS);

	while (open < count && has_changed(diff, &diff->rows.at[open]))
		open++;
	fprintf(out, "<section id=\"functions\">\n<h2>%s</h2>\n",
		diff->sides[SIDE_NEW].tally->query.totals
			? "What changed, with callees"
			: "What changed, without callees");
	put_rows(out, diff, tree, 0, open);
	if (open < count) {
		fprintf(out, "<details><summary>%zu more%s</summary>\n",
			count - open,
			count < diff->rows.len ? ", and others left out" : "");
		put_rows(out, diff, tree, open, count);
		fputs("</details>\n", out);
	}
	fprintf(out, "<p class=\"hint\">Points are %s.</p>\n</section>\n",
		diff->measure == FIGURE_COST
			? "the change in percent of the old total"
			: "the new share less the old");
}
