// Before version 17, clang calls every OpenMP region .omp_outlined. with a
// number. The function that holds it is the one that takes its address.
#include "symbolize/regions.h"

#include <elf.h>

#include "base/cursor.h"
#include "symbolize/code/processor.h"

enum {
	// The holder is in the same object file, and so is near.
	REACH_BYTES = 1 << 20,
	MOST_NESTING = 8,
};

bool is_outlined_region(const char *name)
{
	return span_starts(span_of(name), ".omp_outlined.") ||
	       span_starts(span_of(name), ".omp_task_entry.");
}

static uint32_t word_at(struct span code, size_t offset)
{
	struct cursor in = cursor_over(span_after(code, offset), 0, false);

	return cursor_u32(&in);
}

// lea region(%rip), mov $region, or call region.
static bool x86_refers(struct span code, size_t at, uint64_t link_addr,
		       uint64_t region)
{
	const uint8_t before = at ? (uint8_t)code.at[at - 1] : 0;
	const uint32_t word = word_at(code, at);

	if (before == 0xe8 || (before & 0xc7) == 0x05)
		return link_addr + 4 + (uint64_t)sign_extended(word, 32) ==
		       region;
	return (before & 0xf8) == 0xb8 && word == region;
}

// adrp of its page, and soon after an add of the rest to that register.
static bool aarch64_refers(struct span code, size_t at, uint64_t link_addr,
			   uint64_t region)
{
	const uint32_t adrp = word_at(code, at);
	const int64_t pages =
		sign_extended((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3), 21);
	const uint32_t add = 0x91000000 | (uint32_t)(region & 0xfff) << 10 |
			     (adrp & 31) << 5;

	if (link_addr % 4 || (adrp & 0x9f000000) != 0x90000000 ||
	    (link_addr >> 12) + (uint64_t)pages != region >> 12)
		return false;
	for (size_t later = 4; later < 128; later += 4)
		if ((word_at(code, at + later) & ~31U) == add)
			return true;
	return false;
}

// The address of an instruction that refers to the region, or zero.
static uint64_t find_reference(struct binary *binary,
			       const struct symbol *region)
{
	const struct symtab *symtab = binary_symtab(binary);
	const struct symbol *end = symtab->symbols.at + symtab->symbols.len;
	const bool is_arm = object_info(binary->object)->machine == EM_AARCH64;

	for (const struct symbol *symbol = symtab_from(
		     symtab, subtract_saturating(region->start, REACH_BYTES));
	     symbol < end && symbol->start < region->end + REACH_BYTES;
	     symbol++) {
		const struct span code =
			span_first(object_code(binary->object, symbol->start),
				   symbol->end - symbol->start);

		for (size_t at = 0; symbol != region && at + 4 <= code.len;
		     at++)
			if ((is_arm ? aarch64_refers
				    : x86_refers)(code, at, symbol->start + at,
						  region->start))
				return symbol->start + at;
	}
	return 0;
}

const char *region_holder(struct binary *binary, const struct symbol *region)
{
	struct lines *lines = binary_lines(binary);
	AUTO_VEC source_frame_vec frames = { 0 };

	for (int depth = 0; region && depth < MOST_NESTING; depth++) {
		if (!is_outlined_region(region->name))
			return region->name;

		const uint64_t reference = find_reference(binary, region);

		if (!reference)
			break;
		// The holder may have been inlined, and the region not.
		if (lines)
			lines_at(lines, reference, true, &frames);
		vec_each (frame, &frames)
			if (frame->function &&
			    !is_outlined_region(frame->function))
				return frame->function;
		region = symtab_find(binary_symtab(binary), reference);
	}
	return NULL;
}
