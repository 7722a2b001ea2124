// The ELF header and the program headers.
#include <elf.h>

#include "base/cursor.h"
#include "symbolize/object/bfd_file.h"

struct program_header {
	uint32_t type, flags;
	uint64_t file_off, link_addr, file_size, memory_size, alignment;
};

static struct program_header read_program_header(struct cursor in,
						 unsigned word_size)
{
	struct program_header header = { .type = cursor_u32(&in) };

	if (word_size == 8)
		header.flags = cursor_u32(&in);
	header.file_off = cursor_word(&in, word_size);
	header.link_addr = cursor_word(&in, word_size);
	cursor_skip(&in, word_size);
	header.file_size = cursor_word(&in, word_size);
	header.memory_size = cursor_word(&in, word_size);
	if (word_size == 4)
		header.flags = cursor_u32(&in);
	header.alignment = cursor_word(&in, word_size);
	return cursor_failed(&in) ? (struct program_header){ 0 } : header;
}

// A debug file's offsets are its own. Those of the file that ran follow from
// how linkers lay one out: each segment at the first free offset that agrees
// with its address, modulo its alignment.
static void restore_offset(struct program_header *header, uint64_t free_off)
{
	header->file_off = free_off + (header->link_addr - free_off) %
					      MAX(header->alignment, 1U);
	header->file_size = header->memory_size;
}

void object_read_elf_headers(struct object *obj)
{
	struct object_info *info = &obj->info;
	struct cursor in = cursor_over(obj->bytes, 0, info->big_endian);
	uint64_t free_off = 0;

	cursor_skip(&in, offsetof(Elf32_Ehdr, e_machine));
	info->machine = cursor_u16(&in);
	// The version and the entry point.
	cursor_skip(&in, 4 + info->word_size);

	const uint64_t table_off = cursor_word(&in, info->word_size);

	// The section headers' offset, the flags and this header's size.
	cursor_skip(&in, info->word_size + 4 + 2);

	const uint16_t stride = cursor_u16(&in);
	const uint16_t count = cursor_u16(&in);

	in = cursor_over(span_after(obj->bytes, table_off), table_off,
			 info->big_endian);
	for (unsigned i = 0; i < count && !cursor_failed(&in); i++) {
		struct program_header header = read_program_header(
			cursor_sub(&in, stride), info->word_size);

		if (header.type != PT_LOAD)
			continue;
		if (!info->has_code)
			restore_offset(&header, free_off);
		free_off = header.file_off + header.file_size;
		vec_push(&info->segments,
			 (struct segment){ header.file_off, header.file_size,
					   header.link_addr,
					   header.flags & PF_X });
	}
}

void object_dynamic_names(struct object *obj, uint64_t tag, text_vec *names_out)
{
	struct object_section entries, names;

	if (!object_section(obj, ".dynamic", &entries) ||
	    !object_section(obj, ".dynstr", &names) || !names.bytes.len ||
	    names.bytes.at[names.bytes.len - 1])
		return;

	struct cursor in = cursor_over(entries.bytes, 0, obj->info.big_endian);

	for (uint64_t own; (own = cursor_word(&in, obj->info.word_size));) {
		const uint64_t offset = cursor_word(&in, obj->info.word_size);

		if (own == tag && offset < names.bytes.len)
			vec_push(names_out, names.bytes.at + offset);
	}
}
