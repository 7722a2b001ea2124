// What lies at an address: turns a recording's maps into the profile's modules.
#pragma once

#include "readers/perf/header.h"
#include "readers/perf/item.h"
#include "readers/perf/listed_ids.h"
#include "readers/perf/reuse.h"
#include "readers/perf/tasks.h"

// Set the first six members; the rest start as zeros.
struct maps {
	struct tasks *tasks;
	struct header *header;
	// May be null.
	const struct unwinder *unwinder;
	// What each module is told about the file; see struct module.
	uint64_t recorded_ns;
	str_id beside;
	struct listed_ids listed_ids;

	// The kernel's own text, and the modules and programs loaded into it.
	struct mapping kernel_text;
	struct address_space kernel_extras;
	// No space with an older version has seen the kernel, and the JITs'
	// code, as they are now.
	uint64_t shared_version;
	// The modules that were made with no build id.
	TABLE(uint32_t) without_build_id;
	struct jit_reuse reuse;
	// The module of what no map holds, once there is one.
	uint32_t unmapped;
};

void maps_clear(struct maps *maps);
// Each reads a side-band record's body. If the cursor fails, nothing has
// changed.
void maps_read_mmap(struct maps *maps, const struct item *item,
		    struct cursor *in);
void maps_read_ksymbol(struct maps *maps, struct cursor *in);
// Gives modules the build ids that a pipe sent after their maps.
void maps_finish(struct maps *maps);

// Brings the JITs' code up to the time of a sample.
static inline void maps_advance(struct maps *maps, uint64_t time_ns)
{
	if (time_ns >= maps->reuse.next_ns &&
	    jit_reuse_advance(&maps->reuse, time_ns))
		maps->shared_version = ++maps->tasks->last_version;
}

// Differs whenever maps_add_leaf might answer differently.
static inline uint64_t maps_version(struct maps *maps, struct space *space)
{
	if (space->version < maps->shared_version)
		space->version = ++maps->tasks->last_version;
	return space->version;
}

// Puts the code at a run-time address on top of the trace's callers.
void maps_add_leaf(struct maps *maps, struct space *space, enum cpu_mode mode,
		   uint64_t run_addr, struct sample_stack *trace);
bool maps_is_in_loader(const struct maps *maps, const struct space *space,
		       uint64_t run_addr);
