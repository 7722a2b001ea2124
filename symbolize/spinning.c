#include "symbolize/spinning.h"

#include <elf.h>

#include "symbolize/code/processor.h"

enum {
	// A function that reads the clock is no larger, if that is all it does.
	CLOCK_READER_BYTES = 64,
	MOST_FUNCTION_BYTES = 1 << 16,
};

// `pause` exists for such loops alone, and they watch the clock to know when to
// sleep instead.
static bool x86_spins(struct span code)
{
	const bool is_small = code.len <= CLOCK_READER_BYTES;

	for (size_t size = 0; (size = processor_x86_64.decode(code).size);
	     code = span_after(code, size)) {
		const struct span bytes = span_first(code, size);

		if (span_is(bytes, "\xf3\x90") ||
		    (is_small && (span_is(bytes, "\x0f\x31") || // rdtsc
				  span_is(bytes, "\x0f\x01\xf9")))) // rdtscp
			return true;
	}
	return false;
}

bool is_spin_wait(struct binary *binary, enum runtime_module runtime,
		  uint64_t link_addr)
{
	const struct object_info *info = object_info(binary->object);
	uint64_t start = 0, end = 0;

	if (runtime != RUNTIME_OPENMP && runtime != RUNTIME_MPI)
		return false;
	if (runtime_only_polls(info->path))
		return true;
	return info->machine == EM_X86_64 &&
	       cfi_function_at(binary_cfi(binary, CFI_EH_FRAME), link_addr,
			       &start, &end) &&
	       x86_spins(span_first(object_code(binary->object, start),
				    MIN(end - start, MOST_FUNCTION_BYTES)));
}
