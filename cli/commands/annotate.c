#include "analysis/annotate.h"

#include <inttypes.h>

#include "analysis/groups.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "writers/table/cells.h"

#define USUAL_CONTEXT 3
#define USUAL_LEAST_SHARE 0.01

enum annotate_column {
	COLUMN_SAMPLES,
	COLUMN_SECONDS,
	COLUMN_PERCENT,
	COLUMN_OF_FUNCTION,
	COLUMN_NUMBER,
	COLUMN_LINE,
	COLUMN_MODULE,
	COLUMN_FUNCTION,
	COLUMN_TEXT,
};

static const struct column annotate_columns[] = {
	{ "samples", "the samples on the line", false },
	{ "seconds", "their time, where the event is a clock", false },
	{ "percent", "their share of the whole profile", false },
	{ "of_function", "their share of the function", false },
	{ "number", "the line's number", false },
	{ "line", "file:number", true },
	{ "module", "the executable or library", true },
	{ "function", "the function", true },
	{ "text", "the source text", true },
	{ 0 },
};

// What stands in for a remark that has been made.
static const char *const reminders[] = {
	[LISTING_SHOWN] = "one of two files that fit",
	[LISTING_CHANGED] = "perhaps edited since the build",
	[LISTING_MOVED] = "moved",
	[LISTING_NOT_TEXT] = "not text",
	[LISTING_NO_LINES] = "built without -g",
	[LISTING_STRIPPED] = "stripped",
	[LISTING_NO_BINARY] = "no binary",
	[LISTING_NAMES_ONLY] = "no lines",
};

struct shown_line {
	const struct listing *listing;
	const struct listing_line *line;
	// Lines of the file were left out before it.
	bool follows_gap;
};

struct sheet {
	const struct tally *tally;
	VEC(struct shown_line) rows;
	// Each listing is a table of its own, below a title.
	bool is_titled;
};

static void sheet_clear(struct sheet *sheet)
{
	vec_clear(&sheet->rows);
}

static bool has_cost(const struct cost *cost)
{
	return cost->samples || cost->weight;
}

static struct cell cost_cell(const struct sheet *sheet,
			     const struct shown_line *row, uint32_t column)
{
	const uint32_t event = sheet->tally->request.event;
	const struct cost *cost = &row->line->cost;
	const uint64_t whole = row->listing->function_cost.weight;

	// Zeros beside every line would bury the lines that matter.
	if (sheet->is_titled && !has_cost(cost))
		return NO_CELL;
	switch (column) {
	case COLUMN_SAMPLES:
		return samples_cell(sheet->tally, event, cost);
	case COLUMN_SECONDS:
		return seconds_cell(sheet->tally, event, cost);
	case COLUMN_PERCENT:
		return percent_cell(sheet->tally, event, cost);
	default:
		return whole ? cell_percent((double)cost->weight /
					    (double)whole)
			     : NO_CELL;
	}
}

static struct cell annotate_cell(const void *context, size_t index,
				 uint32_t column, struct buffer *scratch)
{
	const struct sheet *sheet = context;
	const struct profile *prof = sheet->tally->prof;
	const struct shown_line *row = &sheet->rows.at[index];
	const struct frame *frame = &prof->frames.at[row->listing->frame];
	const uint32_t number = row->line->number;

	switch (column) {
	case COLUMN_NUMBER:
		return number ? cell_integer(number) : NO_CELL;
	case COLUMN_LINE:
		scratch->len = 0;
		buffer_printf(scratch, "%s:%" PRIu32,
			      profile_text(prof, frame->file), number);
		return number ? cell_text(buffer_text(scratch)) : NO_CELL;
	case COLUMN_MODULE:
		return cell_text(profile_text(
			prof, prof->functions.at[frame->function].module));
	case COLUMN_FUNCTION:
		return cell_text(frame->function
					 ? function_name(prof, frame->function)
					 : OTHER_GROUP);
	case COLUMN_TEXT:
		return cell_text(row->line->text);
	default:
		return cost_cell(sheet, row, column);
	}
}

