#include "symbolize/code/calls.h"

#include <elf.h>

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
		const struct instruction call =
			cpu->decode(span_first(object_code(obj, start), *size));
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
