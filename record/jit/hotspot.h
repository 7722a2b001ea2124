// Names the code of a running Java virtual machine. HotSpot's perf map comes
// only at its exit, and lacks the methods that it interprets. So the names are
// read from its memory, by the tables of its own layout that it keeps for
// debuggers.
#pragma once

#include "record/proc.h"

struct hotspot;

// The addresses are those of the variables gHotSpotVMStructs and
// gHotSpotVMTypes. Null if the tables lack something that is needed.
struct hotspot *hotspot_new(struct task_id id, uint64_t structs_addr,
			    uint64_t types_addr);
void hotspot_free(struct hotspot *vm);

enum hotspot_code {
	HOTSPOT_UNKNOWN,
	HOTSPOT_STUB,
	HOTSPOT_INTERPRETER,
	HOTSPOT_COMPILED,
};

// For compiled code it also gives the address of the method.
enum hotspot_code hotspot_code_at(const struct hotspot *vm, struct task_id id,
				  uint64_t run_addr, uint64_t *method_out);
// Replaces the buffer's contents with "package.Class.method". False if there is
// no method at that address.
bool hotspot_method_name(const struct hotspot *vm, struct task_id id,
			 uint64_t method, struct buffer *name_out);

// An interpreter's frame has its method's address so far below its frame
// pointer.
enum {
	HOTSPOT_METHOD_SLOT = 24
};