static const char *gap_heading(const void *context, size_t row,
			       struct buffer *scratch)
{
	const struct sheet *sheet = context;

	(void)scratch;
	return sheet->rows.at[row].follows_gap ? "..." : NULL;
}

// No cell may be empty, so blank lines are left out; the numbers show them.
static void add_rows(struct sheet *sheet, const struct listing *listing)
{
	bool follows_gap = false;

	vec_each (line, &listing->lines) {
		follows_gap |= line != listing->lines.at && line->text &&
			       line[-1].number &&
			       line[-1].number + 1 < line->number;
		if (!has_cost(&line->cost) && (!line->text || !*line->text))
			continue;
		vec_push(&sheet->rows,
			 (struct shown_line){ listing, line, follows_gap });
		follows_gap = false;
	}
}

static void print_sheet(const struct sheet *sheet,
			const struct invocation *call)
{
	struct options opts = *call->opts;
	const struct grid grid = {
		.columns = annotate_columns,
		.usual_columns = sheet->is_titled
					 ? "samples,percent,number,text"
					 : "samples,percent,function,line,text",
		.rows = sheet->rows.len,
		.cell = annotate_cell,
		.heading = sheet->is_titled ? gap_heading : NULL,
		.context = sheet,
	};

	// Unless the lines are sorted, -n has counted functions.
	opts.limit = opts.sort ? opts.limit : 0;
	grid_print(&grid, &opts, call->out);
}

static double percent_of(const struct annotation *notes,
			 const struct cost *cost)
{
	return notes->total.weight ? 100 * (double)cost->weight /
					     (double)notes->total.weight
				   : 0;
}

// Shares come first, since a C++ name can fill the screen.
static void print_title(const struct profile *prof,
			const struct annotation *notes,
			const struct listing *listing, FILE *out)
{
	const struct frame *frame = &prof->frames.at[listing->frame];
	const str_id module = prof->functions.at[frame->function].module;
	const char *place =
		listing->path ? listing->path
			      : profile_text(prof, frame->file ? frame->file
							       : module);

	say_comment(out, "%s", "");
	if (listing == notes->listings.at ||
	    prof->frames.at[listing[-1].frame].function != frame->function)
		say_comment(out, "%.2f%% %s",
			    percent_of(notes, &listing->function_cost),
			    function_name(prof, frame->function));
	if (listing->cost.weight != listing->function_cost.weight)
		say_comment(out, "  %.2f%% in %s",
			    percent_of(notes, &listing->cost),
			    frame->file ? place : "code without lines");
	else if (*place)
		say_comment(out, "  in %s", place);
}

// Whether a remark is new. Many functions share a file or a binary.
static bool is_news(struct strings *said, const char *remark)
{
	const size_t known = strings_count(said);

	return remark && strings_intern(said, span_of(remark)) >= known;
}

static void print_titled(struct sheet *sheet, const struct annotation *notes,
			 const struct invocation *call)
{
	SCOPED(strings_clear) struct strings said = { 0 };
	AUTO_FREE char *about =
		describe_event(sheet->tally, sheet->tally->request.event);

	say_comment(call->out, "%s", about);
	vec_each (listing, &notes->listings) {
		print_title(sheet->tally->prof, notes, listing, call->out);
		if (is_news(&said, listing->remark))
			say_wrapped(call->out, "#   ", "#   ", listing->remark);
		else if (listing->remark)
			say_comment(call->out, "  (%s; see above)",
				    reminders[listing->status]);
		sheet->rows.len = 0;
		add_rows(sheet, listing);
		print_sheet(sheet, call);
	}
	if (!notes->functions_left_out)
		return;
	say_comment(call->out, "%s", "");
	say_comment(call->out,
		    "and %.2f%% in %zu more function%s; -n N or --function RE "
		    "shows others",
		    percent_of(notes, &notes->left_out),
		    notes->functions_left_out,
		    notes->functions_left_out == 1 ? "" : "s");
}

