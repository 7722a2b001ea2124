// A unit's table of source files and lines.
#pragma once

#include "symbolize/dwarf/debug_file.h"

struct line_table;

struct source_position {
	// A number for line_table_path.
	uint32_t file;
	uint32_t line;
};

// Reads the table at an offset in .debug_line. Of a damaged one, the sequences
// before the damage are kept. `work_folder` is borrowed and may be null.
struct line_table *line_table_new(const struct debug_file *file,
				  uint64_t offset, const char *work_folder);
void line_table_free(struct line_table *table);

MUST_CHECK bool line_table_find(const struct line_table *table,
				uint64_t link_addr,
				struct source_position *position_out);
// Good for the life of the table; null if there is no such file.
const char *line_table_path(struct line_table *table, uint32_t file);
