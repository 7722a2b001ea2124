// The table of a perf report: its heading, and its rows.
#pragma once

#include "base/span.h"

enum {
	// The events of a group stand side by side.
	REPORT_MOST_EVENTS = 16,
	REPORT_MOST_COLUMNS = 24,
};

enum report_column {
	// Figures: one for each event.
	REPORT_SELF,
	REPORT_CHILDREN,
	REPORT_SAMPLES,
	REPORT_PERIOD,
	REPORT_OTHER_FIGURE,
	// Texts.
	REPORT_COMMAND,
	REPORT_THREAD,
	REPORT_MODULE,
	REPORT_SYMBOL,
	REPORT_LINE,
	REPORT_OTHER_TEXT,
};

// All zeros is unknown.
struct report_layout {
	enum report_column columns[REPORT_MOST_COLUMNS];
	size_t count;
	// With --hierarchy, a line has one text, of the column at its depth.
	bool is_hierarchy;
	// From --field-separator, or zero.
	char separator;
};

struct report_line {
	// Shares are in percent.
	double figures[REPORT_MOST_EVENTS][REPORT_OTHER_FIGURE + 1];
	struct span texts[REPORT_OTHER_TEXT + 1];
	// Only the deepest lines of a hierarchy are.
	bool is_leaf;
};

bool report_has(const struct report_layout *layout, enum report_column column);
// Each of these three is false, and changes nothing, if the line is not such a
// one. The second takes a row, for a report that was saved without its heading.
bool report_parse_heading(struct span line, struct report_layout *layout_out);
bool report_guess_layout(struct span line, struct report_layout *layout_out);
bool report_parse_row(const struct report_layout *layout, size_t events,
		      struct span line, struct report_line *row_out);
