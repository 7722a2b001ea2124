// Shares the time of a thread's short waits among those that a poll saw.
#pragma once

#include "record/account.h"

// The pool for a wait of that length.
struct wait_pool *short_waits_pool(struct thread_account *account, uint64_t ns);
// Moves the pools' time to `long_waits`. Unless `closing`, that of a pool in
// which nothing was seen is held back until it is overdue.
void short_waits_share(struct thread_account *account, bool closing);
