#include "analysis/annotate_asm.h"
#include "analysis/events.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "writers/table/annotation_table.h"

#define USUAL_CONTEXT 3
#define USUAL_INSTRUCTIONS 12
#define USUAL_LEAST_SHARE 0.01

static void charge_callees(struct session *session, const bool *wanted)
{
	AUTO_FREE struct event_summary *events =
		events_summarize(session->prof);

	if (!events[session->query.event].has_stacks)
		say_remark(
			session->opts,
			"--total changes nothing: this profile has no stacks");
	view_replace(&session->prof,
		     annotate_charge_callees(session->prof, wanted));
}

static struct error *plan(const struct options *opts,
			  struct annotate_request *request_out)
{
	uint64_t context = USUAL_CONTEXT;

	if (opts->query.context &&
	    !span_to_u64(span_of(opts->query.context), &context))
		return error_new("--context needs a number of lines, not '%s'",
				 opts->query.context);
	if (opts->query.total && !opts->query.functions.len)
		return error_new("--total needs --function, to say whose "
				 "callees to add");
	*request_out = (struct annotate_request){
		.functions = opts->table.grid.limit && !opts->table.grid.sort
				     ? (size_t)opts->table.grid.limit
				     : SIZE_MAX,
		.least_share = opts->table.grid.limit || opts->table.grid.all ||
					       opts->query.functions.len
				       ? 0
				       : USUAL_LEAST_SHARE,
		.context_lines = (uint32_t)MIN(context, UINT32_MAX),
	};
	return NULL;
}

// A function that was asked for is shown whole.
static uint32_t instructions_around(const struct options *opts,
				    const struct annotate_request *request)
{
	if (opts->query.context)
		return request->context_lines;
	return opts->query.functions.len ? UINT32_MAX : USUAL_INSTRUCTIONS;
}

struct annotate_answer {
	const struct session *session;
	const struct audit *audit;
	const struct table_plan *columns;
	const struct annotation *notes;
	const bool *wanted;
};

static void print(void *context, FILE *out)
{
	const struct annotate_answer *answer = context;
	const struct session *session = answer->session;
	const struct options *opts = session->opts;
	struct annotation_style style = {
		.grid = grid_request_of(opts),
		.plan = answer->columns,
		.query = session_query(session, answer->audit),
		.adds_up =
			!opts->table.grid.limit && !opts->query.functions.len,
		.remarks = remarks_of(opts),
	};

	// Unless the lines are sorted, -n has counted functions.
	if (!opts->table.grid.sort)
		style.grid.limit = 0;
	annotation_write(session->prof, answer->notes, &style, out);
	if (answer->wanted && !answer->notes->listings.len &&
	    !opts->query.total &&
	    memchr(answer->wanted, true, session->prof->functions.len))
		say_remark(opts,
			   "--function matches no function that has samples of "
			   "its own; --total adds those of its callees");
	session_remark_on(session, answer->audit, 0);
}

static struct error *run_annotate(struct invocation *call)
{
	const struct options *opts = call->opts;
	const struct query query = {
		.by.keys = KEY_BIT(KEY_LINE),
		.detail = { .stacks = opts->query.total,
			    .own_lines = true,
			    .addresses = opts->query.instructions }
	};
	SCOPED(session_clear)
	struct session session = { .shows_only_functions =
					   opts->query.functions.len };
	const struct table_request shown = table_request_of(opts);
	SCOPED(table_plan_clear) struct table_plan columns = { 0 };
	struct annotate_request request = { 0 };

	TRY(plan(opts, &request));
	TRY(table_plan_of(&shown, annotate_columns, &columns));
	TRY(session_load(opts, &opts->arguments, &query, &session));

	AUTO_FREE bool *wanted = NULL;
	AUTO(audit_free) struct audit *audit = findings_alarms_of(&session);

	TRY(session_wanted_functions(&session, &wanted));
	if (opts->query.total)
		charge_callees(&session, wanted);
	TRY(session_find_sources(&session));
	request.wanted = wanted;

	AUTO(annotation_free)
	struct annotation *notes =
		annotation_new(session.prof, &session.query, &request);

	if (opts->query.instructions)
		annotate_instructions(
			notes, session.prof, &session.query,
			symbolizer_code_reader(session.loaded.sym),
			instructions_around(opts, &request));
	screen_show(opts, print,
		    &(struct annotate_answer){ &session, audit, &columns, notes,
					       wanted },
		    call->out);
	return NULL;
}

const struct command annotate_command = {
	.name = "annotate",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "the hot functions' source, with samples on each line",
	.description =
		"Shows the source of each function that has 1% of the profile "
		"or more, the\n"
		"heaviest first. Here -n counts functions, unless --sort is "
		"given. The program\n"
		"must have been built with -g. Where there is no source to "
		"show, it says whether\n"
		"the binary is stripped or lacks -g, or the files have moved. "
		"Code that was\n"
		"inlined from the system's headers counts for the line that "
		"calls it.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_ANNOTATE),
	.columns = annotate_columns,
	.examples =
		(const struct example[]){
			{ "the three hottest functions",
			  "profkit annotate -n 3 ./prog gmon.out" },
			{ "one function, when the sources are no longer where "
			  "they were built",
			  "profkit annotate --function '^parse$' --source-path "
			  "src gmon.out" },
			{ "the instructions of one function, among its lines",
			  "profkit annotate --asm --function '^parse$' "
			  "gmon.out" },
			{ "the five hottest lines with their text",
			  "profkit annotate --sort samples -n 5 gmon.out" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_annotate,
};
