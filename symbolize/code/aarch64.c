#include <elf.h>

#include "base/cursor.h"
#include "symbolize/code/processor.h"

enum {
	INSTRUCTION_SIZE = 4
};

static uint32_t field(uint32_t word, unsigned shift, unsigned bits)
{
	return word >> shift & ((1U << bits) - 1);
}

// The instructions whose amount is one signed field, times a scale.
static const struct aarch64_pattern {
	uint32_t mask, match;
	enum instruction_effect effect;
	uint8_t shift, bits, scale;
} patterns[] = {
	{ 0xfc000000, 0x94000000, EFFECT_CALL, 0, 26, 4 }, // bl
	{ 0xfc000000, 0x14000000, EFFECT_JUMP, 0, 26, 4 }, // b
	{ 0xff000000, 0x54000000, EFFECT_BRANCH, 5, 19, 4 }, // b.cond
	{ 0x7e000000, 0x34000000, EFFECT_BRANCH, 5, 19, 4 }, // cbz, cbnz
	{ 0x7e000000, 0x36000000, EFFECT_BRANCH, 5, 14, 4 }, // tbz, tbnz
	{ 0xfefff000, 0xd61f0000, EFFECT_INDIRECT_JUMP, 0, 1, 0 }, // br
	{ 0xfefff000, 0xd63f0000, EFFECT_INDIRECT_CALL, 0, 1, 0 }, // blr
	{ 0xfffff000, 0xd65f0000, EFFECT_RETURN, 0, 1, 0 }, // ret
	// Loads and stores that update sp: pairs of x, d and q registers, then
	// single registers.
	{ 0xfe8003e0, 0xa88003e0, EFFECT_MOVE_SP, 15, 7, 8 },
	{ 0xfe8003e0, 0x6c8003e0, EFFECT_MOVE_SP, 15, 7, 8 },
	{ 0xfe8003e0, 0xac8003e0, EFFECT_MOVE_SP, 15, 7, 16 },
	{ 0x3b2007e0, 0x380007e0, EFFECT_MOVE_SP, 12, 9, 1 },
	// To sp: add or sub of a register, and with a mask, and SVE's addvl.
	{ 0xbfe0001f, 0x8b20001f, EFFECT_LOSE_SP, 0, 1, 0 },
	{ 0xff80001f, 0x9200001f, EFFECT_LOSE_SP, 0, 1, 0 },
	{ 0xffa0f81f, 0x0420501f, EFFECT_LOSE_SP, 0, 1, 0 },
};

// An add or sub of a constant, which is also how sp is moved to or from.
static struct instruction decode_add(uint32_t word)
{
	const uint32_t to = field(word, 0, 5), from = field(word, 5, 5);
	const int64_t size = (int64_t)field(word, 10, 12)
			     << (12 * field(word, 22, 1));
	enum instruction_effect effect = EFFECT_NONE;

	if (to == AARCH64_SP)
		effect = from == AARCH64_SP   ? EFFECT_MOVE_SP
			 : from == AARCH64_FP ? EFFECT_SP_FROM_FP
					      : EFFECT_LOSE_SP;
	else if (to == AARCH64_FP && from == AARCH64_SP)
		effect = EFFECT_FP_FROM_SP;
	return (struct instruction){ .size = INSTRUCTION_SIZE,
				     .effect = effect,
				     .amount = field(word, 30, 1) ? -size
								  : size };
}

static struct instruction decode(struct span code)
{
	struct cursor in = cursor_over(code, 0, false);
	const uint32_t word = cursor_u32(&in);

	if (cursor_failed(&in))
		return (struct instruction){ 0 };
	if ((word & 0xbf800000) == 0x91000000)
		return decode_add(word);
	for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
		const struct aarch64_pattern *p = &patterns[i];

		if ((word & p->mask) == p->match)
			return (struct instruction){
				.size = INSTRUCTION_SIZE,
				.effect = p->effect,
				.amount = sign_extended(word >> p->shift,
							p->bits) *
					  p->scale,
				.reg = (uint8_t)(p->effect == EFFECT_INDIRECT_JUMP
							 ? field(word, 5, 5) + 1
							 : 0)
			};
	}
	return (struct instruction){
		.size = INSTRUCTION_SIZE,
		.reg = (uint8_t)(word >> 24 == 0x8b // add
					 ? field(word, 0, 5) + 1
					 : 0)
	};
}

const struct processor processor_aarch64 = {
	.elf_machine = EM_AARCH64,
	.sp = AARCH64_SP,
	.fp = AARCH64_FP,
	.return_register = AARCH64_LR,
	.preserved = 0x3ff80000, // x19 to x29
	.address_mask = AARCH64_ADDRESS_MASK,
	.alignment = INSTRUCTION_SIZE,
	.call_sizes = { INSTRUCTION_SIZE },
	.signal = {
		// mov x8, #139; svc #0
		.code = { "\x68\x11\x80\xd2\x01\x00\x00\xd4", 8 },
		.offset = 312,
		.order = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
			   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
			   22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
		.count = 32,
	},
	.decode = decode,
};
