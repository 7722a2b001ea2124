// The other files that debug information is spread over: the file that dwz
// shares between programs, and the .dwo or .dwp files of split DWARF.
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/dwarf/lines.h"

struct companions {
	struct debug_file *main;
	struct file_finder finder;
	// All that was opened.
	VEC(struct object *) objects;
	VEC(struct debug_file *) files;
	struct object *package;
	bool sought_package;
	// `main` names a shared file, whether or not that was found.
	bool wants_shared;
};

// Also sets main->shared, if it has such a file and that can be found.
void companions_init(struct companions *companions, struct debug_file *main,
		     struct file_finder finder);
void companions_clear(struct companions *companions);

struct split_unit {
	// For the caller to clear.
	struct dwarf_entry root;
	// Where its part of .debug_rnglists.dwo starts.
	uint64_t lists_offset;
};

// The file that has the rest of a unit; null if the unit is whole.
const char *companions_split_name(struct dwarf_entry skeleton);
// The rest of a unit that is only a skeleton. It has no root if the unit is
// whole, or if no file has a unit with the skeleton's id.
struct split_unit companions_split_unit(struct companions *companions,
					const struct unit_header *header,
					struct dwarf_entry skeleton);
