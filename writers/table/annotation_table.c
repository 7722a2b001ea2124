#include "writers/table/annotation_table.h"

#include <inttypes.h>

#include "analysis/groups.h"
#include "model/short_names.h"
#include "writers/comments.h"
#include "writers/listing_remark.h"
#include "writers/table/cells.h"
#include "writers/words.h"

// On a screen, a line is worth this part of the one that it is context for.
#define CONTEXT_WORTH 0.3
#define SHOWN_INDENT_STEP 2
#define TAB_WIDTH 8

enum annotate_column {
	COLUMN_NUMBER,
	COLUMN_LINE,
	COLUMN_MODULE,
	COLUMN_FUNCTION,
	COLUMN_TEXT,
	COLUMN_ADDRESS,
};

const struct column annotate_columns[] = {
	{ "samples", "the samples on the line", .shows = SHOWS_SAMPLES },
	{ "weight", "the sum of their periods, in the event's unit",
	  .shows = SHOWS_WEIGHT },
	{ "seconds", "their time, where the event is a clock",
	  .shows = SHOWS_SECONDS },
	{ "percent", "their share of the whole profile",
	  .shows = SHOWS_PERCENT },
	{ "of_function", "their share of the function", .shows = SHOWS_PART },
	RATIO_COLUMNS,
	{ "number", "the line's number", .id = COLUMN_NUMBER },
	{ "line", "file:number", .id = COLUMN_LINE, .is_text = true },
	{ "module", "the executable or library", .id = COLUMN_MODULE,
	  .is_text = true },
	{ "function", "the function", .id = COLUMN_FUNCTION, .is_text = true,
	  .names_functions = true },
	{ "text", "the source text, or the instruction", .id = COLUMN_TEXT,
	  .is_text = true },
	{ "address", "with --asm, the instruction's, as objdump numbers it",
	  .id = COLUMN_ADDRESS, .is_text = true },
	{ 0 },
};

struct shown_line {
	const struct listing *listing;
	const struct listing_line *line;
	// Lines of the file were left out before it.
	bool follows_gap;
};

struct listing_sheet {
	const struct annotation *notes;
	const struct annotation_style *style;
	FILE *out;
	struct tally *tally;
	struct short_names names;
	// The remarks that have been made.
	struct strings said;
	VEC(struct shown_line) rows;
	// Each listing is a table of its own, below a title.
	bool is_titled;
	// A screen shows the lines whose worth is at least this, of which there
	// may be too many.
	double least_worth;
	size_t room;
	// Of the listing at hand; zero to leave indents as they are.
	size_t indent_step;
	// A table has been printed.
	bool has_begun;
};

static void listing_sheet_clear(struct listing_sheet *sheet)
{
	tally_free(sheet->tally);
	short_names_clear(&sheet->names);
	strings_clear(&sheet->said);
	vec_clear(&sheet->rows);
}

static struct cell cost_cell(const struct listing_sheet *sheet,
			     const struct shown_line *row,
			     const struct column *column)
{
	const struct tally *tally = sheet->tally;
	const struct cost *costs = &row->line->cost.of[column->which];
	const uint64_t whole =
		row->listing->function_cost.of[column->which].weight;
	struct amount amounts[2];

	// Zeros beside every line would bury the lines that matter.
	if (sheet->is_titled && !has_samples(&row->line->cost))
		return NO_CELL;
	if (column->shows == SHOWS_PART)
		return whole ? cell_percent((double)costs->weight /
					    (double)whole)
			     : NO_CELL;
	for (size_t i = 0; i <= column_is_ratio(column); i++)
		amounts[i] = (struct amount){
			&tally->events[tally->query.events[column->which + i]],
			costs[i], costs[i].weight, costs[i].weight
		};
	return amount_cell(tally, column, amounts);
}

// On a screen, a deep indent would push the code out of sight.
static size_t spare_blanks(const struct listing_sheet *sheet, const char *text)
{
	const size_t blanks = strspn(text, " ");

	return sheet->indent_step > SHOWN_INDENT_STEP
		       ? blanks -
				 blanks * SHOWN_INDENT_STEP / sheet->indent_step
		       : 0;
}

// The least by which two of a listing's indents differ, as far as they are
// even.
static size_t indent_step_of(const struct listing *listing)
{
	uint64_t step = TAB_WIDTH;

	vec_each (line, &listing->lines) {
		const size_t blanks = strspn(line->text ?: "", " ");

		// Other lines are lined up with the one above.
		if (blanks % 4 == 0 || blanks == SHOWN_INDENT_STEP)
			step = common_divisor(step, blanks);
	}
	return (size_t)step;
}

