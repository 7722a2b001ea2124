#include "symbolize/dwarf/scopes.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "model/names.h"

enum {
	// Far beyond real code; they stop a damaged file from going round for
	// ever.
	MOST_NAME_HOPS = 8,
	MOST_SCOPES = 64,
};

struct declaration {
	struct entry_ref where;
	const char *name, *linkage_name;
};

void scopes_clear(struct scopes *scopes)
{
	vec_each (parent, &scopes->parents)
		vec_clear(&parent->children);
	table_clear(&scopes->parents);
	table_clear(&scopes->functions);
	strings_clear(&scopes->names);
}

// A definition leaves its names to the declaration that it completes.
static struct declaration declaration_of(struct entry_ref next)
{
	struct declaration found = { .where = next };

	for (int hops = 0; next.file && hops < MOST_NAME_HOPS; hops++) {
		SCOPED(entry_clear) struct dwarf_entry entry = entry_at(next);

		found.where = next;
		found.name = found.name ?: entry_string(entry, DW_AT_name);
		found.linkage_name =
			entry_string(entry, DW_AT_linkage_name)
				?: entry_string(entry, DW_AT_MIPS_linkage_name);
		if (found.linkage_name)
			break;
		next = entry_reference(entry, DW_AT_abstract_origin);
		if (!next.file)
			next = entry_reference(entry, DW_AT_specification);
	}
	return found;
}

void scopes_add_child(struct scopes *scopes, struct entry_ref parent,
		      uint64_t offset)
{
	const struct scope_children key = { .parent = parent };
	struct scope_children *known =
		table_entry_before(&scopes->parents, &key, children);

	vec_push(&known->children, { offset });
}

// The offset of the child that is the target or holds it; zero if none does.
static uint64_t child_toward(struct scopes *scopes, struct entry_ref parent,
			     uint64_t target)
{
	const struct scope_children key = { .parent = parent };
	struct scope_children *known =
		table_entry_before(&scopes->parents, &key, children);

	if (!known->children.len) {
		SCOPED(entry_clear) struct dwarf_entry entry = entry_at(parent);
		SCOPED(entry_clear) struct dwarf_entry child = { 0 };
		uint64_t last = parent.offset;

		if (entry.die)
			child = entry_child(entry);
		for (; child.die && entry_offset(child) > last;
		     entry_advance(&child)) {
			last = entry_offset(child);
			vec_push(&known->children, { last });
		}
	}

	const size_t count = vec_count_up_to(&known->children, offset, target);

	return count ? known->children.at[count - 1].offset : 0;
}

// Appends the offsets of the entries around one, outermost first.
static void find_ancestors(struct scopes *scopes, struct entry_ref target,
			   u64_vec *ancestors_out)
{
	SCOPED(entry_clear) struct dwarf_entry entry = entry_at(target);
	struct entry_ref at = { target.file, entry_unit_offset(entry) };

	for (int depth = 0; at.offset && depth < MOST_SCOPES; depth++) {
		at.offset = child_toward(scopes, at, target.offset);
		if (at.offset == target.offset)
			return;
		vec_push(ancestors_out, at.offset);
	}
	ancestors_out->len = 0;
}

// Whether it has a name in C++, Fortran or Rust, as a block does not.
static bool is_scope(unsigned tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

// A lambda is a class without a name, so its line stands for one.
static void put_scope(struct dwarf_entry entry, const char *name,
		      struct buffer *out)
{
	const uint64_t line = entry_value(entry, DW_AT_decl_line).number;

	if (entry_tag(entry) == DW_TAG_namespace && !name)
		buffer_puts(out, "(anonymous namespace)");
	else if (name && !span_starts(span_of(name), "<lambda"))
		buffer_puts(out, name);
	else if (line)
		buffer_printf(out, "{lambda:%" PRIu64 "}", line);
	else
		buffer_puts(out, "{lambda}");
	buffer_puts(out, "::");
}

// Appends the scopes around an entry. `budget` counts down the scopes left.
static void put_scopes(struct scopes *scopes, struct entry_ref of, int *budget,
		       struct buffer *out)
{
	AUTO_VEC u64_vec ancestors = { 0 };

	find_ancestors(scopes, of, &ancestors);
	while (ancestors.len && (*budget)-- > 0) {
		const struct entry_ref ref = { of.file,
					       ancestors.at[--ancestors.len] };
		SCOPED(entry_clear) struct dwarf_entry entry = entry_at(ref);

		if (!entry.die || !is_scope(entry_tag(entry)))
			continue;

		const struct declaration outer = declaration_of(ref);
		AUTO_FREE char *whole = outer.linkage_name
						? demangle(outer.linkage_name)
						: NULL;

		if (!whole)
			put_scopes(scopes, outer.where, budget, out);
		put_scope(entry, whole ?: outer.name, out);
		return;
	}
}

static const char *find_name(struct scopes *scopes, struct entry_ref function)
{
	const struct declaration found = declaration_of(function);
	SCOPED(buffer_clear) struct buffer name = { 0 };
	int budget = MOST_SCOPES;

	if (found.linkage_name || !found.name)
		return found.linkage_name;
	put_scopes(scopes, found.where, &budget, &name);
	buffer_puts(&name, found.name);
	return strings_get(&scopes->names,
			   strings_intern(&scopes->names, buffer_span(&name)))
		.at;
}

const char *scopes_function_name(struct scopes *scopes,
				 struct entry_ref function)
{
	const struct known_name key = { .function = function };
	struct known_name *known =
		table_entry_before(&scopes->functions, &key, name);

	known->name = known->name ?: find_name(scopes, function);
	return known->name;
}
