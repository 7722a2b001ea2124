#include "symbolize/dwarf/companions.h"

#include <stdio.h>

#include "symbolize/dwarf/package.h"
#include "symbolize/dwarf/source_path.h"

static struct object *open_object(struct companions *companions,
				  const char *path, const char *build_id)
{
	const struct file_finder *finder = &companions->finder;
	struct object *obj = finder->open(finder->context, path, build_id);

	vec_push(&companions->objects, obj);
	return obj;
}

static struct debug_file *kept(struct companions *companions,
			       struct debug_file *file)
{
	vec_push(&companions->files, file);
	return file;
}

static struct debug_file *open_file(struct companions *companions,
				    const char *path, const char *build_id,
				    enum debug_part part)
{
	struct object *obj = open_object(companions, path, build_id);

	return obj ? kept(companions, debug_file_new(obj, part)) : NULL;
}

static struct debug_file *open_shared(struct companions *companions)
{
	struct cursor in =
		debug_cursor(companions->main, ".gnu_debugaltlink", 0);
	const char *path = debug_string(&in);
	AUTO_FREE char *build_id = xcalloc(cursor_left(&in) + 1, 2);

	for (char *digits = build_id; cursor_left(&in); digits += 2)
		snprintf(digits, 3, "%02x", cursor_u8(&in));
	if (!path) {
		// DWARF 5's own link: a version and a flag, then the path.
		in = debug_cursor(companions->main, ".debug_sup", 3);
		path = debug_string(&in);
	}
	companions->wants_shared = path;
	return path ? open_file(companions, path, build_id, DEBUG_UNITS) : NULL;
}

void companions_init(struct companions *companions, struct debug_file *main,
		     struct file_finder finder)
{
	*companions = (struct companions){ .main = main, .finder = finder };
	main->shared = open_shared(companions);
}

void companions_clear(struct companions *companions)
{
	vec_each (file, &companions->files)
		debug_file_free(*file);
	vec_each (obj, &companions->objects)
		object_free(*obj);
	vec_clear(&companions->files);
	vec_clear(&companions->objects);
}

// A .dwo file is overwritten by each compilation, so its id must be checked.
static struct split_unit unit_in_file(struct debug_file *file, Dwarf_Sig8 id)
{
	struct unit_header header;
	struct dwarf_entry root;

	while (file && entry_next_unit(file, &header, &root)) {
		if (root.die && memcmp(&header.id, &id, sizeof(id)) == 0)
			return (struct split_unit){ root, 0 };
		entry_clear(&root);
	}
	return (struct split_unit){ 0 };
}

// The package of "prog", and of "prog.debug", is "prog.dwp".
static struct object *package_of(struct companions *companions)
{
	if (!companions->sought_package) {
		const struct span own =
			span_of(object_info(companions->main->obj)->path);
		const size_t len =
			own.len -
			(span_ends(own, ".debug") ? strlen(".debug") : 0);
		AUTO_FREE char *path = xasprintf("%.*s.dwp", (int)len, own.at);

		companions->package = open_object(companions, path, "");
		companions->sought_package = true;
	}
	return companions->package;
}

static struct split_unit unit_in_package(struct companions *companions,
					 Dwarf_Sig8 id)
{
	struct object *package = package_of(companions);
	struct unit_slices slices;

	if (!package || !package_find(package, id, &slices))
		return (struct split_unit){ 0 };

	struct split_unit unit = unit_in_file(
		kept(companions, debug_file_new_sliced(package, &slices)), id);

	unit.lists_offset = slices.of[DW_SECT_RNGLISTS].offset;
	return unit;
}

const char *companions_split_name(struct dwarf_entry skeleton)
{
	return entry_string(skeleton, DW_AT_dwo_name)
		       ?: entry_string(skeleton, DW_AT_GNU_dwo_name);
}

struct split_unit companions_split_unit(struct companions *companions,
					const struct unit_header *header,
					struct dwarf_entry skeleton)
{
	const char *name = companions_split_name(skeleton);

	if (!name)
		return (struct split_unit){ 0 };

	const struct split_unit packed =
		unit_in_package(companions, header->id);

	if (packed.root.die)
		return packed;

	AUTO_FREE char *path = source_path_join(
		entry_string(skeleton, DW_AT_comp_dir), NULL, name);

	return unit_in_file(open_file(companions, path, "", DEBUG_SPLIT_UNITS),
			    header->id);
}
