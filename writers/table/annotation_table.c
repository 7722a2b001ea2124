#include "writers/table/annotation_table.h"

#include <inttypes.h>

#include "analysis/groups.h"
#include "model/short_names.h"
#include "writers/comments.h"
#include "writers/table/cells.h"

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
	COLUMN_ADDRESS,
};

const struct column annotate_columns[] = {
	{ "samples", "the samples on the line", false },
	{ "seconds", "their time, where the event is a clock", false },
	{ "percent", "their share of the whole profile", false },
	{ "of_function", "their share of the function", false },
	{ "number", "the line's number", false },
	{ "line", "file:number", true },
	{ "module", "the executable or library", true },
	{ "function", "the function", true },
	{ "text", "the source text, or the instruction", true },
	{ "address", "with --asm, the instruction's, as objdump numbers it",
	  true },
	{ 0 },
};

// What stands in for a remark that has been made.
static const char *const reminders[] = {
	[LISTING_SHOWN] = "one of two files that fit",
	[LISTING_CHANGED] = "perhaps edited since the build",
	[LISTING_MOVED] = "moved",
	[LISTING_NOT_TEXT] = "not text",
	[LISTING_NO_LINES] = "built without -g",
	[LISTING_STUB] = "the linker's stub",
	[LISTING_NO_FRAME] = "no function",
	[LISTING_STRIPPED] = "stripped",
	[LISTING_NO_BINARY] = "no binary",
	[LISTING_NAMES_ONLY] = "no lines",
	[LISTING_NO_CODE] = "no instructions",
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
};

static void sheet_clear(struct listing_sheet *sheet)
{
	tally_free(sheet->tally);
	short_names_clear(&sheet->names);
	strings_clear(&sheet->said);
	vec_clear(&sheet->rows);
}

static struct cell cost_cell(const struct listing_sheet *sheet,
			     const struct shown_line *row, uint32_t column)
{
	const uint32_t event = sheet->tally->query.event;
	const struct cost *cost = &row->line->cost;
	const uint64_t whole = row->listing->function_cost.weight;

	// Zeros beside every line would bury the lines that matter.
	if (sheet->is_titled && !has_samples(cost))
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

// Under a title, instructions are indented below their line of source.
static struct cell text_cell(const struct listing_sheet *sheet,
			     const struct listing_line *line,
			     struct buffer *scratch)
{
	if (!line->is_instruction || !sheet->is_titled)
		return cell_text(line->text);
	scratch->len = 0;
	buffer_printf(scratch, "  %c %s", line->is_target ? '>' : ' ',
		      line->text);
	return cell_text(buffer_text(scratch));
}

static struct cell annotate_cell(const void *context, size_t index,
				 uint32_t column, struct buffer *scratch)
{
	const struct listing_sheet *sheet = context;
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
			      row->line->file
				      ?: profile_text(prof, frame->file),
			      number);
		return number ? cell_text(buffer_text(scratch)) : NO_CELL;
	case COLUMN_MODULE:
		return cell_text(profile_text(
			prof, prof->functions.at[frame->function].module));
	case COLUMN_FUNCTION:
		return cell_text(frame->function
					 ? function_name(prof, frame->function)
					 : OTHER_GROUP);
	case COLUMN_TEXT:
		return text_cell(sheet, row->line, scratch);
	case COLUMN_ADDRESS:
		scratch->len = 0;
		buffer_printf(scratch, "0x%" PRIx64, row->line->link_addr);
		return row->line->is_instruction
			       ? cell_text(buffer_text(scratch))
			       : NO_CELL;
	default:
		return cost_cell(sheet, row, column);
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
static void add_rows(struct listing_sheet *sheet, const struct listing *listing)
{
	bool follows_gap = false;

	vec_each (line, &listing->lines) {
		follows_gap |= line->follows_gap;
		if (!has_samples(&line->cost) && (!line->text || !*line->text))
			continue;
		vec_push(&sheet->rows,
			 (struct shown_line){ listing, line, follows_gap });
		follows_gap = false;
	}
}

static const char *usual_columns(const struct listing_sheet *sheet)
{
	if (sheet->notes->has_instructions)
		return sheet->is_titled
			       ? "samples,percent,address,text"
			       : "samples,percent,function,line,address,text";
	return sheet->is_titled ? "samples,percent,number,text"
				: "samples,percent,function,line,text";
}

static void print_sheet(const struct listing_sheet *sheet)
{
	const struct grid grid = {
		.columns = annotate_columns,
		.usual_columns = usual_columns(sheet),
		.rows = sheet->rows.len,
		.cell = annotate_cell,
		.heading = sheet->is_titled ? gap_heading : NULL,
		.context = sheet,
	};

	grid_write(&grid, &sheet->style->grid, sheet->out);
}

static double percent_of(const struct annotation *notes,
			 const struct cost *cost)
{
	return notes->total.weight ? 100 * (double)cost->weight /
					     (double)notes->total.weight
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
	const char *place =
		listing->path ? listing->path
			      : profile_text(prof, frame->file ? frame->file
							       : module);

	say_comment(out, "%s", "");
	if (listing == notes->listings.at ||
	    prof->frames.at[listing[-1].frame].function != frame->function)
		say_comment(out, "%.2f%% %s",
			    percent_of(notes, &listing->function_cost),
			    short_name(&sheet->names,
				       function_name(prof, frame->function)));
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
		short_names_add(
			&sheet->names,
			function_name(
				prof,
				prof->frames.at[listing->frame].function));
	short_names_choose(&sheet->names, SHORTEN_LONG,
			   line_width - MIN(line_width, strlen("# 100.00% ")));
}

static void print_titled(struct listing_sheet *sheet)
{
	const struct annotation *notes = sheet->notes;
	FILE *out = sheet->out;
	AUTO_FREE char *about =
		describe_event(sheet->tally, sheet->style->event);

	say_comment(out, "%s", about);
	if (notes->has_instructions) {
		say_wrapped(out, "# ", "# ", caveat_of(notes));
		say_comment(out, "A > marks where a jump leads.");
	}
	if (sheet->style->grid.line_width)
		shorten_titles(sheet, sheet->style->grid.line_width);
	vec_each (listing, &notes->listings) {
		print_title(sheet, listing);
		if (is_news(&sheet->said, listing->remark))
			say_wrapped(out, "#   ", "#   ", listing->remark);
		else if (listing->remark)
			say_comment(out, "  (%s; see above)",
				    reminders[listing->status]);
		sheet->rows.len = 0;
		add_rows(sheet, listing);
		print_sheet(sheet);
	}
	if (!notes->functions_left_out)
		return;
	say_comment(out, "%s", "");
	say_comment(out,
		    "and %.2f%% in %zu more function%s; -n N or --function RE "
		    "shows others",
		    percent_of(notes, &notes->left_out),
		    notes->functions_left_out,
		    notes->functions_left_out == 1 ? "" : "s");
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
		if (is_news(&sheet->said, listing->remark))
			remarks_add(remarks, "%s", listing->remark);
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
	SCOPED(sheet_clear)
	struct listing_sheet sheet = {
		.notes = notes,
		.style = style,
		.out = out,
		.tally = tally_new(prof,
				   &(struct query){ .event = style->event }),
		.is_titled =
			grid_has_comments(&style->grid) && !style->grid.sort,
	};

	if (sheet.is_titled)
		print_titled(&sheet);
	else
		print_plain(&sheet);
}
