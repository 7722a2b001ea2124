#include "symbolize/dwarf/addresses.h"

#include "base/leb128.h"

static struct cursor advanced(struct cursor in, uint64_t offset)
{
	cursor_skip(&in, offset);
	return in;
}

// Zero, as for dropped code, if there is none.
static uint64_t indexed_address(const struct address_bases *bases,
				uint64_t index)
{
	struct cursor in =
		advanced(bases->addresses,
			 multiply_saturating(index, bases->address_size));

	return cursor_word(&in, bases->address_size);
}

static uint64_t address_of(const struct address_bases *bases,
			   struct dwarf_value value)
{
	return value.kind == VALUE_INDEX ? indexed_address(bases, value.number)
					 : value.number;
}

struct address_bases addresses_of_unit(const struct unit_header *header,
				       struct dwarf_entry root)
{
	const bool is_v5 = header->version >= 5;
	const struct dwarf_value table = entry_value(
		root, is_v5 ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	struct address_bases bases = {
		.version = header->version,
		.address_size = header->address_size == 8 ? 8 : 4,
		.offset_size = header->offset_size == 8 ? 8 : 4,
		.addresses =
			debug_cursor(root.file, ".debug_addr", table.number),
		.lists = debug_cursor(
			root.file, is_v5 ? ".debug_rnglists" : ".debug_ranges",
			0),
	};

	bases.list_offsets = advanced(
		bases.lists, entry_value(root, DW_AT_rnglists_base).number);
	bases.low_pc = address_of(&bases, entry_value(root, DW_AT_low_pc));
	return bases;
}

struct address_bases addresses_of_split(const struct address_bases *bases,
					struct dwarf_entry skeleton,
					const struct debug_file *split_file,
					uint64_t lists_offset)
{
	struct address_bases split = *bases;

	if (bases->version < 5) {
		cursor_skip(
			&split.lists,
			entry_value(skeleton, DW_AT_GNU_ranges_base).number);
	} else {
		const size_t header_size = bases->offset_size == 8 ? 20 : 12;

		split.lists = debug_cursor(split_file, ".debug_rnglists.dwo",
					   lists_offset);
		split.list_offsets = advanced(split.lists, header_size);
	}
	return split;
}

static void add_list_v2(const struct address_bases *bases, struct cursor in,
			uint32_t value, struct range_map *map)
{
	const uint64_t new_base =
		bases->address_size == 8 ? UINT64_MAX : UINT32_MAX;
	uint64_t base = bases->low_pc;
	bool is_dropped = false;

	for (;;) {
		const uint64_t start = cursor_word(&in, bases->address_size);
		const uint64_t end = cursor_word(&in, bases->address_size);

		if (cursor_failed(&in) || (!start && !end))
			return;
		if (start == new_base) {
			base = end;
			// Here GNU ld writes 1 for dropped code.
			is_dropped = base <= 1;
		} else if (!is_dropped) {
			range_map_add(map, base + start, base + end, value);
		}
	}
}

static uint64_t read_address(const struct address_bases *bases,
			     struct cursor *in, bool is_indexed)
{
	return is_indexed ? indexed_address(bases, cursor_uleb128(in))
			  : cursor_word(in, bases->address_size);
}

static void add_list_v5(const struct address_bases *bases, struct cursor in,
			uint32_t value, struct range_map *map)
{
	uint64_t base = bases->low_pc;
	bool is_dropped = false;

	for (;;) {
		const uint8_t kind = cursor_u8(&in);
		const bool is_indexed = kind <= DW_RLE_startx_length;
		uint64_t start = 0, end = 0;

		switch (kind) {
		case DW_RLE_base_address:
		case DW_RLE_base_addressx:
			base = read_address(bases, &in, is_indexed);
			is_dropped = !base;
			continue;
		case DW_RLE_offset_pair:
			start = base + cursor_uleb128(&in);
			end = base + cursor_uleb128(&in);
			if (is_dropped)
				continue;
			break;
		case DW_RLE_start_end:
		case DW_RLE_startx_endx:
			start = read_address(bases, &in, is_indexed);
			end = read_address(bases, &in, is_indexed);
			break;
		case DW_RLE_start_length:
		case DW_RLE_startx_length:
			start = read_address(bases, &in, is_indexed);
			end = start + cursor_uleb128(&in);
			break;
		default:
			return;
		}
		if (!cursor_failed(&in))
			range_map_add(map, start, end, value);
	}
}

static struct cursor list_of(const struct address_bases *bases,
			     struct dwarf_value list)
{
	if (list.kind != VALUE_INDEX)
		return advanced(bases->lists, list.number);

	struct cursor slot =
		advanced(bases->list_offsets,
			 multiply_saturating(list.number, bases->offset_size));
	const uint64_t offset = cursor_word(&slot, bases->offset_size);

	return cursor_failed(&slot) ? slot
				    : advanced(bases->list_offsets, offset);
}

bool addresses_add(const struct address_bases *bases, struct dwarf_entry entry,
		   uint32_t value, struct range_map *map)
{
	const struct dwarf_value high = entry_value(entry, DW_AT_high_pc);

	if (high.kind) {
		const uint64_t start =
			address_of(bases, entry_value(entry, DW_AT_low_pc));

		range_map_add(map, start,
			      high.kind == VALUE_NUMBER
				      ? start + high.number
				      : address_of(bases, high),
			      value);
		return true;
	}

	const struct dwarf_value list = entry_value(entry, DW_AT_ranges);

	if (!list.kind)
		return false;
	if (bases->version >= 5)
		add_list_v5(bases, list_of(bases, list), value, map);
	else
		add_list_v2(bases, list_of(bases, list), value, map);
	return true;
}
