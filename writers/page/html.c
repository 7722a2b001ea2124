// One page that needs nothing beside it.
#include "base/embed.h"
#include "writers/page/flame.h"
#include "writers/page/markup.h"
#include "writers/page/page.h"

EMBED(report_style, "writers/page/report.css");
EMBED(report_script, "writers/page/report.js");

static void put_head(const struct export_job *job)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'; "
	      "script-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n"
	      "<title>",
	      job->out);
	markup_put_title(job);
	fputs(" - profkit</title>\n<style>\n", job->out);
	flame_put_style(job->out);
	fprintf(job->out, "%s</style>\n", report_style);
}

static void put_header(const struct export_job *job)
{
	const struct time_budget *budget = &job->audit->budget;
	const struct profile *prof = job->prof;
	const size_t runs = prof->runs.len - 1;
	FILE *out = job->out;

	fputs("<header>\n<h1>", out);
	markup_put_title(job);
	fputs("</h1>\n<p><span>", out);
	markup_put_total(job);
	fputs("</span>", out);
	if (budget->wall_ns)
		fprintf(out, " <span>%.2f s on the wall clock</span>",
			(double)budget->wall_ns / (double)NS_PER_SECOND);
	if (budget->cpu_ns && budget->cpu_ns != budget->sampled_ns)
		fprintf(out, " <span>%.2f s of CPU used</span>",
			(double)budget->cpu_ns / (double)NS_PER_SECOND);
	if (runs > 1)
		fprintf(out, " <span>%zu runs</span>", runs);
	else if (runs)
		fprintf(out, " <span>%s</span>",
			format_names[prof->runs.at[1].format]);
	fputs("</p>\n</header>\n", out);
}

static struct error *write_html(const struct export_job *job)
{
	SCOPED(graph_clear)
	struct graph graph = graph_of(job->prof, job->event, NAMING_DISTINCT);

	put_head(job);
	put_header(job);
	page_put_findings(job);
	page_put_budget(job, &graph.captions);
	if (graph.order.len)
		page_put_functions(job, &graph, graph.is_estimated);
	if (job->has_stacks && job->total.weight) {
		fputs("<section id=\"stacks\">\n<h2>Flame graph</h2>\n"
		      "<div class=\"scroll\">\n",
		      job->out);
		flame_put_element(job);
		fputs("</div>\n</section>\n", job->out);
	}
	page_put_sources(job, &graph.captions);
	fputs("<footer>Made by profkit " PROFKIT_VERSION "</footer>\n",
	      job->out);
	markup_put_script(job->out, report_script);
	return NULL;
}

const struct export_format html_format = { .name = "html",
					   .lines = true,
					   .audit = true,
					   .arcs = true,
					   .write = write_html };
