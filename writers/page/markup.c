#include "writers/page/markup.h"

#include <inttypes.h>

#include "base/escape.h"
#include "writers/page/data.h"
#include "writers/page/script.h"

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
			   JSON_COMPACT | JSON_REAL_PRECISION(9));
	json_decref(value);
}

void markup_put_head(FILE *out, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'; "
	      "script-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n"
	      "<title>",
	      out);
	markup_put(out, span_of(title));
	fputs(" - profkit</title>\n", out);
	style_put(out, SCRIPT_PAGE);
}

void markup_put_footer(FILE *out)
{
	fputs("<footer>Made by profkit " PROFKIT_VERSION "</footer>\n", out);
}

void markup_describe_total(struct buffer *out, const struct export_job *job)
{
	const struct cost *total = &job->total;

	if (event_is_wall(job->prof, job->event)) {
		buffer_puts(out, " elapsed, summed over threads");
	} else if (event_is_clock(job->prof, job->event)) {
		buffer_puts(out, " of ");
		escape_for_terminal(out,
				    strcmp(export_event_name(job), EVENT_CPU)
					    ? export_event_name(job)
					    : "CPU time");
	}
	if (!job->uncounted && total->samples != total->weight)
		buffer_printf(out, ", in %" PRIu64 " sample%s", total->samples,
			      total->samples == 1 ? "" : "s");
}

static bool spoils_seconds(const struct finding *finding)
{
	return finding->doubt == DOUBT_SCALE && finding_is_alarm(finding);
}

bool markup_seconds_are_wrong(const struct export_job *job)
{
	vec_each (finding, &job->audit->findings)
		if (spoils_seconds(finding))
			return event_is_clock(job->prof, job->event);
	return false;
}

double markup_correction(const struct export_job *job)
{
	vec_each (finding, &job->audit->findings)
		if (spoils_seconds(finding) &&
		    finding->code != AUDIT_BAD_RATE && finding->value > 0)
			return finding->code == AUDIT_INFLATED_TOTAL
				       ? 1 / finding->value
				       : finding->value;
	return 0;
}

json_t *markup_scale(const struct export_job *job)
{
	return json_pack("{s:b, s:o, s:b, s:f}", "isClock",
			 event_is_clock(job->prof, job->event), "noun",
			 data_text(export_noun(job)), "isWrong",
			 markup_seconds_are_wrong(job), "correction",
			 markup_correction(job));
}
