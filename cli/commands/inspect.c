#include "analysis/reshape.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/selection_options.h"
#include "cli/session_audit.h"
#include "model/runtime.h"
#include "model/scripts.h"
#include "model/short_names.h"
#include "writers/audit/findings.h"
#include "writers/elapsed.h"
#include "writers/raw.h"
#include "writers/table/cells.h"
#include "writers/table/flat_table.h"
#include "writers/table/ratios.h"
#include "writers/words.h"

enum {
	USUAL_ROWS = 10,
	OWN_ROWS = 5,
	OWN_NAME_WIDTH = 68,
};

#define LEAST_OWN_SHARE 0.01

static void describe_files(const struct profile *prof, FILE *out)
{
	const size_t runs = prof->runs.len - 1;

	if (!runs)
		return;

	const struct run *first = &prof->runs.at[1];
	const char *about = profile_text(prof, first->about);
	const char *name = profile_text(prof, first->name);

	if (runs > 1)
		say_comment(out, "%zu runs summed, from %s to %s", runs, name,
			    profile_text(prof, prof->runs.at[runs].name));
	else
		say_comment(out, "%s: %s%s%s", name,
			    profile_text(prof, first->format),
			    *about ? ", " : "", about);
}

// A gmon.out does not name its program, so the reader is told which was taken.
static void describe_programs(const struct profile *prof, FILE *out)
{
	static const char *const proofs[BINARY_STATUS_COUNT] = {
		[BINARY_FORCED] = "used by --force, though it does not fit",
		[BINARY_UNVERIFIED] = "unverified",
		[BINARY_FITS] = "its code fits the profile's address range",
		[BINARY_PROVED] = "proved by its build id",
	};

	vec_each (module, &prof->modules)
		if (module_is_gmon(module) && module->binary &&
		    binary_was_used(module->status))
			say_comment(out, "program: %s (%s)",
				    profile_text(prof, module->binary),
				    proofs[module->status]);
}

static bool has_only_calls(const struct tally *tally)
{
	const struct cost *total = &tally->events[tally->query.event].total;

	return total->calls && !total->samples && !total->weight;
}

static void describe_samples(const struct session *session,
			     const struct tally *tally, double period_ns,
			     FILE *out)
{
	const struct event_summary *event =
		&tally->events[session->query.event];
	AUTO_FREE char *about = describe_event(tally, session->query.event);

	if (has_only_calls(tally))
		say_comment(out, "%s counted, but no time sampled",
			    COUNT(event->total.calls, "call"));
	else if (period_ns > 0 && event->total.samples &&
		 !event_is_wall(session->prof, session->query.event))
		say_comment(out, "%s; a sample stands for %.3g ms", about,
			    period_ns / (double)NS_PER_MS);
	else
		say_comment(out, "%s", about);

	AUTO_FREE char *threads =
		elapsed_explain(session->prof, session->query.event);

	if (threads)
		say_wrapped(out, "# ", "# ", threads);
}

// The table is a copy, whose rows are cut short.
static void print_hottest(struct flat_table *table, const struct options *opts,
			  FILE *out)
{
	const struct tally *tally = table->tally;
	const size_t rows = table->order.len;
	const size_t limit = opts->table.grid.limit
				     ?: opts->table.grid.all
					? SIZE_MAX
					: MIN(grid_room(&table->request.grid),
					      (size_t)USUAL_ROWS);
	double rest = 0;

	table->request.grid.limit = limit;
	if (has_only_calls(tally) && grid_takes_comments(opts) &&
	    !opts->table.grid.columns)
		table->request.grid.columns = "calls,module,function";
	if (!opts->table.grid.sort)
		table->order.len = MIN(rows, limit);
	flat_table_print(table, out);
	for (size_t i = table->order.len; i < rows; i++) {
		const struct tally_entry *entry =
			&tally->entries.at[table->order.at[i]];

		rest += tally_share(tally, entry, entry->self.weight);
	}
	if (table->order.len == rows || !grid_takes_comments(opts))
		return;
	if (has_only_calls(tally))
		say_comment(out, "and %zu more; 'profkit flat' lists them",
			    rows - table->order.len);
	else
		say_comment(out,
			    "and %zu more, with %.2f%% in all; 'profkit flat' "
			    "lists them",
			    rows - table->order.len, 100 * rest);
}

// Not if it has no function of the user's, or next to no time.
static bool is_own_row(const struct tally *tally, uint32_t index)
{
	const struct tally_entry *entry = &tally->entries.at[index];
	const struct frame *frame = &tally->prof->frames.at[entry->frame];

	return !frame_is_marker(frame) && !frame->reason &&
	       !runtime_has_role(span_of(entry->function),
				 ROLES_RUNTIME_SPIN) &&
	       tally_share(tally, entry, entry->self.weight) >= LEAST_OWN_SHARE;
}

struct inspection {
	struct session session;
	struct audit *audit;
	struct flat_table hottest;
	double own_share;
	// Empty unless the hottest rows are a library's.
	struct profile *own_view;
	struct flat_table own;
	struct short_names own_names;
};

static void inspection_clear(struct inspection *look)
{
	short_names_clear(&look->own_names);
	flat_table_clear(&look->own);
	profile_free(look->own_view);
	flat_table_clear(&look->hottest);
	audit_free(look->audit);
	session_clear(&look->session);
}

static void find_hottest(void *context)
{
	struct inspection *look = context;
	const struct session *session = &look->session;

	flat_table_fill(&look->hottest, session->prof, &session->query);
	look->own_share = mine_own_share(session->prof, session->query.event);
}

