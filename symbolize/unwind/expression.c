#include <dwarf.h>

#include "base/leb128.h"
#include "symbolize/code/processor.h"
#include "symbolize/unwind/state.h"

// Compilers use a handful of each.
enum {
	MOST_VALUES = 64,
	MOST_OPERATIONS = 256
};

struct expression_state {
	struct span code;
	struct cursor in;
	uint64_t values[MOST_VALUES];
	size_t count;
	// The first failure.
	enum unwind cut;
};

static void fail(struct expression_state *eval, enum unwind cut)
{
	if (!eval->cut)
		eval->cut = cut;
}

static void push(struct expression_state *eval, uint64_t value)
{
	if (eval->count < MOST_VALUES)
		eval->values[eval->count++] = value;
	else
		fail(eval, UNWIND_CUT_NO_CFI);
}

static void push_outcome(struct expression_state *eval,
			 struct unwind_value outcome, uint64_t offset)
{
	fail(eval, outcome.cut);
	push(eval, outcome.value + offset);
}

static uint64_t peek(struct expression_state *eval, size_t depth)
{
	if (depth < eval->count)
		return eval->values[eval->count - 1 - depth];
	fail(eval, UNWIND_CUT_NO_CFI);
	return 0;
}

static uint64_t pop(struct expression_state *eval)
{
	const uint64_t value = peek(eval, 0);

	eval->count -= eval->count > 0;
	return value;
}

// Moves the top value under the others of the top `count`.
static void rotate(struct expression_state *eval, size_t count)
{
	const uint64_t top = peek(eval, 0);

	peek(eval, count - 1);
	if (eval->cut)
		return;

	uint64_t *first = eval->values + eval->count - count;

	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static void jump_if(struct expression_state *eval, bool is_taken)
{
	const int64_t distance = sign_extended(cursor_u16(&eval->in), 16);
	const uint64_t target = cursor_offset(&eval->in) + (uint64_t)distance;

	if (is_taken && !cursor_failed(&eval->in)) {
		eval->in = cursor_over(eval->code, 0, false);
		cursor_skip(&eval->in, target);
	}
}

// Any operation that is not known fails here.
static uint64_t combined(struct expression_state *eval, uint8_t operation)
{
	const uint64_t b = pop(eval), a = pop(eval);
	const int order = COMPARE((int64_t)a, (int64_t)b);

	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)a >> MIN(b, 63));
	case DW_OP_eq:
		return order == 0;
	case DW_OP_ne:
		return order != 0;
	case DW_OP_lt:
		return order < 0;
	case DW_OP_le:
		return order <= 0;
	case DW_OP_gt:
		return order > 0;
	case DW_OP_ge:
		return order >= 0;
	default:
		fail(eval, UNWIND_CUT_NO_CFI);
		return 0;
	}
}

// These come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes.
static uint64_t read_constant(struct cursor *in, uint8_t operation)
{
	const unsigned index = (unsigned)operation - DW_OP_const1u;
	const unsigned size = 1U << index / 2;
	const uint64_t value = cursor_uint(in, size);

	return index % 2 ? (uint64_t)sign_extended(value, 8 * size) : value;
}

// An operation that needs nothing of the thread.
static void compute(struct expression_state *eval, uint8_t operation)
{
	switch (operation) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(eval, (uint64_t)operation - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_const8s:
		push(eval, read_constant(&eval->in, operation));
		break;
	case DW_OP_constu:
	case DW_OP_consts:
		push(eval, cursor_leb128(&eval->in, operation == DW_OP_consts));
		break;
	case DW_OP_plus_uconst:
		push(eval, pop(eval) + cursor_uleb128(&eval->in));
		break;
	case DW_OP_neg:
		push(eval, -pop(eval));
		break;
	case DW_OP_not:
		push(eval, ~pop(eval));
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(eval, peek(eval, operation == DW_OP_over));
		break;
	case DW_OP_pick:
		push(eval, peek(eval, cursor_u8(&eval->in)));
		break;
	case DW_OP_drop:
		pop(eval);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(eval, operation == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		jump_if(eval, operation == DW_OP_skip || pop(eval));
		break;
	case DW_OP_nop:
		break;
	default:
		push(eval, combined(eval, operation));
	}
}

static void run_operation(struct expression_state *eval,
			  const struct registers *registers,
			  const struct stack_copy *stack)
{
	struct cursor *in = &eval->in;
	const uint8_t operation = cursor_u8(in);

	if ((operation >= DW_OP_breg0 && operation <= DW_OP_breg31) ||
	    operation == DW_OP_bregx) {
		const uint64_t number =
			operation == DW_OP_bregx
				? cursor_uleb128(in)
				: (uint64_t)operation - DW_OP_breg0;

		push_outcome(eval, registers_get(registers, number),
			     cursor_sleb128(in));
	} else if (operation == DW_OP_deref || operation == DW_OP_deref_size) {
		const size_t size =
			operation == DW_OP_deref ? WORD_SIZE : cursor_u8(in);

		if (size && size <= WORD_SIZE)
			push_outcome(eval,
				     stack_copy_read(stack, pop(eval), size),
				     0);
		else
			fail(eval, UNWIND_CUT_NO_CFI);
	} else {
		compute(eval, operation);
	}
}

struct unwind_value expression_evaluate(struct span expression,
					const struct registers *registers,
					const struct stack_copy *stack,
					const uint64_t *first)
{
	struct expression_state eval = {
		.code = expression, .in = cursor_over(expression, 0, false)
	};

	if (first)
		push(&eval, *first);
	for (int i = 0;
	     i < MOST_OPERATIONS && cursor_left(&eval.in) && !eval.cut; i++)
		run_operation(&eval, registers, stack);
	if (cursor_left(&eval.in) || cursor_failed(&eval.in))
		fail(&eval, UNWIND_CUT_NO_CFI);

	const uint64_t value = pop(&eval);

	return (struct unwind_value){ value, eval.cut };
}
