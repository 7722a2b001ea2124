// A thread's registers and stack, as far as they are known, and DWARF
// expressions over them.
#pragma once

#include "base/cursor.h"
#include "model/unwinder.h"

struct registers {
	uint64_t values[UNWIND_REGISTERS];
	// A bit for each value.
	uint32_t known;
};

struct stack_copy {
	uint64_t run_addr;
	struct span bytes;
	const struct stack_reader *beyond;
};

// A value or, where `cut` is not UNWIND_NONE, why it cannot be had.
struct unwind_value {
	uint64_t value;
	enum unwind cut;
};

static inline struct unwind_value
registers_get(const struct registers *registers, uint64_t number)
{
	if (number >= UNWIND_REGISTERS || !(registers->known >> number & 1))
		return (struct unwind_value){ 0, UNWIND_CUT_REGISTER };
	return (struct unwind_value){ registers->values[number], UNWIND_NONE };
}

static inline void registers_set(struct registers *registers, unsigned number,
				 struct unwind_value outcome)
{
	registers->values[number] = outcome.value;
	registers->known &= ~(1U << number);
	registers->known |= (uint32_t)!outcome.cut << number;
}

static inline struct unwind_value
stack_copy_read(const struct stack_copy *stack, uint64_t run_addr, size_t size)
{
	struct cursor in = cursor_over(stack->bytes, 0, false);

	if (stack->beyond && run_addr >= stack->run_addr &&
	    run_addr - stack->run_addr + size > stack->bytes.len)
		in = cursor_over(stack->beyond->read(stack->beyond->context,
						     run_addr, size),
				 0, false);
	else
		cursor_skip(&in, run_addr - stack->run_addr);

	const uint64_t value = cursor_uint(&in, size);

	return (struct unwind_value){ value, cursor_failed(&in)
						     ? UNWIND_CUT_STACK_COPY
						     : UNWIND_NONE };
}

// Runs an expression of the CFI, with `*first` on its stack unless that is
// null.
struct unwind_value expression_evaluate(struct span expression,
					const struct registers *registers,
					const struct stack_copy *stack,
					const uint64_t *first);
