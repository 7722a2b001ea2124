// The loops in which a stripped OpenMP or MPI runtime waits without sleeping.
#pragma once

#include "model/runtime.h"
#include "symbolize/find/binary.h"

// Whether code without a symbol, in a module of that runtime, is such a loop.
bool is_spin_wait(struct binary *binary, enum runtime_module runtime,
		  uint64_t link_addr);
