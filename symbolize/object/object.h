// An executable, library, object or debug file. libbfd stays behind this.
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vec.h"

struct object;

// A loaded range of the file.
struct segment {
	uint64_t file_off, file_size, link_addr;
	bool executable;
};

struct object_info {
	char *path;
	// In lower-case hex; empty if there is none.
	char *build_id;
	// The name and checksum in .gnu_debuglink; null if there is none.
	char *debuglink;
	uint32_t debuglink_crc;
	// An EM_ value of <elf.h>, for PE files too.
	uint16_t machine;
	unsigned word_size;
	bool big_endian, is_pe, is_relocatable;
	// Whether it can be loaded anywhere: a PIE or a library.
	bool is_dynamic;
	// False for a separate debug file, whose code was left out.
	bool has_code;
	uint64_t entry, inode, mtime_ns;
	// The link addresses from the first section of code to the last.
	uint64_t text_start, text_end;
	VEC(struct segment) segments;
};

// Opens a regular file. The error gives the path and the cause.
MUST_CHECK struct error *object_open(const char *path,
				     struct object **object_out);
// The same for a file that stands for the one at another path, `name`.
MUST_CHECK struct error *object_open_as(const char *path, const char *name,
					struct object **object_out);
// The same for an image in memory, which must outlive the object.
MUST_CHECK struct error *object_open_bytes(const char *name, struct span bytes,
					   struct object **object_out);
void object_free(struct object *obj);
DEFINE_AUTO(struct object, object_free)

// Opens an object file, or each member of an archive in turn, for the visit.
MUST_CHECK struct error *
object_visit_members(const char *path,
		     void (*visit)(struct object *member, void *context),
		     void *context);

// Whether bytes that begin so are a program rather than a profile.
bool object_has_magic(struct span head);

const struct object_info *object_info(const struct object *obj);
// The checksum by which a .gnu_debuglink would name this file.
uint32_t object_crc(const struct object *obj);

// Through the program headers, executable ones first.
bool object_link_addr(const struct object *obj, uint64_t file_off,
		      uint64_t *link_addr_out);
// The other way round; zero if the file does not hold that address.
uint64_t object_file_off(const struct object *obj, uint64_t link_addr);

struct object_section {
	// Decompressed, and good for the life of the object.
	struct span bytes;
	uint64_t link_addr;
};

// ".debug_x" also finds ".zdebug_x". A section without contents is not found.
bool object_has_section(const struct object *obj, const char *name);
MUST_CHECK bool object_section(struct object *obj, const char *name,
			       struct object_section *section_out);
// The code from an address to the end of its section; empty if there is none.
struct span object_code(struct object *obj, uint64_t link_addr);
// Appends the names that entries of the dynamic section give, for a tag of
// <elf.h> such as DT_NEEDED. They are good for the life of the object.
void object_dynamic_names(struct object *obj, uint64_t tag,
			  text_vec *names_out);

// A pointer that the loader sets once. Stubs jump through these, and so do the
// calls of code that was built without a PLT, as Rust's is.
struct got_entry {
	uint64_t link_addr;
	// One of: where it leads within the object; the function there that
	// chooses its target; the name that is looked up.
	uint64_t target, resolver;
	const char *name;
};

typedef VEC(struct got_entry) got_entry_vec;

// In order of address. Only those of x86-64 are known.
const got_entry_vec *object_got(struct object *obj);
// Null if there is none at that address.
const struct got_entry *object_got_entry(struct object *obj,
					 uint64_t link_addr);

enum binding {
	BINDING_LOCAL,
	BINDING_WEAK,
	BINDING_GLOBAL,
};

enum symbol_kind {
	SYMBOL_FUNCTION,
	// Any other name for an address, such as `etext` or one in assembly.
	SYMBOL_LABEL,
	SYMBOL_IMPORT,
	// The source file of the local symbols that follow.
	SYMBOL_FILE,
};

struct object_symbol {
	// Good for the life of the object.
	const char *name;
	uint64_t link_addr, size;
	// The end of its section if that holds code, else zero.
	uint64_t code_end;
	enum symbol_kind kind;
	enum binding binding;
	// Which section it is in; in an object file each starts at zero.
	unsigned section;
};

typedef VEC(struct object_symbol) object_symbol_vec;

enum symbol_table {
	SYMBOLS_FULL,
	SYMBOLS_DYNAMIC,
	// Made-up "NAME@plt" symbols for the stubs, and a label for each of
	// their sections.
	SYMBOLS_PLT,
};

// Whether it has a full symbol table.
bool object_has_symbols(const struct object *obj);
// Appends a table's symbols in the file's order, less data and mapping symbols.
void object_symbols(struct object *obj, enum symbol_table table,
		    object_symbol_vec *symbols_out);
// Moves the symbols that point at a function's descriptor to its code. They may
// be those of the object's debug file.
void object_place_functions(struct object *obj, object_symbol_vec *symbols);
// Appends an ELF file's variables: those of its full table or, if it is
// stripped, those that it exports.
void object_variables(struct object *obj, object_symbol_vec *symbols_out);
