#include "symbolize/code/jumps.h"

#include "symbolize/code/processor.h"

enum {
	X86_LONG_JUMP = 0xe9,
	// A short jump reaches this far.
	X86_SHORT_REACH = 128,
	// What aarch64's `b` has in its last byte.
	AARCH64_JUMP_MASK = 0xfc,
	AARCH64_JUMP_BITS = 0x14,
};

static const struct processor *decoder_of(const struct object *obj)
{
	const struct object_info *info = object_info(obj);

	return info->has_code ? processor_of(info->machine) : NULL;
}

void exits_of(struct object *obj, const struct symbol *function,
	      function_exit_vec *exits_out)
{
	const struct processor *cpu = decoder_of(obj);
	struct span code = span_first(object_code(obj, function->start),
				      function->end - function->start);

	for (uint64_t addr = function->start; cpu && code.len;) {
		const struct instruction step = cpu->decode(code);
		const uint64_t target = addr + (uint64_t)step.amount;
		const bool jumps = step.effect == EFFECT_JUMP ||
				   step.effect == EFFECT_BRANCH;

		if (!step.size)
			return;
		addr += step.size;
		code = span_after(code, step.size);
		if (step.effect == EFFECT_INDIRECT_JUMP)
			vec_push(exits_out,
				 (struct function_exit){ .site = addr - 1 });
		else if (step.effect == EFFECT_CALL ||
			 (jumps && (target < function->start ||
				    target >= function->end)))
			vec_push(exits_out, (struct function_exit){
						    addr - 1, target, !jumps });
	}
}

void jump_index_clear(struct jump_index *index)
{
	vec_clear(&index->jumps);
}

// The offset of the next bytes that could be a long jump; the length if none.
static size_t next_candidate(const struct processor *cpu, struct span code,
			     size_t at)
{
	if (cpu == &processor_x86_64) {
		const char *found =
			memchr(code.at + at, X86_LONG_JUMP, code.len - at);

		return found ? (size_t)(found - code.at) : code.len;
	}
	while (at + 4 <= code.len &&
	       (code.at[at + 3] & AARCH64_JUMP_MASK) != AARCH64_JUMP_BITS)
		at += 4;
	return at + 4 <= code.len ? at : code.len;
}

// Decoding all of a large program would take too long, so this only looks for
// the jump's bytes.
static void read_jumps(const struct processor *cpu, struct object *obj,
		       const struct symtab *symtab, function_exit_vec *jumps)
{
	vec_each (function, &symtab->symbols) {
		const struct span code =
			span_first(object_code(obj, function->start),
				   function->end - function->start);

		for (size_t at = 0;
		     (at = next_candidate(cpu, code, at)) < code.len;
		     at += cpu->alignment) {
			const uint64_t site = function->start + at;
			const uint64_t target =
				site +
				(uint64_t)cpu->decode(span_after(code, at))
					.amount;
			const struct symbol *callee =
				target < function->start ||
						target >= function->end
					? symtab_find(symtab, target)
					: NULL;

			if (callee && callee->start == target)
				vec_push(jumps, (struct function_exit){
							site, target, false });
		}
	}
	vec_sort_by(jumps, target);
}

static void add_if_it_jumps(struct object *obj, const struct symbol *from,
			    const struct symbol *to, symbol_list *jumpers_out)
{
	AUTO_VEC function_exit_vec exits = { 0 };

	exits_of(obj, from, &exits);
	vec_each (exit, &exits) {
		if (exit->target == to->start && !exit->is_call) {
			vec_push(jumpers_out, from);
			return;
		}
	}
}

void jumpers_to(struct jump_index *index, struct object *obj,
		const struct symtab *symtab, const struct symbol *function,
		symbol_list *jumpers_out)
{
	const struct processor *cpu = decoder_of(obj);
	const struct symbol *end = symtab->symbols.at + symtab->symbols.len;

	if (!cpu)
		return;
	if (!index->is_read)
		read_jumps(cpu, obj, symtab, &index->jumps);
	index->is_read = true;
	for (size_t i = vec_count_up_to(&index->jumps, target, function->start);
	     i-- > 0 && index->jumps.at[i].target == function->start;)
		add_if_it_jumps(obj,
				symtab_find(symtab, index->jumps.at[i].site),
				function, jumpers_out);
	for (const struct symbol *near = symtab_from(
		     symtab, function->start - MIN(function->start,
						   (uint64_t)X86_SHORT_REACH));
	     cpu == &processor_x86_64 && near < end &&
	     near->start < function->start + X86_SHORT_REACH;
	     near++)
		add_if_it_jumps(obj, near, function, jumpers_out);
}
