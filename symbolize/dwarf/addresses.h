// The addresses that an entry covers.
//
// Range lists are read here because, for a split unit, they draw on two files,
// which each version of libdwarf joins in a different way.
#pragma once

#include "symbolize/dwarf/entry.h"
#include "symbolize/dwarf/range_map.h"

// What the addresses in a unit's entries are relative to.
struct address_bases {
	uint16_t version;
	size_t address_size, offset_size;
	uint64_t low_pc;
	// The unit's table of addresses.
	struct cursor addresses;
	// The section of range lists, from where offsets into it count.
	struct cursor lists;
	// The unit's table of offsets of lists, in DWARF 5.
	struct cursor list_offsets;
};

// For a unit, skeleton or whole, in the main file.
struct address_bases addresses_of_unit(const struct unit_header *header,
				       struct dwarf_entry root);
// For a skeleton's split unit, whose range lists in DWARF 5 start at that
// offset of its own file's section.
struct address_bases addresses_of_split(const struct address_bases *bases,
					struct dwarf_entry skeleton,
					const struct debug_file *split_file,
					uint64_t lists_offset);

// Adds the entry's ranges to a map. False if it claims no addresses at all.
bool addresses_add(const struct address_bases *bases, struct dwarf_entry entry,
		   uint32_t value, struct range_map *map);
