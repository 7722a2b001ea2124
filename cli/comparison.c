#include "cli/comparison.h"

#include <unistd.h>

#include "analysis/diff/moved.h"
#include "base/escape.h"
#include "cli/comparison_picture.h"
#include "cli/inputs.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "writers/diff_summary.h"
#include "writers/group_remarks.h"

static const char *const side_labels[SIDE_COUNT] = { "old: ", "new: " };
static const char *const figure_names[FIGURE_COUNT] = { "share", "cost" };

void comparison_clear(struct comparison *c)
{
	diff_free(c->diff);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		tally_free(c->tallies[side]);
		profile_free(c->own_code[side]);
		groups_clear(&c->groups[side]);
		session_clear(&c->sessions[side]);
		vec_clear(&c->inputs[side]);
	}
	table_plan_clear(&c->plan);
}

static struct error *check_binaries(const char *side, const text_vec *paths)
{
	vec_each (path, paths)
		if (!inputs_is_program(*path))
			return error_new(
				"--%s-binary %s: there is no program there",
				side, *path);
	return NULL;
}

static struct error *check_picture(const struct options *opts)
{
	if (!opts->to)
		return NULL;
	if (strcmp(opts->to, "svg") != 0 && strcmp(opts->to, "html") != 0)
		return error_new("--to: a comparison can be svg or html, not "
				 "'%s'",
				 opts->to);
	if (opts->table.format || opts->table.grid.columns ||
	    opts->table.grid.sort || opts->table.grid.limit)
		return error_new(
			"--to makes a picture, and --format, --columns, "
			"--sort and --limit are for the table");
	return NULL;
}

struct error *comparison_plan(struct comparison *c)
{
	const struct options *opts = c->opts;
	struct span threshold = span_of(opts->diff.threshold ?: "0");
	const int measure =
		opts->diff.judge
			? SPAN_INDEX(span_of(opts->diff.judge), figure_names)
			: FIGURE_SHARE;

	threshold.len -= span_ends(threshold, "%");
	if (!span_to_decimal(threshold, &c->threshold))
		return error_new(
			"--threshold needs a percentage such as 2.5, not '%s'",
			opts->diff.threshold);
	c->threshold /= 100;
	if (opts->diff.threshold && !opts->diff.fail_on_regression)
		return error_new("--threshold says when --fail-on-regression "
				 "fails; give that too");
	if (measure < 0)
		return error_new("--judge: use share or cost, not '%s'",
				 opts->diff.judge);
	c->measure = (enum diff_figure)measure;
	TRY(check_picture(opts));
	TRY(check_binaries("old", &opts->diff.old_binaries));
	TRY(check_binaries("new", &opts->diff.new_binaries));
	vec_each (path, &opts->diff.old_binaries)
		vec_push(&c->inputs[SIDE_OLD], *path);
	vec_each (path, &opts->diff.new_binaries)
		vec_push(&c->inputs[SIDE_NEW], *path);
	c->request = table_request_of(opts);
	return diff_table_plan(&c->request, &c->plan);
}

// Where the sides' usual events differ, one side may have the other's too.
static void agree_on_event(struct session *sessions)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const uint32_t event =
			events_choose(sessions[!side].prof,
				      event_name(sessions[side].prof,
						 sessions[side].query.event));

		if (event) {
			sessions[!side].query.event = event;
			return;
		}
	}
}

static struct error *load_sides(struct comparison *c)
{
	struct query query = c->plan.query;
	size_t profiles = 0;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each (path, &c->inputs[side])
			profiles += !inputs_is_program(*path);
	query.detail.stacks = query.detail.inlines = c->opts->to;
	query.detail.runs = profiles > SIDE_COUNT;
	// Totals that an input states are kept with its calls.
	query.detail.runs_of_arcs = query.detail.runs && query.totals;
	// They tell which of the user's functions is behind a library's.
	query.detail.stacks |= query.detail.runs || c->opts->screen ||
			       c->opts->diff.fail_on_regression;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct session *session = &c->sessions[side];

		session->label = side_labels[side];
		session->sets_shells_aside = query.detail.runs;
		if (session->which_count && !strcmp(c->inputs[side].at[0], "-"))
			lseek(STDIN_FILENO, 0, SEEK_SET);
		TRY(session_load(c->opts, &c->inputs[side], &query, session));
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct session *session = &c->sessions[side];

		if (c->sessions[!side].loaded.prof->detail.inlines)
			TRY(session_show_inlines(session));
		if (c->plan.query.by.keys & KEYS_WITH_IDS)
			view_replace(&session->prof,
				     pairs_drop_ids(session->prof));
		c->groups[side].accepts_other_builds = true;
		TRY(session_groups(session, &c->groups[side]));
	}
	agree_on_event(c->sessions);
	moved_functions_join(
		(struct profile **[]){ &c->sessions[SIDE_OLD].prof,
				       &c->sessions[SIDE_NEW].prof },
		(uint32_t[]){ c->sessions[SIDE_OLD].query.event,
			      c->sessions[SIDE_NEW].query.event });
	comparison_prepare_picture(c);
	return NULL;
}

