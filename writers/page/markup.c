#include "writers/page/markup.h"

#include <inttypes.h>

#include "base/embed.h"
#include "base/escape.h"

EMBED(shared_script, "writers/page/shared.js");
EMBED(flame_script, "writers/page/flame.js");

static void put_escaped(FILE *out, struct span text, bool in_attribute)
{
	for (size_t i = 0; i < text.len; i++) {
		const struct span rest = span_after(text, i);
		const char c = text.at[i];

		if (c == '&' || c == '<' || c == '>' ||
		    (c == '"' && in_attribute)) {
			fprintf(out, "&#%d;", c);
		} else if (c == '\xef' && (span_starts(rest, "\uFFFE") ||
					   span_starts(rest, "\uFFFF"))) {
			// XML has no way to write these two.
			fputs("\uFFFD", out);
			i += 2;
		} else {
			fputc_unlocked(c, out);
		}
	}
}

void markup_put(FILE *out, struct span text)
{
	put_escaped(out, text, true);
}

void markup_put_raw(FILE *out, const char *text)
{
	SCOPED(buffer_clear) struct buffer safe = { 0 };

	escape_for_terminal(&safe, text);
	markup_put(out, buffer_span(&safe));
}

static int put_piece(const char *text, size_t len, void *out)
{
	put_escaped(out, (struct span){ text, len }, false);
	return 0;
}

void markup_put_json(FILE *out, json_t *value)
{
	json_dump_callback(xcheck(value), put_piece, out,
			   JSON_COMPACT | JSON_REAL_PRECISION(6));
	json_decref(value);
}

void markup_put_title(const struct export_job *job)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	export_put_title(&text, job);
	markup_put(job->out, buffer_span(&text));
}

void markup_put_amount(const struct export_job *job, uint64_t weight)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	export_put_amount(&text, job, weight);
	markup_put(job->out, buffer_span(&text));
}

void markup_put_total(const struct export_job *job)
{
	const struct cost *total = &job->total;

	markup_put_amount(job, total->weight);
	if (event_is_wall(job->prof, job->event)) {
		fputs(" elapsed, summed over threads", job->out);
	} else if (event_is_clock(job->prof, job->event)) {
		fputs(" of ", job->out);
		markup_put_raw(job->out,
			       strcmp(export_event_name(job), EVENT_CPU) != 0
				       ? export_event_name(job)
				       : "CPU time");
	}
	if (!job->uncounted && total->samples != total->weight)
		fprintf(job->out, ", in %" PRIu64 " sample%s", total->samples,
			total->samples == 1 ? "" : "s");
}

json_t *markup_scale(const struct export_job *job)
{
	SCOPED(buffer_clear) struct buffer noun = { 0 };

	escape_for_terminal(&noun, export_noun(job));
	return json_pack("{s:b, s:s}", "isClock",
			 event_is_clock(job->prof, job->event), "noun",
			 buffer_text(&noun));
}

// The comments keep XML's parser, and not HTML's, from reading the code.
void markup_put_script(FILE *out, const char *own)
{
	fprintf(out,
		"<script>//<![CDATA[\n\"use strict\";\n%s%s%s//]]></script>\n",
		shared_script, flame_script, own);
}
