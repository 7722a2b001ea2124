#include "readers/gprof/pieces.h"

#include <math.h>

#include "readers/text.h"

static struct span peek_word(struct span text)
{
	return span_word(&text);
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

// The text from the start of `whole` to the start of `rest`, which ends it.
static struct span text_before(struct span whole, struct span rest)
{
	return span_trim(span_first(whole, whole.len - rest.len));
}

void gprof_unquote(struct span line, struct buffer *text)
{
	static const char no_break_space[] = "\xc2\xa0";
	bool in_margin = true;

	buffer_putc(text, ' ');
	for (size_t i = 0; i < line.len; i++) {
		char c = line.at[i];

		if (c == no_break_space[0] &&
		    span_starts(span_after(line, i), no_break_space)) {
			c = ' ';
			i++;
		}
		if (c == '|' && is_blank(text->at[text->len - 1]))
			c = ' ';
		in_margin &= is_blank(c) || is_one_of(c, ">#/*;+");
		if (!in_margin)
			buffer_putc(text, c);
	}
}

static size_t decimal_places(struct span word)
{
	const size_t point =
		MIN(span_find_last(word, '.'), span_find_last(word, ','));

	return point == SPAN_NOT_FOUND ? 0 : word.len - point - 1;
}

// A time or a percentage, which always has decimals. With a rate of zero they
// are all "inf" or "nan", which count as nothing.
static bool to_amount(struct span word, double *value_out)
{
	static const char *const undefined[] = { "nan", "-nan", "inf", "-inf" };

	*value_out = 0;
	if (word.len && is_digit(word.at[0]))
		return decimal_places(word) && span_to_decimal(word, value_out);
	return SPAN_INDEX(word, undefined) >= 0;
}

// Takes that many amounts, or nothing.
static bool take_amounts(struct span *rest, size_t count, double *values_out)
{
	struct span after = *rest;

	for (size_t i = 0; i < count; i++)
		if (!to_amount(span_word(&after), &values_out[i]))
			return false;
	*rest = after;
	return true;
}

// "12", "12/40" (of all the callee's calls) or "12+3" (and from itself).
static bool take_calls(struct span *rest, uint64_t *calls_out)
{
	struct span after = *rest;
	const struct span word = span_word(&after);
	const size_t mark =
		MIN(span_find_last(word, '/'), span_find_last(word, '+'));
	uint64_t other = 0;

	if ((mark != SPAN_NOT_FOUND &&
	     !span_to_u64(span_after(word, mark + 1), &other)) ||
	    !span_to_u64(span_first(word, mark), calls_out))
		return false;
	*rest = after;
	return true;
}

// "[12]", or "(12)" for a function whose entry is not printed.
static bool to_index(struct span word, uint64_t *index_out)
{
	return word.len > 2 &&
	       ((word.at[0] == '[' && span_ends(word, "]")) ||
		(word.at[0] == '(' && span_ends(word, ")"))) &&
	       span_to_u64((struct span){ word.at + 1, word.len - 2 },
			   index_out);
}

static bool starts_row(struct span text)
{
	double amounts[3];

	return take_amounts(&text, ARRAY_LEN(amounts), amounts);
}

// GNU gprof cuts the first column at six characters, as in "[25670".
static bool starts_entry(struct span text)
{
	const struct span word = span_word(&text);

	return word.len > 2 && word.at[0] == '[' && is_digit(word.at[1]) &&
	       starts_row(text);
}

static bool starts_rule(struct span text)
{
	return span_starts(peek_word(text), "-----");
}

// What gprof prints after the last row, which reflowed text puts on its line.
static bool starts_section(struct span text)
{
	static const char *const starts[] = { "% ",	      "Call graph",
					      "Flat profile", "Index by",
					      "granularity:", "index %" };

	text = span_trim(text);
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_starts(text, starts[i]))
			return true;
	return starts_rule(text);
}

// Takes the text up to the next row or section.
static struct span take_name(struct span *rest)
{
	const struct span whole = *rest;

	while (!starts_row(*rest) && !starts_section(*rest) &&
	       span_word(rest).len)
		;
	return text_before(whole, *rest);
}

// "<cycle 1>" or "<cycle 1 as a whole>" in any language, and not "<int, 4>".
static bool is_cycle_mark(struct span text)
{
	bool numbered = false;

	for (size_t i = 1; i + 1 < text.len; i++) {
		if (is_one_of(text.at[i], "<>,:"))
			return false;
		numbered |= is_digit(text.at[i]);
	}
	return numbered && text.at[0] == '<' && span_ends(text, ">") &&
	       span_has(text, " ");
}

