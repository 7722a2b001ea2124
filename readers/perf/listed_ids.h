// perf takes the build ids in a file's header from the mapped paths, once the
// recording is over. By then a path may lead to another file than the one that
// ran: it was rebuilt, or the program was in a container.
#pragma once

#include "model/unwinder.h"
#include "readers/perf/header.h"

// Set the first three members, for a recording that was made on this machine.
// All zeros doubts nothing.
struct listed_ids {
	struct header *header;
	const struct unwinder *unwinder;
	// When the recording ended, since 1970.
	uint64_t recorded_ns;

	TABLE(struct listed_file) files;
};

void listed_ids_clear(struct listed_ids *ids);
// Takes a module's listed id away if that is the id of another file than the
// one that was mapped at that time, and returns whether it did.
bool listed_id_withdraw(struct listed_ids *ids, const struct profile *prof,
			uint64_t time_ns, struct module *module);
