// profkit export: a profile in another tool's format, or as a picture.
#include "writers/export/export.h"

#include <unistd.h>

#include "analysis/events.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "cli/session_audit.h"

static const struct export_format *const formats[] = {
	&html_format,	    &svg_format,       &folded_format, &pprof_format,
	&speedscope_format, &callgrind_format, &dot_format,    &gprof_format,
};

static struct error *choose_format(const char *name,
				   const struct export_format **format_out)
{
	SCOPED(buffer_clear) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(formats); i++) {
		*format_out = formats[i];
		if (name && !strcmp(name, formats[i]->name))
			return NULL;
		buffer_printf(&names, "%s%s", i ? ", " : "", formats[i]->name);
	}
	return error_add_line(
		name ? error_new("--to: there is no format '%s'", name)
		     : error_new("export needs --to FORMAT"),
		"The formats are %s.", buffer_text(&names));
}

// Says what the profile has and the export lacks.
static void remark_on_losses(const struct export_job *job,
			     const struct export_format *format,
			     const struct options *opts)
{
	AUTO_FREE struct event_summary *events = events_summarize(job->prof);
	size_t with_weight = 0;

	for (size_t i = 1; i < job->prof->events.len; i++)
		with_weight += events[i].total.weight > 0;
	if (with_weight > 1 && !opts->event)
		say_remark(opts,
			   "of %zu events, only %s is exported; --event "
			   "chooses another",
			   with_weight, export_event_name(job));
	if (job->has_arcs && !job->has_stacks && !format->arcs)
		say_remark(opts,
			   "this profile has counted calls but no stacks, so "
			   "%s shows no callers; html, callgrind and dot do",
			   format->name);
}

static struct error *run_export(struct invocation *call)
{
	const struct options *opts = call->opts;
	const struct export_format *format = NULL;
	SCOPED(session_clear) struct session session = { 0 };

	TRY(choose_format(opts->to, &format));
	if (format->is_binary && isatty(fileno(call->out)))
		return error_new("%s is a binary format, which a terminal "
				 "cannot show; name a file with -o FILE",
				 format->name);

	struct needs needs = { .detail = { .stacks = true,
					   .pools_threads =
						   format->pools_threads },
			       .lines = format->lines };
	AUTO(audit_free) struct audit *audit = NULL;

	if (format->audit)
		findings_add_needs(&needs);
	TRY(session_load(opts, &opts->arguments, &needs, &session));
	if (format->audit)
		TRY(findings_of(&session, &audit));

	struct export_job job = {
		.prof = session.prof,
		.event = session.event,
		.program = session.programs.len ? session.programs.at[0] : NULL,
		.wall_ns = session.times.wall_ns,
		.audit = audit,
		.remarks = remarks_of(opts),
		.out = call->out,
	};

	export_job_prepare(&job);
	TRY(format->write(&job));
	remark_on_losses(&job, format, opts);
	session_remark(&session);
	return NULL;
}

static const struct example examples[] = {
	{ "A page to send to a colleague",
	  "profkit export --to html ./prog gmon.out -o report.html" },
	{ "A flame graph", "profkit export --to svg perf.data -o flame.svg" },
	{ "A picture of the call graph",
	  "profkit export --to dot ./prog gmon.out | dot -Tpng -o graph.png" },
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.arguments = "--to FORMAT [PROGRAM] [PROFILE...]",
	.summary = "write another tool's format, a flame graph or a report",
	.description =
		"Writes one event of the profiles in the format that --to "
		"names:\n"
		"\n"
		"  html        one self-contained page: findings, tables, "
		"pictures and source\n"
		"  svg         a flame graph with zoom and search\n"
		"  folded      a line for each stack, for flame graph tools\n"
		"  pprof       gzipped protocol buffers, for go tool pprof\n"
		"  speedscope  JSON for speedscope, with a view of each "
		"thread\n"
		"  callgrind   costs by line and by call, for KCachegrind\n"
		"  dot         the call graph, for Graphviz\n"
		"  gprof       gprof's text layout, for tools such as "
		"gprof2dot\n",
	.sets = SET_BIT(SET_EXPORT) | READING_SETS,
	.examples = examples,
	.run = run_export,
};