// Where the hottest rows are a library's, the next question is who called them.
static struct error *find_own(struct inspection *look)
{
	const struct session *session = &look->session;
	const uint32_t event = session->query.event;
	struct flat_table *table = &look->own;
	struct query query;

	if (session->opts->select.mine.len ||
	    !look->hottest.tally->events[event].total.weight ||
	    look->own_share >= 0.5)
		return NULL;
	look->own_view = symbolizer_with_inlines(session->loaded.sym,
						 session->prof, true);
	TRY(mine_apply(&(struct mine_request){ 0 }, NULL,
		       &(struct mine_outcome){ 0 }, &look->own_view));
	TRY(flat_table_plan(&(struct table_request){ 0 }, table, &query));
	query.event = event;
	flat_table_fill(table, look->own_view, &query);
	vec_keep_if(index, &table->order, is_own_row(table->tally, *index));
	table->order.len = MIN(table->order.len, (size_t)OWN_ROWS);
	vec_each (index, &table->order)
		short_names_add(&look->own_names,
				table->tally->entries.at[*index].function);
	short_names_choose(&look->own_names, SHORTEN_LONG, OWN_NAME_WIDTH);
	return NULL;
}

// These are comments, so that the rows above still add up.
static void print_own(const struct inspection *look, FILE *out)
{
	const struct tally *tally = look->own.tally;
	const size_t rows = MIN(look->own.order.len,
				grid_room(&look->hottest.request.grid) / 2);

	if (!rows)
		return;
	fputs("#\n", out);
	say_comment(out, "your own functions%s ('profkit flat --mine'):",
		    look->hottest.tally->events[tally->query.event].has_stacks
			    ? ", with their library calls"
			    : "");
	for (size_t i = 0; i < rows; i++) {
		const struct tally_entry *entry =
			&tally->entries.at[look->own.order.at[i]];

		// Scripts are full of "<module>" and "(anonymous)".
		const bool needs_file =
			entry->module &&
			frame_is_script(
				&tally->prof->frames.at[entry->frame]) &&
			tally->prof->frames.at[entry->frame].file;

		say_comment(out, "%7.2f%%  %s%s%s",
			    100 * tally_share(tally, entry, entry->self.weight),
			    short_name(&look->own_names, entry->function),
			    needs_file ? " in " : "",
			    needs_file ? entry->module : "");
	}
}

static void print_inspection(void *context, FILE *out)
{
	const struct inspection *look = context;
	const struct session *session = &look->session;
	struct flat_table table = look->hottest;

	if (!grid_takes_comments(session->opts)) {
		print_hottest(&table, session->opts, out);
		session_remark_on(session, look->audit, 0);
		return;
	}
	findings_print_leading(look->audit, out);
	describe_files(session->prof, out);
	describe_programs(session->prof, out);
	describe_samples(session, table.tally, look->audit->budget.period_ns,
			 out);
	if (table.order.len) {
		fputs("#\n", out);
		print_hottest(&table, session->opts, out);
		print_own(look, out);
		ratios_print(session->prof, table.tally->query.left_out, out);
	}
	fputs("#\n", out);
	findings_print_brief(look->audit, out);
}

static struct error *dump_files(const struct options *opts, FILE *out)
{
	SCOPED(session_clear) struct session session = { 0 };
	SCOPED(selection_clear) struct selection selection = { 0 };

	TRY(selection_of(opts, &selection));
	if (selection.words)
		return error_new("--raw shows files as they are, so it cannot "
				 "go with %s",
				 selection.words);
	TRY(session_find_inputs(opts, &opts->arguments, &session));
	vec_each (path, &session.profiles) {
		SCOPED(raw_file_clear) struct raw_file raw = { 0 };

		TRY(load_raw(*path, &raw));
		raw_write(&raw, out);
	}
	return NULL;
}

static struct error *run_inspect(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(inspection_clear) struct inspection look = { 0 };
	const struct table_request request = table_request_of(opts);
	struct query query;

	if (opts->raw)
		return dump_files(opts, call->out);
	TRY(flat_table_plan(&request, &look.hottest, &query));
	query.is_audited = true;
	TRY(session_load(opts, &opts->arguments, &query, &look.session));
	TRY(session_find_sources(&look.session));
	look.audit = findings_while(&look.session,
				    (struct task){ find_hottest, &look });
	look.hottest.tally->query.left_out = look.audit->left_out;
	if (grid_takes_comments(opts))
		TRY(find_own(&look));
	screen_show(opts, print_inspection, &look, call->out);
	return NULL;
}

const struct command inspect_command = {
	.name = "inspect",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "one screen: the file, its hottest functions, and a verdict",
	.description = "Says what a profile is, shows its hottest functions, "
		       "and explains anything that\n"
		       "makes its numbers doubtful. `gmon-inspect` is the same "
		       "command. With 95%\n"
		       "confidence, a function's true share lies between `low` "
		       "and `high`.\n"
		       "\n"
		       "A gmon.out's program is looked for beside it and in "
		       "this folder. With no FILE,\n"
		       "it reads a pipe, or the newest of gmon.out, perf.data "
		       "and profkit.samples.",
	.sets = READING_SETS | SET_BIT(SET_TABLE) | SET_BIT(SET_INSPECT),
	.columns = flat_columns,
	.examples =
		(const struct example[]){
			{ "look at a profile", "gmon-inspect gmon.out" },
			{ "name the program, and check the total against a run "
			  "of 8 seconds",
			  "gmon-inspect ./prog gmon.out --wall 8" },
			{ "see the bins and arcs as the file holds them",
			  "gmon-inspect --raw gmon.out" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_inspect,
};
