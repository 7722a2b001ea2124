#include "symbolize/calls.h"

#include <elf.h>

#include "base/cursor.h"

bool calls_are_known(const struct object *obj)
{
	const struct object_info *info = object_info(obj);

	return info->has_code &&
	       (info->machine == EM_X86_64 || info->machine == EM_386 ||
		info->machine == EM_AARCH64);
}

// The bytes before an address; instructions are little-endian on all three.
static struct cursor code_before(struct object *obj, uint64_t addr, size_t len)
{
	const struct span code = object_code(obj, addr - len);

	return cursor_over(span_first(code, code.len < len ? 0 : len), 0,
			   false);
}

static uint64_t displaced(uint64_t addr, uint32_t displacement)
{
	return addr + (uint64_t)(int64_t)(int32_t)displacement;
}

// The length of the opcode FF with this ModRM byte and SIB byte.
static size_t x86_indirect_length(uint8_t modrm, uint8_t sib)
{
	static const size_t displacement[] = { 0, 1, 4 };
	const unsigned mode = modrm >> 6;
	const bool has_sib = (modrm & 7) == 4;
	const bool is_absolute = !mode && ((has_sib ? sib : modrm) & 7) == 5;

	if (mode == 3)
		return 2;
	return 2 + (size_t)has_sib + (is_absolute ? 4 : displacement[mode]);
}

static struct call x86_call_before(struct object *obj, uint64_t return_addr)
{
	static const size_t lengths[] = { 6, 2, 3, 4, 7 };
	struct cursor in = code_before(obj, return_addr, 5);

	if (cursor_u8(&in) == 0xe8) {
		const uint64_t target = displaced(return_addr, cursor_u32(&in));

		if (target >= object_info(obj)->text_start &&
		    target < object_info(obj)->text_end)
			return (struct call){ CALL_DIRECT, target };
	}
	for (size_t i = 0; i < ARRAY_LEN(lengths); i++) {
		in = code_before(obj, return_addr, lengths[i]);

		const uint8_t opcode = cursor_u8(&in);
		const uint8_t modrm = cursor_u8(&in);
		struct cursor operand = in;

		if (opcode != 0xff || (modrm >> 3 & 7) != 2 ||
		    x86_indirect_length(modrm, cursor_u8(&in)) != lengths[i])
			continue;

		const bool is_relative =
			modrm == 0x15 && object_info(obj)->machine == EM_X86_64;

		return (struct call){ CALL_INDIRECT,
				      displaced(is_relative ? return_addr : 0,
						cursor_u32(&operand)) };
	}
	return (struct call){ CALL_NONE, 0 };
}

static struct call aarch64_call_before(struct object *obj, uint64_t return_addr)
{
	struct cursor in = code_before(obj, return_addr, 4);
	const uint32_t word = return_addr % 4 ? 0 : cursor_u32(&in);

	// BL, whose offset is 26 signed bits of words.
	if (word >> 26 == 0x25)
		return (struct call){
			CALL_DIRECT,
			displaced(return_addr - 4,
				  (uint32_t)((int32_t)(word << 6) / 16))
		};
	// BLR and its authenticating forms.
	if ((word & 0xfefff000) == 0xd63f0000)
		return (struct call){ CALL_INDIRECT, 0 };
	return (struct call){ CALL_NONE, 0 };
}

struct call call_before(struct object *obj, uint64_t return_addr)
{
	if (!calls_are_known(obj))
		return (struct call){ CALL_NONE, 0 };
	return object_info(obj)->machine == EM_AARCH64
		       ? aarch64_call_before(obj, return_addr)
		       : x86_call_before(obj, return_addr);
}
