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

void markup_put_amount(const struct export_job *job, uint64_t weight)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	export_put_amount(&text, job, weight);
	markup_put(job->out, buffer_span(&text));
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

// The seconds that a total's fix gives, and not those of the bound it broke.
static struct correction correction_by_fix(const struct finding *finding)
{
	struct correction correction = { 0, "" };
	double stated_hz = 0;

	vec_each (said, &finding->said)
		switch (said->id) {
		case SAY_FASTER_THAN_STATED:
		case SAY_FASTER_THAN_GIVEN:
			stated_hz = said->figures.other_number;
			break;
		case SAY_CORRECT_RATE:
		case SAY_CORRECT_TO_USUAL_RATE:
			correction.factor = stated_hz / said->figures.number;
			break;
		case SAY_DIVIDE_SECONDS:
			correction.factor = 1 / said->figures.number;
			break;
		case SAY_IF_NO_THREADS:
			correction.condition = " if it had one thread";
			break;
		case SAY_IF_ONE_PROCESS:
			correction.condition = " if it is one process";
			break;
		default:
			break;
		}
	return correction;
}

struct correction markup_correction(const struct export_job *job)
{
	vec_each (finding, &job->audit->findings) {
		if (!spoils_seconds(finding) ||
		    finding->code == AUDIT_BAD_RATE || !(finding->value > 0))
			continue;
		return finding->code == AUDIT_INFLATED_TOTAL
			       ? correction_by_fix(finding)
			       : (struct correction){ finding->value, "" };
	}
	return (struct correction){ 0, "" };
}

void markup_describe_correction(struct buffer *out,
				const struct export_job *job)
{
	const struct correction correction = markup_correction(job);

	if (correction.factor <= 0)
		return;
	buffer_puts(out, "about ");
	export_put_amount(
		out, job,
		round_to_u64(correction.factor * (double)job->total.weight));
	buffer_puts(out, correction.condition);
}

json_t *markup_scale(const struct export_job *job)
{
	return json_pack("{s:b, s:o, s:b, s:f, s:s}", "isClock",
			 event_is_clock(job->prof, job->event), "noun",
			 data_text(export_noun(job)), "isWrong",
			 markup_seconds_are_wrong(job), "correction",
			 markup_correction(job).factor, "condition",
			 markup_correction(job).condition);
}