// Takes " (FILE:LINE)" or " (FILE:LINE @ ADDRESS)" off the name.
static void take_file_and_line(struct printed_name *label)
{
	const struct span name = label->name;
	const size_t colon = span_find_last(name, ':');
	struct span numbers = span_after(span_first(name, name.len - 1), colon);
	size_t open = MIN(colon, name.len);
	uint64_t line = 0;

	numbers = span_after(numbers, 1);
	if (!span_ends(name, ")") || !span_to_u64(span_word(&numbers), &line))
		return;
	while (open && !span_starts(span_after(name, open), " ("))
		open--;
	if (!open || (numbers.len &&
		      !(span_is(span_word(&numbers), "@") &&
			span_to_hex(span_trim(numbers), &label->address))))
		return;
	label->name = span_trim(span_first(name, open));
	label->file = span_after(span_first(name, colon), open + 2);
	label->line = (uint32_t)MIN(line, UINT32_MAX);
}

static struct printed_name parse_label(struct span text)
{
	struct printed_name label = { 0 };
	size_t last_word = text.len;

	while (last_word && !is_blank(text.at[last_word - 1]))
		last_word--;
	if (last_word && to_index(span_after(text, last_word), &label.index))
		text = span_trim(span_first(text, last_word));

	const size_t mark = span_find_last(text, '<');

	if (mark != SPAN_NOT_FOUND && (!mark || is_blank(text.at[mark - 1])) &&
	    is_cycle_mark(span_after(text, mark)))
		text = span_trim(span_first(text, mark));
	label.name = text;
	take_file_and_line(&label);
	return label;
}

// A name ends before an arrow that someone drew at it. In reflowed text it ends
// with its brackets, or else with its first word, since prose may follow.
static struct span name_alone(struct span text, bool reflowed)
{
	struct span rest = text;
	struct span name = span_word(&rest);

	for (struct span word; (word = span_word(&rest)).len;) {
		if (span_starts(word, "<-") || span_starts(word, "<=="))
			break;
		if (!reflowed || span_is(word, "const") ||
		    is_one_of(word.at[word.len - 1], ")]>"))
			name = text_before(text, rest);
	}
	return name;
}

// The value of the last digit of the word at that position, from 0.
static double step_of_word(struct span text, size_t position)
{
	while (position--)
		span_word(&text);
	return pow(10, -(double)decimal_places(peek_word(text)));
}

static bool take_row(struct span *rest, bool is_first, struct piece *row)
{
	double amounts[3];

	row->percent_step = step_of_word(*rest, 0);
	row->time_step = step_of_word(*rest, 2);
	if (!take_amounts(rest, 3, amounts))
		return false;
	row->percent = amounts[0];
	row->cumulative = amounts[1];
	row->self = amounts[2];
	if (take_calls(rest, &row->calls))
		row->per_call = take_amounts(rest, 2, amounts);

	const struct span from_name = span_trim(*rest);
	const struct span text = take_name(rest);
	const bool is_last = !starts_row(*rest);
	const struct span name = name_alone(text, is_last && !is_first);

	if (is_last && !is_first)
		*rest = span_after(from_name, name.len);
	row->label = parse_label(name);
	// A column that is left over is no name, but libm has a "nan".
	return row->label.name.len &&
	       (!is_digit(name.at[0]) || !to_amount(peek_word(name), amounts));
}

// In the call graph a name ends with its index. C++ has "f<int [3] >()" too.
static bool take_indexed_label(struct span *rest,
			       struct printed_name *label_out)
{
	const struct span whole = *rest;
	uint64_t index = 0;

	while (!starts_row(*rest) && !starts_rule(*rest)) {
		const struct span word = span_word(rest);

		if (!word.len)
			break;
		if (to_index(word, &index) &&
		    !span_starts(peek_word(*rest), ">")) {
			*label_out = parse_label(text_before(whole, *rest));
			// A name must come before it.
			return word.at > span_trim(whole).at;
		}
	}
	return false;
}

static bool take_entry(struct span *rest, struct piece *entry)
{
	double amounts[3] = { 0 };

	span_word(rest);
	entry->time_step = step_of_word(*rest, 1);
	take_amounts(rest, 3, amounts);
	entry->percent = amounts[0];
	entry->self = amounts[1];
	take_calls(rest, &entry->calls);
	return take_indexed_label(rest, &entry->label);
}

// Calls within a cycle come without the two times.
static bool take_arc(struct span *rest, struct piece *arc)
{
	double amounts[2];

	take_amounts(rest, 2, amounts);
	return take_calls(rest, &arc->calls) &&
	       take_indexed_label(rest, &arc->label);
}

static bool is_filler(struct span text)
{
	if (span_starts(text, "<") && span_ends(text, ">"))
		return true;
	for (size_t i = 0; i < text.len; i++)
		if (!is_one_of(text.at[i], " \t.:^~`=_-[]()"))
			return false;
	return true;
}

static enum piece_kind take_piece(struct span *rest, bool is_first,
				  struct piece *piece)
{
	const struct span whole = *rest;

