// From a symbol to its function: demangled, with clones folded in, and with a
// scope that tells static functions of one name apart.
#pragma once

#include "model/profile.h"
#include "model/runtime.h"
#include "symbolize/find/binary.h"

struct named_symbol {
	struct digest name;
	// Not part of the key. One more than the index of a symbol of that
	// name.
	uint32_t first;
};

// Names the symbols of one module. Set the first seven members; the rest start
// as zeros.
struct namer {
	struct profile *prof;
	const struct symtab *symtab;
	// Null where the symbols come from a list.
	struct binary *binary;
	str_id module_name;
	bool keep_mangled;
	// The symbols are a JIT's, whose names may mark a tier.
	bool is_jit;
	// The runtime that they belong to, if any. One gives many of its
	// functions several names.
	enum runtime_module runtime;

	// By symbol, its frame once that was asked for.
	u32_vec frames;
	// Built at the first need: the C symbols by name, and for each the next
	// of the same name.
	TABLE(struct named_symbol) by_name;
	u32_vec next;
};

void namer_clear(struct namer *namer);

// The frame of a symbol, without a line.
uint32_t namer_frame(struct namer *namer, const struct symbol *symbol);
// The frame of a function that has no symbol, and starts at that address.
uint32_t namer_anonymous(struct namer *namer, uint64_t link_addr);
// The frame of all the runtime's code that spins and has no symbol.
uint32_t namer_spin_wait(struct namer *namer);
// A function that was inlined into `host`, which may be null, in a unit whose
// source file may be null too.
uint32_t namer_inlined(struct namer *namer, const char *name,
		       const struct symbol *host, const char *unit);
