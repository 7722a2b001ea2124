// Finds the unit that holds an address, and reads each part of a unit only
// when it is first asked for.
#include "symbolize/dwarf/lines.h"

#include "symbolize/dwarf/companions.h"
#include "symbolize/dwarf/inlines.h"
#include "symbolize/dwarf/source_path.h"

struct dwarf_unit {
	struct unit_header header;
	struct dwarf_entry root;
	struct address_bases bases;

	struct line_table *table;
	char *path;
	struct split_unit split;
	struct inlines inlines;
	bool sought_split, has_read_inlines;
};

struct lines {
	struct debug_file *file;
	struct companions companions;
	VEC(struct dwarf_unit) units;
	struct range_map unit_map;
	bool lacks_inlines;
};

// The units' own ranges are indexed, since clang writes no .debug_aranges.
static void index_units(struct lines *lines)
{
	struct dwarf_unit unit = { 0 };

	while (entry_next_unit(lines->file, &unit.header, &unit.root)) {
		if (!unit.root.die)
			continue;
		unit.bases = addresses_of_unit(&unit.header, unit.root);
		if (addresses_add(&unit.bases, unit.root,
				  (uint32_t)lines->units.len, &lines->unit_map))
			vec_push(&lines->units, unit);
		else
			entry_clear(&unit.root);
	}
	range_map_seal(&lines->unit_map);
}

struct lines *lines_new(struct object *obj, struct file_finder finder)
{
	struct debug_file *file = debug_file_new(obj, DEBUG_UNITS);

	if (!file)
		return NULL;

	struct lines *lines = xcalloc(1, sizeof(*lines));

	lines->file = file;
	companions_init(&lines->companions, file, finder);
	index_units(lines);
	if (lines->unit_map.ranges.len)
		return lines;
	lines_free(lines);
	return NULL;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	vec_each (unit, &lines->units) {
		entry_clear(&unit->root);
		entry_clear(&unit->split.root);
		line_table_free(unit->table);
		inlines_clear(&unit->inlines);
		free(unit->path);
	}
	vec_clear(&lines->units);
	range_map_clear(&lines->unit_map);
	companions_clear(&lines->companions);
	debug_file_free(lines->file);
	free(lines);
}

static struct dwarf_unit *unit_at(struct lines *lines, uint64_t link_addr)
{
	const uint32_t found = range_map_find(&lines->unit_map, link_addr);

	return found == RANGE_NONE ? NULL : &lines->units.at[found];
}

static struct line_table *table_of(struct dwarf_unit *unit)
{
	if (!unit->table) {
		const struct dwarf_value offset =
			entry_value(unit->root, DW_AT_stmt_list);

		unit->table = line_table_new(
			unit->root.file,
			offset.kind ? offset.number : UINT64_MAX,
			entry_string(unit->root, DW_AT_comp_dir));
	}
	return unit->table;
}

// The root of the unit's entries, which a skeleton leaves to another file.
static struct dwarf_entry full_root(struct lines *lines,
				    struct dwarf_unit *unit)
{
	if (!unit->sought_split) {
		unit->split = companions_split_unit(&lines->companions,
						    &unit->header, unit->root);
		unit->sought_split = true;
	}
	return unit->split.root.die ? unit->split.root : unit->root;
}

static struct inlines *inlines_of(struct lines *lines, struct dwarf_unit *unit)
{
	if (unit->has_read_inlines)
		return &unit->inlines;

	const struct dwarf_entry root = full_root(lines, unit);
	struct address_bases bases = unit->bases;

	if (unit->split.root.die)
		bases = addresses_of_split(&unit->bases, unit->root, root.file,
					   unit->split.lists_offset);
	inlines_init(&unit->inlines, root, &bases);
	unit->has_read_inlines = true;
	// clang can leave a copy of the functions with inlined calls in the
	// skeleton.
	lines->lacks_inlines |= companions_split_name(unit->root) &&
				!unit->split.root.die &&
				unit->inlines.holders.len == 1;
	return &unit->inlines;
}

static struct source_frame frame_at(struct dwarf_unit *unit,
				    struct source_position position)
{
	const char *file = line_table_path(table_of(unit), position.file);

	return (struct source_frame){ NULL, file, file ? position.line : 0 };
}

void lines_at(struct lines *lines, uint64_t link_addr, bool inlines,
	      source_frame_vec *frames_out)
{
	struct dwarf_unit *unit = unit_at(lines, link_addr);
	struct source_position position = { 0 };

	frames_out->len = 0;
	if (!unit || !line_table_find(table_of(unit), link_addr, &position))
		return;

	struct source_frame frame = frame_at(unit, position);
	struct inlines *found = inlines ? inlines_of(lines, unit) : NULL;
	uint32_t index = found ? inlines_find(found, link_addr) : RANGE_NONE;

	while (index != RANGE_NONE) {
		struct inlined_call *call = &found->calls.at[index];

		// A function without a name counts as part of its caller.
		frame.function = inlined_call_name(found, call);
		if (frame.function) {
			vec_push(frames_out, frame);
			frame = frame_at(unit, call->position);
		} else if (lines->companions.wants_shared &&
			   !lines->file->shared) {
			lines->lacks_inlines = true;
		}
		index = call->outer;
	}
	vec_push(frames_out, frame);
}

const char *lines_unit_at(struct lines *lines, uint64_t link_addr)
{
	struct dwarf_unit *unit = unit_at(lines, link_addr);

	if (!unit || unit->path)
		return unit ? unit->path : NULL;

	const char *name = entry_string(unit->root, DW_AT_name);

	if (!name)
		name = entry_string(full_root(lines, unit), DW_AT_name);
	if (name)
		unit->path = source_path_join(
			entry_string(unit->root, DW_AT_comp_dir), NULL, name);
	return unit->path;
}

bool lines_lack_inlines(const struct lines *lines)
{
	return lines->lacks_inlines;
}
