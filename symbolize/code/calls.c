#include "symbolize/code/calls.h"

#include <elf.h>

#include "base/cursor.h"
#include "symbolize/code/processor.h"

enum {
	// The most instructions in a stub of the PLT.
	STUB_INSTRUCTIONS = 5,
};

// i386 encodes its calls as x86-64 does.
static const struct processor *decoder_of(const struct object_info *info)
{
	if (!info->has_code)
		return NULL;
	return processor_of(info->machine == EM_386 ? EM_X86_64
						    : info->machine);
}

// Whether the code does nothing but pass a call on.
static bool is_stub(const struct processor *cpu, struct span code)
{
	for (int i = 0; i < STUB_INSTRUCTIONS; i++) {
		const struct instruction instruction = cpu->decode(code);

		if (!instruction.size || instruction.effect != EFFECT_NONE)
			return instruction.effect == EFFECT_INDIRECT_JUMP;
		code = span_after(code, instruction.size);
	}
	return false;
}

struct call call_before(struct object *obj, uint64_t return_addr)
{
	const struct object_info *info = object_info(obj);
	const struct processor *cpu = decoder_of(info);

	if (!cpu)
		return (struct call){ CALL_UNKNOWN, 0 };
	if (return_addr % cpu->alignment)
		return (struct call){ CALL_NONE, 0 };
	for (const uint8_t *size = cpu->call_sizes; *size; size++) {
		const uint64_t start = return_addr - *size;
		const struct span code =
			span_first(object_code(obj, start), *size);

		if (cpu->may_be_call && !cpu->may_be_call(code))
			continue;

		const struct instruction call = cpu->decode(code);
		const uint64_t amount = (uint64_t)call.amount;
		// i386 has an absolute address in that encoding.
		const bool is_relative =
			call.is_pc_relative && info->machine != EM_386;

		if (call.size != *size)
			continue;
		if (call.effect == EFFECT_INDIRECT_CALL)
			return (struct call){
				CALL_INDIRECT,
				amount + (is_relative ? return_addr : 0)
			};
		if (call.effect != EFFECT_CALL)
			continue;

		const struct span callee = object_code(obj, start + amount);

		if (callee.len)
			return (struct call){ is_stub(cpu, callee)
						      ? CALL_STUB
						      : CALL_DIRECT,
					      start + amount };
	}
	return (struct call){ CALL_NONE, 0 };
}

// adrp x16, PAGE; ldr x17, [x16, OFFSET]
static uint64_t aarch64_stub_pointer(struct span code, uint64_t link_addr)
{
	struct cursor in = cursor_over(code, 0, false);
	const uint32_t adrp = cursor_u32(&in), ldr = cursor_u32(&in);
	const int64_t pages = sign_extended(
		(adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);

	if ((adrp & 0x9f00001f) != 0x90000010 ||
	    (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	return (((link_addr >> 12) + (uint64_t)pages) << 12) +
	       (uint64_t)(ldr >> 10 & 0xfff) * WORD_SIZE;
}

uint64_t stub_pointer(struct object *obj, uint64_t stub_addr)
{
	const struct processor *cpu = processor_of(object_info(obj)->machine);
	uint64_t found = 0;

	for (int i = 0; cpu && !found && i < STUB_INSTRUCTIONS; i++) {
		const struct span code = object_code(obj, stub_addr);
		const struct instruction step = cpu->decode(code);

		if (cpu == &processor_aarch64)
			found = aarch64_stub_pointer(code, stub_addr);
		stub_addr += step.size;
		if (step.effect == EFFECT_INDIRECT_JUMP)
			return step.is_pc_relative
				       ? stub_addr + (uint64_t)step.amount
				       : 0;
	}
	return found;
}

uint64_t instruction_from(struct object *obj, uint64_t known_start,
			  uint64_t link_addr)
{
	const struct object_info *info = object_info(obj);
	const struct processor *cpu =
		info->has_code ? processor_of(info->machine) : NULL;
	struct span code = object_code(obj, known_start);
	uint64_t start = known_start;

	for (size_t size;
	     cpu && start < link_addr && (size = cpu->decode(code).size);) {
		code = span_after(code, size);
		start += size;
	}
	return start >= link_addr ? start : 0;
}

bool closes_loop(struct object *obj, uint64_t link_addr)
{
	const struct processor *cpu = decoder_of(object_info(obj));
	const struct instruction branch =
		cpu ? cpu->decode(object_code(obj, link_addr))
		    : (struct instruction){ 0 };

	// The bytes may be part of something else, unless the body ends there.
	return branch.effect == EFFECT_BRANCH && branch.amount < 0 &&
	       branch.amount >= INT8_MIN &&
	       instruction_from(obj, link_addr + (uint64_t)branch.amount,
				link_addr) == link_addr;
}
