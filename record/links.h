// What the recorder learns of waits, but cannot put into their rows yet. It is
// kept in memory until the journal is read back, and rows refer to it by
// numbers in two labels. A recorder that is killed leaves only those numbers.
#pragma once

#include "model/profile.h"

// Where a wait's holder was. The stack has no names while the program runs.
#define LABEL_HOLDER_STACK "holder_stack"
// The parts of one wait for whichever child exits next. Its holder is known
// only when one does.
#define LABEL_WAIT_NUMBER "wait_number"

// All zeros is an empty one.
struct wait_links {
	// By the number in LABEL_HOLDER_STACK: the stack.
	u32_vec holder_stacks;
	// By the number in LABEL_WAIT_NUMBER: the labels for all its parts, or
	// zero while it has no holder.
	u32_vec wait_labels;
};

void wait_links_clear(struct wait_links *links);

// Each of these two gives a value for its label.
str_id link_holder_stack(struct wait_links *links, struct profile *prof,
			 uint32_t stack);
str_id link_new_wait(struct wait_links *links, struct profile *prof);
// Sets the labels of the wait that they have the number of.
void link_wait_labels(struct wait_links *links, const struct profile *prof,
		      uint32_t labels);

// What a set of labels refers to; zero if nothing.
uint32_t linked_holder_stack(const struct wait_links *links,
			     const struct profile *prof, uint32_t labels);
uint32_t linked_wait_labels(const struct wait_links *links,
			    const struct profile *prof, uint32_t labels);

// Copies the stacks and the labels to another profile, and refers to the copies
// from then on. The stacks' frames are left behind, for the symbolizer to find.
void wait_links_move(struct wait_links *links, const struct profile *from,
		     struct profile *to);
