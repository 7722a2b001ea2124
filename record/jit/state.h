// What the parts of record/jit/ share.
#pragma once

#include "model/scripts.h"
#include "record/jit/hotspot.h"
#include "record/jit/jit.h"

// What was read from a process is believed for this long.
#define FRESH_NS NS_PER_SECOND

// What a virtual machine has at an address: code, or a method.
struct vm_entry {
	uint64_t run_addr;

	// Not part of the key.
	uint64_t read_ns, method;
	enum hotspot_code code;
	uint32_t frame;
};

struct jit_process {
	pid_t pid;
	struct jit_process *parent;
	// The module that does its runtime's work; zero if it has none.
	uint32_t runtime;
	// Whether any stack of it was seen, and whether its files are wanted.
	bool was_seen, keeps_files;
	// Its map so far. In place of a module, each range has its symbol.
	struct address_space names;
	uint64_t map_bytes;
	bool is_map_current;
	// When its logs were last removed.
	uint64_t swept_ns;

	struct hotspot *vm;
	bool has_sought_vm;
	TABLE(struct vm_entry) entries;
};

struct process_entry {
	intptr_t pid;

	// Not part of the key.
	struct jit_process *process;
};

struct jit {
	struct profile *prof;
	const struct live_symbols *symbols;
	bool has_set_switches, has_named_python;
	// As switches_set returns it.
	uint32_t asked;
	// Since 1970, by the coarse clock that files are stamped with.
	uint64_t start_ns;

	VEC(struct jit_process *) processes;
	TABLE(struct process_entry) by_pid;
	// The symbols of all maps, and the folders that may hold logs.
	struct strings texts, folders;
	// By module: an enum language.
	VEC(uint8_t) languages;
	// By stack: what it is folded to, or zero until that is needed.
	u32_vec folded;
	struct buffer text;
};

enum language jit_language_of(struct jit *jit, uint32_t module);
// It holds null for an unknown process, and is good until the next call.
struct jit_process **jit_process_slot(struct jit *jit, pid_t pid);
// The mapping of the library that is a virtual machine, or else the first of
// any part of a runtime; null if none.
const struct mapping *jit_find_runtime(struct jit *jit,
				       const struct address_space *space);
void jit_sweep_logs_if_due(struct jit *jit, struct jit_process *process,
			   struct task_id id);
// What stands for a runtime's own work, in its module or in a stub that it
// made.
uint32_t jit_runtime_location(struct jit *jit, uint32_t module);
