/* rebuild_cache holds cache_lock while qsort works for it, and update_cache
 * waits for that lock throughout. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
	WORDS = 20000,
	ROUNDS = 200
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static char words[WORDS][8];

static void *rebuild_cache(void *unused)
{
	pthread_mutex_lock(&cache_lock);
	pthread_barrier_wait(&locked);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < WORDS; i++)
			memset(words[i], 1 + i * 7919 % 251, 7);
		qsort(words, WORDS, sizeof(*words),
		      (int (*)(const void *, const void *))strcmp);
	}
	pthread_mutex_unlock(&cache_lock);
	return unused;
}

__attribute__((noinline)) static void update_cache(void)
{
	pthread_mutex_lock(&cache_lock);
	words[0][0] = 0;
	pthread_mutex_unlock(&cache_lock);
}

int main(void)
{
	pthread_t rebuilder;

	pthread_barrier_init(&locked, NULL, 2);
	pthread_create(&rebuilder, NULL, rebuild_cache, NULL);
	pthread_barrier_wait(&locked);
	update_cache();
	return pthread_join(rebuilder, NULL);
}
