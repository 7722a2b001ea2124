// How a reader asks for a stack to be unwound, and for what else only the
// program's own files can tell. The symbolizer does the work.
#pragma once

#include "model/address_space.h"
#include "model/profile.h"

enum machine {
	MACHINE_OTHER,
	MACHINE_X86_64,
	MACHINE_AARCH64,
};

// Registers go by their DWARF numbers.
enum {
	X86_64_BP = 6,
	X86_64_SP = 7,
	AARCH64_FP = 29,
	AARCH64_LR = 30,
	AARCH64_SP = 31,
	UNWIND_REGISTERS = 32,
};

// The bits of a return address that are not its signature.
#define AARCH64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

// Reads a stack past the end of its copy, from a program that is still alive.
struct stack_reader {
	// Empty if that many bytes cannot be read. They are good until the next
	// call.
	struct span (*read)(void *context, uint64_t run_addr, size_t size);
	void *context;
};

struct unwind_request {
	enum machine machine;
	uint64_t pc;
	uint64_t registers[UNWIND_REGISTERS];
	// A bit for each register that is known. Only the stack pointer must
	// be.
	uint32_t known;
	// A copy of the stack, from the stack pointer up.
	struct span stack;
	// May be empty. The pc, and then the return addresses that frame
	// pointers led to at that moment, as little-endian words.
	struct span fp_chain;
	const struct address_space *space;
	// May be null.
	const struct stack_reader *beyond;
	// If the thread has run on since the copy was made, the highest stack
	// pointer of its last few samples; otherwise zero.
	uint64_t recent_sp;
	// The same as `beyond` for generated code; may be null.
	const struct stack_reader *code;
	// Runtimes were told to keep frame pointers in such code.
	bool generated_keeps_fp;
	// May be null. It gets each frame's frame pointer, or zero if that is
	// unknown, as far as a caller was sought.
	u64_vec *frame_pointers_out;
};

static inline void request_set(struct unwind_request *request, uint8_t reg,
			       uint64_t value)
{
	request->registers[reg] = value;
	request->known |= UINT32_C(1) << reg;
}

// From this time on, by CLOCK_MONOTONIC, a JIT had this code at these
// addresses.
struct jit_load {
	uint64_t time_ns;
	struct mapping mapping;
};

typedef VEC(struct jit_load) jit_load_vec;

struct unwinder {
	// Replaces the vector's contents with run-time addresses, leaf first.
	// Each lies in its instruction: one is already taken from a return
	// address. There is always the pc. Returns how the stack ended.
	enum unwind (*unwind)(void *context,
			      const struct unwind_request *request,
			      u64_vec *run_addrs_out);
	// Whether aarch64's link register holds a return address that a walk of
	// the frame pointers from the pc would miss.
	bool (*is_leaf_call)(void *context,
			     const struct unwind_request *request);
	// Appends the code that a module's jitdump shows to share addresses.
	void (*list_jit_reuse)(void *context, uint32_t module,
			       jit_load_vec *loads_out);
	// Whether the file at a path has a build id that a profile recorded.
	bool (*has_build_id)(const char *path, const char *recorded);
	void *context;
};
