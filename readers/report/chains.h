// The call chains that perf draws below a row, as far as they tell the stacks
// of that row's own samples.
#pragma once

#include "model/profile.h"

// A row. Shares are in percent of the event.
struct chain_owner {
	// That of the function, if it is a clone. Zero for an address.
	str_id name;
	uint32_t location;
	double self, total;
	// Its chains' nodes.
	uint32_t first, end;
};

struct chain_part {
	uint32_t stack;
	bool is_cut;
	double share;
};

typedef VEC(struct chain_part) chain_part_vec;

// Those of one event. Set `prof`; the rest start as zeros.
struct chains {
	struct profile *prof;
	// perf then leaves the first name out of a row's only chain.
	bool is_sorted_by_symbol;
	VEC(struct chain_owner) owners;

	VEC(struct chain_node) nodes;
	// The last node of each branch that may go on, outermost first.
	u32_vec open;
	// By the id of a name, the location of the first row that has it.
	u32_vec locations;
	bool is_relative, starts_at_root;
};

void chains_clear(struct chains *chains);

void chains_add_owner(struct chains *chains, struct chain_owner owner);
// Takes a line below the last owner. False if it is no part of a drawing.
bool chains_add_line(struct chains *chains, struct span line);
// Once all lines are in: finds out how the chains were drawn.
void chains_settle(struct chains *chains, bool has_children);

// Replaces the vector's contents with the stacks of an owner's own share.
MUST_CHECK struct error *chains_divide(struct chains *chains,
				       const struct chain_owner *owner,
				       chain_part_vec *parts_out);

// A symbol without the mark of inlining; empty if it is only an address.
struct span chain_symbol(struct span text, bool *is_inlined_out);
