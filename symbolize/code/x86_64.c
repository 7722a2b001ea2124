#include <elf.h>

#include "base/cursor.h"
#include "symbolize/code/processor.h"

enum {
	MOST_INSTRUCTION_SIZE = 15,
	// As instructions number them, which DWARF does not.
	RSP = 4,
	RBP = 5,
	NO_REGISTER = 16,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	// The opcodes that follow the byte 0f, and those of any further table.
	TWO_BYTE = 0x100,
	OTHER_OPCODE = 0x200,
};

// What follows each opcode, sixteen to a row:
//   .  nothing          m  a ModRM operand       x  no instruction
//   b  1 byte           B  ModRM and 1 byte      p  a prefix
//   z  2 or 4 bytes     Z  ModRM and 2 or 4      r  a REX prefix
//   v  2, 4 or 8 bytes  w  2 bytes    e  3       q  8
static const char operand_kinds[] = "mmmmbzxxmmmmbzxx"
				    "mmmmbzxxmmmmbzxx"
				    "mmmmbzpxmmmmbzpx"
				    "mmmmbzpxmmmmbzpx"
				    "rrrrrrrrrrrrrrrr"
				    "................"
				    "xxxmppppzZbB...."
				    "bbbbbbbbbbbbbbbb"
				    "BZxBmmmmmmmmmmmm"
				    "..........x....."
				    "qqqq....bz......"
				    "bbbbbbbbvvvvvvvv"
				    "BBw.xxBZe.w..bx."
				    "mmmmxxx.mmmmmmmm"
				    "bbbbbbbbzzxb...."
				    "p.pp..mm......mm"
				    // After 0f.
				    "mmmmx.....x.xm.B"
				    "mmmmmmmmmmmmmmmm"
				    "mmmmxxxxmmmmmmmm"
				    "......x.mxBxxxxx"
				    "mmmmmmmmmmmmmmmm"
				    "mmmmmmmmmmmmmmmm"
				    "mmmmmmmmmmmmmmmm"
				    "BBBBmmm.mmmmmmmm"
				    "zzzzzzzzzzzzzzzz"
				    "mmmmmmmmmmmmmmmm"
				    "...mBmxx...mBmmm"
				    "mmmmmmmmmmBmmmmm"
				    "mmBmBBBm........"
				    "mmmmmmmmmmmmmmmm"
				    "mmmmmmmmmmmmmmmm"
				    "mmmmmmmmmmmmmmmm";

struct x86_encoding {
	unsigned opcode, rex;
	bool is_16_bit, is_pc_relative;
	// Of ModRM: its register, or the three bits that extend the opcode; and
	// its other operand, a register or else memory at `base` plus the
	// displacement.
	unsigned reg, extension, operand, base;
	int64_t displacement, immediate;
};

static int64_t read_signed(struct cursor *in, unsigned size)
{
	// Each size is a constant, so that none of them calls memcpy.
	return !size	   ? 0
	       : size == 1 ? (int8_t)cursor_u8(in)
	       : size == 4 ? (int32_t)cursor_u32(in)
			   : sign_extended(cursor_uint(in, size), 8 * size);
}

// After a VEX or EVEX prefix; none of these instructions concerns the stack.
static char read_vector_opcode(struct cursor *in, unsigned prefix)
{
	const unsigned first = cursor_u8(in);
	const unsigned table = prefix == 0xc5 ? 1 : first & 7;

	cursor_skip(in, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);

	const unsigned opcode = cursor_u8(in);

	if (table == 1)
		return operand_kinds[TWO_BYTE + opcode];
	return table == 3 ? 'B' : 'm';
}

// Returns the kind of its operands.
static char read_opcode(struct cursor *in, struct x86_encoding *parts)
{
	unsigned byte = cursor_u8(in);

	while (operand_kinds[byte] == 'p' || operand_kinds[byte] == 'r') {
		parts->is_16_bit |= byte == 0x66;
		parts->rex = operand_kinds[byte] == 'r' ? byte : 0;
		byte = cursor_u8(in);
	}
	if (parts->rex & REX_W)
		parts->is_16_bit = false;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		parts->opcode = OTHER_OPCODE;
		return read_vector_opcode(in, byte);
	}
	parts->opcode =
		byte == 0x0f ? TWO_BYTE + (unsigned)cursor_u8(in) : byte;
	if (parts->opcode == TWO_BYTE + 0x38 ||
	    parts->opcode == TWO_BYTE + 0x3a)
		cursor_skip(in, 1);
	return operand_kinds[parts->opcode];
}

static void read_modrm(struct cursor *in, struct x86_encoding *parts)
{
	const unsigned modrm = cursor_u8(in), mode = modrm >> 6;
	const unsigned high = parts->rex & REX_B ? 8 : 0;
	unsigned low = modrm & 7;
	bool is_indexed = false;

	parts->extension = modrm >> 3 & 7;
	parts->reg = parts->extension + (parts->rex & REX_R ? 8 : 0);
	if (mode == 3) {
		parts->operand = low + high;
		return;
	}
	parts->is_pc_relative = !mode && low == RBP;
	if (low == RSP) {
		const unsigned sib = cursor_u8(in);

		is_indexed = (sib >> 3 & 7) != RSP || parts->rex & REX_X;
		low = sib & 7;
	}

	const bool has_base = mode || low != RBP;

	if (has_base && !is_indexed)
		parts->base = low + high;
	parts->displacement =
		read_signed(in, mode == 2 || !has_base ? 4 : mode);
}