// Under a title, instructions are indented below their line of source.
static struct cell text_cell(const struct listing_sheet *sheet,
			     const struct listing_line *line,
			     struct buffer *scratch)
{
	if (!line->is_instruction && line->text)
		return cell_text(line->text + spare_blanks(sheet, line->text));
	if (!line->is_instruction || !sheet->is_titled)
		return cell_text(line->text);
	scratch->len = 0;
	buffer_printf(scratch, "  %c %s", line->is_target ? '>' : ' ',
		      line->text);
	return cell_text(buffer_text(scratch));
}

static struct cell annotate_cell(const void *context, size_t index,
				 const struct column *column,
				 struct buffer *scratch)
{
	const struct listing_sheet *sheet = context;
	const struct profile *prof = sheet->tally->prof;
	const struct shown_line *row = &sheet->rows.at[index];
	const struct frame *frame = &prof->frames.at[row->listing->frame];
	const uint32_t number = row->line->number;

	if (column->shows != SHOWS_OWN)
		return cost_cell(sheet, row, column);
	switch (column->id) {
	case COLUMN_NUMBER:
		return number ? cell_integer(number) : NO_CELL;
	case COLUMN_LINE:
		scratch->len = 0;
		buffer_printf(scratch, "%s:%" PRIu32,
			      row->line->file
				      ?: profile_text(prof, frame->file),
			      number);
		return number ? cell_text(buffer_text(scratch)) : NO_CELL;
	case COLUMN_MODULE:
		return cell_text(function_module(prof, frame->function));
	case COLUMN_FUNCTION:
		return cell_text(frame->function
					 ? function_name(prof, frame->function)
					 : OTHER_GROUP);
	case COLUMN_TEXT:
		return text_cell(sheet, row->line, scratch);
	default:
		scratch->len = 0;
		buffer_printf(scratch, "0x%" PRIx64, row->line->link_addr);
		return row->line->is_instruction
			       ? cell_text(buffer_text(scratch))
			       : NO_CELL;
	}
}

static const char *gap_heading(const void *context, size_t row,
			       struct buffer *scratch)
{
	const struct listing_sheet *sheet = context;

	(void)scratch;
	return sheet->rows.at[row].follows_gap ? "..." : NULL;
}

// No cell may be empty, so blank lines are left out; the numbers show them.
static bool is_blank_line(const struct listing_line *line)
{
	return !has_samples(&line->cost) && (!line->text || !*line->text);
}

// For each line, how much a reader wants it: its weight, or a part of its
// neighbour's worth. For the caller to free.
static double *worths_of(const struct listing *listing)
{
	const size_t count = listing->lines.len;
	const struct listing_line *lines = listing->lines.at;
	double *worths = xcalloc(count + 1, sizeof(*worths));

	for (size_t i = 0; i < count; i++)
		worths[i] = MAX((double)lines[i].cost.of->weight,
				i && !lines[i].follows_gap
					? CONTEXT_WORTH * worths[i - 1]
					: 0);
	for (size_t i = count; i-- > 1;)
		if (!lines[i].follows_gap)
			worths[i - 1] =
				MAX(worths[i - 1], CONTEXT_WORTH * worths[i]);
	return worths;
}

static int by_worth(const void *first, const void *second, void *unused)
{
	(void)unused;
	return COMPARE(*(const double *)second, *(const double *)first);
}

// Sets the least worth, and the room for lines that have no more than that.
static void share_room(struct listing_sheet *sheet)
{
	AUTO_VEC VEC(double) all = { 0 };

	vec_each (listing, &sheet->notes->listings) {
		AUTO_FREE double *worths = worths_of(listing);

		for (size_t i = 0; i < listing->lines.len; i++)
			if (!is_blank_line(&listing->lines.at[i]))
				vec_push(&all, worths[i]);
	}
	if (all.len <= sheet->room)
		return;
	vec_sort(&all, by_worth, NULL);
	sheet->least_worth = all.at[sheet->room - 1];
	vec_each (worth, &all)
		sheet->room -= *worth > sheet->least_worth;
}

