#include "readers/perf/registers.h"

// The masks that `--call-graph dwarf` asks for, less optional registers.
#define X86_64_MASK UINT64_C(0xff0fff)
#define AARCH64_MASK UINT64_C(0x1ffffffff)

// Pipes from before perf 4.14 and unfinished files do not name the machine.
static enum machine family_of(const struct header *header, uint64_t mask)
{
	const struct span arch = strings_get(&header->strings, header->arch);

	if (header->big_endian)
		return MACHINE_OTHER;
	if (!arch.len && mask == X86_64_MASK)
		return MACHINE_X86_64;
	if (!arch.len &&
	    ((mask & (BIT(46) - 1)) == AARCH64_MASK || mask == BIT(AARCH64_LR)))
		return MACHINE_AARCH64;
	if (span_starts(arch, "x86") || span_ends(arch, "86"))
		return MACHINE_X86_64;
	if (span_starts(arch, "aarch64") || span_starts(arch, "arm"))
		return MACHINE_AARCH64;
	return MACHINE_OTHER;
}

bool registers_read(const struct header *header, const struct sample *sample,
		    struct unwind_request *request_out)
{
	const uint64_t mask =
		header->attrs.list.at[sample->attr].layout.user_registers;

	return perf_read_registers(
		cursor_over(sample_registers(sample), 0, false),
		family_of(header, mask), mask, sample->abi, request_out);
}
