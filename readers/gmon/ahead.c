#include "readers/gmon/ahead.h"

#include <pthread.h>

#include "base/file.h"
#include "base/together.h"
#include "readers/reader.h"

enum {
	SLOTS = 6
};

struct slot {
	struct gmon_input input;
	bool is_ready, is_loaded;
};

// Path number N goes into slot N % SLOTS. The lock guards the counts,
// `is_ending` and each `is_ready`.
struct gmon_ahead {
	const char *const *paths;
	size_t count;
	// How many paths a thread has begun on, and the caller is done with.
	size_t claimed, released;
	// Whether the caller holds the path after those.
	bool is_held;
	bool has_helper, is_ending;
	pthread_t helper;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct slot slots[SLOTS];
};

static bool load(const char *path, struct gmon_input *input)
{
	AUTO(source_free) struct source *src = NULL;

	if (!strcmp(path, "-") || !file_is_regular(path))
		return false;

	AUTO(error_free) struct error *err = source_open(path, NULL, &src);

	if (err || !gmon_has_magic(source_peek(src, READER_HEAD_BYTES)))
		return false;
	err = gmon_input_load(input, src);
	return !err;
}

// With the lock held: loads a file if one is due, or else waits for a change.
static void work_or_wait(struct gmon_ahead *ahead)
{
	const size_t index = ahead->claimed;
	struct slot *slot = &ahead->slots[index % SLOTS];

	if (index == MIN(ahead->count, ahead->released + SLOTS)) {
		pthread_cond_wait(&ahead->changed, &ahead->lock);
		return;
	}
	ahead->claimed++;
	pthread_mutex_unlock(&ahead->lock);
	slot->is_loaded = load(ahead->paths[index], &slot->input);
	pthread_mutex_lock(&ahead->lock);
	slot->is_ready = true;
	pthread_cond_broadcast(&ahead->changed);
}

static void *help(void *context)
{
	struct gmon_ahead *ahead = context;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->is_ending)
		work_or_wait(ahead);
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

struct gmon_ahead *gmon_ahead_new(const char *const *paths, size_t count)
{
	struct gmon_ahead *ahead = xcalloc(1, sizeof(*ahead));

	ahead->paths = paths;
	ahead->count = count;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	// Without a helper, the caller loads every file.
	ahead->has_helper =
		!thread_start_on_other_cpu(help, ahead, &ahead->helper);
	return ahead;
}

void gmon_ahead_free(struct gmon_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->is_ending = true;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	if (ahead->has_helper)
		pthread_join(ahead->helper, NULL);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	for (size_t i = 0; i < SLOTS; i++)
		gmon_input_clear(&ahead->slots[i].input);
	free(ahead);
}

const struct gmon_input *gmon_ahead_next(struct gmon_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	if (ahead->is_held) {
		ahead->slots[ahead->released++ % SLOTS].is_ready = false;
		pthread_cond_broadcast(&ahead->changed);
	}
	ahead->is_held = true;

	const struct slot *slot = &ahead->slots[ahead->released % SLOTS];

	while (!slot->is_ready)
		work_or_wait(ahead);
	pthread_mutex_unlock(&ahead->lock);
	return slot->is_loaded ? &slot->input : NULL;
}
