// Symbols for a recorder, which must name what a thread waits for while the
// program is still running.
#pragma once

#include "symbolize/find/binary.h"

// The symbol of the function at one of a module's addresses; null if none.
const char *symbolizer_function_at(struct symbolizer *sym, uint32_t module,
				   uint64_t addr);
// How far an address lies from the start of its function; zero if unknown.
uint64_t symbolizer_function_offset(struct symbolizer *sym, uint32_t module,
				    uint64_t addr);
// How far from the last byte of a call is the function that it calls, or the
// pointer to that function; zero if the code does not say.
uint64_t symbolizer_callee_at(struct symbolizer *sym, uint32_t module,
			      uint64_t addr, bool *is_pointer_out);
// The variable that lies so many bytes after the start of a mapping of a
// module's code, and the offset there; null if none.
const struct symbol *symbolizer_variable_at(struct symbolizer *sym,
					    uint32_t module, uint64_t addr,
					    uint64_t distance,
					    uint64_t *offset_out);
// How many bytes after the start of such a mapping the variable of that name
// lies; zero if there is none.
uint64_t symbolizer_variable_named(struct symbolizer *sym, uint32_t module,
				   uint64_t addr, const char *name);