static unsigned immediate_size(char kind, const struct x86_encoding *parts)
{
	// Of the groups f6 and f7, only `test` has one.
	if ((parts->opcode | 1) == 0xf7 && parts->extension < 2)
		kind = parts->opcode == 0xf6 ? 'b' : 'z';
	if (kind == 'v')
		kind = parts->rex & REX_W ? 'q' : 'z';
	switch (kind) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return parts->is_16_bit ? 2 : 4;
	case 'q':
		return 8;
	default:
		return 0;
	}
}

static struct instruction effect(enum instruction_effect kind, int64_t amount)
{
	return (struct instruction){ .effect = kind, .amount = amount };
}

// to = from + amount
static struct instruction assignment(unsigned to, unsigned from, int64_t amount)
{
	if (to == RSP)
		return effect(from == RSP   ? EFFECT_MOVE_SP
			      : from == RBP ? EFFECT_SP_FROM_FP
					    : EFFECT_LOSE_SP,
			      amount);
	return effect(to == RBP && from == RSP ? EFFECT_FP_FROM_SP
					       : EFFECT_NONE,
		      amount);
}

static struct instruction arithmetic_effect(const struct x86_encoding *p)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7
	};

	if (p->opcode == 0x89) // mov
		return assignment(p->operand, p->reg, 0);
	if (p->opcode == 0x8b) // mov
		return assignment(p->reg, p->operand, 0);
	if (p->opcode == 0x8d) // lea
		return assignment(p->reg, p->base, p->displacement);
	if ((p->opcode == 0x81 || p->opcode == 0x83) && p->extension != CMP) {
		const bool is_sum = p->extension == ADD || p->extension == SUB;

		return assignment(p->operand, is_sum ? p->operand : NO_REGISTER,
				  p->extension == SUB ? -p->immediate
						      : p->immediate);
	}
	// From add to xor, with a register.
	if (p->opcode < 0x38 && (p->opcode & 5) == 1)
		return assignment(p->opcode & 2 ? p->reg : p->operand,
				  NO_REGISTER, 0);
	return effect(EFFECT_NONE, 0);
}

static struct instruction effect_of(const struct x86_encoding *p, int64_t size)
{
	switch (p->opcode) {
	case 0x50 ... 0x57: // push
	case 0x68:
	case 0x6a:
	case 0x9c:
		return effect(EFFECT_MOVE_SP, -WORD_SIZE);
	case 0x58 ... 0x5f: // pop
	case 0x8f:
	case 0x9d:
		return effect(EFFECT_MOVE_SP, WORD_SIZE);
	case 0xc9: // leave
		return effect(EFFECT_SP_FROM_FP, WORD_SIZE);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case TWO_BYTE + 0x80 ... TWO_BYTE + 0x8f:
		return effect(EFFECT_BRANCH, size + p->immediate);
	case 0xe9:
	case 0xeb:
		return effect(EFFECT_JUMP, size + p->immediate);
	case 0xe8:
		return effect(EFFECT_CALL, size + p->immediate);
	case 0xc2:
	case 0xc3:
		return effect(EFFECT_RETURN, 0);
	case 0xff:
		if (p->extension == 6) // push
			return effect(EFFECT_MOVE_SP, -WORD_SIZE);
		if (p->extension == 2)
			return effect(EFFECT_INDIRECT_CALL, p->displacement);
		return effect(p->extension == 4 ? EFFECT_INDIRECT_JUMP
						: EFFECT_NONE,
			      p->displacement);
	default:
		return arithmetic_effect(p);
	}
}

static struct instruction decode(struct span code)
{
	struct cursor in =
		cursor_over(span_first(code, MOST_INSTRUCTION_SIZE), 0, false);
	struct x86_encoding parts = { .operand = NO_REGISTER,
				      .base = NO_REGISTER };
	const char kind = read_opcode(&in, &parts);

	if (kind == 'm' || kind == 'B' || kind == 'Z')
		read_modrm(&in, &parts);
	parts.immediate = read_signed(&in, immediate_size(kind, &parts));
	if (kind == 'x' || cursor_failed(&in))
		return (struct instruction){ 0 };

	const size_t size = (size_t)cursor_offset(&in);
	struct instruction instruction = effect_of(&parts, (int64_t)size);

	instruction.size = size;
	instruction.is_pc_relative = parts.is_pc_relative;
	if (parts.operand != NO_REGISTER &&
	    (instruction.effect == EFFECT_INDIRECT_JUMP ||
	     parts.opcode == 0x01)) // add
		instruction.reg = (uint8_t)(parts.operand + 1);
	return instruction;
}

// The opcode follows at most three prefixes.
static bool may_be_call(struct span instruction)
{
	for (size_t i = 0; i < 4 && i + 1 < instruction.len; i++) {
		const uint8_t opcode = (uint8_t)instruction.at[i];

		if (opcode == 0xe8 ? instruction.len >= i + 5
				   : opcode == 0xff && (instruction.at[i + 1] &
							0x38) == 0x10)
			return true;
	}
	return false;
}

const struct processor processor_x86_64 = {
	.elf_machine = EM_X86_64,
	.sp = X86_64_SP,
	.fp = X86_64_BP,
	.return_register = 16,
	.preserved = 0xf048, // rbx, rbp, r12 to r15
	.call_push = WORD_SIZE,
	.address_mask = UINT64_MAX,
	.alignment = 1,
	.call_sizes = { 5, 6, 2, 3, 4, 7 },
	.signal = {
		// mov $15, %rax; syscall
		.code = { "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9 },
		.offset = 40,
		.order = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7 },
		.count = 16,
	},
	.decode = decode,
	.may_be_call = may_be_call,
};
