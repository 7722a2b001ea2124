// What is known of a processor: its calling convention and its instructions.
#pragma once

#include "model/unwinder.h"

// The size of an address, on every processor here.
enum {
	WORD_SIZE = 8
};

// What an instruction does to the stack or to the flow of control. "sp" is the
// stack pointer and "fp" the frame pointer.
enum instruction_effect {
	EFFECT_NONE,
	// sp += amount
	EFFECT_MOVE_SP,
	// sp changes by an amount known only at run time.
	EFFECT_LOSE_SP,
	// sp = fp + amount
	EFFECT_SP_FROM_FP,
	// fp = sp + amount
	EFFECT_FP_FROM_SP,
	// These three lead `amount` bytes from the instruction's start.
	EFFECT_BRANCH,
	EFFECT_JUMP,
	EFFECT_CALL,
	// For these two, `amount` is the constant in the address of the
	// pointer, if any.
	EFFECT_INDIRECT_JUMP,
	EFFECT_INDIRECT_CALL,
	EFFECT_RETURN,
};

struct instruction {
	// Zero if the bytes are no instruction.
	size_t size;
	enum instruction_effect effect;
	int64_t amount;
	// Its operand in memory counts from the next instruction.
	bool is_pc_relative;
	// From 1: the register that an indirect jump goes through, or that gets
	// the sum of two registers.
	uint8_t reg;
};

// How Linux returns from a signal handler.
struct signal_layout {
	// The code that the handler returns to.
	struct span code;
	// From the stack pointer there to the interrupted thread's registers.
	uint64_t offset;
	// Their DWARF numbers, in the order saved. The pc follows them.
	uint8_t order[UNWIND_REGISTERS];
	size_t count;
};

struct processor {
	// An EM_ value of <elf.h>.
	uint16_t elf_machine;
	// DWARF numbers.
	uint16_t sp, fp, return_register;
	// A bit for each register that a call preserves.
	uint32_t preserved;
	// The bytes that a call pushes. With none, the return address is left
	// in `return_register`; otherwise that number stands for the pc.
	uint64_t call_push;
	// The bits of a return address that are not its signature.
	uint64_t address_mask;
	// Instructions start at multiples of this.
	uint8_t alignment;
	// The sizes that a call can have, likeliest first and ended by zero.
	uint8_t call_sizes[7];
	struct signal_layout signal;
	struct instruction (*decode)(struct span code);
	// A quick test that every call passes, to save decoding; may be null.
	bool (*may_be_call)(struct span instruction);
};

extern const struct processor processor_x86_64, processor_aarch64;

// Null for any but those two.
const struct processor *processor_of(uint16_t elf_machine);

// The low `bits` of a value, as a signed number.
static inline int64_t sign_extended(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
