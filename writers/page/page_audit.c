// The page's word on how far to trust it.
#include "analysis/audit/audit.h"
#include "writers/page/kinds.h"
#include "writers/page/markup.h"
#include "writers/page/page.h"

static void put_fix(FILE *out, const struct finding *finding)
{
	fputs("<p class=\"fix\">", out);
	markup_put_raw(out, finding->fix);
	if (finding->command) {
		fputs(": <code>", out);
		markup_put_raw(out, finding->command);
		fputs("</code>", out);
	}
	fputs("</p>", out);
}

static void put_finding(FILE *out, const struct finding *finding)
{
	const char *severity = severity_names[finding->severity];

	fprintf(out,
		"<li class=\"%s\"><span class=\"badge\">%s</span><div><p>"
		"<strong>",
		severity, severity);
	markup_put_raw(out, finding->headline);
	fputs("</strong> ", out);
	markup_put_raw(out, finding->detail ? finding->detail : "");
	fprintf(out, " <small>%s</small></p>", audit_code_name(finding->code));
	if (finding->fix)
		put_fix(out, finding);
	fputs("</div></li>\n", out);
}

static void put_findings(FILE *out, const struct audit *audit, bool alarms)
{
	fputs("<ul class=\"findings\">\n", out);
	vec_each (finding, &audit->findings)
		if (finding_is_alarm(finding) == alarms)
			put_finding(out, finding);
	fputs("</ul>\n", out);
}

void page_put_findings(const struct export_job *job)
{
	const struct audit *audit = job->audit;
	static const char *const nouns[SEVERITY_COUNT][2] = {
		[SEVERITY_NOTE] = { "note", "notes" },
		[SEVERITY_SKIPPED] = { "check skipped", "checks skipped" },
		[SEVERITY_OK] = { "check passed", "checks passed" },
	};
	AUTO_FREE char *verdict = audit_verdict(audit);
	size_t counts[SEVERITY_COUNT] = { 0 }, folded = 0;
	FILE *out = job->out;

	vec_each (finding, &audit->findings)
		counts[finding->severity]++;

	// A note leaves the verdict green, but a check that could not run does
	// not.
	enum severity mood = SEVERITY_ERROR;

	while (mood < SEVERITY_OK && (!counts[mood] || mood == SEVERITY_NOTE))
		mood++;
	fprintf(out, "<section id=\"audit\">\n<p class=\"verdict %s\">",
		severity_names[mood]);
	markup_put_raw(out, verdict);
	fputs("</p>\n", out);
	put_findings(out, audit, true);
	for (size_t i = SEVERITY_NOTE; i < SEVERITY_COUNT; i++)
		if (counts[i])
			fprintf(out, "%s%zu %s",
				folded++ ? ", " : "<details><summary>",
				counts[i], nouns[i][counts[i] > 1]);
	if (folded) {
		fputs("</summary>\n", out);
		put_findings(out, audit, false);
		fputs("</details>\n", out);
	}
	fputs("</section>\n", out);
}

static void sum_kinds(const struct export_job *job,
		      const struct captions *captions, uint64_t *weights_out)
{
	const struct profile *prof = job->prof;

	vec_each (row, &prof->rows) {
		if (!export_takes(job, row))
			continue;

		const uint32_t caption = caption_of_frame(
			captions, prof,
			stack_location(prof, row->stack)->frame);

		weights_out[time_kind_of(&captions->list.at[caption],
					 row_state(job->prof, row))] +=
			row->cost.weight;
	}
	weights_out[TIME_FILTERED] =
		prof->events.at[job->event].filtered.weight;
	if (event_is_clock(prof, job->event)) {
		weights_out[TIME_UNSAMPLED] = job->audit->budget.unsampled_ns;
		weights_out[TIME_UNSEEN_WAIT] = job->audit->budget.waiting_ns;
	}
}

// What the bar would show if more were known.
static const char *blind_spot(const struct export_job *job)
{
	const struct time_budget *budget = &job->audit->budget;

	if (event_is_wall(job->prof, job->event))
		return NULL;
	if (!event_is_clock(job->prof, job->event))
		return "These samples are not of a clock, so the bar cannot "
		       "show waiting or time that went unsampled.";
	if (!budget->cpu_ns || !budget->wall_ns)
		return "The bar may lack waiting and unsampled time: to show "
		       "them, export with the run's <code>--wall</code> and "
		       "<code>--cpu</code>.";
	return NULL;
}

void page_put_budget(const struct export_job *job,
		     const struct captions *captions)
{
	uint64_t weights[TIME_KIND_COUNT] = { 0 };
	const char *caveat = blind_spot(job);
	double whole = 0;
	FILE *out = job->out;

	sum_kinds(job, captions, weights);
	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		whole += (double)weights[i];
	if (whole <= 0)
		return;
	fputs("<section id=\"budget\">\n<h2>Where the run went</h2>\n"
	      "<div class=\"bar\">",
	      out);
	for (size_t i = 0; i < TIME_KIND_COUNT; i++)
		if (weights[i])
			fprintf(out,
				"<span class=\"%s\" style=\"flex:%.3f\" "
				"title=\"%s\"></span>",
				time_kinds[i].css,
				100 * (double)weights[i] / whole,
				time_kinds[i].legend);
	fputs("</div>\n<ul class=\"legend\">\n", out);
	for (size_t i = 0; i < TIME_KIND_COUNT; i++) {
		if (!weights[i])
			continue;

		const double percent = 100 * (double)weights[i] / whole;

		fprintf(out,
			"<li><i class=\"%s\"></i><b>%s%.1f%%</b> %s <small>",
			time_kinds[i].css, percent < 0.05 ? "&lt;" : "",
			MAX(percent, 0.1), time_kinds[i].legend);
		markup_put_amount(job, weights[i]);
		fputs("</small></li>\n", out);
	}
	fputs("</ul>\n", out);
	if (caveat)
		fprintf(out, "<p class=\"hint\">%s</p>\n", caveat);
	fputs("</section>\n", out);
}
