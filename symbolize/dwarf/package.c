#include "symbolize/dwarf/package.h"

enum {
	ID_SIZE = 8,
	CELL_SIZE = 4
};

static uint64_t item_at(struct cursor table, uint64_t index, size_t size)
{
	cursor_skip(&table, index * size);
	return cursor_word(&table, size);
}

// The unit's row in the tables, from 1; zero if it has none.
static uint64_t find_row(struct cursor ids, struct cursor rows, uint64_t id)
{
	const uint64_t slot_count = cursor_left(&rows) / CELL_SIZE;

	for (uint64_t tries = 0; tries < slot_count; tries++) {
		const uint64_t slot =
			(id + tries * (id >> 32 | 1)) & (slot_count - 1);
		const uint64_t row = item_at(rows, slot, CELL_SIZE);

		if (!row || item_at(ids, slot, ID_SIZE) == id)
			return row;
	}
	return 0;
}

bool package_find(struct object *package, Dwarf_Sig8 id,
		  struct unit_slices *slices_out)
{
	const bool big_endian = object_info(package)->big_endian;
	struct object_section index = { 0 };

	if (!object_section(package, ".debug_cu_index", &index))
		return false;

	struct cursor in = cursor_over(index.bytes, 0, big_endian);
	struct cursor id_bytes = cursor_over(
		(struct span){ id.signature, ID_SIZE }, 0, big_endian);

	// Versions 2 and 5 agree on all that is used here.
	cursor_skip(&in, CELL_SIZE);

	const uint64_t column_count = cursor_u32(&in);
	const uint64_t row_count = cursor_u32(&in);
	const uint64_t slot_count = cursor_u32(&in);
	const uint64_t table_size =
		multiply_saturating(row_count * column_count, CELL_SIZE);
	const struct cursor ids = cursor_sub(&in, slot_count * ID_SIZE);
	const struct cursor rows = cursor_sub(&in, slot_count * CELL_SIZE);
	const struct cursor columns = cursor_sub(&in, column_count * CELL_SIZE);
	const struct cursor offsets = cursor_sub(&in, table_size);
	const struct cursor sizes = cursor_sub(&in, table_size);
	const uint64_t row = find_row(ids, rows, cursor_u64(&id_bytes));

	if (cursor_failed(&in) || !row || row > row_count)
		return false;
	*slices_out = (struct unit_slices){ 0 };
	for (uint64_t column = 0; column < column_count; column++) {
		const uint64_t section = item_at(columns, column, CELL_SIZE);
		const uint64_t cell = (row - 1) * column_count + column;

		if (section < ARRAY_LEN(slices_out->of))
			slices_out->of[section] = (struct section_slice){
				item_at(offsets, cell, CELL_SIZE),
				item_at(sizes, cell, CELL_SIZE),
			};
	}
	return true;
}
