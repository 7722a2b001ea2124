// Names a script's functions while they run, and folds their runtime's frames
// away. Runtimes reuse addresses, so a name that is sought afterwards may be
// that of other code.
#pragma once

#include "record/live.h"
#include "record/proc.h"

struct jit;

// With `sets_switches` it changes this process's environment, for a command
// that is about to be started. The profile and the symbols are borrowed.
struct jit *jit_new(struct profile *prof, const struct live_symbols *symbols,
		    bool sets_switches);
// It removes the files that the switches made runtimes write.
void jit_free(struct jit *jit);

bool jit_has_set_switches(const struct jit *jit);

// Each new process and thread must be told of. The parent may be unknown.
void jit_add_process(struct jit *jit, pid_t pid, pid_t parent);
void jit_add_thread(struct jit *jit, struct task_id id);

// Before a stack's frames are named: catches up with the thread's process.
void jit_follow(struct jit *jit, struct task_id id,
		const struct address_space *space);

// One frame of generated code in that stack.
struct jit_frame {
	uint32_t module;
	uint64_t run_addr;
	// Zero if it is unknown.
	uint64_t frame_pointer;
};

// A named location for it; zero if its runtime does not say.
uint32_t jit_locate(struct jit *jit, struct task_id id,
		    const struct unwind_request *request,
		    struct jit_frame frame);

// Whether a stack is a runtime's, with no script's function on it.
bool jit_is_runtimes_own(struct jit *jit, uint32_t stack);
// Takes the runtimes' own frames out of the rows' stacks.
void jit_fold_rows(struct jit *jit);
