// Fuzzes the reader of Go's table of functions.
#pragma once

#include "symbolize/object/object.h"
#include "tests/fuzz/targets.h"
#include "tests/support/bytes.h"

// The releases of Go that changed the table's layout.
extern const unsigned go_releases[4];

// A table of main.spin from 0x1040, and runtime.main from 0x1060 to 0x10a0.
void go_table_seed(struct bytes *out, unsigned release, size_t word_size);
// Reads a table for a program whose code runs from 0x1000 to 0x1100.
void go_table_symbols(struct span table, bool big_endian,
		      object_symbol_vec *symbols_out);
void go_table_target(const struct target *target, struct span input);
