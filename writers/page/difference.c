#include "writers/page/difference.h"

#include <math.h>

#include "analysis/diff/diff_tree.h"
#include "base/escape.h"
#include "writers/export/export.h"
#include "writers/page/data.h"
#include "writers/page/difference_table.h"
#include "writers/page/markup.h"
#include "writers/page/script.h"
#include "writers/page/svg.h"
#include "writers/words.h"

// The picture's amounts are whole numbers: billionths of a share, nanoseconds,
// or hundredths of a count, since a mean of counts has decimals.
#define SHARE_PARTS 1e9
#define COUNT_PARTS 100.0

#define HOW_TO_READ                                                     \
	"Width is old and new together. Colour marks a call path that " \
	"changed by more than noise; its deep part is as wide as the change."

static const char *const legend[] = {
	"up", "grew", "down", "shrank", "same", "within noise, or not tested",
};

struct difference {
	const struct diff *diff;
	struct diff_tree tree;
	// By box.
	struct box_paint *paints;
	struct strings words;
	struct first_view view;
	json_t *data;
	struct buffer title;
};

static void difference_clear(struct difference *d)
{
	diff_tree_clear(&d->tree);
	free(d->paints);
	strings_clear(&d->words);
	buffer_clear(&d->title);
}

static struct box_paint paint_of(struct difference *d,
				 const struct diff_row *row)
{
	const struct diff *diff = d->diff;
	const double *amounts =
		diff->measure == FIGURE_COST ? row->mean : row->share;
	const enum change change = row->movement[diff->measure].change;
	SCOPED(buffer_clear) struct buffer words = { 0 };
	struct box_paint paint = { .css = "same" };

	difference_put_verdict(&words, diff, row);
	paint.words =
		strings_get(&d->words,
			    strings_intern(&d->words, buffer_span(&words)))
			.at;
	if (change == CHANGE_UP || change == CHANGE_DOWN) {
		paint.css = change_names[change];
		paint.part = fabs(amounts[SIDE_NEW] - amounts[SIDE_OLD]) /
			     (amounts[SIDE_NEW] + amounts[SIDE_OLD]);
	}
	return paint;
}

static json_t *paint_boxes(struct difference *d)
{
	json_t *verdicts = json_object();
	SCOPED(buffer_clear) struct buffer key = { 0 };

	d->paints = xcalloc(d->tree.paths.nodes.len, sizeof(*d->paints));
	for (size_t i = 0; i < d->tree.paths.nodes.len; i++) {
		d->paints[i].css = "same";
		if (!d->tree.verdicts[i])
			continue;
		d->paints[i] = paint_of(d, d->tree.verdicts[i]);
		key.len = 0;
		buffer_put_u64(&key, i);
		json_object_set_new(verdicts, buffer_text(&key),
				    json_pack("[s s]", d->paints[i].css,
					      d->paints[i].words));
	}
	return verdicts;
}

static void prepare(const struct difference_job *job, const struct diff *diff,
		    bool with_calls, struct difference *d)
{
	const struct tally *tally = diff->sides[SIDE_NEW].tally;
	const struct export_job new_side = { tally->prof,
					     .event = tally->query.event };
	const bool is_share = diff->measure == FIGURE_SHARE;
	const bool is_clock =
		!is_share && event_is_clock(new_side.prof, new_side.event);
	const double parts = is_share || is_clock ? 1 : COUNT_PARTS;
	double factors[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++)
		factors[side] =
			is_share
				? SHARE_PARTS /
					  (double)MAX(
						  diff->whole.cost[side].weight,
						  1U)
				: parts / (double)diff->sides[side].repetitions;
	d->diff = diff;
	d->tree = diff_tree_of(diff, factors, with_calls);
	d->data = json_pack("{s:{s:b, s:b, s:o}, s:f, s:o}", "scale", "isClock",
			    is_clock, "isShare", is_share, "noun",
			    data_text(export_noun(&new_side)), "unit",
			    1 / parts, "verdicts", paint_boxes(d));
	d->view = (struct first_view){ &d->tree.paths,
				       &d->tree.functions,
				       { factors[SIDE_OLD], factors[SIDE_NEW] },
				       d->paints };
	escape_for_terminal(&d->title, job->names[SIDE_OLD]);
	buffer_puts(&d->title, " \u2192 ");
	escape_for_terminal(&d->title, job->names[SIDE_NEW]);
}

static void add_lines(struct svg_heading *heading, const char *prefix,
		      const char *const *lines, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *line = xasprintf("%s%s", prefix, lines[i]);

		svg_heading_add(heading, line);
	}
}

// Sentences of either kind of vector.
#define SENTENCES(v) (const char *const *)(v).at, (v).len

void difference_write_svg(const struct difference_job *job)
{
	const struct diff_summary *summary = job->views[0][0].summary;
	SCOPED(difference_clear) struct difference d = { 0 };
	SCOPED(svg_heading_clear) struct svg_heading heading = { 0 };

	prepare(job, job->views[0][0].diff, false, &d);
	heading.title = buffer_text(&d.title);
	add_lines(&heading, "", SENTENCES(summary->heading));
	add_lines(&heading, "Warning: ", SENTENCES(summary->warnings));
	add_lines(&heading, "Warning: ", SENTENCES(job->alarms));
	add_lines(&heading, "", SENTENCES(summary->notes));
	svg_heading_add(&heading, HOW_TO_READ);
	for (size_t i = 0; i < ARRAY_LEN(legend); i++)
		vec_push(&heading.legend, legend[i]);
	svg_put_start(job->out, &heading, &d.view);
	svg_put_tree(job->out, &d.view, d.data);
	svg_put_end(job->out);
}

