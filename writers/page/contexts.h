// What the page knows of a row besides its stack and its time: its event, its
// thread and process, its state, and what is in doubt about it.
#pragma once

#include "analysis/processes.h"
#include "writers/page/page.h"

// What a sample counts for: with all code, and with own code alone.
#define CODE_CHOICES 2

struct page_thread {
	str_id name, process;

	// Not part of the key: the fullest of its command lines.
	str_id command;
};

struct page_context {
	uint32_t event, thread;
	// Its index; for none, the number of processes.
	uint32_t process;
	enum state state;
	uint32_t waits_for_children;
	// A bit for each kind of doubt, and a byte for each choice of code.
	uint32_t doubts;
};

struct page_contexts {
	const struct page *page;
	struct processes processes;
	TABLE(struct page_thread) threads;
	TABLE(struct page_context) all;
	// By context of the profile, one more than its last index in `all`.
	uint32_t *last;
};

struct page_contexts *page_contexts_new(const struct page *page);
void page_contexts_free(struct page_contexts *contexts);

// The index in `all` for a sample that counts for those frames.
uint32_t page_contexts_find(struct page_contexts *contexts, uint32_t context,
			    const struct frame *const leaves[CODE_CHOICES]);
// Adds the contexts, the threads and the processes to the page's data.
void page_contexts_add(const struct page_contexts *contexts);
