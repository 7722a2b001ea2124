// profkit export: a profile in another tool's format, or as a picture.
#include "writers/export/export.h"

#include "analysis/events.h"
#include "analysis/label_frames.h"
#include "analysis/reshape.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/say.h"
#include "cli/session.h"
#include "cli/session_audit.h"
#include "symbolize/find/source_proof.h"
#include "writers/table/ratios.h"

// A page makes its steps coarser as the run gets longer.
#define FINEST_PAGE_STEP_NS NS_PER_MS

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
	size_t with_weight = 0;

	for (size_t i = 1; i < job->prof->events.len; i++)
		with_weight += job->events[i].total.weight > 0;
	if (with_weight > (job->shown[1] ? 2U : 1U) && !opts->query.events.len)
		say_remark(opts,
			   "of %zu events, only %s%s%s %s exported; --event "
			   "chooses another",
			   with_weight, export_event_name(job),
			   job->shown[1] ? " and " : "",
			   event_name(job->prof, job->shown[1]),
			   job->shown[1] ? "are" : "is");
	if (job->has_arcs && !job->has_stacks && !format->arcs)
		say_remark(opts,
			   "this profile has counted calls but no stacks, so "
			   "%s shows no callers; html, callgrind and dot do",
			   format->name);
}

// A key whose value is to stand before each stack.
struct root_key {
	enum key key;
	// For KEY_LABEL. Borrowed.
	const char *label;
};

struct export_plan {
	const struct options *opts;
	const struct export_format *format;
	VEC(struct root_key) roots;
	struct session session;
	// What the job exports.
	struct profile *view;
	struct export_job job;
	struct export_excerpts excerpts;
	struct error *failure;
};

static void export_plan_clear(struct export_plan *plan)
{
	vec_clear(&plan->roots);
	vec_clear(&plan->job.inputs);
	free(plan->job.events);
	table_clear(&plan->excerpts.shown);
	table_clear(&plan->excerpts.withheld);
	table_clear(&plan->job.tail_calls);
	profile_free(plan->view);
	session_clear(&plan->session);
}

static struct error *add_root(struct export_plan *plan, const char *name)
{
	const enum key key = key_named(span_of(name));

	if (span_starts(span_of(name), LABEL_KEY_PREFIX))
		vec_push(&plan->roots,
			 (struct root_key){ KEY_LABEL,
					    name + strlen(LABEL_KEY_PREFIX) });
	else if (key >= KEY_THREAD && key != KEY_LABEL)
		vec_push(&plan->roots, (struct root_key){ .key = key });
	else
		return error_add_line(
			error_new("--root: '%s' is no key of a whole stack",
				  name),
			"Give one such as thread, process, run, state, "
			"waits_on, "
			"time or label:NAME; repeat --root for several.");
	return NULL;
}

static struct error *check_shape(struct export_plan *plan)
{
	const struct options *opts = plan->opts;
	const struct export_format *format = plan->format;
	bool has_time = format->has_time;

	if (opts->query.inverted && !format->reshapes && !format->is_explored)
		return error_new("--inverted is for html, svg, folded and "
				 "speedscope, not for %s",
				 format->name);
	if (opts->query.events.len > 1 && !format->is_explored)
		return error_new("several --event options are for html; %s "
				 "holds one event",
				 format->name);
	if (opts->query.roots.len && !format->reshapes)
		return error_new("--root is for svg, folded and speedscope, "
				 "not for %s",
				 format->name);
	vec_each (name, &opts->query.roots)
		TRY(add_root(plan, *name));
	vec_each (root, &plan->roots)
		has_time |= root->key == KEY_TIME;
	if (opts->query.time_step_ns && !has_time)
		return error_new("--time-step is for html and speedscope, or "
				 "for --root time");
	return NULL;
}

static struct query query_of_plan(const struct export_plan *plan)
{
	const uint64_t step_ns = plan->opts->query.time_step_ns;
	struct query query = plan->format->query;

	query.totals = true;
	if (plan->format->is_explored)
		query.detail.time_step_ns = step_ns ?: FINEST_PAGE_STEP_NS;
	else if (step_ns)
		query.by.keys |= KEY_BIT(KEY_TIME);
	vec_each (root, &plan->roots)
		if (root->key != KEY_EVENT)
			query.by.keys |= KEY_BIT(root->key);
	return query;
}

// For the caller to free.
static struct profile *reshape(const struct export_plan *plan)
{
	struct profile *view = view_of(plan->session.prof);

