// The code that recorded processes have mapped, and stacks in terms of it.
#pragma once

#include "record/account.h"
#include "record/jit/jit.h"

struct known_file {
	uint64_t inode;
	str_id path;

	// Not part of the key.
	uint32_t module;
	// A change in either means that it was overwritten.
	uint64_t mtime_ns, size;
};

// Where a stack once went on past its copy, and the callers that were found
// there.
struct known_callers {
	// A hash of the process, the last frame and the first address that was
	// read.
	uint64_t place;
	// Not part of the key.
	uint32_t stack;
};

// Set the first two members; the rest start as zeros.
struct live_code {
	struct profile *prof;
	const struct live_symbols *symbols;

	// The path of the preloaded library, whose frames are left out.
	str_id preloaded;
	// That library also counts calls.
	bool has_hooks;
	// Null unless scripts are named.
	struct jit *jit;
	TABLE(struct known_file) files;
	TABLE(struct known_callers) callers;
	uint64_t copied_bytes;
	u64_vec run_addrs, frame_pointers;
	struct buffer text, restored_stack;
};

struct unwound_stack {
	uint32_t stack;
	enum unwind unwind;
	bool all_mapped;
	// A hash of what had to be read from the live stack, past the end of
	// the copy; zero if nothing.
	uint64_t read_later;
	// If so, how many frames the copy gave, and where it ended, as in
	// known_callers.
	size_t copied;
	uint64_t place;
};

void live_code_clear(struct live_code *code);

// The module of a file that a process has mapped, or had.
uint32_t live_code_file(struct live_code *code, struct task_id id,
			const struct mapped_code *map);
void live_code_map(struct live_code *code, struct address_space *space,
		   struct task_id id, const struct mapped_code *map);
// Replaces the space with what /proc says, if it says anything.
void live_code_read_maps(struct live_code *code, struct address_space *space,
			 struct task_id id);

struct unwound_stack live_code_unwind(struct live_code *code, struct task_id id,
				      struct unwind_request request);
