#include "symbolize/code/jumps.h"

#include "base/cursor.h"
#include "symbolize/code/processor.h"

enum {
	X86_LEA = 0x8d,
	// The opcode, and the bits of the next byte that extend it.
	X86_INDIRECT_JUMP = 0xff20,
	// A `switch` jumps this soon after it adds its table's address.
	SWITCH_BYTES = 24,
	SCAN_BYTES = 128,
};

static const struct processor *decoder_of(const struct object *obj)
{
	const struct object_info *info = object_info(obj);

	return info->has_code ? processor_of(info->machine) : NULL;
}

static bool is_inside(const struct symbol *function, uint64_t addr)
{
	return addr >= function->start && addr < function->end;
}

// Code at a fixed address has tables of whole addresses.
static bool is_switch_table(struct object *obj, const struct symbol *function,
			    uint64_t table)
{
	struct object_section data;

	if (!object_section(obj, ".rodata", &data) ||
	    table - data.link_addr >= data.bytes.len)
		return false;

	struct cursor in = cursor_over(
		span_after(data.bytes, table - data.link_addr), 0, false);

	return is_inside(function, cursor_u64(&in));
}

void exits_of(struct object *obj, const struct symbol *function,
	      function_exit_vec *exits_out)
{
	const struct processor *cpu = decoder_of(obj);
	struct span code = span_first(object_code(obj, function->start),
				      function->end - function->start);
	// By register: the end of the last instruction that added into it.
	uint64_t summed_at[UNWIND_REGISTERS + 1] = { 0 };

	for (uint64_t addr = function->start; cpu && code.len;) {
		const struct instruction step = cpu->decode(code);
		uint64_t target = addr + (uint64_t)step.amount;
		bool leaves = true;

		if (!step.size)
			return;
		addr += step.size;
		code = span_after(code, step.size);
		switch (step.effect) {
		case EFFECT_CALL:
			break;
		case EFFECT_JUMP:
		case EFFECT_BRANCH:
			leaves = !is_inside(function, target);
			break;
		case EFFECT_INDIRECT_JUMP:
			leaves = step.reg ? addr - summed_at[step.reg] >
						    SWITCH_BYTES
					  : !is_switch_table(
						    obj, function,
						    (uint64_t)step.amount);
			target = 0;
			break;
		case EFFECT_INDIRECT_CALL:
			target = 0;
			break;
		default:
			summed_at[step.reg] = addr;
			leaves = false;
		}
		if (leaves)
			vec_push(
				exits_out,
				(struct function_exit){
					addr - 1, target,
					step.is_pc_relative
						? addr + (uint64_t)step.amount
						: 0,
					step.effect == EFFECT_CALL ||
						step.effect ==
							EFFECT_INDIRECT_CALL });
	}
}

// Whether a byte can end the opcode of one of x86's jumps. It has no branches,
// so that the compiler can test many bytes at once.
static inline bool ends_jump_opcode(uint8_t before, uint8_t byte)
{
	return ((byte & 0xf0) == 0x70) | ((byte & 0xfc) == 0xe0) |
	       ((byte & 0xfd) == 0xe9) |
	       ((before == 0x0f) & ((byte & 0xf0) == 0x80)) |
	       ((before == 0xff) & ((byte & 0x38) == 0x20));
}

// For such a byte, at that offset in the function's code.
static bool is_jump_out(struct object *obj, const struct symtab *symtab,
			const struct symbol *function, struct span code,
			size_t at)
{
	struct cursor in = cursor_over(span_after(code, at), 0, false);
	const uint8_t opcode = cursor_u8(&in);
	const bool is_short = opcode != 0xe9 && opcode >> 4 != 8;

	if (at && ((uint8_t)code.at[at - 1] << 8 | (opcode & 0x38)) ==
			  X86_INDIRECT_JUMP)
		return true;

	const int64_t distance =
		is_short ? (int8_t)cursor_u8(&in) : (int32_t)cursor_u32(&in);
	const uint64_t target =
		function->start + at + cursor_offset(&in) + (uint64_t)distance;

	if (is_inside(function, target))
		return false;

	const struct symbol *other = symtab_find(symtab, target);

	return other ? !is_short || other->start == target
		     : object_code(obj, target).len > 0;
}

