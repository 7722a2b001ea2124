// x86-64's table of pointers that the loader sets, and the stubs that jump
// through them. libbfd can name the stubs too, but first converts each of a
// large library's hundreds of thousands of relocations.
#include <elf.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "symbolize/object/bfd_file.h"

enum {
	// Every stub starts at a multiple of this.
	STUB_STEP = 8,
};

// Null if the tables are damaged.
static const char *dynamic_name(struct span symbols, struct span names,
				uint64_t index)
{
	struct cursor in = cursor_over(
		span_after(symbols, index * sizeof(Elf64_Sym)), 0, false);
	const uint32_t offset = cursor_u32(&in);

	return offset && offset < names.len && !names.at[names.len - 1]
		       ? names.at + offset
		       : NULL;
}

static struct object_section section_or_none(struct object *obj,
					     const char *name)
{
	struct object_section section;

	return object_section(obj, name, &section)
		       ? section
		       : (struct object_section){ span_of(""), 0 };
}

static void add_entries(struct object *obj, const char *relocations)
{
	const struct object_section got = section_or_none(obj, ".got");
	const struct object_section lazy = section_or_none(obj, ".got.plt");
	const struct span symbols = section_or_none(obj, ".dynsym").bytes;
	const struct span names = section_or_none(obj, ".dynstr").bytes;

	for (struct cursor in = cursor_over(
		     section_or_none(obj, relocations).bytes, 0, false);
	     cursor_left(&in) >= sizeof(Elf64_Rela);) {
		const uint64_t place = cursor_u64(&in);
		const uint64_t info = cursor_u64(&in);
		const uint64_t addend = cursor_u64(&in);
		struct got_entry entry = { .link_addr = place };

		if (place - got.link_addr >= got.bytes.len &&
		    place - lazy.link_addr >= lazy.bytes.len)
			continue;
		if (ELF64_R_TYPE(info) == R_X86_64_RELATIVE)
			entry.target = addend;
		else if (ELF64_R_TYPE(info) == R_X86_64_IRELATIVE)
			entry.resolver = addend;
		else if (ELF64_R_TYPE(info) == R_X86_64_GLOB_DAT ||
			 ELF64_R_TYPE(info) == R_X86_64_JUMP_SLOT)
			entry.name =
				dynamic_name(symbols, names, ELF64_R_SYM(info));
		if (entry.target || entry.resolver || entry.name)
			vec_push(&obj->got, entry);
	}
}

bool object_is_x86_64_elf(const struct object *obj)
{
	return obj->info.machine == EM_X86_64 && !obj->info.is_pe &&
	       obj->info.word_size == sizeof(uint64_t);
}

const got_entry_vec *object_got(struct object *obj)
{
	if (!obj->has_got && object_is_x86_64_elf(obj)) {
		add_entries(obj, ".rela.dyn");
		add_entries(obj, ".rela.plt");
		vec_sort_by(&obj->got, link_addr);
	}
	obj->has_got = true;
	return &obj->got;
}

const struct got_entry *object_got_entry(struct object *obj, uint64_t link_addr)
{
	const got_entry_vec *got = object_got(obj);
	const size_t count = vec_count_up_to(got, link_addr, link_addr);

	return count && got->at[count - 1].link_addr == link_addr
		       ? &got->at[count - 1]
		       : NULL;
}

static bool take_opcode(struct cursor *in, const char *bytes)
{
	if (!span_starts((struct span){ (const char *)in->at, cursor_left(in) },
			 bytes))
		return false;
	cursor_skip(in, strlen(bytes));
	return true;
}

// Where the stub at the cursor keeps its pointer, or zero if none is there.
static uint64_t pointer_of_stub(struct cursor *in)
{
	// endbr64; mold's mov of an index to %r11d; bnd; jmp *DISTANCE(%rip).
	take_opcode(in, "\xf3\x0f\x1e\xfa");
	if (take_opcode(in, "\x41\xbb"))
		cursor_skip(in, sizeof(uint32_t));
	take_opcode(in, "\xf2");
	if (!take_opcode(in, "\xff\x25"))
		return 0;

	const int32_t distance = (int32_t)cursor_u32(in);

	return cursor_offset(in) + (uint64_t)distance;
}

void object_add_x86_64_stubs(struct object *obj, const asection *section,
			     object_symbol_vec *symbols)
{
	const struct span code = object_code(obj, section->vma);
	SCOPED(buffer_clear) struct buffer name = { 0 };

	for (size_t at = 0; at < code.len; at += STUB_STEP) {
		struct cursor in = cursor_over(span_after(code, at),
					       section->vma + at, false);
		const uint64_t pointer = pointer_of_stub(&in);
		const struct got_entry *entry =
			pointer ? object_got_entry(obj, pointer) : NULL;

		if (!entry || entry->target)
			continue;
		name.len = 0;
		if (entry->name)
			buffer_puts(&name, entry->name);
		else
			buffer_printf(&name, "*ABS*+0x%" PRIx64,
				      entry->resolver);
		buffer_puts(&name, "@plt");

		const str_id id =
			strings_intern(&obj->stub_names, buffer_span(&name));

		vec_push(symbols,
			 (struct object_symbol){
				 strings_get(&obj->stub_names, id).at,
				 section->vma + at, 0,
				 section->vma + section->size, SYMBOL_FUNCTION,
				 BINDING_GLOBAL, section->index });
	}
}
