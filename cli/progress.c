// A thread draws the line, so that it also shows while a library is busy.
#include "cli/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/escape.h"

// The line must not wrap, or it could not be drawn over.
enum {
	STAGE_BYTES = 50
};

#define REDRAW_NS 200000000L

struct meter {
	pthread_t thread;
	struct progress progress;

	// The lock guards all that follows.
	pthread_mutex_t lock;
	pthread_cond_t ended;
	bool has_ended, has_drawn;
	struct buffer stage;
	uint64_t done, size;
};

static void draw(struct meter *meter, time_t seconds)
{
	char amount[32] = "";

	if (meter->size)
		snprintf(amount, sizeof(amount), ", %.0f%%",
			 100 * MIN((double)meter->done / (double)meter->size,
				   1.0));
	else if (meter->done)
		snprintf(amount, sizeof(amount), ", %" PRIu64 " MB",
			 meter->done >> 20);
	fprintf(stderr, WIPE "profkit: %.*s%s (%jd s)", STAGE_BYTES,
		buffer_text(&meter->stage), amount, (intmax_t)seconds);
	meter->has_drawn = true;
}

static void *keep_drawing(void *context)
{
	struct meter *meter = context;
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);

	const time_t start = next.tv_sec++;

	pthread_mutex_lock(&meter->lock);
	while (!meter->has_ended) {
		if (!pthread_cond_clockwait(&meter->ended, &meter->lock,
					    CLOCK_MONOTONIC, &next))
			continue;
		draw(meter, next.tv_sec - start);
		next.tv_nsec += REDRAW_NS;
		next.tv_sec += next.tv_nsec / (long)NS_PER_SECOND;
		next.tv_nsec %= (long)NS_PER_SECOND;
	}
	pthread_mutex_unlock(&meter->lock);
	return NULL;
}

PRINTF(2, 3)
static void meter_stage(struct meter *meter, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGS(format);

	pthread_mutex_lock(&meter->lock);
	meter->stage.len = 0;
	escape_for_terminal(&meter->stage, text);
	meter->done = 0;
	meter->size = 0;
	pthread_mutex_unlock(&meter->lock);
}

static void begin(void *meter, const char *path, size_t index, size_t count)
{
	if (count > 1)
		meter_stage(meter, "reading file %zu of %zu", index + 1, count);
	else
		meter_stage(meter, "reading %s",
			    strcmp(path, "-") ? path_base(path)
					      : "standard input");
}

static void report(void *context, const char *name, uint64_t done,
		   uint64_t size)
{
	struct meter *meter = context;

	(void)name;
	pthread_mutex_lock(&meter->lock);
	meter->done = done;
	meter->size = size;
	pthread_mutex_unlock(&meter->lock);
}

struct meter *meter_new(const struct options *opts)
{
	if (opts->quiet || !isatty(STDERR_FILENO))
		return NULL;

	AUTO_FREE struct meter *meter = xcalloc(1, sizeof(*meter));

	meter->progress = (struct progress){ begin, report, meter };
	pthread_mutex_init(&meter->lock, NULL);
	pthread_cond_init(&meter->ended, NULL);
	return pthread_create(&meter->thread, NULL, keep_drawing, meter)
		       ? NULL
		       : TAKE(meter);
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	pthread_mutex_lock(&meter->lock);
	meter->has_ended = true;
	pthread_cond_signal(&meter->ended);
	pthread_mutex_unlock(&meter->lock);
	pthread_join(meter->thread, NULL);
	if (meter->has_drawn)
		fputs(WIPE, stderr);
	buffer_clear(&meter->stage);
	free(meter);
}

void meter_begin_stage(void *meter, const char *stage)
{
	meter_stage(meter, "%s", stage);
}

const struct progress *meter_progress(struct meter *meter)
{
	return meter ? &meter->progress : NULL;
}
