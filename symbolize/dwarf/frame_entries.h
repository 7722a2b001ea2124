// The entries of .eh_frame and .debug_frame. libdwarf can only allocate for all
// of them at once, which in a large library takes longer than all other work.
#pragma once

#include "base/cursor.h"

struct frame_section {
	struct span bytes;
	uint64_t link_addr;
	unsigned word_size;
	bool big_endian, is_eh_frame;
};

// What several functions have in common: a CIE.
struct frame_common {
	// Its offset in the section, plus one; zero until one has been read.
	uint64_t place;
	uint64_t code_factor, data_factor, return_register;
	uint8_t address_encoding;
	bool has_extra_data, is_signal_frame;
	struct cursor instructions;
};

// A function, or a piece of one: an FDE.
struct frame_entry {
	uint64_t start, end;
	struct cursor instructions;
	struct frame_common common;
};

// Reads the entry at an offset, and moves the offset to the next one or to the
// section's end. False if it is no function's, or is damaged. `entry` holds
// zeros or an earlier entry of the section.
bool frame_entry_read(const struct frame_section *section, uint64_t *offset,
		      struct frame_entry *entry);

// An address in one of the DW_EH_PE_ encodings.
uint64_t frame_address_read(const struct frame_section *section,
			    struct cursor *in, uint8_t encoding);
