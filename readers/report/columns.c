#include "readers/report/columns.h"

enum {
	// A hierarchy's first share ends here, and each level is indented so.
	HIERARCHY_START = 10,
	HIERARCHY_INDENT = 3,
};

bool report_has(const struct report_layout *layout, enum report_column column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == column)
			return true;
	return false;
}

// "[.] " or "[k] ", before a symbol.
static bool starts_with_level(struct span text)
{
	return text.len >= 4 && text.at[0] == '[' && text.at[2] == ']' &&
	       is_blank(text.at[3]);
}

// Fields stand two blanks apart, and may hold one.
static struct span take_field(struct span *rest, char separator)
{
	const struct span text = span_trim(*rest);
	size_t len = starts_with_level(text) ? strlen("[.] ") : 0;

	if (separator)
		return span_trim(span_cut(rest, separator));
	while (len < text.len && text.at[len] != '\t' &&
	       !(text.at[len] == ' ' &&
		 (text.at[len + (len + 1 < text.len)] == ' ' ||
		  starts_with_level(span_after(text, len + 1)))))
		len++;
	*rest = span_after(text, len);
	return span_first(text, len);
}

static enum report_column column_named(struct span name)
{
	static const struct {
		const char *name;
		enum report_column column;
	} known[] = {
		{ "Overhead", REPORT_SELF },
		{ "Self", REPORT_SELF },
		{ "Children", REPORT_CHILDREN },
		{ "Samples", REPORT_SAMPLES },
		{ "Period", REPORT_PERIOD },
		{ "sys", REPORT_OTHER_FIGURE },
		{ "usr", REPORT_OTHER_FIGURE },
		{ "Latency", REPORT_OTHER_FIGURE },
		{ "Command", REPORT_COMMAND },
		{ "Pid:Command", REPORT_THREAD },
		{ "Tid:Command", REPORT_THREAD },
		{ "Shared Object", REPORT_MODULE },
		{ "Source Shared Object", REPORT_MODULE },
		{ "Symbol", REPORT_SYMBOL },
		{ "Source Symbol", REPORT_SYMBOL },
		{ "Source:Line", REPORT_LINE },
	};

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (span_is(name, known[i].name))
			return known[i].column;
	return REPORT_OTHER_TEXT;
}

static void add_column(struct report_layout *layout, enum report_column column)
{
	if (layout->count < REPORT_MOST_COLUMNS)
		layout->columns[layout->count++] = column;
}

bool report_parse_heading(struct span line, struct report_layout *layout_out)
{
	struct report_layout layout = { 0 };
	struct span rest = span_trim(span_after(line, span_starts(line, "#")));
	const struct span after = span_after(rest, strlen("Overhead"));
	size_t known = 0;

	if ((span_starts(rest, "Overhead") || span_starts(rest, "Children")) &&
	    after.len && *after.at != ' ')
		layout.separator = *after.at;
	while (rest.len && layout.count < REPORT_MOST_COLUMNS) {
		struct span names = take_field(&rest, layout.separator);

		layout.is_hierarchy |= span_has(names, " / ");
		do {
			const enum report_column column =
				column_named(span_trim(span_cut(&names, '/')));

			known += column != REPORT_OTHER_TEXT;
			add_column(&layout, column);
		} while (layout.is_hierarchy && names.len);
	}
	if (known < 1U + !span_starts(line, "#") ||
	    !(report_has(&layout, REPORT_SELF) ||
	      report_has(&layout, REPORT_CHILDREN)))
		return false;
	*layout_out = layout;
	return true;
}

static bool parse_figure(struct span word, bool is_share, double *value_out)
{
	const bool has_sign = span_ends(word, "%");

	*value_out = 0;
	return span_is(word, "N/A") ||
	       (has_sign >= is_share &&
		span_to_decimal(span_first(word, word.len - has_sign),
				value_out));
}

// perf's own screen has one before each row.
static struct span without_fold_mark(struct span line)
{
	line = span_trim(line);
	return span_starts(line, "+ ") || span_starts(line, "- ")
		       ? span_after(line, 1)
		       : line;
}

bool report_guess_layout(struct span line, struct report_layout *layout_out)
{
	struct report_layout layout = { 0 };
	struct span rest = without_fold_mark(line),
		    field = take_field(&rest, 0);
	size_t shares = 0, texts = 0;
	double value = 0;

	for (; parse_figure(field, true, &value); field = take_field(&rest, 0))
		shares++;
	if (shares == 2)
		add_column(&layout, REPORT_CHILDREN);
	add_column(&layout, REPORT_SELF);
	if (span_to_u64(field, &(uint64_t){ 0 })) {
		add_column(&layout, REPORT_SAMPLES);
		field = take_field(&rest, 0);
	}
	// perf diff has a change, with a sign, after its share.
	if (span_ends(field, "%"))
		return false;
	for (; field.len && !starts_with_level(field);
	     field = take_field(&rest, 0))
		texts++;
	if (!shares || shares > 2 || texts > 2 || !field.len)
		return false;
	if (texts == 2)
		add_column(&layout, REPORT_COMMAND);
	if (texts)
		add_column(&layout, REPORT_MODULE);
	add_column(&layout, REPORT_SYMBOL);
	*layout_out = layout;
	return true;
}

static bool take_figures(const struct report_layout *layout, size_t events,
			 enum report_column column, struct span *rest,
			 struct report_line *row)
{
	struct span field =
		layout->separator ? take_field(rest, layout->separator) : *rest;

	for (size_t i = 0; i < events; i++)
		if (!parse_figure(span_word(&field), column <= REPORT_CHILDREN,
				  &row->figures[i][column]))
			return false;
	if (!layout->separator)
		*rest = field;
	return true;
}

bool report_parse_row(const struct report_layout *layout, size_t events,
		      struct span line, struct report_line *row_out)
{
	const size_t indent = MAX(span_find(line, "%") + 1, HIERARCHY_START);
	const size_t depth = (indent - HIERARCHY_START + 1) / HIERARCHY_INDENT;
	struct span rest = without_fold_mark(line);
	size_t texts = 0;

	memset(row_out->texts, 0, sizeof(row_out->texts));
	memset(row_out->figures, 0, events * sizeof(*row_out->figures));
	row_out->is_leaf = true;
	for (size_t i = 0; i < layout->count; i++) {
		const enum report_column column = layout->columns[i];
		struct span *text = &row_out->texts[column];

		if (column <= REPORT_OTHER_FIGURE) {
			if (!take_figures(layout, events, column, &rest,
					  row_out))
				return false;
			continue;
		}
		if (layout->is_hierarchy && texts++ != depth) {
			row_out->is_leaf = false;
			continue;
		}
		row_out->is_leaf = true;
		// A command may be empty, and a column too wide for its blanks.
		if (column != REPORT_SYMBOL &&
		    report_has(layout, REPORT_SYMBOL) && !layout->separator &&
		    starts_with_level(span_trim(rest)))
			continue;
		// With -v, an address and a letter come before the symbol.
		if (column == REPORT_SYMBOL &&
		    span_starts(span_trim(rest), "0x"))
			rest = span_after(rest, span_find(rest, "["));
		*text = take_field(&rest, layout->separator);
		if (column == REPORT_SYMBOL && !starts_with_level(*text))
			return false;
	}
	return layout->count > 0;
}
