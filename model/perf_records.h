// Decodes the records of the kernel's perf events, from a perf.data or live.
// Each function leaves its cursor failed if the record is too short.
#pragma once

#include "base/cursor.h"
#include "model/mapped.h"
#include "model/perf_format.h"
#include "model/unwinder.h"

// The members of a perf_event_attr that say which fields a sample has.
struct sample_layout {
	uint64_t sample_type, read_format, branch_sample_type, user_registers;
};

// The ABI word of a sample's registers.
enum registers_abi {
	ABI_NONE,
	ABI_32_BIT,
	ABI_64_BIT,
};

enum {
	BRANCH_BYTES = 24
};

// A field that is absent is zero or empty, or -1 for the ids of the thread. The
// spans point into the record.
struct sample_fields {
	uint64_t ip, time_ns, period;
	// How long the counters have been enabled, and how long of that they
	// were counting.
	uint64_t enabled_ns, running_ns;
	int32_t pid, tid;
	uint16_t abi;
	// Only branches that form a call stack are given.
	struct span counters, chain, raw, branches, registers, stack;
};

void perf_read_sample(struct cursor *in, const struct sample_layout *layout,
		      struct sample_fields *fields_out);
// Takes the next of a sample's counters. Its id is zero if it has none.
void perf_read_counter(struct cursor *in, uint64_t read_format,
		       uint64_t *value_out, uint64_t *id_out);
// Sets the machine, the pc and the registers; false if the pc or the stack
// pointer is not among them. `family` is the 64-bit machine that recorded them.
// A 32-bit program gets MACHINE_OTHER and the pc alone.
bool perf_read_registers(struct cursor in, enum machine family, uint64_t mask,
			 uint16_t abi, struct unwind_request *request_out);

// The body of a FORK or an EXIT.
struct task_ids {
	int32_t pid, parent_pid, tid, parent_tid;
};

struct task_ids perf_read_task_ids(struct cursor *in);

// The body of an MMAP or an MMAP2, which adds a build id or an inode.
struct mmap_record {
	int32_t pid, tid;
	struct mapped_code code;
	struct span build_id;
};

struct mmap_record perf_read_mmap(struct cursor *in, uint32_t type,
				  uint16_t misc);
