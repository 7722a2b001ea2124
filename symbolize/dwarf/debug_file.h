// One object's debug sections, opened with libdwarf. All that differs between
// libdwarf 20210528 and its successors stays in debug_file.c.
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include "base/cursor.h"
#include "symbolize/object/object.h"

// Which of an object's sections libdwarf gets to see.
enum debug_part {
	DEBUG_UNITS,
	// Those of a .dwo file.
	DEBUG_SPLIT_UNITS,
};

struct debug_file {
	Dwarf_Debug dwarf;
	// Where every call of libdwarf puts its error; see debug_ok.
	Dwarf_Error error;
	struct object *obj;
	// The file that dwz moved shared entries to, or null. It is borrowed.
	struct debug_file *shared;
	struct section_feed *feed;
};

struct section_slice {
	uint64_t offset, size;
};

// Where one unit lies in each section of a .dwp file, by DW_SECT_ number.
struct unit_slices {
	struct section_slice of[DW_SECT_RNGLISTS + 1];
};

// Null if the object lacks that part, or it is damaged. The object is borrowed.
struct debug_file *debug_file_new(struct object *obj, enum debug_part part);
// The same for one unit of a package.
struct debug_file *debug_file_new_sliced(struct object *obj,
					 const struct unit_slices *slices);
void debug_file_free(struct debug_file *file);

// Whether a call of libdwarf gave a result. Its error, if any, is dropped:
// damage only ever means that less is known.
bool debug_ok(struct debug_file *file, int status);

// A cursor at an offset in a section; a failed one if there is no such place.
struct cursor debug_cursor(const struct debug_file *file, const char *section,
			   uint64_t offset);
// The NUL-terminated string at a cursor, or null if it has no end.
const char *debug_string(struct cursor *in);
// The same at an offset in a section; null too if `file` is.
const char *debug_string_at(const struct debug_file *file, const char *section,
			    uint64_t offset);
