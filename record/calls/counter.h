// The recorder's side of `record --calls`: it owns the arena, answers the
// library's questions, and makes rows of what the threads have counted.
#pragma once

#include "record/code.h"

struct call_counter;

// All three are borrowed.
MUST_CHECK struct error *call_counter_new(const struct call_request *request,
					  struct live_code *code,
					  struct run_account *run,
					  struct call_counter **counter_out);
void call_counter_free(struct call_counter *counter);

// The arena's, for the library's folder to link to.
int call_counter_fd(const struct call_counter *counter);
// Notes what a thread's other rows now say of it.
void call_counter_label(struct call_counter *counter, pid_t tid, str_id thread,
			uint32_t labels);
// Takes on the files that processes have mapped since, for which they may be
// waiting.
void call_counter_answer(struct call_counter *counter);
// Adds the rows of the threads that have ended.
void call_counter_collect(struct call_counter *counter);
// Adds all other rows, and the run's facts. The caller clears the list.
unwrapped_vec call_counter_finish(struct call_counter *counter);
