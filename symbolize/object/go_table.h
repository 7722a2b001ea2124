// Go's table of functions, which a program built with -s -w still has.
#pragma once

#include "symbolize/object/object.h"

// Appends the functions of a table, which may be cut or damaged. Their names
// point into it. `text` is the program's .text section, and `base` is where
// Go's own code starts in that.
void go_table_read(struct span table, bool big_endian, uint64_t base,
		   struct object_section text, object_symbol_vec *symbols_out);
// The same for an object's table. It appends nothing if there is none.
void go_symbols(struct object *obj, object_symbol_vec *symbols_out);
