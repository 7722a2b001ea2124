// The unwinder's parts: expressions, instructions and the shapes of frames.
#include "tests/support/check.h"

#include <dwarf.h>

#include "symbolize/code/frame_shape.h"
#include "symbolize/unwind/state.h"

#define BYTES(...)                                                      \
	((struct span){ (const char *)(const uint8_t[]){ __VA_ARGS__ }, \
			sizeof((const uint8_t[]){ __VA_ARGS__ }) })
#define CODE(text) ((struct span){ text, sizeof(text) - 1 })

enum {
	SP = 0x7000,
	PC_REGISTER = 16
};

static struct unwind_value evaluate(struct span expression, uint64_t pc)
{
	const struct stack_copy stack = { SP, BYTES(1, 2, 0, 0, 0, 0, 0, 0),
					  NULL };
	struct registers registers = { 0 };

	registers_set(&registers, X86_64_SP,
		      (struct unwind_value){ .value = SP });
	registers_set(&registers, PC_REGISTER,
		      (struct unwind_value){ .value = pc });
	return expression_evaluate(expression, &registers, &stack, NULL);
}

static void assert_value(struct span expression, uint64_t value)
{
	const struct unwind_value got = evaluate(expression, 0);

	assert_int_equal(got.cut, UNWIND_NONE);
	assert_int_equal(got.value, value);
}

static void assert_cut(struct span expression, enum unwind cut)
{
	assert_int_equal(evaluate(expression, 0).cut, cut);
}

TEST(plt_expression_allows_for_the_push)
{
	const struct span plt =
		BYTES(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and,
		      DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);

	assert_int_equal(evaluate(plt, 0x1036).value, SP + 8);
	assert_int_equal(evaluate(plt, 0x103b).value, SP + 16);
}

TEST(expressions_compute)
{
	assert_value(BYTES(DW_OP_breg7, 0, DW_OP_deref), 0x201);
	assert_value(BYTES(DW_OP_bregx, 7, 1, DW_OP_deref_size, 1), 2);
	assert_value(BYTES(DW_OP_breg7, 0x78), SP - 8);
	assert_value(BYTES(DW_OP_const1s, 0xf0, DW_OP_neg), 16);
	assert_value(BYTES(DW_OP_const2u, 0xf0, 0xff, DW_OP_plus_uconst, 16),
		     65536);
	assert_value(BYTES(DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_minus), 4);
	assert_value(BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot,
			   DW_OP_pick, 2),
		     3);
	assert_value(BYTES(DW_OP_lit9, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit4),
		     9);
	assert_value(BYTES(DW_OP_lit9, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit4),
		     4);
}

