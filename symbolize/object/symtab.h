// Functions by address: each ends where its size says, and has one name.
#pragma once

#include "symbolize/object/object.h"

struct symbol {
	uint64_t start, end;
	// As the file spells it. The table's maker keeps these strings alive.
	const char *name;
	// The source file of a local symbol, else null.
	const char *file;
	// Which of the files of that name it is in, from 1.
	uint32_t file_number;
	enum binding binding;
	// It has no size, so `end` is only a bound.
	bool is_unsized;
	bool is_label;
};

// A name of the function at `start` that another name was preferred to.
struct symbol_alias {
	uint64_t start;
	const char *name;
};

// All zeros is an empty table.
struct symtab {
	VEC(struct symbol) symbols;
	// For each bucket of 1 << bucket_bits addresses from the first symbol
	// on, how many symbols end before it: look-ups start there.
	u32_vec buckets;
	unsigned bucket_bits;
	// In order of address.
	VEC(struct symbol_alias) aliases;
};

void symtab_clear(struct symtab *table);
// Adds the functions, and the labels in code, of an object's symbols. A label
// without a size reaches to the next symbol, unless it lies in a function.
void symtab_add_all(struct symtab *table, const object_symbol_vec *symbols);
// Readies the table for look-ups, after symbols were pushed onto it. Of aliases
// the most public name stays, and a symbol ends where the next one starts. One
// with an empty name serves only for that, and is dropped.
void symtab_seal(struct symtab *table);

// The symbol that holds the address, or null.
const struct symbol *symtab_find(const struct symtab *table, uint64_t addr);
// The first symbol that ends after the address, or the end of the table.
const struct symbol *symtab_from(const struct symtab *table, uint64_t addr);
// A function's other names: `*count_out` of them.
const struct symbol_alias *symtab_aliases(const struct symtab *table,
					  const struct symbol *symbol,
					  size_t *count_out);
