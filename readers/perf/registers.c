#include "readers/perf/registers.h"

// The masks that `--call-graph dwarf` asks for, less optional registers.
#define X86_64_MASK UINT64_C(0xff0fff)
#define AARCH64_MASK UINT64_C(0x1ffffffff)

// The kernel's numbers for the pc.
enum {
	X86_PC = 8,
	ARM_PC = 15,
	AARCH64_PC = 32,
};

enum family {
	FAMILY_OTHER,
	FAMILY_X86,
	FAMILY_ARM,
};

// Pipes from before perf 4.14 and unfinished files do not name the machine.
static enum family family_of(const struct header *header, uint64_t mask)
{
	const struct span arch = strings_get(&header->strings, header->arch);

	if (header->big_endian)
		return FAMILY_OTHER;
	if (!arch.len && mask == X86_64_MASK)
		return FAMILY_X86;
	if (!arch.len &&
	    ((mask & (BIT(46) - 1)) == AARCH64_MASK || mask == BIT(AARCH64_LR)))
		return FAMILY_ARM;
	if (span_starts(arch, "x86") || span_ends(arch, "86"))
		return FAMILY_X86;
	if (span_starts(arch, "aarch64") || span_starts(arch, "arm"))
		return FAMILY_ARM;
	return FAMILY_OTHER;
}

// -1 for a register that unwinding has no use for.
static int dwarf_number(enum machine machine, unsigned kernel_number)
{
	// AX BX CX DX SI DI BP SP, then the pc, flags and segments, then
	// R8-R15.
	static const int8_t x86_64[] = { 0,  3,	 2,  1,	 4,  5,	 6,  7,
					 -1, -1, -1, -1, -1, -1, -1, -1,
					 8,  9,	 10, 11, 12, 13, 14, 15 };

	if (machine == MACHINE_X86_64 && kernel_number < ARRAY_LEN(x86_64))
		return x86_64[kernel_number];
	if (machine == MACHINE_AARCH64 && kernel_number <= AARCH64_SP)
		return (int)kernel_number;
	return -1;
}

bool registers_read(const struct header *header, const struct sample *sample,
		    struct unwind_request *request_out)
{
	const uint64_t mask =
		header->attrs.list.at[sample->attr].user_registers;
	const enum family family = family_of(header, mask);
	const bool is_x86 = family == FAMILY_X86;
	const unsigned pc = is_x86		     ? X86_PC
			    : mask & BIT(AARCH64_PC) ? AARCH64_PC
						     : ARM_PC;
	const uint64_t *value = sample_registers(sample);

	*request_out = (struct unwind_request){ 0 };
	if (family == FAMILY_OTHER || !(mask & BIT(pc)) ||
	    word_bytes(mask) != sample->register_count * sizeof(*value))
		return false;
	if (sample->abi == ABI_64_BIT)
		request_out->machine =
			is_x86 ? MACHINE_X86_64 : MACHINE_AARCH64;
	for (uint64_t left = mask; left; left &= left - 1, value++) {
		const unsigned number = (unsigned)__builtin_ctzll(left);
		const int dwarf = dwarf_number(request_out->machine, number);

		if (number == pc)
			request_out->pc = *value;
		if (dwarf < 0)
			continue;
		request_out->registers[dwarf] = *value;
		request_out->known |= UINT32_C(1) << dwarf;
	}
	return request_out->machine == MACHINE_OTHER ||
	       request_out->known >> (is_x86 ? X86_64_SP : AARCH64_SP) & 1;
}

bool registers_read_link(const struct header *header,
			 const struct sample *sample,
			 struct unwind_request *request_out)
{
	const uint64_t mask =
		header->attrs.list.at[sample->attr].user_registers;

	if (sample->abi != ABI_64_BIT || !(mask & BIT(AARCH64_LR)) ||
	    family_of(header, mask) != FAMILY_ARM ||
	    word_bytes(mask) != sample->register_count * sizeof(uint64_t))
		return false;
	*request_out =
		(struct unwind_request){ .machine = MACHINE_AARCH64,
					 .known = UINT32_C(1) << AARCH64_LR };
	request_out->registers[AARCH64_LR] = sample_registers(
		sample)[__builtin_popcountll(mask & (BIT(AARCH64_LR) - 1))];
	return true;
}
