// Two pieces of work at once.
#pragma once

#include <pthread.h>
#include <stddef.h>

// As pthread_create, for a thread that is to work while its parent does.
int thread_start_on_other_cpu(void *(*run)(void *), void *context,
			      pthread_t *thread_out);

struct task {
	void (*run)(void *context);
	void *context;
};

#define NO_TASK ((struct task){ 0 })

static inline void task_run(struct task task)
{
	if (task.run)
		task.run(task.context);
}

// Runs `here` on this thread and `aside` on another, and returns when both are
// done. Neither may change what the other uses, or wait for it. `items` is how
// many things they work on: for a few, one thread does both.
void run_together(size_t items, struct task here, struct task aside);
