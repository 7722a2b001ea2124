// The instructions that samples fell on: their addresses, and their text.
#include <inttypes.h>

#include "model/names.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/code/processor.h"
#include "symbolize/state.h"

enum {
	// How much is shown of code whose start and end are unknown.
	UNBOUNDED_BYTES = 64,
};

struct function_code {
	uint64_t start;
	struct span bytes;
};

// The function around an address; failing that, some code from the address on.
static struct function_code code_around(struct binary *binary,
					uint64_t link_addr)
{
	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), link_addr);
	uint64_t start = symbol ? symbol->start : 0;
	uint64_t end = symbol ? symbol->end : 0;

	if (!symbol && !cfi_function_at(binary_cfi(binary, CFI_EH_FRAME),
					link_addr, &start, &end)) {
		start = link_addr;
		end = start + UNBOUNDED_BYTES;
	}
	return (struct function_code){
		start,
		span_first(object_code(binary->object, start), end - start)
	};
}

struct linked_location {
	uint64_t link_addr, module;
	uint32_t location;
};

// How far a function has been decoded. Addresses are asked for in order.
struct instruction_cursor {
	uint64_t module, function, at;
};

// Callers are known by the last byte of their call, and a bin by its last byte.
static uint64_t instruction_start(struct binary *binary,
				  const struct linked_location *linked,
				  struct instruction_cursor *cursor)
{
	const struct processor *cpu =
		binary ? processor_of(object_info(binary->object)->machine)
		       : NULL;

	if (!cpu)
		return linked->link_addr;
	if (cpu->alignment > 1)
		return linked->link_addr - linked->link_addr % cpu->alignment;

	const struct function_code code =
		code_around(binary, linked->link_addr);

	if (cursor->module != linked->module || cursor->function != code.start)
		*cursor = (struct instruction_cursor){ linked->module,
						       code.start, code.start };
	for (;;) {
		const size_t size =
			cpu->decode(span_after(code.bytes,
					       cursor->at - code.start))
				.size;

		if (!size)
			return linked->link_addr;
		if (linked->link_addr - cursor->at < size)
			return cursor->at;
		cursor->at += size;
	}
}

static uint32_t with_address(struct profile *prof, uint32_t innermost,
			     uint64_t link_addr)
{
	AUTO_FREE char *text = xasprintf("0x%" PRIx64, link_addr);
	const str_id address = profile_string(prof, text);
	AUTO_VEC u32_vec chain = { 0 };
	uint32_t outer = 0;

	frame_each (at, prof, innermost)
		vec_push(&chain, at);
	while (chain.len) {
		struct frame frame = prof->frames.at[chain.at[--chain.len]];

		frame.address = address;
		frame.outer = outer;
		outer = profile_frame(prof, &frame);
	}
	return outer;
}

void address_frames(struct symbolizer *sym)
{
	struct profile *prof = sym->prof;
	AUTO_VEC VEC(struct linked_location) all_linked = { 0 };
	struct instruction_cursor cursor = { 0 };

	for (uint32_t i = 1; i < prof->locations.len; i++) {
		const struct location *at = &prof->locations.at[i];
		struct linked_location linked = { .module = at->module,
						  .location = i };

		if (at->kind != LOCATION_NAMED &&
		    symbolizer_wants_lines(sym, at->frame) &&
		    source_of(sym, at->module) &&
		    symbolizer_link_addr(sym, at->module, location_addr(at),
					 &linked.link_addr))
			vec_push(&all_linked, linked);
	}
	vec_sort_by(&all_linked, link_addr);
	vec_sort_by(&all_linked, module);
	vec_each (linked, &all_linked) {
		struct location *at = &prof->locations.at[linked->location];

		at->frame = with_address(
			prof, at->frame,
			instruction_start(source_of(sym, at->module)->binary,
					  linked, &cursor));
	}
}

static void put_target(struct binary *binary, uint64_t target,
		       struct buffer *text)
{
	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), target);
	SCOPED(buffer_clear) struct buffer name = { 0 };

	if (!symbol)
		return;
	// A function's cold part is a symbol of its own, and must say so.
	plain_name(span_of(symbol->name), &name);
	buffer_printf(text, " <%s%s", buffer_text(&name),
		      strstr(symbol->name, ".cold") ? ".cold" : "");
	if (target > symbol->start)
		buffer_printf(text, "+0x%" PRIx64, target - symbol->start);
	buffer_putc(text, '>');
}

// Where a direct jump or call leads; zero for any other instruction.
static uint64_t target_of(const struct object_info *info, struct span bytes,
			  uint64_t link_addr)
{
	// i386 encodes its jumps as x86-64 does.
	const struct processor *cpu =
		processor_of(info->machine) ?: &processor_x86_64;
	const struct instruction jump = cpu->decode(bytes);

	return jump.size == bytes.len && (jump.effect == EFFECT_BRANCH ||
					  jump.effect == EFFECT_JUMP ||
					  jump.effect == EFFECT_CALL)
		       ? link_addr + (uint64_t)jump.amount
		       : 0;
}

static void mark_targets(struct disassembly *code, const u64_vec *targets)
{
	vec_each (target, targets) {
		const size_t count =
			vec_count_up_to(&code->lines, link_addr, *target);

		if (count && code->lines.at[count - 1].link_addr == *target)
			code->lines.at[count - 1].is_target = true;
	}
}

static void add_instructions(struct symbolizer *sym, struct binary *binary,
			     struct disassembler *dis,
			     struct function_code code,
			     struct disassembly *code_out)
{
	struct lines *lines = binary_lines(binary);
	AUTO_VEC source_frame_vec frames = { 0 };
	AUTO_VEC u64_vec targets = { 0 };

	for (code_out->end = code.start; code.bytes.len;) {
		const uint64_t at = code_out->end;
		struct buffer text = { 0 };
		const size_t size = disassemble(dis, code.bytes, at, &text);
		const uint64_t target =
			target_of(object_info(binary->object),
				  span_first(code.bytes, size), at);

		if (target) {
			put_target(binary, target, &text);
			vec_push(&targets, target);
		}
		if (lines)
			own_line_at(sym, lines, at, &frames);
		vec_push(&code_out->lines,
			 (struct asm_line){
				 .link_addr = at,
				 .file = frames.len ? frames.at[0].file : NULL,
				 .line = frames.len ? frames.at[0].line : 0,
				 .text = buffer_take(&text) });
		code.bytes = span_after(code.bytes, size);
		code_out->end += size;
	}
	mark_targets(code_out, &targets);
}

static struct error *read_code(void *context, uint32_t module,
			       uint64_t link_addr, struct disassembly *code_out)
{
	struct symbolizer *sym = context;
	struct binary *binary = source_of(sym, module)->binary;
	AUTO(disassembler_free) struct disassembler *dis = NULL;

	if (!binary)
		return error_new("its code is in no file");

	const struct object_info *info = object_info(binary->object);
	const struct function_code code = code_around(binary, link_addr);

	if (!info->has_code || link_addr - code.start >= code.bytes.len)
		return error_new("%s does not hold its code", info->path);
	TRY(disassembler_new(info->machine, &dis));
	add_instructions(sym, binary, dis, code, code_out);
	return NULL;
}

struct code_reader symbolizer_code_reader(struct symbolizer *sym)
{
	return (struct code_reader){ read_code, sym };
}