	if (plan->format->wait_frames)
		view_replace(&view, label_frames_waits(view));
	if (plan->opts->query.inverted && plan->format->reshapes)
		view_replace(&view, reshape_invert(view));
	for (size_t i = plan->roots.len; i-- > 0;) {
		const struct root_key *root = &plan->roots.at[i];
		const struct keying by = { KEY_BIT(root->key),
					   .labels = { root->label } };

		view_replace(&view, label_frames_root(view, &by, root->key));
	}
	return view;
}

// As instructions are to cycles.
static void add_partner(struct export_job *job)
{
	uint32_t pair[2] = { job->event, 0 };

	ratios_find_pair(job->prof, job->events, job->event, pair);
	job->ratio_is_turned = pair[0] != job->event;
	job->shown[1] = pair[!job->ratio_is_turned];
}

static void describe_job(struct export_plan *plan)
{
	struct session *session = &plan->session;
	struct export_job *job = &plan->job;

	job->prof = session->prof;
	memcpy(job->shown, session->query.events, sizeof(job->shown));
	job->program = session->programs.len ? session->programs.at[0] : NULL;
	job->wall_ns = session->times.wall_ns;
	job->time_step_ns = plan->opts->query.time_step_ns;
	job->is_inverted = plan->opts->query.inverted;
	job->wants_inlined =
		plan->opts->query.inlines || plan->opts->select.mine.len;
	job->roots = plan->roots.len;
	job->excerpts = &plan->excerpts;
	job->remarks = remarks_of(plan->opts);
	vec_each (path, &session->programs)
		vec_push(&job->inputs, *path);
	vec_each (path, &session->profiles)
		vec_push(&job->inputs, *path);
	if (plan->format->is_explored) {
		symbolizer_find_tail_calls(session->loaded.sym, session->prof,
					   &job->tail_calls);
		sources_prove(session->loaded.sym, session->prof,
			      &plan->opts->source_paths,
			      &plan->opts->source_maps);
	}
}

static void prepare_export(void *context)
{
	struct export_plan *plan = context;
	struct export_job *job = &plan->job;

	export_job_prepare(job);
	if (plan->format->is_explored && !plan->opts->query.events.len)
		add_partner(job);
	job->prof = plan->view = reshape(plan);
	if (plan->format->prepare)
		job->prepared = plan->format->prepare(job);
}

static void write_export(void *context)
{
	struct export_plan *plan = context;

	plan->failure = plan->format->write(&plan->job);
}

static struct error *run_export(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(export_plan_clear)
	struct export_plan plan = { opts, .job.out = call->out };
	AUTO(audit_free) struct audit *audit = NULL;

	TRY(choose_format(opts->to, &plan.format));
	TRY(check_shape(&plan));
	if (plan.format->is_binary)
		TRY(output_check_binary(call->out, plan.format->name));

	const struct query query = query_of_plan(&plan);

	TRY(session_load(opts, &opts->arguments, &query, &plan.session));
	if (query.is_audited)
		TRY(session_find_sources(&plan.session));
	describe_job(&plan);
	if (query.is_audited)
		plan.job.audit = audit = findings_while(
			&plan.session, (struct task){ prepare_export, &plan });
	else
		prepare_export(&plan);
	if (audit || opts->quiet)
		write_export(&plan);
	else
		audit = findings_alarms_while(
			&plan.session, (struct task){ write_export, &plan });
	TRY(plan.failure);
	export_remark_on_contents(&plan.job, plan.format, opts->output);
	remark_on_losses(&plan.job, plan.format, opts);
	session_remark_on(&plan.session, audit, 0);
	return NULL;
}

static const struct example examples[] = {
	{ "A page to send to a colleague",
	  "profkit export --to html ./prog gmon.out -o report.html" },
	{ "A flame graph", "profkit export --to svg perf.data -o flame.svg" },
	{ "One for each thread, side by side, with the sampled functions first",
	  "profkit export --to svg --root thread --inverted perf.data -o "
	  "flame.svg" },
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
		"  html        one self-contained page to explore: threads, "
		"time, "
		"functions, source\n"
		"  svg         a flame graph with zoom and search\n"
		"  folded      a line for each stack, for flame graph tools\n"
		"  pprof       gzipped protocol buffers, for go tool pprof\n"
		"  speedscope  JSON for speedscope, with a view of each "
		"thread\n"
		"  callgrind   costs by line and by call, for KCachegrind\n"
		"  dot         the call graph, for Graphviz\n"
		"  gprof       gprof's text layout, for tools such as "
		"gprof2dot\n",
	.sets = SET_BIT(SET_EXPORT) | SET_BIT(SET_INVERTED) | READING_SETS,
	.examples = examples,
	.takes_events = true,
	.run = run_export,
};
