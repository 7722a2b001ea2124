#include "readers/perf/queue.h"

enum {
	BLOCK_BYTES = 256 * 1024,
};

_Static_assert(sizeof(struct sorted_run) <= CACHE_LINE_BYTES, "one line");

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
	vec_each (run, &queue->sorted_runs) {
		leave_block(queue, (*run)->block);
		free(*run);
	}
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

static void add_run(struct queue *queue)
{
	// It changes at each item, so it shares no line of the CPU's cache with
	// another thread's data.
	struct sorted_run *run = xcalloc_dense(1, CACHE_LINE_BYTES);
	size_t at = queue->sorted_runs.len;

	*run = queue->open;
	run->time_ns = ((const struct item *)run->at)->time_ns;
	run->block->users++;
	vec_push(&queue->sorted_runs, run);

	struct sorted_run **heap = queue->sorted_runs.at;

	for (; at && is_earlier(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = queue->growing = run;
	queue->open.serial++;
}

// Moves what has been written of the open run to the heap.
static void close_run(struct queue *queue)
{
	if (queue->open.at == queue->open.end)
		return;
	if (!queue->growing)
		add_run(queue);
	queue->growing->end = queue->open.at = queue->open.end;
}

void queue_break(struct queue *queue, size_t size)
{
	struct sorted_run *open = &queue->open;

	close_run(queue);
	queue->growing = NULL;
	if (open->block && size <= (size_t)(queue->room_end - open->end))
		return;
	leave_block(queue, open->block);
	open->block = new_block(queue);
	open->at = open->end = open->block->bytes;
	queue->room_end = open->at + BLOCK_BYTES;
}

// Puts a run in place of the top of the heap, and lets it find its level.
static inline void sink(struct queue *queue, struct sorted_run *run)
{
	struct sorted_run **heap = queue->sorted_runs.at;
	const size_t len = queue->sorted_runs.len;
	size_t at = 0;

	for (size_t child = 1; child < len; child = 2 * at + 1) {
		child += child + 1 < len &&
			 is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], run))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = run;
}

// Takes a run's first item, and returns whether it has another.
static inline bool take_first(struct sorted_run *run, struct item **item_out)
{
	struct item *item = (struct item *)run->at;

	*item_out = item;
	run->at += item->size;
	// Each item's size must be read to find the next, and by now they have
	// left the CPU's cache.
	prefetch_bytes(run->at + QUEUE_AHEAD_BYTES,
		       MIN(item->size, QUEUE_AHEAD_BYTES));
	if (run->at == run->end)
		return false;
	run->time_ns = ((const struct item *)run->at)->time_ns;
	return true;
}

// The earliest run has no more items.
static void drop_top(struct queue *queue)
{
	struct sorted_run *ended = queue->sorted_runs.at[0];

	if (--queue->sorted_runs.len)
		sink(queue, queue->sorted_runs.at[queue->sorted_runs.len]);
	if (ended == queue->growing)
		queue->growing = NULL;
	leave_block(queue, ended->block);
	free(ended);
}

size_t queue_pop(struct queue *queue, uint64_t until_ns, size_t keep_bytes,
		 struct item **items_out, size_t most)
{
	size_t count = 0;

	close_run(queue);
	while (count < most && queue->sorted_runs.len &&
	       queue->bytes > keep_bytes &&
	       queue->sorted_runs.at[0]->time_ns <= until_ns) {
		struct sorted_run *run = queue->sorted_runs.at[0];
		const bool has_more = take_first(run, &items_out[count]);

		queue->bytes -= items_out[count++]->size;
		if (has_more)
			sink(queue, run);
		else
			drop_top(queue);
	}
	return count;
}
