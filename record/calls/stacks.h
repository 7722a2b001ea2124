// Keeps the hooks and the wrappers out of the program's stacks.
#pragma once

#include "record/code.h"

// Whether an address is in a hook, or in the stub that leads to one.
bool hooks_hold(const struct live_code *code, const struct address_space *space,
		uint64_t run_addr);
// The stack of such time. It has no callers, whose totals it would swell.
uint32_t hooks_stack(struct profile *prof);
// Puts the true return addresses in place of those that lead to a wrapper.
void hooks_restore_returns(struct live_code *code, struct task_id id,
			   struct unwind_request *request);
