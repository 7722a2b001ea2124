// Turns an annotation's source listings into listings of instructions.
#pragma once

#include "analysis/annotate.h"
#include "model/disassembly.h"

// Each function gets one listing, in which a line of source heads the
// instructions that it was compiled to. A function whose code cannot be read
// keeps its listings, with the cause in a remark. `context` is the number of
// instructions to show on each side of one that has samples. The profile's
// frames must have addresses.
void annotate_instructions(struct annotation *notes, const struct profile *prof,
			   const struct query *query, struct code_reader reader,
			   uint32_t context);
