// The grammar of a gprof report's lines. It goes by words and their shapes, not
// by columns or by English, since reports are reflowed and translated.
//
// A piece is what gprof printed as one line. A line holds several where a web
// page or a mailer has run them together.
#pragma once

#include "base/buffer.h"

enum piece_kind {
	PIECE_PROSE,
	// A row of the flat profile.
	PIECE_ROW,
	// The line of a call graph's entry that starts with its index.
	PIECE_ENTRY,
	// A caller above such a line, or a callee below it.
	PIECE_ARC,
	// The dashes between two entries.
	PIECE_RULE,
	// "<spontaneous>", an ellipsis or other marks that say nothing.
	PIECE_FILLER,
};

// A function as a report names it.
struct printed_name {
	// Empty for a cycle as a whole.
	struct span name;
	// From -l or --inline-file-names; only the first gives an address.
	struct span file;
	uint32_t line;
	uint64_t address;
	// Its number in the call graph, which some tools count from 0.
	uint64_t index;
};

struct piece {
	enum piece_kind kind;
	struct span text;
	double percent, cumulative, self;
	// The value of the last digit of the percentage, and of the times.
	double percent_step, time_step;
	// Without those from itself, except on an arc.
	uint64_t calls;
	// Whether a row has the columns of time per call.
	bool per_call;
	struct printed_name label;
};

// What a piece of prose says about the table below it.
struct heading {
	// It names the flat profile's columns, or heads a call graph.
	bool of_flat, of_graph;
	// What the times count, such as "seconds"; empty if it does not say.
	struct span unit;
	// From "(K)" under a column's name, or 0.
	double scale;
	// What one sample counts as. If not in English, it may be any remark.
	bool has_period, period_is_english;
	double period;
	// From the line on granularity, or 0: one sample's share of the total.
	double sample_percent, total;
};

// Appends a line without what quoting added: marks in the margin, a table's
// bars, and no-break spaces.
void gprof_unquote(struct span line, struct buffer *text);
// Whether the text ends in a row's numbers, its name having been wrapped.
bool gprof_lacks_name(struct span text);
// Takes a piece from the front of *rest; false at the end. `is_first` says that
// it starts a line.
bool gprof_next_piece(struct span *rest, bool is_first,
		      struct piece *piece_out);
struct heading gprof_heading(struct span prose);