	if (starts_rule(*rest)) {
		span_word(rest);
		return PIECE_RULE;
	}
	if (starts_entry(*rest)) {
		if (take_entry(rest, piece))
			return PIECE_ENTRY;
	} else if (starts_row(*rest)) {
		if (take_row(rest, is_first, piece))
			return PIECE_ROW;
	} else if (take_arc(rest, piece)) {
		return PIECE_ARC;
	} else {
		*rest = whole;
		span_word(rest);
	}
	while (!starts_row(*rest) && !starts_entry(*rest) &&
	       !starts_rule(*rest) && span_word(rest).len)
		;
	return is_filler(text_before(whole, *rest)) ? PIECE_FILLER
						    : PIECE_PROSE;
}

bool gprof_next_piece(struct span *rest, bool is_first, struct piece *piece_out)
{
	const struct span whole = span_trim(*rest);

	if (!whole.len)
		return false;
	*rest = whole;
	*piece_out = (struct piece){ 0 };
	piece_out->kind = take_piece(rest, is_first, piece_out);
	piece_out->text = text_before(whole, *rest);
	return true;
}

bool gprof_lacks_name(struct span text)
{
	double amounts[3];
	uint64_t calls = 0;

	if (!take_amounts(&text, 3, amounts))
		return false;
	if (take_calls(&text, &calls))
		take_amounts(&text, 2, amounts);
	return !peek_word(text).len;
}

static struct span without_full_stop(struct span word)
{
	return span_first(word, word.len - span_ends(word, "."));
}

// Translations keep the unit as the gmon.out spells it, after the number.
static void find_period(struct span prose, struct heading *heading)
{
	static const char english[] = "sample counts as ";
	const size_t at = span_find(prose, english);
	struct span number = span_of("");

	if (at != SPAN_NOT_FOUND) {
		prose = span_after(prose, at + strlen(english));
		number = span_word(&prose);
		heading->unit = without_full_stop(span_word(&prose));
		heading->period_is_english = true;
	} else {
		struct span word;

		while ((word = span_word(&prose)).len &&
		       !span_is(without_full_stop(word), "seconds"))
			number = word;
		if (!word.len)
			return;
	}
	heading->has_period = span_is(number, "inf") ||
			      text_to_number(number, &heading->period);
	// No clock is this slow, so the remark is about something else.
	if (!heading->period_is_english && heading->period > 0.1)
		heading->has_period = false;
}

// "ms/call", in any language.
static bool is_unit_per_call(struct span word)
{
	for (size_t i = 0; i < word.len; i++)
		if (is_digit(word.at[i]) || is_one_of(word.at[i], ";:()"))
			return false;
	return span_has(word, "/");
}

// The flat profile names the unit twice, then the unit per call twice.
static void find_columns(struct span prose, struct heading *heading)
{
	struct span last = span_of("");
	struct span unit = last;

	for (struct span word; (word = span_word(&prose)).len; last = word) {
		if (!span_equal(word, last))
			continue;
		if (span_is(word, "(K)") || span_is(word, "(M)")) {
			heading->scale = word.at[1] == 'K' ? 1e3 : 1e6;
		} else if (is_unit_per_call(word) && unit.len) {
			heading->of_flat = true;
			break;
		} else {
			unit = word;
			heading->of_flat |= span_is(word, "seconds");
		}
	}
	if (heading->of_flat && !heading->unit.len)
		heading->unit = unit;
}

// "granularity: each sample hit covers 4 byte(s) for 0.08% of 13.00 seconds",
// whose two amounts some translations swap.
static void find_granularity(struct span prose, struct heading *heading)
{
	const size_t colon = span_find(prose, ":");
	struct span rest = span_after(prose, colon);
	double percent = -1;
	double total = 0;
	bool has_bytes = false;

	for (struct span word; (word = span_word(&rest)).len;) {
		const size_t sign = span_find(word, "%");
		uint64_t bytes = 0;
		double amount = 0;

		if (span_to_u64(word, &bytes))
			has_bytes = true;
		else if (!has_bytes ||
			 !to_amount(span_first(word, sign), &amount))
			continue;
		else if (sign != SPAN_NOT_FOUND ||
			 span_is(peek_word(rest), "%"))
			percent = amount;
		else
			total = amount;
	}
	heading->of_graph = span_has(prose, "granularity:") ||
			    span_has(prose, "called/total") ||
			    (percent >= 0 && total > 0);
	if (heading->of_graph) {
		heading->sample_percent = MAX(percent, 0);
		heading->total = total;
	}
}

struct heading gprof_heading(struct span prose)
{
	struct heading heading = { 0 };

	find_period(prose, &heading);
	find_columns(prose, &heading);
	find_granularity(prose, &heading);
	return heading;
}
