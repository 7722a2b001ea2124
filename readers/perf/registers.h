// A sample's registers, renumbered for the unwinder.
#pragma once

#include "model/unwinder.h"
#include "readers/perf/header.h"
#include "readers/perf/item.h"

// Sets the machine, the pc and the registers; false if the pc or the stack
// pointer is not among them. MACHINE_OTHER comes with the pc alone.
bool registers_read(const struct header *header, const struct sample *sample,
		    struct unwind_request *request_out);
// The same for the link register alone, which `perf record -g` saves on
// aarch64.
bool registers_read_link(const struct header *header,
			 const struct sample *sample,
			 struct unwind_request *request_out);
