// Source lines and inlined calls, from DWARF. libdwarf stays behind this.
#pragma once

#include "symbolize/object/object.h"

struct lines;

struct source_frame {
	// The inlined function, by its linkage name where it has one. Null for
	// the outermost frame, which the symbol table names.
	const char *function;
	// As full a path as the file records; null and 0 where unknown.
	const char *file;
	uint32_t line;
};

typedef VEC(struct source_frame) source_frame_vec;

// Finds and opens a file that debug information refers to (a .dwo, a .dwp or a
// dwz file) by its recorded path and, if that is not empty, its build id. The
// caller frees the result, which is null where there is none.
struct file_finder {
	struct object *(*open)(void *context, const char *path,
			       const char *build_id);
	void *context;
};

// Null if the object has no usable debug information. It borrows the object.
struct lines *lines_new(struct object *obj, struct file_finder finder);
void lines_free(struct lines *lines);

// Replaces the vector's contents with the frames at an address, innermost
// first; with none if nothing is known of it. Without `inlines` there is at
// most one, with the innermost line. The strings last as long as `lines`.
void lines_at(struct lines *lines, uint64_t link_addr, bool inlines,
	      source_frame_vec *frames_out);
// The main source file of the unit that holds an address, or null.
const char *lines_unit_at(struct lines *lines, uint64_t link_addr);
// Whether inlined calls were asked for that lie in a file which was not found.
bool lines_lack_inlines(const struct lines *lines);