static void put_lines(FILE *out, const char *start, const char *const *lines,
		      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fputs(start, out);
		markup_put_raw(out, lines[i]);
		fputs("</p>\n", out);
	}
}

static bool some_path_changed(const struct diff *diff,
			      const struct diff_tree *tree)
{
	vec_each (row, &tree->judged)
		if (change_is_found(row->movement[diff->measure].change))
			return true;
	return false;
}

static void put_verdict(FILE *out, const struct difference_view *view,
			const struct diff_tree *tree)
{
	const struct diff *diff = view->diff;
	size_t counts[CHANGE_COUNT] = { 0 };
	const struct diff_row *first[CHANGE_COUNT] = { 0 };

	vec_each (row, &diff->rows)
		if (!counts[row->movement[diff->measure].change]++)
			first[row->movement[diff->measure].change] = row;

	const bool total_rose =
		diff->whole.movement[diff->measure].change == CHANGE_UP;
	const bool row_changed = counts[CHANGE_UP] || counts[CHANGE_DOWN];

	fprintf(out, "<p class=\"verdict %s\">",
		counts[CHANGE_UP] || total_rose ? "error"
		: counts[CHANGE_DOWN]		? "ok"
						: "note");
	for (size_t i = 0; i < 2; i++) {
		const enum change change = i ? CHANGE_DOWN : CHANGE_UP;

		if (!counts[change])
			continue;
		difference_put_name(out, diff, tree, first[change]);
		if (counts[change] > 1)
			fprintf(out, "and %s ",
				COUNT(counts[change] - 1, "other row"));
		fprintf(out, "%s%s by more than noise. ", i ? "shrank" : "grew",
			diff->measure == FIGURE_SHARE ? " in share" : "");
	}
	if (!diff->is_tested)
		fputs("Change cannot be told from noise here.", out);
	else if (!row_changed && !view->summary->missed)
		fprintf(out,
			"The total %s, but no single row changed by more than "
			"noise.",
			total_rose ? "grew" : "shrank");
	markup_put_raw(out, view->summary->missed ?: "");
	if (!row_changed && some_path_changed(diff, tree))
		fputs(" The flame graph, which tests each call path, does mark "
		      "a change.",
		      out);
	fputs("</p>\n", out);
}

static void put_view(const struct difference_job *job, bool is_own,
		     bool is_other, const struct diff_tree *tree)
{
	static const char warning[] =
		"<p class=\"warning\"><span class=\"badge\">warning</span> ";
	const struct difference_view *view = &job->views[is_own][is_other];
	const bool is_first = !is_other && is_own == !!job->views[1][0].diff;
	FILE *out = job->out;

	if (!view->diff)
		return;
	fprintf(out,
		"<section class=\"view\" data-code=\"%s\" "
		"data-costs=\"%s\"%s>\n"
		"<div class=\"of-difference\">\n",
		is_own ? "own" : "all",
		view->diff->sides[SIDE_NEW].tally->query.totals ? "total"
								: "self",
		is_first ? "" : " hidden");
	put_verdict(out, view, tree);
	put_lines(out, warning, SENTENCES(view->summary->warnings));
	put_lines(out, warning, SENTENCES(job->alarms));
	fputs("</div>\n", out);
	difference_put_table(out, view->diff, tree, is_own);
	vec_each (note, &view->summary->notes)
		if (*note != view->summary->missed)
			put_lines(out, "<p class=\"hint\">",
				  (const char *const *)note, 1);
	fputs("</section>\n", out);
}

static void put_graph(FILE *out, const struct first_view *view)
{
	fputs("<section id=\"stacks\">\n<h2>Flame graph</h2>\n"
	      "<p class=\"hint\">" HOW_TO_READ
	      " Each path is tested by itself, so a change that barely shows "
	      "in the table may be grey here.</p>\n<ul "
	      "class=\"legend\">",
	      out);
	for (size_t i = 0; i < ARRAY_LEN(legend); i += 2)
		fprintf(out, "<li><i class=\"key %s\"></i>%s", legend[i],
			legend[i + 1]);
	fputs("</ul>\n", out);
	first_view_put(out, view, 0);
	fputs("</section>\n", out);
}

// It opens with own code, if it has that view: a function that does more work
// would else lie below all that it calls.
void difference_write_html(const struct difference_job *job)
{
	SCOPED(difference_clear) struct difference all = { 0 }, own = { 0 };
	struct difference *const codes[] = { &all, &own };
	const size_t count = job->views[1][0].diff ? 2 : 1;
	FILE *out = job->out;

	for (size_t i = 0; i < count; i++)
		prepare(job, job->views[i][0].diff, true, codes[i]);
	markup_put_head(out, buffer_text(&all.title));
	fputs("<header id=\"top\">\n<h1>", out);
	markup_put(out, buffer_span(&all.title));
	fputs("</h1>\n", out);
	put_lines(out, "<p>", SENTENCES(job->views[0][0].summary->heading));
	fputs("</header>\n<nav id=\"controls\" class=\"tools\" hidden></nav>\n",
	      out);
	for (size_t i = 0; i < 2 * count; i++)
		put_view(job, i / 2, i % 2, &codes[i / 2]->tree);
	put_graph(out, &codes[count - 1]->view);
	markup_put_footer(out);
	fputs("<svg style=\"display:none\">\n", out);
	for (size_t i = 0; i < count; i++)
		svg_put_tree(out, &codes[i]->view, codes[i]->data);
	fputs("</svg>\n", out);
	script_put(out, SCRIPT_PICTURE);
}
