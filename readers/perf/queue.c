#include "readers/perf/queue.h"

enum {
	BLOCK_BYTES = 256 * 1024
};

struct queue_block {
	struct queue_block *next;
	// The runs that lie in it.
	size_t users;
	_Alignas(uint64_t) char bytes[BLOCK_BYTES];
};

static struct queue_block *new_block(struct queue *queue)
{
	struct queue_block *block = queue->spare;

	if (block)
		queue->spare = block->next;
	else
		block = xrealloc(NULL, 1, sizeof(*block));
	block->users = 1;
	return block;
}

static void leave_block(struct queue *queue, struct queue_block *block)
{
	if (!block || --block->users)
		return;
	block->next = queue->spent;
	queue->spent = block;
}

void queue_recycle(struct queue *queue, struct queue_block *spent)
{
	while (spent) {
		struct queue_block *block = spent;

		spent = block->next;
		block->next = queue->spare;
		queue->spare = block;
	}
}

void queue_clear(struct queue *queue)
{
	leave_block(queue, queue->open.block);
	vec_each (run, &queue->sorted_runs)
		leave_block(queue, run->block);
	vec_clear(&queue->sorted_runs);
	queue_recycle(queue, queue->spent);
	while (queue->spare) {
		struct queue_block *block = queue->spare;

		queue->spare = block->next;
		free(block);
	}
	*queue = (struct queue){ 0 };
}

static bool is_earlier(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->time_ns < b->time_ns ||
	       (a->time_ns == b->time_ns && a->serial < b->serial);
}

// Moves what has been written of the open run to the heap.
static void close_run(struct queue *queue)
{
	struct sorted_run *open = &queue->open;
	size_t at = queue->sorted_runs.len;

	if (open->at == open->end)
		return;
	open->time_ns = ((const struct item *)open->at)->time_ns;
	open->block->users++;
	vec_push(&queue->sorted_runs, *open);

	struct sorted_run *heap = queue->sorted_runs.at;

	for (; at && is_earlier(open, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = *open;
	open->at = open->end;
	open->serial++;
}

void queue_break(struct queue *queue, size_t size)
{
	struct sorted_run *open = &queue->open;

	close_run(queue);
	if (open->block && size <= (size_t)(queue->room_end - open->end))
		return;
	leave_block(queue, open->block);
	open->block = new_block(queue);
	open->at = open->end = open->block->bytes;
	queue->room_end = open->at + BLOCK_BYTES;
}

// Makes `sinking` the top of the heap, and lets it find its place.
static void sink(struct queue *queue, struct sorted_run sinking)
{
	struct sorted_run *heap = queue->sorted_runs.at;
	const size_t len = queue->sorted_runs.len;
	size_t at = 0;

	for (size_t child = 1; child < len; child = 2 * at + 1) {
		child += child + 1 < len &&
			 is_earlier(&heap[child + 1], &heap[child]);
		if (!is_earlier(&heap[child], &sinking))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = sinking;
}

const struct item *queue_pop(struct queue *queue, uint64_t until_ns)
{
	close_run(queue);
	if (!queue->sorted_runs.len ||
	    queue->sorted_runs.at->time_ns > until_ns)
		return NULL;

	struct sorted_run top = queue->sorted_runs.at[0];
	const struct item *item = (const struct item *)top.at;

	queue->bytes -= item->size;
	top.at += item->size;
	if (top.at < top.end) {
		top.time_ns = ((const struct item *)top.at)->time_ns;
		// Items are much of a size, so this is a few items on.
		prefetch(top.at +
			 MIN(4 * (ptrdiff_t)item->size, top.end - top.at));
	} else {
		leave_block(queue, top.block);
		top = queue->sorted_runs.at[--queue->sorted_runs.len];
	}
	sink(queue, top);
	return item;
}
