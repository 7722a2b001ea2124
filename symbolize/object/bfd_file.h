// What the parts of the libbfd wrapper share. Nothing else includes this.
#pragma once

// bfd.h refuses to compile without it.
#define PACKAGE "profkit"
#include <bfd.h>

#include "base/strings.h"
#include "symbolize/object/object.h"

struct object {
	bfd *file;
	// The whole file; empty for a member of an archive.
	struct span bytes;
	bool is_mapped;
	struct object_info info;
	// By section index, the contents that had to be read or decompressed.
	VEC(bfd_byte *) contents;
	// Where object_code looks first.
	asection *largest_code;
	// libbfd's made-up symbols of the stubs, which hold their names, or our
	// own names for them.
	asymbol *stubs;
	long stub_count;
	struct strings stub_names;
	got_entry_vec got;
	bool has_got;
};

static inline bool section_is_code(const asection *section)
{
	return (section->flags & (SEC_CODE | SEC_ALLOC)) ==
	       (SEC_CODE | SEC_ALLOC);
}

// Fills in the machine and the segments. libbfd's installed header offers
// neither for a foreign file.
void object_read_elf_headers(struct object *obj);

bool object_is_x86_64_elf(const struct object *obj);
// Appends a symbol for each stub in such a file's section, as libbfd names it.
void object_add_x86_64_stubs(struct object *obj, const asection *section,
			     object_symbol_vec *symbols);