// One table. Unless functions were picked, a last row makes up the total.
static void print_plain(struct sheet *sheet, const struct annotation *notes,
			const struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(strings_clear) struct strings said = { 0 };
	const struct listing rest = { 0 };
	const struct listing_line rest_line = { .cost = notes->left_out };

	vec_each (listing, &notes->listings) {
		if (is_news(&said, listing->remark))
			say_remark(opts, "%s", listing->remark);
		add_rows(sheet, listing);
	}
	if (notes->functions_left_out && !opts->limit && !opts->functions.len)
		vec_push(&sheet->rows,
			 (struct shown_line){ &rest, &rest_line, false });
	print_sheet(sheet, call);
}

static struct error *mark_functions(const struct session *session,
				    const char *text, bool *wanted)
{
	const struct profile *prof = session->prof;
	AUTO(pattern_free) struct pattern *pattern = NULL;

	TRY(error_prefix(pattern_new(span_of(text), &pattern), "--function"));
	for (uint32_t frame = 1; frame < prof->frames.len; frame++)
		wanted[prof->frames.at[frame].function] |=
			pattern_matches_frame(pattern, prof, frame);
	return pattern_check(pattern);
}

static void charge_callees(struct session *session, const bool *wanted)
{
	AUTO_FREE struct event_summary *events =
		events_summarize(session->prof);

	if (!events[session->event].has_stacks)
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

	if (opts->context && !span_to_u64(span_of(opts->context), &context))
		return error_new("--context needs a number of lines, not '%s'",
				 opts->context);
	if (opts->total && !opts->functions.len)
		return error_new("--total needs --function, to say whose "
				 "callees to add");
	*request_out = (struct annotate_request){
		.functions = opts->limit && !opts->sort ? (size_t)opts->limit
							: SIZE_MAX,
		.least_share = opts->limit || opts->functions.len
				       ? 0
				       : USUAL_LEAST_SHARE,
		.context_lines = (uint32_t)MIN(context, UINT32_MAX),
	};
	return NULL;
}

static struct error *run_annotate(struct invocation *call)
{
	const struct options *opts = call->opts;
	struct needs needs = needs_of_keys(KEY_BIT(KEY_LINE));
	SCOPED(session_clear) struct session session = { 0 };
	struct annotate_request request;

	TRY(plan(opts, &request));
	needs.detail.stacks = opts->total;
	TRY(session_load(opts, &opts->arguments, &needs, &session));

	AUTO_FREE bool *wanted =
		xcalloc(session.prof->functions.len, sizeof(*wanted));

	vec_each (text, &opts->functions)
		TRY(mark_functions(&session, *text, wanted));
	if (opts->total)
		charge_callees(&session, wanted);
	TRY(session_find_sources(&session));
	request.wanted = opts->functions.len ? wanted : NULL;
	request.event = session.event;

	AUTO(annotation_free)
	struct annotation *notes = annotation_new(session.prof, &request);
	AUTO(tally_free)
	struct tally *tally =
		tally_new(session.prof,
			  &(struct tally_request){ .event = session.event });
	SCOPED(sheet_clear)
	struct sheet sheet = { .tally = tally,
			       .is_titled = grid_takes_comments(opts) &&
					    !opts->sort };

	if (sheet.is_titled)
		print_titled(&sheet, notes, call);
	else
		print_plain(&sheet, notes, call);
	if (request.wanted && !notes->listings.len)
		say_remark(opts,
			   "--function matches no function that has "
			   "samples%s",
			   opts->total ? "; 'profkit flat --total' lists them"
				       : " of its own; --total adds those of "
					 "its callees");
	session_remark(&session);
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
		"the binary is stripped or lacks -g, or the files have moved.",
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
			{ "the five hottest lines with their text",
			  "profkit annotate --sort samples -n 5 gmon.out" },
			{ 0 },
		},
	.run = run_annotate,
};
