// Which process started which, and what each is called.
#pragma once

#include "analysis/keys.h"

struct process {
	uint64_t id, run;

	// Not part of the key. One more than its parent's index, or zero.
	uint32_t parent;
	// A context of the program that it ran longest, other than the one that
	// it was forked from. Zero if only its children tell of it.
	uint32_t context;
	// "NAME:PID".
	str_id name;
	bool has_children;
};

// All zeros is an empty one.
struct processes {
	TABLE(struct process) all;
};

// The links are labels on the processes' own rows, so a selection may lose
// some. Give the profile as it was before that.
struct processes processes_of(const struct profile *prof);
void processes_clear(struct processes *processes);

// The process of a context in that profile or in a view of it; null if none.
const struct process *process_of(const struct processes *processes,
				 const struct profile *prof,
				 const struct context *context);

static inline const struct process *
process_parent(const struct processes *processes, const struct process *child)
{
	return child->parent ? &processes->all.at[child->parent - 1] : NULL;
}

// Whether a context is a process's wait for its own descendants, whose rows
// stand for the same time.
bool process_waits_for_children(const struct processes *processes,
				const struct profile *prof,
				const struct context *context);

// A view without those waits, for the caller to free.
struct profile *processes_drop_waits(const struct processes *processes,
				     const struct profile *base);
