// Finds gprof's tables in a text that may hold several, among other things.
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "model/evidence.h"
#include "readers/gprof/pieces.h"

// What tells a function from others in a report, as far as its name can.
struct symbol_key {
	// Only a report by line has addresses.
	uint64_t address;
	uint64_t name;
};

// A row of a flat profile, or a function of a call graph.
struct report_function {
	uint64_t index;
	// Not part of the key. Its strings are the text's.
	struct symbol_key key;
	str_id file;
	uint32_t line;
	double percent, percent_step, time_step, cumulative, self;
	uint64_t calls;
	// False for a function that only other functions' entries mention.
	bool has_entry;
};

struct report_arc {
	// Positions in the listing's functions.
	uint32_t caller, callee;
	// Not part of the key.
	uint64_t calls;
};

// What the lines above a table say; see struct heading.
struct preamble {
	str_id unit;
	bool has_period;
	// GPROF_NO_CALLS was among them.
	bool has_no_calls;
	double scale, period, sample_percent, total;
};

// A flat profile or a call graph.
struct report_table {
	bool is_graph;
	struct preamble preamble;
	TABLE(struct report_function) functions;
	TABLE(struct report_arc) arcs;
	// Its unreadable lines.
	struct facts facts;
};

// Lines that are unreadable if the table goes on below them.
struct table_gap {
	uint64_t first_line, lines;
};

// All zeros is an empty text.
struct report_text {
	struct strings strings;
	VEC(struct report_table) listings;
	// Whether the last line looked like part of a table, but was not whole.
	bool ends_in_damage;

	// The rest is private.
	struct buffer text;
	uint64_t line_number;
	struct preamble preamble;
	// A translated period is believed only just above the columns' names.
	unsigned lines_since_period;
	bool graph_announced, in_table;
	struct table_gap gap;
	// The entry being read: its lines, and how many stand above its own.
	VEC(struct report_function) block;
	size_t block_callers;
	bool block_has_entry;
};

void report_text_clear(struct report_text *doc);
// Fails past LIMIT_NAME_BYTES.
MUST_CHECK struct error *report_text_add_line(struct report_text *doc,
					      struct span line);
// To be called after the last line.
void report_text_finish(struct report_text *doc);