// Returns how many lines there was no room for.
static size_t add_rows(struct listing_sheet *sheet,
		       const struct listing *listing)
{
	AUTO_FREE double *worths = worths_of(listing);
	bool follows_gap = false;
	size_t left_out = 0;

	vec_each (line, &listing->lines) {
		const double worth = worths[line - listing->lines.at];

		follows_gap |= line->follows_gap;
		if (is_blank_line(line))
			continue;
		if (worth < sheet->least_worth ||
		    (worth == sheet->least_worth && !sheet->room)) {
			follows_gap = sheet->rows.len;
			left_out++;
			continue;
		}
		sheet->room -= worth == sheet->least_worth;
		vec_push(&sheet->rows,
			 (struct shown_line){ listing, line,
					      follows_gap && sheet->rows.len });
		follows_gap = false;
	}
	return left_out;
}

static enum tone line_tone(const void *context, size_t index)
{
	const struct listing_sheet *sheet = context;
	const struct shown_line *row = &sheet->rows.at[index];
	const uint64_t weight = row->line->cost.of->weight;

	if (!weight)
		return TONE_PLAIN;
	vec_each (line, &row->listing->lines)
		if (line->cost.of->weight > weight)
			return TONE_PLAIN;
	return TONE_HOT;
}

// For the caller to free.
static char *usual_columns(const struct listing_sheet *sheet)
{
	const bool has_code = sheet->notes->has_instructions;
	struct buffer list = { 0 };

	if (sheet->style->plan->suffixes[1])
		table_put_events(&list, sheet->style->plan, "");
	else
		buffer_puts(&list, "samples,percent,");
	if (!sheet->is_titled)
		buffer_puts(&list, "function,line,");
	else if (!has_code)
		buffer_puts(&list, "number,");
	buffer_puts(&list, has_code ? "address,text" : "text");
	return buffer_take(&list);
}

static void print_sheet(struct listing_sheet *sheet)
{
	AUTO_FREE char *usual = usual_columns(sheet);
	const struct grid grid = {
		.columns = sheet->style->plan->columns.at,
		.usual_columns = usual,
		.rows = sheet->rows.len,
		.cell = annotate_cell,
		.heading = sheet->is_titled ? gap_heading : NULL,
		.context = sheet,
		.spare_columns = "samples function address",
		.tone = line_tone,
		.is_fitted = sheet->is_titled,
		.is_continued = sheet->style->grid.sheet && sheet->has_begun,
	};

	sheet->has_begun = true;
	grid_write(&grid, &sheet->style->grid, sheet->out);
}

static double percent_of(const struct annotation *notes,
			 const struct costs *cost)
{
	return notes->total.of->weight ? 100 * (double)cost->of->weight /
						 (double)notes->total.of->weight
				       : 0;
}

// Shares come first, since a C++ name can fill the screen.
static void print_title(const struct listing_sheet *sheet,
			const struct listing *listing)
{
	const struct profile *prof = sheet->tally->prof;
	const struct annotation *notes = sheet->notes;
	FILE *out = sheet->out;
	const struct frame *frame = &prof->frames.at[listing->frame];
	const str_id module = prof->functions.at[frame->function].module;
	const char *file =
		listing->path ?: profile_text(prof, frame->file ?: module);
	const char *name =
		short_name(&sheet->names, function_name(prof, frame->function));

	say_comment(out, "%s", "");
	if (sheet->style->grid.sheet) {
		const size_t start = sheet_position(sheet->style->grid.sheet);

		say_comment(out, "%.2f%% %s%s%s",
			    percent_of(notes, &listing->cost), name,
			    *file ? ", in " : "",
			    strlen(name) + strlen(file) +
						    strlen("# 100.00% , in ") >
					    sheet->style->grid.line_width
				    ? path_base(file)
				    : file);
		sheet_mark(sheet->style->grid.sheet, start,
			   sheet_position(sheet->style->grid.sheet) - 1,
			   TONE_HEADING, NULL);
		return;
	}
	if (listing == notes->listings.at ||
	    prof->frames.at[listing[-1].frame].function != frame->function)
		say_comment(out, "%.2f%% %s",
			    percent_of(notes, &listing->function_cost), name);
	if (listing->cost.of->weight != listing->function_cost.of->weight)
		say_comment(out, "  %.2f%% in %s",
			    percent_of(notes, &listing->cost),
			    frame->file ? file : "code without lines");
	else if (*file)
		say_comment(out, "  in %s", file);
}

// Whether a remark is new. Many functions share a file or a binary.
static bool is_first_time(struct strings *said, const char *remark)
{
	const size_t known = strings_count(said);

	return remark && strings_intern(said, span_of(remark)) >= known;
}