// For each of the profile's files, whether it has samples of the event, or of
// any if that is zero. For the caller to free.
static bool *files_with(const struct session *session,
			const struct profile *prof, uint32_t event)
{
	bool *has = xcalloc(session->profiles.len, sizeof(*has));

	vec_each (row, &prof->rows)
		if (row_weighs_in(prof, row, event))
			has[prof->runs.at[row_context(prof, row)->run].input] =
				true;
	return has;
}

// Such a file would count as a run that took no time.
static struct error *check_repetitions(const struct session *session)
{
	const text_vec *files = &session->profiles;

	if (files->len == 1)
		return NULL;

	const struct profile *all = session->loaded.prof;
	AUTO_FREE bool *has_any = files_with(session, all, 0);
	AUTO_FREE bool *has_event =
		files_with(session, all, session->query.event);
	AUTO_FREE bool *is_kept = files_with(session, session->prof, 0);

	for (size_t i = 0; i < files->len; i++) {
		if (has_any[i] && !has_event[i])
			return error_new("%s has no samples of '%s', so it is "
					 "no repetition of its side's other "
					 "files",
					 files->at[i],
					 event_name(session->prof,
						    session->query.event));
		if (has_any[i] && !is_kept[i] && session->opts->select.run.len)
			return error_new("--run leaves nothing of %s; to leave "
					 "out a repetition, do not name it",
					 files->at[i]);
		for (size_t k = 0; k < i; k++)
			if (!strcmp(files->at[k], files->at[i]))
				return error_new(
					"%s is named twice, which would hide "
					"the spread between runs",
					files->at[i]);
	}
	return NULL;
}

struct diff *comparison_diff(const struct comparison *c,
			     struct tally *const tallies[SIDE_COUNT])
{
	struct diff_side sides[SIDE_COUNT];

	for (enum side side = 0; side < SIDE_COUNT; side++)
		sides[side] =
			(struct diff_side){ tallies[side],
					    c->sessions[side].loaded.prof,
					    c->sessions[side].profiles.len };
	return diff_new(sides, c->plan.query.by.keys & KEY_BIT(KEY_STATE) ||
				       c->opts->select.state.len);
}

static struct error *compare_sides(struct comparison *c)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct session *session = &c->sessions[side];

		TRY(check_repetitions(session));
		c->tallies[side] = tally_new(session->prof, &session->query);
		if (c->opts->query.total &&
		    c->tallies[side]->totals != TOTALS_MEASURED)
			return error_new("--total: %s has no stacks, so its "
					 "totals cannot be tested",
					 session->profiles.at[0]);
	}
	c->diff = comparison_diff(c, c->tallies);
	return NULL;
}

// A share also rises when other code gets faster, so costs are judged where
// they mean something. Two files of bare counts may differ in rate, which
// repetitions of one measurement do not.
static struct error *choose_measure(struct comparison *c)
{
	const bool costs_compare = c->diff->costs_compare;

	if (c->measure == FIGURE_COST && !costs_compare)
		return error_new("--judge cost: the two sides do not weigh the "
				 "same thing");
	if (!c->opts->diff.judge && costs_compare &&
	    (c->diff->is_repeated ||
	     strcmp(event_name(c->sessions[SIDE_NEW].prof,
			       c->sessions[SIDE_NEW].query.event),
		    EVENT_SAMPLES) != 0))
		c->measure = FIGURE_COST;
	return NULL;
}

static struct error *check_gate(const struct comparison *c)
{
	const struct diff_row *whole = &c->diff->whole;

	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!whole->cost[side].weight)
			return error_new(
				"--fail-on-regression: %s has no samples to "
				"judge by%s",
				c->commands[side]
					?: c->sessions[side].profiles.at[0],
				whole->runnable[side].weight
					? ", other than of waiting for a CPU"
					: "");
	if (!c->diff->is_tested && !c->opts->diff.threshold)
		return error_new("--fail-on-regression: without sample counts, "
				 "change cannot be told from noise; give a "
				 "--threshold to judge by size alone, or "
				 "several runs after --old and --new");
	return NULL;
}

struct diff_summary
comparison_summary(const struct comparison *c, const struct diff *diff,
		   void (*put_name)(struct buffer *out, const char *name))
{
	return diff_summarize(&(struct diff_summary_request){
		.diff = diff,
		.files = { &c->sessions[SIDE_OLD].profiles,
			   &c->sessions[SIDE_NEW].profiles },
		.commands = { c->commands[SIDE_OLD], c->commands[SIDE_NEW] },
		.differing_line = c->differing_line,
		.is_concluded = c->opts->screen && !c->opts->to &&
				!c->request.grid.rows_only,
		.threshold = c->threshold,
		.is_for_picture = c->opts->to,
		.put_name = put_name });
}

// A comment on a pull request is read without the job's log, so it says all.
static void print_markdown_summary(const struct comparison *c, FILE *out)
{
	SCOPED(diff_summary_clear)
	struct diff_summary summary =
		comparison_summary(c, c->diff, escape_for_markdown);

	vec_each (line, &summary.heading)
		fprintf(out, "- %s\n", *line);
	vec_each (line, &summary.warnings)
		fprintf(out, "- warning: %s\n", *line);
	if (c->opts->diff.fail_on_regression)
		vec_each (line, &summary.regressions)
			fprintf(out, "- **%s**\n", *line);
	vec_each (line, &summary.notes)
		fprintf(out, "\n%s\n", *line);
	fputc('\n', out);
}

