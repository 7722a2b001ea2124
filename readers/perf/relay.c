#include "readers/perf/relay.h"

void relay_init(struct relay *relay)
{
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->changed, NULL);
}

void relay_clear(struct relay *relay)
{
	pthread_cond_destroy(&relay->changed);
	pthread_mutex_destroy(&relay->lock);
}

struct batch *relay_batch_to_fill(struct relay *relay)
{
	return &relay->batches[relay->sent % RELAY_BATCHES];
}

// With the lock held.
static void wait_for_backlog(struct relay *relay, size_t most)
{
	while (relay->sent - relay->done > most)
		pthread_cond_wait(&relay->changed, &relay->lock);
}

void relay_send(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->sent++;
	pthread_cond_signal(&relay->changed);
	// Waking a thread is slow, so a full ring is left to half empty.
	if (relay->sent - relay->done == RELAY_BATCHES)
		wait_for_backlog(relay, RELAY_BATCHES / 2);
	pthread_mutex_unlock(&relay->lock);
}

void relay_drain(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	wait_for_backlog(relay, 0);
	pthread_mutex_unlock(&relay->lock);
}

void relay_close(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->is_closed = true;
	pthread_cond_signal(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
}

const struct batch *relay_receive(struct relay *relay)
{
	const struct batch *batch = NULL;

	pthread_mutex_lock(&relay->lock);
	while (relay->done == relay->sent && !relay->is_closed)
		pthread_cond_wait(&relay->changed, &relay->lock);
	if (relay->done < relay->sent)
		batch = &relay->batches[relay->done % RELAY_BATCHES];
	pthread_mutex_unlock(&relay->lock);
	return batch;
}

void relay_release(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	if (relay->sent - ++relay->done <= RELAY_BATCHES / 2)
		pthread_cond_signal(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
}
