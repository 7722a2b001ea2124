// The events of a recording: how each lays out its records, and what it is.
#pragma once

#include "model/perf_records.h"

// What an event's samples tell about elapsed time.
enum event_role {
	ROLE_NONE,
	// Where running threads are: one clock, or failing that, cycles.
	ROLE_RUNNING,
	// The stack at which a thread gives up the CPU.
	ROLE_SWITCH,
	// A wait, with its length as the period.
	ROLE_OFF_CPU,
};

struct attr {
	uint64_t config, sample_period, flags;
	struct sample_layout layout;
	// The period that was asked for; zero where the kernel varies it.
	uint64_t period;
	uint32_t type;
	// The depth at which the kernel ends a callchain.
	uint32_t max_stack;
	// In the set's `names`; zero where the file gives none.
	str_id name;
	enum event_role role;
	// The profile's event, or zero before the first sample.
	uint32_t event;
};

struct attr_id {
	uint64_t id;
	uint32_t attr;
};

// A name that the file gives to whatever has this type and config.
struct config_name {
	uint64_t type, config;
	str_id name;
};

// All zeros is an empty set.
struct attrs {
	VEC(struct attr) list;
	TABLE(struct attr_id) ids;
	TABLE(struct config_name) config_names;
	struct strings names;
	// For each of `names`, how many events were called so.
	u32_vec name_uses;
	// How many of the list have their role.
	size_t with_roles;
	// That of the clock with ROLE_RUNNING; zero without one.
	uint64_t clock_period_ns;
	bool has_clock, has_monotonic_times, has_off_cpu, has_switch_records;
	// Some event needs one of the processor's few counters.
	bool may_multiplex;
	// Some event's newest records replace its oldest.
	bool overwrites;
	uint32_t stack_copy_bytes;
};

#define ATTR_NONE TABLE_NONE

void attrs_clear(struct attrs *attrs);
// Adds a perf_event_attr of any size, which fills `in`.
void attrs_add(struct attrs *attrs, struct cursor in);
// Gives the newest attribute the ids that fill `in`.
void attrs_add_ids(struct attrs *attrs, struct cursor in);
// The index of the attribute with that id, or ATTR_NONE.
uint32_t attrs_find(const struct attrs *attrs, uint64_t id);
// Ignores ATTR_NONE.
void attrs_name(struct attrs *attrs, uint32_t attr, struct span name);
void attrs_name_config(struct attrs *attrs, uint64_t type, uint64_t config,
		       struct span name);
// Gives new attributes their roles, once their names have had time to arrive.
void attrs_assign_roles(struct attrs *attrs);
// Gives the attribute an event of its own in the profile.
void attrs_make_event(struct attrs *attrs, struct attr *attr,
		      struct profile *prof);
bool attrs_exclude_kernel(const struct attrs *attrs);

static inline bool attr_is_clock(const struct attr *attr)
{
	return attr->type == TYPE_SOFTWARE &&
	       attr->config <= SOFTWARE_TASK_CLOCK;
}
