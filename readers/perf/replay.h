// Plays a recording's items in time order, and adds its samples to the profile.
#pragma once

#include "readers/perf/header.h"
#include "readers/perf/item.h"
#include "readers/reader.h"

struct replay;

// What is known of the file from outside it.
struct file_origin {
	uint32_t run;
	// As in struct module.
	uint64_t recorded_ns;
	str_id beside;
};

// The reading and the header are borrowed.
struct replay *replay_new(struct reading *reading, struct header *header,
			  struct file_origin origin);
void replay_free(struct replay *replay);
DEFINE_AUTO(struct replay, replay_free)

// Whether the replay has a use for records of the type.
bool replay_wants(uint32_t type);
void replay_items(struct replay *replay, struct item *const *items,
		  size_t count);
// Ends the threads that still run, and leaves the run's facts.
MUST_CHECK struct error *replay_finish(struct replay *replay);
