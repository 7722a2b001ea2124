// The page's word on how far to trust it.
#include "writers/page/markup.h"
#include "writers/page/page.h"

// The length of the sender's folder that the text starts with, or zero.
static size_t folder_at(const struct export_job *job, struct span text)
{
	size_t longest = 0;

	vec_each (path, &job->inputs) {
		const size_t len = (size_t)(path_base(*path) - *path);

		if (**path == '/' && len > MAX(longest, 1U) &&
		    span_equal(span_first(text, len),
			       (struct span){ *path, len }))
			longest = len;
	}
	return longest;
}

char *page_without_folders(const struct export_job *job, const char *text)
{
	struct buffer out = { 0 };

	for (struct span rest = span_of(text); rest.len;) {
		const bool starts_word =
			rest.at == text || strchr(" '(=", rest.at[-1]);
		const size_t skipped = starts_word ? folder_at(job, rest) : 0;

		if (!skipped)
			buffer_putc(&out, *rest.at);
		rest = span_after(rest, MAX(skipped, 1U));
	}
	return buffer_take(&out);
}

// The element is left out if there is no text.
static void put_element(const struct export_job *job, const char *start,
			const char *text, const char *end)
{
	AUTO_FREE char *shown = page_without_folders(job, text ?: "");

	if (!text)
		return;
	fputs(start, job->out);
	markup_put_raw(job->out, shown);
	fputs(end, job->out);
}

static void put_finding(const struct export_job *job,
			const struct finding *finding)
{
	const char *severity = severity_names[finding->severity];
	SCOPED(buffer_clear) struct buffer text = { 0 };
	FILE *out = job->out;

	fprintf(out,
		"<details class=\"finding %s\"><summary>"
		"<span class=\"badge\">%s</span>",
		severity, severity);
	// Several checks may be skipped for one reason, in the same words.
	if (finding->severity == SEVERITY_SKIPPED)
		fprintf(out, " <code>%s</code>",
			audit_code_name(finding->code));
	put_element(job, " <span>",
		    finding_text(job->audit, finding, PART_HEADLINE, &text),
		    "</span>");
	fputs("</summary>", out);
	put_element(job, "<p>",
		    finding_text(job->audit, finding, PART_DETAIL, &text),
		    "</p>");
	put_element(job, "<p class=\"fix\">",
		    finding_text(job->audit, finding, PART_FIX, &text), "");
	put_element(job, ": <code>",
		    finding_text(job->audit, finding, PART_COMMAND, &text),
		    "</code>");
	fprintf(out, "<p><small>%s</small></details>\n",
		audit_code_name(finding->code));
}

static void put_findings(const struct export_job *job, bool alarms)
{
	vec_each (finding, &job->audit->findings)
		if (finding_is_alarm(finding) == alarms)
			put_finding(job, finding);
}

void page_put_findings(const struct export_job *job)
{
	const struct audit *audit = job->audit;
	static const char *const nouns[SEVERITY_COUNT][2] = {
		[SEVERITY_NOTE] = { "note", "notes" },
		[SEVERITY_SKIPPED] = { "check skipped", "checks skipped" },
		[SEVERITY_OK] = { "check passed", "checks passed" },
	};
	SCOPED(buffer_clear) struct buffer verdict = { 0 };
	size_t counts[SEVERITY_COUNT] = { 0 }, folded = 0;
	FILE *out = job->out;

	vec_each (finding, &audit->findings)
		counts[finding->severity]++;

	// A note leaves the verdict green, but a part that is unchecked does
	// not.
	enum severity mood = counts[SEVERITY_ERROR]	? SEVERITY_ERROR
			     : counts[SEVERITY_WARNING] ? SEVERITY_WARNING
							: SEVERITY_OK;

	for (enum harm part = HARMS_TOTALS; part <= HARMS_CALLERS; part *= 2)
		if (audit_ruling(audit, part).standing == STANDING_UNCHECKED)
			mood = MIN(mood, SEVERITY_SKIPPED);
	fprintf(out, "<section id=\"audit\">\n<p class=\"verdict %s\">",
		severity_names[mood]);
	verdict_put_without_codes(&verdict, audit);
	markup_put_raw(out, buffer_text(&verdict));
	fputs("</p>\n", out);
	put_findings(job, true);
	for (size_t i = SEVERITY_NOTE; i < SEVERITY_COUNT; i++)
		if (counts[i])
			fprintf(out, "%s%zu %s",
				folded++ ? ", " : "<details><summary>",
				counts[i], nouns[i][counts[i] > 1]);
	if (folded) {
		fputs("</summary>\n", out);
		put_findings(job, false);
		fputs("</details>\n", out);
	}
	fputs("</section>\n", out);
}