TEST(each_operator_takes_its_operands_in_order_and_with_their_sign)
{
	static const struct {
		uint8_t operation;
		int64_t of_minus_12_and_2;
	} cases[] = {
		{ DW_OP_mul, -24 },  { DW_OP_or, -10 },
		{ DW_OP_xor, -10 },  { DW_OP_shr, (INT64_C(1) << 62) - 3 },
		{ DW_OP_shra, -3 },  { DW_OP_eq, 0 },
		{ DW_OP_ne, 1 },     { DW_OP_lt, 1 },
		{ DW_OP_le, 1 },     { DW_OP_gt, 0 },
		{ DW_OP_drop, -12 }, { DW_OP_over, -12 },
		{ DW_OP_dup, 2 },    { DW_OP_nop, 2 },
		{ DW_OP_not, -3 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_value(BYTES(DW_OP_const1s, 0xf4, DW_OP_lit2,
				   cases[i].operation),
			     (uint64_t)cases[i].of_minus_12_and_2);
}

TEST(expression_names_what_it_lacks)
{
	assert_cut(BYTES(DW_OP_breg6, 0, DW_OP_deref), UNWIND_CUT_REGISTER);
	assert_cut(BYTES(DW_OP_breg7, 1, DW_OP_deref), UNWIND_CUT_STACK_COPY);
	assert_cut(BYTES(DW_OP_breg7, 0x78, DW_OP_deref),
		   UNWIND_CUT_STACK_COPY);
}

TEST(damaged_expression_fails)
{
	assert_cut(BYTES(DW_OP_plus), UNWIND_CUT_NO_CFI);
	assert_cut(BYTES(DW_OP_const8u, 1), UNWIND_CUT_NO_CFI);
	assert_cut(BYTES(DW_OP_lit1, DW_OP_rot), UNWIND_CUT_NO_CFI);
	assert_cut(BYTES(DW_OP_breg7, 0, DW_OP_deref_size, 9),
		   UNWIND_CUT_NO_CFI);
	// Two loops without end, the second of which fills the stack.
	assert_cut(BYTES(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff),
		   UNWIND_CUT_NO_CFI);
	assert_cut(BYTES(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff),
		   UNWIND_CUT_NO_CFI);
}

TEST(x86_instructions_have_their_sizes)
{
	const struct span codes[] = {
		CODE("\xf3\x0f\x1e\xfa"), // endbr64
		CODE("\x48\xb8\1\2\3\4\5\6\7\0"), // movabs
		CODE("\x66\xc7\x45\xfe\1\0"), // movw $1, -2(%rbp)
		CODE("\xf7\x04\x24\1\0\0\0"), // testl $1, (%rsp)
		CODE("\xf7\xd8"), // neg %eax
		CODE("\x64\x48\x8b\x04\x25\x28\0\0\0"), // mov %fs:40, %rax
		CODE("\x66\x0f\x3a\x0f\xc1\x08"), // palignr
		CODE("\xc5\xf8\x77"), // vzeroupper
		CODE("\xc4\xe3\x7d\x18\xc1\x01"), // vinsertf128
		CODE("\x62\xf1\xfe\x48\x6f\x46\x01"), // vmovdqu64
	};

	for (size_t i = 0; i < ARRAY_LEN(codes); i++) {
		const struct span cut = span_first(codes[i], codes[i].len - 1);

		assert_int_equal(processor_x86_64.decode(codes[i]).size,
				 codes[i].len);
		assert_int_equal(processor_x86_64.decode(cut).size, 0);
	}
}

#define PROLOGUE "\x55\x48\x89\xe5\x48\x83\xec\x20" // 32 bytes of locals
#define CALL "\xe8\0\0\0\0"

// At the function's last byte.
static struct frame_shape x86_shape(struct span code)
{
	return frame_shape_at(&processor_x86_64, code, code.len - 1);
}

TEST(frame_counts_pushed_arguments)
{
	const struct frame_shape shape =
		x86_shape(CODE(PROLOGUE "\x6a\1\x41\x50" CALL));

	assert_true(shape.is_exact && shape.has_fp);
	assert_int_equal(shape.below_fp, 48);
	assert_int_equal(shape.below_entry, 56);
}

TEST(frame_outlasts_an_early_return)
{
	// je over "leave; ret"
	const struct frame_shape shape =
		x86_shape(CODE(PROLOGUE "\x74\2\xc9\xc3" CALL));

	assert_true(shape.is_exact);
	assert_int_equal(shape.below_fp, 32);
}

TEST(frame_of_varying_size_is_not_exact)
{
	// sub %rax, %rsp
	assert_false(x86_shape(CODE(PROLOGUE "\x48\x29\xc4" CALL)).is_exact);
	// and $-32, %rsp
	assert_false(
		x86_shape(CODE(PROLOGUE "\x48\x83\xe4\xe0" CALL)).is_exact);
	// jne back to the sub
	assert_false(x86_shape(CODE(PROLOGUE "\x75\xfa" CALL)).is_exact);
}

TEST(aarch64_frame_is_measured)
{
	const struct span code =
		CODE("\xfd\x7b\xbe\xa9" // stp x29, x30, [sp, #-32]!
		     "\xfd\x03\x00\x91" // mov x29, sp
		     "\xff\x07\x40\xd1" // sub sp, sp, #4096
		     "\x00\x00\x00\x94"); // bl
	const struct frame_shape shape =
		frame_shape_at(&processor_aarch64, code, code.len - 1);

	assert_true(shape.is_exact && shape.has_fp);
	assert_int_equal(shape.below_fp, 4096);
	assert_int_equal(shape.below_entry, 4128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plt_expression_allows_for_the_push),
		cmocka_unit_test(expressions_compute),
		cmocka_unit_test(
			each_operator_takes_its_operands_in_order_and_with_their_sign),
		cmocka_unit_test(expression_names_what_it_lacks),
		cmocka_unit_test(damaged_expression_fails),
		cmocka_unit_test(x86_instructions_have_their_sizes),
		cmocka_unit_test(frame_counts_pushed_arguments),
		cmocka_unit_test(frame_outlasts_an_early_return),
		cmocka_unit_test(frame_of_varying_size_is_not_exact),
		cmocka_unit_test(aarch64_frame_is_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
