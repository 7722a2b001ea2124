// A sample's registers, renumbered for the unwinder.
#pragma once

#include "model/unwinder.h"
#include "readers/perf/header.h"
#include "readers/perf/item.h"

// As perf_read_registers. `perf record -g` on aarch64 saves only the link
// register, which is set although this then returns false.
bool registers_read(const struct header *header, const struct sample *sample,
		    struct unwind_request *request_out);
