// Debugging entries ("DIEs") and their attributes, whatever form they are in.
// An attribute that is damaged counts as absent.
#pragma once

#include "symbolize/dwarf/debug_file.h"

// All zeros is no entry.
struct dwarf_entry {
	struct debug_file *file;
	Dwarf_Die die;
};

// Where an entry is; `file` is null for nowhere.
struct entry_ref {
	struct debug_file *file;
	uint64_t offset;
};

struct unit_header {
	Dwarf_Half version, address_size, offset_size, type;
	// In DWARF 5, what joins a skeleton to its split unit.
	Dwarf_Sig8 id;
};

void entry_clear(struct dwarf_entry *entry);

// Steps to a file's next unit; false after the last. The caller clears the
// root, which is no entry if it cannot be read.
bool entry_next_unit(struct debug_file *file, struct unit_header *header_out,
		     struct dwarf_entry *root_out);
struct dwarf_entry entry_at(struct entry_ref ref);
struct dwarf_entry entry_child(struct dwarf_entry parent);
// Replaces an entry with its next sibling, or with none.
void entry_advance(struct dwarf_entry *entry);

uint64_t entry_offset(struct dwarf_entry entry);
// That of the root of its unit, or zero.
uint64_t entry_unit_offset(struct dwarf_entry entry);
// A DW_TAG_ value, or zero.
unsigned entry_tag(struct dwarf_entry entry);
// A unit's entries with the same code have the same tag and attributes.
size_t entry_abbreviation(struct dwarf_entry entry);

enum value_kind {
	VALUE_ABSENT,
	// A constant, or an offset into another section.
	VALUE_NUMBER,
	VALUE_ADDRESS,
	// Into the unit's table of addresses, or of range lists.
	VALUE_INDEX,
};

// An absent value's number is zero.
struct dwarf_value {
	enum value_kind kind;
	uint64_t number;
};

struct dwarf_value entry_value(struct dwarf_entry entry, Dwarf_Half attribute);
// Good for the life of the file's object; null if absent.
const char *entry_string(struct dwarf_entry entry, Dwarf_Half attribute);
struct entry_ref entry_reference(struct dwarf_entry entry,
				 Dwarf_Half attribute);
