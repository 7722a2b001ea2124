#include "base/together.h"

#include <pthread.h>
#include <stdbool.h>

enum {
	// With fewer, a second thread would cost more than it saves.
	ITEMS_TO_SHARE = 2000
};

static void *run_aside(void *context)
{
	const struct task *task = context;

	task->run(task->context);
	return NULL;
}

void run_together(size_t items, struct task here, struct task aside)
{
	pthread_t thread;
	const bool has_thread =
		items >= ITEMS_TO_SHARE &&
		!pthread_create(&thread, NULL, run_aside, &aside);

	here.run(here.context);
	if (has_thread)
		pthread_join(thread, NULL);
	else
		aside.run(aside.context);
}
