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

static void prepare(const struct difference_job *job, struct difference *d)
{
	const struct diff *diff = job->diff;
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
	d->tree = diff_tree_of(diff, factors);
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
	SCOPED(difference_clear) struct difference d = { 0 };
	SCOPED(svg_heading_clear) struct svg_heading heading = { 0 };

	prepare(job, &d);
	heading.title = buffer_text(&d.title);
	add_lines(&heading, "", SENTENCES(job->summary->heading));
	add_lines(&heading, "Warning: ", SENTENCES(job->summary->warnings));
	add_lines(&heading, "Warning: ", SENTENCES(job->alarms));
	add_lines(&heading, "", SENTENCES(job->summary->notes));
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

static void put_verdict(const struct difference_job *job)
{
	const struct diff *diff = job->diff;
	size_t counts[CHANGE_COUNT] = { 0 };

	vec_each (row, &diff->rows)
		counts[row->movement[diff->measure].change]++;
	fprintf(job->out, "<p class=\"verdict %s\">",
		counts[CHANGE_UP]     ? "error"
		: counts[CHANGE_DOWN] ? "ok"
				      : "note");
	if (!diff->is_tested)
		fputs("Change cannot be told from noise here.", job->out);
	else if (!counts[CHANGE_UP] && !counts[CHANGE_DOWN])
		fputs("No row changed by more than noise.", job->out);
	else
		fprintf(job->out,
			"Of %zu rows, %zu grew and %zu shrank%s by more than "
			"noise.",
			diff->rows.len, counts[CHANGE_UP], counts[CHANGE_DOWN],
			diff->measure == FIGURE_SHARE ? " in share" : "");
	fputs("</p>\n", job->out);
}

void difference_write_html(const struct difference_job *job)
{
	static const char warning[] =
		"<p class=\"warning\"><span class=\"badge\">warning</span> ";
	SCOPED(difference_clear) struct difference d = { 0 };
	FILE *out = job->out;

	prepare(job, &d);
	markup_put_head(out, buffer_text(&d.title));
	fputs("<header id=\"top\">\n<h1>", out);
	markup_put(out, buffer_span(&d.title));
	fputs("</h1>\n", out);
	put_lines(out, "<p>", SENTENCES(job->summary->heading));
	fputs("</header>\n<section id=\"audit\" class=\"of-difference\">\n",
	      out);
	put_verdict(job);
	put_lines(out, warning, SENTENCES(job->summary->warnings));
	put_lines(out, warning, SENTENCES(job->alarms));
	put_lines(out, "<p class=\"hint\">", SENTENCES(job->summary->notes));
	fputs("</section>\n", out);
	difference_put_table(out, job->diff, &d.tree);
	fputs("<section id=\"stacks\">\n<h2>Flame graph</h2>\n"
	      "<p class=\"hint\">" HOW_TO_READ
	      " Paths are many and are tested by themselves, so a change that "
	      "the table only just tells may be grey here.</p>\n<ul "
	      "class=\"legend\">",
	      out);
	for (size_t i = 0; i < ARRAY_LEN(legend); i += 2)
		fprintf(out, "<li><i class=\"key %s\"></i>%s", legend[i],
			legend[i + 1]);
	fputs("</ul>\n", out);
	first_view_put(out, &d.view, 0);
	fputs("</section>\n", out);
	markup_put_footer(out);
	fputs("<svg style=\"display:none\">\n", out);
	svg_put_tree(out, &d.view, d.data);
	fputs("</svg>\n", out);
	script_put(out, SCRIPT_PICTURE);
}