bool may_jump_out(struct object *obj, const struct symtab *symtab,
		  const struct symbol *function)
{
	const struct span code = span_first(object_code(obj, function->start),
					    function->end - function->start);

	if (decoder_of(obj) != &processor_x86_64)
		return true;
	for (size_t first = 0; first < code.len; first += SCAN_BYTES) {
		uint8_t bytes[1 + SCAN_BYTES] = {
			first ? (uint8_t)code.at[first - 1] : 0
		};
		uint8_t ends[SCAN_BYTES];

		memcpy(bytes + 1, code.at + first,
		       MIN(code.len - first, SCAN_BYTES));
		for (size_t i = 0; i < SCAN_BYTES; i++)
			ends[i] = ends_jump_opcode(bytes[i], bytes[i + 1]);
		for (const uint8_t *at = ends;
		     (at = memchr(at, true, (size_t)(ends + SCAN_BYTES - at)));
		     at++)
			if (is_jump_out(obj, symtab, function, code,
					first + (size_t)(at - ends)))
				return true;
	}
	return false;
}

struct pointer_search {
	const struct symtab *symtab;
	bool *is_pointed_to;
};

static void note_address(struct pointer_search search, uint64_t addr)
{
	const struct symbol *symbol = symtab_find(search.symtab, addr);

	if (symbol && symbol->start == addr)
		search.is_pointed_to[symbol - search.symtab->symbols.at] = true;
}

// Any four bytes may be an address. Code that can be loaded anywhere has them
// after `lea` and its operand's byte, and counts from the next instruction.
static void search_x86(struct pointer_search search, struct span code,
		       uint64_t start, bool is_dynamic)
{
	for (size_t at = 0; at + 4 <= code.len; at++) {
		const bool is_relative = at >= 2 &&
					 (uint8_t)code.at[at - 2] == X86_LEA &&
					 (code.at[at - 1] & 0xc7) == 5;

		if (is_dynamic && !is_relative)
			continue;

		struct cursor in = cursor_over(span_after(code, at), 0, false);

		note_address(search,
			     (uint64_t)sign_extended(cursor_u32(&in), 32) +
				     (is_relative ? start + at + 4 : 0));
	}
}

// `adr` gives an address; `adrp` gives its page, and `add` the rest.
static void search_aarch64(struct pointer_search search, struct span code,
			   uint64_t addr)
{
	struct cursor in = cursor_over(code, 0, false);
	uint64_t pages[UNWIND_REGISTERS] = { 0 };

	for (; cursor_left(&in) >= 4; addr += 4) {
		const uint32_t word = cursor_u32(&in);
		const uint64_t offset = (uint64_t)sign_extended(
			(word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);

		if ((word & 0x9f000000) == 0x10000000)
			note_address(search, addr + offset);
		else if ((word & 0x9f000000) == 0x90000000)
			pages[word & 31] = ((addr >> 12) + offset) << 12;
		else if ((word & 0xffc00000) == 0x91000000)
			note_address(search, pages[word >> 5 & 31] +
						     (word >> 10 & 0xfff));
	}
}

bool *functions_pointed_to(struct object *obj, const struct symtab *symtab)
{
	// Relocations and symbols hold their addresses in aligned words too.
	static const char *const sections[] = { ".dynsym",	".rela.dyn",
						".rela.plt",	".data",
						".data.rel.ro", ".rodata",
						".got",		".tdata" };
	const struct pointer_search search = {
		symtab, xcalloc(symtab->symbols.len, sizeof(bool))
	};

	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		struct object_section data;

		if (!object_section(obj, sections[i], &data))
			continue;
		for (struct cursor in = cursor_over(
			     span_after(data.bytes,
					-data.link_addr % WORD_SIZE),
			     0, false);
		     cursor_left(&in) >= WORD_SIZE;)
			note_address(search, cursor_u64(&in));
	}

	// Code without a symbol takes addresses too.
	const struct object_info *info = object_info(obj);
	struct object_section text;

	if (!object_section(obj, ".text", &text))
		memset(search.is_pointed_to, true, symtab->symbols.len);
	else if (decoder_of(obj) == &processor_aarch64)
		search_aarch64(search, text.bytes, text.link_addr);
	else
		search_x86(search, text.bytes, text.link_addr,
			   info->is_dynamic);
	return search.is_pointed_to;
}