static void print_table(const struct comparison *c,
			const struct diff_summary *summary, FILE *out)
{
	const struct grid_request *grid = &c->request.grid;
	const bool has_prose =
		grid->format == GRID_MARKDOWN && !grid->rows_only;

	if (has_prose)
		print_markdown_summary(c, out);
	if (grid_has_comments(grid)) {
		vec_each (line, &summary->heading)
			say_comment(out, "%s", *line);
		vec_each (line, &summary->notes)
			if (grid->sheet)
				say_comment(out, "%s", *line);
			else
				say_wrapped(out, "# ", "# ", *line);
	}
	diff_table_print(c->diff, &c->plan, &c->request, out);
	if (!has_prose && !grid_has_comments(grid))
		vec_each (line, &summary->notes)
			say_remark(c->opts, "%s", *line);
}

struct comparison_answer {
	const struct comparison *c;
	struct diff_summary summary;
	// Null with -q.
	struct audit *audits[SIDE_COUNT];
};

static void comparison_answer_clear(struct comparison_answer *answer)
{
	diff_summary_clear(&answer->summary);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		audit_free(answer->audits[side]);
}

// A screen has room to tell of a flaw once, though both sides have it.
static void pass_over_repeats(struct audit *old, const struct audit *new)
{
	vec_each (finding, &old->findings)
		vec_each (other, &new->findings)
			if (other->code == finding->code &&
			    other->severity <= finding->severity) {
				finding->severity = SEVERITY_OK;
				finding->is_remarked = false;
			}
}

static void remark(const struct comparison_answer *answer)
{
	const struct comparison *c = answer->c;
	bool has_alarms = false;

	if (c->opts->quiet)
		return;
	vec_each (line, &answer->summary.warnings)
		say_remark(c->opts, "warning: %s", *line);
	groups_remark(c->sessions[SIDE_NEW].prof, remarks_of(c->opts),
		      &c->groups[SIDE_NEW], &c->groups[SIDE_OLD]);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		has_alarms |= session_remark_on(&c->sessions[side],
						answer->audits[side],
						c->plan.query.by.keys);
	if (has_alarms)
		say_remark(c->opts,
			   "`profkit audit --explain CODE` says what to do");
	if (c->again)
		say_remark(c->opts,
			   "to ask these runs another question, add options "
			   "such as %s to: %s",
			   c->opts->select.mine.len ? "--total" : "--mine",
			   c->again);
}

// The reason for a status is no remark, so -q keeps it.
static enum status gate(const struct comparison *c,
			const struct diff_summary *summary)
{
	if (!c->opts->diff.fail_on_regression || !summary->regressions.len)
		return STATUS_DONE;
	// A screen has shown them as its conclusion.
	if (c->opts->screen && !c->opts->to && !c->request.grid.rows_only)
		return STATUS_FINDINGS;
	vec_each (line, &summary->regressions)
		say_message(*line);
	if (!c->diff->is_repeated && c->diff->is_tested)
		say_message("with one run a side, a busier machine looks the "
			    "same; give several after --old and --new");
	return STATUS_FINDINGS;
}

struct error *comparison_judge(struct comparison *c)
{
	TRY(load_sides(c));
	TRY(compare_sides(c));
	TRY(choose_measure(c));
	if (c->opts->diff.fail_on_regression)
		TRY(check_gate(c));
	diff_rank(c->diff, c->measure);
	return NULL;
}

static void print_comparison(void *context, FILE *out)
{
	const struct comparison_answer *answer = context;
	const struct comparison *c = answer->c;
	struct sheet *sheet = c->request.grid.sheet;

	print_table(c, &answer->summary, out);
	remark(answer);
	if (!sheet || c->request.grid.rows_only)
		return;
	sheet->conclusion = sheet_position(sheet);
	vec_each (line, &answer->summary.conclusion)
		say_comment(out, "%s", *line);
	if (c->opts->diff.fail_on_regression && answer->summary.regressions.len)
		say_comment(out, "%s", answer->summary.regressions.at[0]);
}

void comparison_report(const struct comparison *c, struct invocation *call)
{
	SCOPED(comparison_answer_clear)
	struct comparison_answer answer = {
		c, .summary = comparison_summary(c, c->diff, buffer_puts)
	};

	for (enum side side = 0; side < SIDE_COUNT && !c->opts->quiet; side++)
		answer.audits[side] = findings_alarms_of(&c->sessions[side]);
	if (c->opts->screen && !c->opts->quiet)
		pass_over_repeats(answer.audits[SIDE_OLD],
				  answer.audits[SIDE_NEW]);
	if (c->opts->to) {
		comparison_draw(c, &answer.summary, call->out);
		remark(&answer);
	} else {
		screen_show(c->opts, print_comparison, &answer, call->out);
	}
	call->status = (int)gate(c, &answer.summary);
}
