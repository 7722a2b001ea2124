// The page's annotated source.
#include <inttypes.h>

#include "analysis/annotate.h"
#include "writers/page/markup.h"
#include "writers/page/page.h"

#define MOST_FUNCTIONS 10
#define LEAST_SHARE 0.01
#define CONTEXT_LINES 3
// The rest start folded.
#define OPEN_LISTINGS 3

static void put_line(const struct export_job *job,
		     const struct listing_line *line, uint64_t hottest)
{
	FILE *out = job->out;

	if (line->cost.weight) {
		fprintf(out, "<tr style=\"--heat:%.2f\"><td>%.2f%%<td>",
			(double)line->cost.weight / (double)hottest,
			export_percent(job, line->cost.weight));
		if (!job->uncounted)
			fprintf(out, "%" PRIu64, line->cost.samples);
	} else {
		fputs("<tr><td><td>", out);
	}
	if (line->number)
		fprintf(out, "<td>%" PRIu32 "<td>", line->number);
	else
		fputs("<td><td><i>no line is known</i>", out);
	if (line->text)
		markup_put_raw(out, line->text);
	fputc('\n', out);
}

static void put_lines(const struct export_job *job,
		      const struct listing *listing)
{
	uint64_t hottest = 0;
	uint32_t previous = 0;

	vec_each (line, &listing->lines)
		hottest = MAX(hottest, line->cost.weight);
	fputs("<div class=\"scroll\"><table class=\"listing\">\n"
	      "<tr><th>share<th>samples<th>line<th>\n",
	      job->out);
	vec_each (line, &listing->lines) {
		if (previous && line->number > previous + 1)
			fputs("<tr><td><td><td>\u22EE<td>\n", job->out);
		put_line(job, line, hottest);
		previous = line->number;
	}
	fputs("</table></div>\n", job->out);
}

static void put_function(const struct export_job *job,
			 const struct captions *captions,
			 const struct listing *listing)
{
	fputs("<code>", job->out);
	markup_put(job->out, span_of(caption_text_of_frame(captions, job->prof,
							   listing->frame)));
	fputs("</code>", job->out);
}

static void put_listing(const struct export_job *job,
			const struct captions *captions,
			const struct listing *listing, bool is_open)
{
	const struct profile *prof = job->prof;
	const char *file =
		profile_text(prof, prof->frames.at[listing->frame].file);
	FILE *out = job->out;

	fprintf(out, "<details%s><summary><b>%.2f%%</b> ",
		is_open ? " open" : "",
		export_percent(job, listing->cost.weight));
	put_function(job, captions, listing);
	fputs(" <small>", out);
	markup_put_raw(out, path_base(file));
	fputs(listing->status > LISTING_CHANGED ? " (no source)" : "", out);
	fputs("</small></summary>\n", out);
	if (listing->remark) {
		fputs("<p class=\"hint\">", out);
		markup_put_raw(out, listing->remark);
		fputs("</p>\n", out);
	}
	put_lines(job, listing);
	fputs("</details>\n", out);
}

// A listing with no lines has only a remark, which it may share with others.
static void put_absences(const struct export_job *job,
			 const struct captions *captions,
			 const struct annotation *annotation)
{
	SCOPED(strings_clear) struct strings remarks = { 0 };

	vec_each (listing, &annotation->listings)
		if (listing->status >= LISTING_NO_LINES && listing->remark)
			strings_intern(&remarks, span_of(listing->remark));
	for (str_id id = 1; id < strings_count(&remarks); id++) {
		const char *remark = strings_get(&remarks, id).at;
		size_t named = 0;

		fputs("<p class=\"hint\">No source for", job->out);
		vec_each (listing, &annotation->listings) {
			if (!listing->remark ||
			    strcmp(listing->remark, remark) != 0)
				continue;
			fputs(named++ ? ", " : " ", job->out);
			put_function(job, captions, listing);
		}
		fputs(". ", job->out);
		markup_put_raw(job->out, remark);
		fputs("</p>\n", job->out);
	}
}

void page_put_sources(const struct export_job *job,
		      const struct captions *captions)
{
	const struct annotate_request request = { job->event, MOST_FUNCTIONS,
						  LEAST_SHARE,
						  .context_lines =
							  CONTEXT_LINES };
	AUTO(annotation_free)
	struct annotation *annotation = annotation_new(job->prof, &request);
	size_t shown = 0;

	if (!annotation->listings.len)
		return;
	fputs("<section id=\"source\">\n<h2>Source of the hottest "
	      "functions</h2>\n",
	      job->out);
	vec_each (listing, &annotation->listings)
		if (listing->status < LISTING_NO_LINES)
			put_listing(job, captions, listing,
				    listing->status <= LISTING_CHANGED &&
					    shown++ < OPEN_LISTINGS);
	put_absences(job, captions, annotation);
	fputs("</section>\n", job->out);
}
