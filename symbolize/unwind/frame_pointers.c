#include "symbolize/unwind/frame_pointers.h"

#include "symbolize/code/calls.h"
#include "symbolize/code/processor.h"

enum {
	NOT_SKIPPING = 1,
	FIRST_PROLOGUE = 2,
};

void skip_finder_clear(struct skip_finder *finder)
{
	table_clear(&finder->prologues);
	vec_clear(&finder->of_location);
}

// Null unless its code is at hand.
static struct binary *binary_at(struct symbolizer *sym, uint32_t location,
				uint64_t *link_addr_out)
{
	const struct location *at = &sym->prof->locations.at[location];
	struct binary *binary = at->kind == LOCATION_POINT
					? symbolizer_binary(sym, at->module)
					: NULL;

	// The kernel has its own ways to unwind.
	return binary && !module_is_kernel(module_at(sym, at->module)) &&
			       symbolizer_link_addr(sym, at->module, at->addr,
						    link_addr_out)
		       ? binary
		       : NULL;
}

// False too for the rarely run piece of a function, which has no prologue.
static bool find_function(struct binary *binary, uint64_t link_addr,
			  uint64_t *start_out, uint64_t *end_out)
{
	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), link_addr);

	if (!symbol)
		return cfi_function_at(binary_cfi(binary, CFI_EH_FRAME),
				       link_addr, start_out, end_out);
	*start_out = symbol->start;
	*end_out = symbol->end;
	return !strstr(symbol->name, ".cold");
}

// Code that cannot be decoded is taken to have set it.
static uint64_t find_fp_setting(const struct processor *cpu, struct span code,
				uint64_t start)
{
	for (size_t at = 0; at < code.len;) {
		const struct instruction next =
			cpu->decode(span_after(code, at));

		at += next.size;
		if (!next.size || next.effect == EFFECT_FP_FROM_SP)
			return start + at;
	}
	return UINT64_MAX;
}

static uint32_t examine(struct skip_finder *finder, uint32_t location)
{
	uint64_t addr = 0, end = 0;
	struct binary *binary = binary_at(finder->sym, location, &addr);
	const struct processor *cpu =
		binary ? processor_of(object_info(binary->object)->machine)
		       : NULL;
	struct prologue key = { .binary = binary };

	if (!cpu || !object_info(binary->object)->has_code ||
	    !find_function(binary, addr, &key.start, &end))
		return NOT_SKIPPING;

	const uint32_t index =
		table_intern_before(&finder->prologues, &key, fp_from);
	struct prologue *prologue = &finder->prologues.at[index];

	if (!prologue->fp_from)
		prologue->fp_from = find_fp_setting(
			cpu,
			span_first(object_code(binary->object, key.start),
				   end - key.start),
			key.start);
	if (addr < prologue->fp_from)
		return FIRST_PROLOGUE + index;
	// By its return, a function has put its caller's back. But the last
	// byte of a call may look like one.
	return cpu->decode(object_code(binary->object, addr)).effect ==
				       EFFECT_RETURN &&
			       !call_was_found(
				       call_before(binary->object, addr + 1))
		       ? FIRST_PROLOGUE + index
		       : NOT_SKIPPING;
}

bool skip_finder_check(struct skip_finder *finder, uint32_t location,
		       uint32_t caller)
{
	struct profile *prof = finder->sym->prof;

	vec_extend(&finder->of_location, prof->locations.len);

	uint32_t *known = &finder->of_location.at[location];

	if (!*known)
		*known = examine(finder, location);
	if (*known == NOT_SKIPPING)
		return false;

	const struct prologue *prologue =
		&finder->prologues.at[*known - FIRST_PROLOGUE];
	uint64_t addr = 0;
	const struct binary *binary = binary_at(finder->sym, caller, &addr);

	// The recorder had other means, or the function calls itself. Below a
	// caller that was put back, others without a frame may still be
	// missing.
	if (prof->frames.at[prof->locations.at[caller].frame].kind !=
		    FRAME_PUT_BACK &&
	    binary && binary == prologue->binary &&
	    call_before(binary->object, addr + 1).target == prologue->start)
		return false;

	uint32_t *index = &prof->locations.at[location].frame;
	struct frame frame = prof->frames.at[*index];

	if (!frame.skips_caller) {
		frame.skips_caller = 1;
		*index = profile_frame(prof, &frame);
	}
	return true;
}
