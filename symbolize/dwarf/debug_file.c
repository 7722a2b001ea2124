#include "symbolize/dwarf/debug_file.h"

#include <elf.h>

enum {
	MOST_SECTIONS = 6
};

// The first of each part must be there.
static const struct wanted_section {
	const char *name;
	// Its DW_SECT_ number, if a package divides it among the units.
	unsigned slice;
} wanted_sections[][MOST_SECTIONS] = {
	[DEBUG_UNITS] = { { ".debug_info", 0 }, { ".debug_abbrev", 0 }, { ".debug_str", 0 },
			  { ".debug_line_str", 0 }, { ".debug_str_offsets", 0 }, { ".debug_addr", 0 }, },
	[DEBUG_SPLIT_UNITS] = { { ".debug_info.dwo", DW_SECT_INFO }, { ".debug_abbrev.dwo", DW_SECT_ABBREV },
				{ ".debug_str.dwo", 0 }, { ".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS }, },
};

struct fed_section {
	const char *name;
	struct object_section contents;
};

#ifdef DW_LIBDWARF_VERSION
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
#else
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
#endif

// libdwarf is handed bytes rather than a path: that way it reads whatever
// libbfd does, PE files and zstd included, and opens nothing by itself.
struct section_feed {
	access_interface access;
	const struct object_info *info;
	// As in ELF, the first is a blank.
	struct fed_section sections[MOST_SECTIONS + 1];
	size_t count;
};

static Dwarf_Unsigned feed_count(void *context)
{
	return ((const struct section_feed *)context)->count;
}

static Dwarf_Small feed_word_size(void *context)
{
	const struct section_feed *feed = context;

	return (Dwarf_Small)feed->info->word_size;
}

static Dwarf_Small feed_offset_size(void *context __attribute__((unused)))
{
	return sizeof(uint32_t);
}

static bool feed_is_big_endian(const struct section_feed *feed)
{
	return feed->info->big_endian;
}

static int feed_load(void *context, section_index index,
		     Dwarf_Small **bytes_out,
		     int *error_out __attribute__((unused)))
{
	const struct section_feed *feed = context;

	*bytes_out = (Dwarf_Small *)feed->sections[index].contents.bytes.at;
	return DW_DLV_OK;
}

#ifdef DW_LIBDWARF_VERSION

static byte_order feed_byte_order(void *context)
{
	return feed_is_big_endian(context) ? DW_END_big : DW_END_little;
}

// It only bounds libdwarf's checks of sanity. The size on disk will not do,
// since sections may be compressed.
static Dwarf_Unsigned feed_file_size(void *context)
{
	const struct section_feed *feed = context;
	Dwarf_Unsigned size = sizeof(Elf64_Ehdr);

	for (size_t i = 0; i < feed->count; i++)
		size += feed->sections[i].contents.bytes.len;
	return size;
}

static int feed_describe(void *context, section_index index,
			 Dwarf_Obj_Access_Section_a *section_out,
			 int *error_out __attribute__((unused)))
{
	const struct section_feed *feed = context;
	const struct fed_section *section = &feed->sections[index];

	*section_out = (Dwarf_Obj_Access_Section_a){
		.as_name = section->name,
		.as_type = SHT_PROGBITS,
		.as_addr = section->contents.link_addr,
		.as_size = section->contents.bytes.len,
	};
	return DW_DLV_OK;
}

static const Dwarf_Obj_Access_Methods_a feed_methods = {
	.om_get_section_info = feed_describe,
	.om_get_byte_order = feed_byte_order,
	.om_get_length_size = feed_offset_size,
	.om_get_pointer_size = feed_word_size,
	.om_get_filesize = feed_file_size,
	.om_get_section_count = feed_count,
	.om_load_section = feed_load,
};

static void finish(struct debug_file *file)
{
	dwarf_object_finish(file->dwarf);
}

#else // libdwarf 20210528

static byte_order feed_byte_order(void *context)
{
	return feed_is_big_endian(context) ? DW_OBJECT_MSB : DW_OBJECT_LSB;
}

static int feed_describe(void *context, section_index index,
			 Dwarf_Obj_Access_Section *section_out,
			 int *error_out __attribute__((unused)))
{
	const struct section_feed *feed = context;
	const struct fed_section *section = &feed->sections[index];

	*section_out = (Dwarf_Obj_Access_Section){
		.name = section->name,
		.type = SHT_PROGBITS,
		.addr = section->contents.link_addr,
		.size = section->contents.bytes.len,
	};
	return DW_DLV_OK;
}

static const Dwarf_Obj_Access_Methods feed_methods = {
	.get_section_info = feed_describe,
	.get_byte_order = feed_byte_order,
	.get_length_size = feed_offset_size,
	.get_pointer_size = feed_word_size,
	.get_section_count = feed_count,
	.load_section = feed_load,
};

static void finish(struct debug_file *file)
{
	dwarf_object_finish(file->dwarf, &file->error);
}

#endif

static struct section_feed *feed_new(struct object *obj, enum debug_part part,
				     const struct unit_slices *slices)
{
	const struct wanted_section *wanted = wanted_sections[part];
	struct section_feed *feed = xcalloc(1, sizeof(*feed));

	feed->access = (access_interface){ feed, &feed_methods };
	feed->info = object_info(obj);
	feed->sections[feed->count++].name = "";
	for (size_t i = 0; i < MOST_SECTIONS && wanted[i].name; i++) {
		struct fed_section section = { .name = wanted[i].name };
		struct span *bytes = &section.contents.bytes;

		if (!object_section(obj, section.name, &section.contents))
			continue;
		if (slices && wanted[i].slice) {
			const struct section_slice slice =
				slices->of[wanted[i].slice];

			*bytes = span_first(span_after(*bytes, slice.offset),
					    slice.size);
		}
		feed->sections[feed->count++] = section;
	}
	return feed;
}

static struct debug_file *open_part(struct object *obj, enum debug_part part,
				    const struct unit_slices *slices)
{
	if (!object_has_section(obj, wanted_sections[part][0].name))
		return NULL;

	struct debug_file *file = xcalloc(1, sizeof(*file));
	const unsigned group = part == DEBUG_SPLIT_UNITS ? DW_GROUPNUMBER_DWO
							 : DW_GROUPNUMBER_BASE;

	file->obj = obj;
	file->feed = feed_new(obj, part, slices);
	// Otherwise libdwarf spends most of its time on a tree of allocations.
	dwarf_set_de_alloc_flag(0);
	if (debug_ok(file,
		     dwarf_object_init_b(&file->feed->access, NULL, NULL, group,
					 &file->dwarf, &file->error)))
		return file;
	debug_file_free(file);
	return NULL;
}

struct debug_file *debug_file_new(struct object *obj, enum debug_part part)
{
	return open_part(obj, part, NULL);
}

struct debug_file *debug_file_new_sliced(struct object *obj,
					 const struct unit_slices *slices)
{
	return open_part(obj, DEBUG_SPLIT_UNITS, slices);
}

void debug_file_free(struct debug_file *file)
{
	if (!file)
		return;
	if (file->dwarf)
		finish(file);
	free(file->feed);
	free(file);
}

bool debug_ok(struct debug_file *file, int status)
{
	if (status == DW_DLV_ERROR && file->error)
		dwarf_dealloc_error(file->dwarf, file->error);
	file->error = NULL;
	return status == DW_DLV_OK;
}

struct cursor debug_cursor(const struct debug_file *file, const char *section,
			   uint64_t offset)
{
	struct object_section found = { 0 };
	const bool is_there = object_section(file->obj, section, &found);
	struct cursor in =
		cursor_over(found.bytes, 0, feed_is_big_endian(file->feed));

	cursor_skip(&in, is_there ? offset : UINT64_MAX);
	return in;
}

const char *debug_string(struct cursor *in)
{
	const size_t len = strnlen((const char *)in->at, cursor_left(in));
	const struct span text = cursor_bytes(in, len + 1);

	return text.len ? text.at : NULL;
}

const char *debug_string_at(const struct debug_file *file, const char *section,
			    uint64_t offset)
{
	if (!file)
		return NULL;

	struct cursor in = debug_cursor(file, section, offset);

	return debug_string(&in);
}
