#include "base/together.h"

#include <sched.h>

#include "base/base.h"

enum {
	// With fewer, a second thread would cost more than it saves.
	ITEMS_TO_SHARE = 2000,
	// The usual 8 MiB would count against `ulimit -d` and `ulimit -v`.
	STACK_BYTES = 1 << 20,
};

// Linux tends to start a thread on its parent's CPU, where one of the two waits
// for milliseconds while another CPU is idle. Once started it may go anywhere.
int thread_start_on_other_cpu(void *(*run)(void *), void *context,
			      pthread_t *thread_out)
{
	const int here = sched_getcpu();
	cpu_set_t allowed;
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	const int error = pthread_create(thread_out, &attributes, run, context);

	pthread_attr_destroy(&attributes);
	if (error || here < 0 ||
	    sched_getaffinity(0, sizeof(allowed), &allowed))
		return error;

	cpu_set_t others = allowed;

	CPU_CLR((size_t)here, &others);
	pthread_setaffinity_np(*thread_out, sizeof(others), &others);
	pthread_setaffinity_np(*thread_out, sizeof(allowed), &allowed);
	return 0;
}

static void *run_aside(void *context)
{
	heap_prepare_thread();
	task_run(*(const struct task *)context);
	return NULL;
}

void run_together(size_t items, struct task here, struct task aside)
{
	pthread_t thread;
	const bool has_thread =
		items >= ITEMS_TO_SHARE &&
		!thread_start_on_other_cpu(run_aside, &aside, &thread);

	task_run(here);
	if (has_thread)
		pthread_join(thread, NULL);
	else
		task_run(aside);
}
