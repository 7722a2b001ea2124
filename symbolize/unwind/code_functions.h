// A module's functions, and where each of them can pass control.
#pragma once

#include "model/code.h"
#include "symbolize/code/jumps.h"
#include "symbolize/code/processor.h"
#include "symbolize/find/binary.h"

// How far a way from a return address to the next frame has got. A walk of the
// frame pointers passes over one call, if the next frame has set no pointer.
enum leg {
	LEG_JUMPS_ONLY,
	LEG_BEFORE_CALL,
	LEG_AFTER_CALL,
	LEG_COUNT,
};

struct code_function {
	// Null for the one that stands for all of a module's unnamed code.
	const struct symbol *symbol;
	struct code_module *module;
	// The compiler's parts and clones of a function share this.
	uint64_t origin;
	// The profile's function, if the input gave it a name.
	uint32_t given;
	bool is_stub, is_system;

	// Ask the functions below.
	function_exit_vec exits;
	uint64_t fp_from;
	enum function_jumps jumps;
	bool has_exits, is_judged, is_minor;

	// Left to links.c: its last search, and its node there in each leg.
	uint32_t search, nodes[LEG_COUNT];
};

typedef VEC(struct code_function *) code_function_vec;

struct exported_name {
	uint64_t hash;
	const struct symbol *symbol;
};

struct code_module {
	uint32_t index;
	// Null unless its code can be read.
	struct binary *binary;
	// Where a static program's C library starts; zero for none.
	uint64_t libc_addr;
	bool is_opened;
	// It is the C library or its like; it is any library of the system's.
	bool is_system, is_installed;
	// It is not searched from end to end.
	bool is_large;

	// By symbol, and last the unnamed code.
	struct code_function **functions;
	VEC(struct exported_name) names;
	// By entry of the GOT: what stands in for a stub of the PLT.
	struct got_stub *got_stubs;
	bool *is_pointed_to;
	code_function_vec passers[LEG_COUNT];
	bool has_passers[LEG_COUNT];
};

// It leaves the binary alone.
void code_module_clear(struct code_module *module);
// Null if the binary's code cannot be decoded.
const struct processor *code_processor(const struct binary *binary);
// Null unless the GOT has such an entry, and it tells where it leads.
const struct got_entry *code_got_entry(struct code_module *module,
				       uint64_t link_addr);

// The address may also be that of an entry of the GOT.
struct code_function *code_function_at(struct code_module *module,
				       uint64_t link_addr);
// The module's function that a stub of the PLT can lead to, or null.
struct code_function *code_function_for(struct code_module *module,
					const struct code_function *stub);
const function_exit_vec *code_exits(struct code_function *function);
bool code_has_jumps(struct code_function *function);
// Whether the frame pointer is the function's own at that address; anywhere, if
// that is zero.
bool code_has_frame(struct code_function *function, uint64_t link_addr);
// Thunks, stubs and the system's inner functions are not missed.
bool code_is_minor(struct code_function *function);
bool code_is_pointed_to(const struct code_function *function);

// The leg of a way after it takes that exit; LEG_COUNT if it cannot take it.
enum leg code_leg_after(struct code_function *function,
			const struct function_exit *exit, enum leg leg);
// False only if no way goes on through it in that leg.
bool code_may_pass_on(struct code_function *function, enum leg leg);
// The functions that a pointer can lead to and that can pass a way on. The list
// stops once it is longer than `most`.
const code_function_vec *code_passers(struct code_module *module, enum leg leg,
				      size_t most);
