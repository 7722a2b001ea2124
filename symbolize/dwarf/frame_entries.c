#include "symbolize/dwarf/frame_entries.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	// The bits of an encoding for the number's form, and for its base.
	FORM_BITS = 0x0f,
	BASE_BITS = 0x70,
};

// A failed cursor yields zeros, which no caller takes for an entry.
static void fail(struct cursor *in)
{
	cursor_skip(in, UINT64_MAX);
}

static uint64_t read_number(const struct frame_section *section,
			    struct cursor *in, uint8_t encoding)
{
	switch (encoding & FORM_BITS) {
	case DW_EH_PE_absptr:
		return cursor_word(in, section->word_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(in);
	case DW_EH_PE_sleb128:
		return cursor_sleb128(in);
	case DW_EH_PE_udata2:
		return cursor_u16(in);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		fail(in);
		return 0;
	}
}

uint64_t frame_address_read(const struct frame_section *section,
			    struct cursor *in, uint8_t encoding)
{
	const uint64_t here = section->link_addr + cursor_offset(in);
	uint64_t address = read_number(section, in, encoding);

	if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
		address += here;
	else if (encoding & BASE_BITS)
		fail(in);
	return section->word_size == sizeof(uint32_t) ? (uint32_t)address
						      : address;
}

// What follows an entry's length and its first field, which gives the offset of
// a function's common entry. That is UINT64_MAX for a common entry itself.
static struct cursor open_entry(const struct frame_section *section,
				uint64_t offset, uint64_t *common_offset_out)
{
	struct cursor in = cursor_over(span_after(section->bytes, offset),
				       offset, section->big_endian);
	const uint32_t length = cursor_u32(&in);
	const bool is_wide = length == UINT32_MAX;
	struct cursor body =
		cursor_sub(&in, is_wide ? cursor_u64(&in) : length);
	const uint64_t here = cursor_offset(&body);

	if (!length) {
		*common_offset_out = UINT64_MAX;
	} else if (section->is_eh_frame) {
		const uint32_t back = cursor_u32(&body);

		*common_offset_out = back ? here - back : UINT64_MAX;
	} else if (is_wide) {
		*common_offset_out = cursor_u64(&body);
	} else {
		const uint32_t field = cursor_u32(&body);

		*common_offset_out = field == UINT32_MAX ? UINT64_MAX : field;
	}
	return body;
}

// Each letter after the "z" stands for a field, or for a fact.
static bool read_extra_data(const struct frame_section *section,
			    struct span letters, struct cursor in,
			    struct frame_common *common)
{
	for (size_t i = 1; i < letters.len; i++) {
		if (letters.at[i] == 'R')
			common->address_encoding = cursor_u8(&in);
		else if (letters.at[i] == 'P')
			read_number(section, &in, cursor_u8(&in));
		else if (letters.at[i] == 'L')
			cursor_skip(&in, 1);
		common->is_signal_frame |= letters.at[i] == 'S';
	}
	return !cursor_failed(&in);
}

static bool read_common(const struct frame_section *section, uint64_t offset,
			struct frame_common *common_out)
{
	uint64_t its_common = 0;
	struct cursor in = open_entry(section, offset, &its_common);
	const uint8_t version = cursor_u8(&in);
	const struct span letters = cursor_text(
		&in, strnlen((const char *)in.at, cursor_left(&in)) + 1);
	struct frame_common common = { .place = offset + 1,
				       .has_extra_data =
					       span_starts(letters, "z") };

	// The sizes of an address and of a segment's number.
	cursor_skip(&in, version >= 4 ? 2 : 0);
	common.code_factor = cursor_uleb128(&in);
	common.data_factor = cursor_sleb128(&in);
	common.return_register =
		version == 1 ? cursor_u8(&in) : cursor_uleb128(&in);
	common.is_signal_frame = span_is(letters, "S");
	if (common.has_extra_data
		    ? !read_extra_data(section, letters,
				       cursor_sub(&in, cursor_uleb128(&in)),
				       &common)
		    : letters.len && !common.is_signal_frame)
		return false;
	if (its_common != UINT64_MAX || cursor_failed(&in))
		return false;
	common.instructions = in;
	*common_out = common;
	return true;
}

bool frame_entry_read(const struct frame_section *section, uint64_t *offset,
		      struct frame_entry *entry)
{
	uint64_t common_offset = 0;
	struct cursor in = open_entry(section, *offset, &common_offset);

	*offset = cursor_failed(&in) ? section->bytes.len : in.end_off;
	if (cursor_failed(&in) || common_offset >= section->bytes.len ||
	    (entry->common.place != common_offset + 1 &&
	     !read_common(section, common_offset, &entry->common)))
		return false;

	const uint8_t encoding = entry->common.address_encoding;

	entry->start = frame_address_read(section, &in, encoding);
	entry->end = entry->start + read_number(section, &in, encoding);
	if (entry->common.has_extra_data)
		cursor_skip(&in, cursor_uleb128(&in));
	entry->instructions = in;
	return !cursor_failed(&in);
}
