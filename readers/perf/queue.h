// Puts items in time order, keeping the order of those with equal times.
//
// A file holds each CPU's records in turn, so it is made of long sorted
// runs. They are merged as they stand.
#pragma once

#include "base/vec.h"
#include "readers/perf/item.h"

// How far ahead of its use the queue's memory is asked for.
#define QUEUE_AHEAD_BYTES ((size_t)2048)

struct sorted_run {
	// That of the first item.
	uint64_t time_ns;
	uint64_t serial;
	char *at, *end;
	struct queue_block *block;
};

// All zeros is an empty queue.
struct queue {
	// A heap, earliest first.
	VEC(struct sorted_run *) sorted_runs;
	// The run being written, and the time of its last item.
	struct sorted_run open;
	uint64_t last_ns;
	// What the heap holds of it, if anything.
	struct sorted_run *growing;
	char *room_end;
	// Lists of blocks: those to write in, and those whose items are all
	// out.
	struct queue_block *spare, *spent;
	// The size of all that is held.
	size_t bytes;
};

void queue_clear(struct queue *queue);
// Begins a run, with room for an item of that size.
void queue_break(struct queue *queue, size_t size);

// Adds an item of at most 128 KiB, with its time and size set, for the caller
// to fill in.
static inline void *queue_push(struct queue *queue, uint64_t time_ns,
			       size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (!queue->open.block || time_ns < queue->last_ns ||
	    size > (size_t)(queue->room_end - queue->open.end))
		queue_break(queue, size);

	struct item *item = (struct item *)queue->open.end;

	// The thread that replays items has read this memory before.
	prefetch_to_write(queue->open.end + QUEUE_AHEAD_BYTES,
			  MIN(size, QUEUE_AHEAD_BYTES));
	item->time_ns = queue->last_ns = time_ns;
	item->size = (uint32_t)size;
	queue->open.end += size;
	queue->bytes += size;
	return item;
}

// Takes out the earliest items, while they are no later than `until_ns` and
// more than `keep_bytes` are held. Returns how many, up to `most`. They are
// good until the `spent` list, as it is then or later, has been recycled.
size_t queue_pop(struct queue *queue, uint64_t until_ns, size_t keep_bytes,
		 struct item **items_out, size_t most);
// Takes back a list that was taken from `spent`.
void queue_recycle(struct queue *queue, struct queue_block *spent);
