// Passes batches of items from the thread that reads a recording to the one
// that replays it. The batches go round in a ring, so the reader is never far
// ahead.
#pragma once

#include <pthread.h>

#include "readers/perf/item.h"

enum {
	BATCH_ITEMS = 4096,
	RELAY_BATCHES = 8
};

struct batch {
	size_t count;
	struct item *items[BATCH_ITEMS];
	// The queue's memory that is free once the batch has been replayed.
	struct queue_block *spent;
};

struct relay {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	// How many batches were sent, and how many of them are done with.
	size_t sent, done;
	bool is_closed;
	struct batch batches[RELAY_BATCHES];
};

// For a relay that is all zeros.
void relay_init(struct relay *relay);
void relay_clear(struct relay *relay);

// The sender's side. The batch to fill is as it was when it was last sent.
struct batch *relay_batch_to_fill(struct relay *relay);
// Waits until the next batch is free to fill.
void relay_send(struct relay *relay);
// Waits until the receiver is idle, which it stays until the next send.
void relay_drain(struct relay *relay);
void relay_close(struct relay *relay);

// The receiver's side. Waits for a batch; null once there will be no more.
const struct batch *relay_receive(struct relay *relay);
void relay_release(struct relay *relay);