// What a reader must know of samples beside instructions, or null.
static const char *caveat_of(const struct annotation *notes)
{
	if (!notes->has_instructions)
		return NULL;
	return notes->has_bins ? "A gmon.out's bins can span several "
				 "instructions: a bin's samples stand by the "
				 "last one in it. And a sample may land just "
				 "after the instruction that cost it."
			       : "A sample may land just after the instruction "
				 "that cost it.";
}

static void shorten_titles(struct listing_sheet *sheet, size_t line_width)
{
	const struct profile *prof = sheet->tally->prof;

	vec_each (listing, &sheet->notes->listings)
		short_names_add(&sheet->names,
				frame_name(prof, listing->frame));
	short_names_choose(
		&sheet->names, SHORTEN_LONG,
		subtract_saturating(line_width, strlen("# 100.00% ")));
}

static void print_titled(struct listing_sheet *sheet)
{
	const struct annotation *notes = sheet->notes;
	FILE *out = sheet->out;
	const bool is_on_screen = sheet->style->grid.sheet;
	struct costs left_out = notes->left_out;
	size_t lines_left_out = 0;

	sheet->room = grid_room(&sheet->style->grid);
	if (is_on_screen)
		share_room(sheet);
	print_events(sheet->tally, out);
	if (notes->has_instructions) {
		say_wrapped(out, "# ", "# ", caveat_of(notes));
		say_comment(out, "A > marks where a jump leads.");
	}
	if (sheet->style->grid.line_width)
		shorten_titles(sheet, sheet->style->grid.line_width);
	vec_each (listing, &notes->listings) {
		AUTO_FREE char *remark =
			listing_remark(sheet->tally->prof, listing);

		sheet->rows.len = 0;
		lines_left_out += add_rows(sheet, listing);
		costs_add(&left_out, &listing->cost);
		vec_each (row, &sheet->rows)
			left_out.of->weight -= row->line->cost.of->weight;
		if (!sheet->rows.len && is_on_screen)
			continue;
		sheet->indent_step = is_on_screen ? indent_step_of(listing) : 0;
		print_title(sheet, listing);
		if (is_first_time(&sheet->said, remark))
			say_wrapped(out, "#   ", "#   ", remark);
		else if (remark)
			say_comment(out, "  (%s; see above)",
				    listing_reminder(listing));
		// The title has said all that its one row would.
		if (!is_on_screen || listing->status < LISTING_NO_LINES ||
		    notes->has_instructions)
			print_sheet(sheet);
	}
	if (lines_left_out) {
		say_comment(
			out, "and %.2f%% on other lines; --all shows them%s",
			percent_of(notes, &left_out) -
				(sheet->style->adds_up
					 ? 0
					 : percent_of(notes, &notes->left_out)),
			sheet->style->adds_up
				? ", and --function NAME one function's"
				: "");
		return;
	}
	if (!notes->functions_left_out ||
	    (is_on_screen && !sheet->style->adds_up))
		return;
	say_comment(out, "%s", "");
	say_comment(out,
		    "and %.2f%% in %s; -n N or --function RE "
		    "shows others",
		    percent_of(notes, &notes->left_out),
		    COUNT(notes->functions_left_out, "more function"));
}

static void print_plain(struct listing_sheet *sheet)
{
	const struct annotation *notes = sheet->notes;
	const struct remarks *remarks = sheet->style->remarks;
	const struct listing rest = { 0 };
	const struct listing_line rest_line = { .cost = notes->left_out };

	if (notes->has_instructions)
		remarks_add(remarks, "%s", caveat_of(notes));
	vec_each (listing, &notes->listings) {
		AUTO_FREE char *remark =
			listing_remark(sheet->tally->prof, listing);

		if (is_first_time(&sheet->said, remark))
			remarks_add(remarks, "%s", remark);
		add_rows(sheet, listing);
	}
	if (notes->functions_left_out && sheet->style->adds_up)
		vec_push(&sheet->rows,
			 (struct shown_line){ &rest, &rest_line, false });
	print_sheet(sheet);
}

void annotation_write(const struct profile *prof,
		      const struct annotation *notes,
		      const struct annotation_style *style, FILE *out)
{
	SCOPED(listing_sheet_clear)
	struct listing_sheet sheet = {
		.notes = notes,
		.style = style,
		.out = out,
		.room = SIZE_MAX,
		.tally = tally_of_events(prof, &style->query),
		.is_titled =
			grid_has_comments(&style->grid) && !style->grid.sort,
	};

	if (sheet.is_titled)
		print_titled(&sheet);
	else
		print_plain(&sheet);
}
