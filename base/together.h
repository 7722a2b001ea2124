// Two pieces of work at once.
#pragma once

struct task {
	void (*run)(void *context);
	void *context;
};

// Runs `here` on this thread and `aside` on another, and returns when both are
// done. Neither may change what the other uses, or wait for it.
void run_together(struct task here, struct task aside);
