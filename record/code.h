// The code that recorded processes have mapped, and stacks in terms of it.
#pragma once

#include "record/ledger.h"
#include "record/live.h"

struct known_file {
	uint64_t inode;
	str_id path;

	// Not part of the key.
	uint32_t module;
};

// Set the first two members; the rest start as zeros.
struct code {
	struct profile *prof;
	const struct live_symbols *symbols;

	TABLE(struct known_file) files;
	u64_vec run_addrs;
	struct buffer text;
};

void code_clear(struct code *code);

void code_map(struct code *code, struct address_space *space, pid_t pid,
	      const struct code_map *map);
// Replaces the space with what /proc says, if it says anything.
void code_read_maps(struct code *code, struct address_space *space,
		    struct task_id id);

// Unwinds a stack. Tells whether every frame lay in a mapping.
bool code_place(struct code *code, const struct unwind_request *request,
		struct place *place_out);
