#include "symbolize/dwarf/entry.h"

void entry_clear(struct dwarf_entry *entry)
{
	if (entry->die)
		dwarf_dealloc_die(entry->die);
	*entry = (struct dwarf_entry){ 0 };
}

static struct dwarf_entry entry_if(struct debug_file *file, int status,
				   Dwarf_Die die)
{
	return debug_ok(file, status) ? (struct dwarf_entry){ file, die }
				      : (struct dwarf_entry){ 0 };
}

// With no entry before it, the sibling is the current unit's root.
static struct dwarf_entry sibling_of(struct debug_file *file, Dwarf_Die before)
{
	Dwarf_Die die = NULL;
	const int status = dwarf_siblingof_b(file->dwarf, before, true, &die,
					     &file->error);

	return entry_if(file, status, die);
}

bool entry_next_unit(struct debug_file *file, struct unit_header *header_out,
		     struct dwarf_entry *root_out)
{
	Dwarf_Unsigned length = 0, type_offset = 0, next = 0;
	Dwarf_Off abbreviations = 0;
	Dwarf_Half extension_size = 0;

	*header_out = (struct unit_header){ 0 };
	if (!debug_ok(file,
		      dwarf_next_cu_header_d(
			      file->dwarf, true, &length, &header_out->version,
			      &abbreviations, &header_out->address_size,
			      &header_out->offset_size, &extension_size,
			      &header_out->id, &type_offset, &next,
			      &header_out->type, &file->error)))
		return false;
	*root_out = sibling_of(file, NULL);
	return true;
}

struct dwarf_entry entry_at(struct entry_ref ref)
{
	if (!ref.file)
		return (struct dwarf_entry){ 0 };

	Dwarf_Die die = NULL;
	const int status = dwarf_offdie_b(ref.file->dwarf, ref.offset, true,
					  &die, &ref.file->error);

	return entry_if(ref.file, status, die);
}

struct dwarf_entry entry_child(struct dwarf_entry parent)
{
	Dwarf_Die die = NULL;
	const int status = dwarf_child(parent.die, &die, &parent.file->error);

	return entry_if(parent.file, status, die);
}

uint64_t entry_offset(struct dwarf_entry entry)
{
	Dwarf_Off offset = 0;

	debug_ok(entry.file,
		 dwarf_dieoffset(entry.die, &offset, &entry.file->error));
	return offset;
}

uint64_t entry_unit_offset(struct dwarf_entry entry)
{
	Dwarf_Off offset = 0;

	if (entry.die)
		debug_ok(entry.file,
			 dwarf_CU_dieoffset_given_die(entry.die, &offset,
						      &entry.file->error));
	return offset;
}

void entry_advance(struct dwarf_entry *entry)
{
	const struct dwarf_entry next = sibling_of(entry->file, entry->die);

	entry_clear(entry);
	*entry = next;
}

unsigned entry_tag(struct dwarf_entry entry)
{
	Dwarf_Half tag = 0;

	debug_ok(entry.file, dwarf_tag(entry.die, &tag, &entry.file->error));
	return tag;
}

size_t entry_abbreviation(struct dwarf_entry entry)
{
	return (size_t)dwarf_die_abbrev_code(entry.die);
}

struct dwarf_attribute {
	Dwarf_Attribute handle;
	// Zero if the attribute is absent.
	Dwarf_Half form;
};

static void attribute_clear(struct dwarf_attribute *attr)
{
	if (attr->handle)
		dwarf_dealloc_attribute(attr->handle);
}

static struct dwarf_attribute attribute_of(struct dwarf_entry entry,
					   Dwarf_Half name)
{
	struct debug_file *file = entry.file;
	struct dwarf_attribute attr = { 0 };

	if (entry.die && debug_ok(file, dwarf_attr(entry.die, name,
						   &attr.handle, &file->error)))
		debug_ok(file,
			 dwarf_whatform(attr.handle, &attr.form, &file->error));
	return attr;
}

struct dwarf_value entry_value(struct dwarf_entry entry, Dwarf_Half attribute)
{
	SCOPED(attribute_clear)
	struct dwarf_attribute attr = attribute_of(entry, attribute);

	if (!attr.form)
		return (struct dwarf_value){ 0 };

	Dwarf_Error *error = &entry.file->error;
	enum value_kind kind = VALUE_NUMBER;
	Dwarf_Unsigned number = 0;
	Dwarf_Signed constant = 0;
	int status = DW_DLV_NO_ENTRY;

	switch (attr.form) {
	case DW_FORM_addr:
		kind = VALUE_ADDRESS;
		status = dwarf_formaddr(attr.handle, &number, error);
		break;
	case DW_FORM_addrx:
	case DW_FORM_addrx1:
	case DW_FORM_addrx2:
	case DW_FORM_addrx3:
	case DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		kind = VALUE_INDEX;
		status =
			dwarf_get_debug_addr_index(attr.handle, &number, error);
		break;
	case DW_FORM_sec_offset:
		status = dwarf_global_formref(attr.handle, &number, error);
		break;
	case DW_FORM_sdata:
	case DW_FORM_implicit_const:
		// 20210528's dwarf_formudata refuses the latter.
		status = dwarf_formsdata(attr.handle, &constant, error);
		number = (Dwarf_Unsigned)constant;
		break;
	default:
		if (attr.form == DW_FORM_rnglistx)
			kind = VALUE_INDEX;
		status = dwarf_formudata(attr.handle, &number, error);
	}
	return debug_ok(entry.file, status)
		       ? (struct dwarf_value){ kind, number }
		       : (struct dwarf_value){ 0 };
}

// An offset into the file that dwz shares. libdwarf reads only GNU's forms of
// them, so the attribute's own bytes are read instead.
static struct entry_ref shared_offset(struct dwarf_entry entry,
				      struct dwarf_attribute attr)
{
	struct debug_file *file = entry.file;
	Dwarf_Half version = 0, size = 0;
	Dwarf_Off at = 0;

	if (!debug_ok(file, dwarf_attr_offset(entry.die, attr.handle, &at,
					      &file->error)) ||
	    !debug_ok(file,
		      dwarf_get_version_of_die(entry.die, &version, &size)))
		return (struct entry_ref){ 0 };
	if (attr.form == DW_FORM_ref_sup4 || attr.form == DW_FORM_ref_sup8)
		size = attr.form == DW_FORM_ref_sup4 ? 4 : 8;

	struct cursor in = debug_cursor(file, ".debug_info", at);
	const uint64_t offset = cursor_word(&in, size);

	return (struct entry_ref){ cursor_failed(&in) ? NULL : file->shared,
				   offset };
}

const char *entry_string(struct dwarf_entry entry, Dwarf_Half attribute)
{
	SCOPED(attribute_clear)
	struct dwarf_attribute attr = attribute_of(entry, attribute);
	struct debug_file *file = entry.file;
	char *text = NULL;

	if (attr.form == DW_FORM_GNU_strp_alt ||
	    attr.form == DW_FORM_strp_sup) {
		const struct entry_ref ref = shared_offset(entry, attr);

		return debug_string_at(ref.file, ".debug_str", ref.offset);
	}
	if (attr.form &&
	    debug_ok(file, dwarf_formstring(attr.handle, &text, &file->error)))
		return text;
	return NULL;
}

struct entry_ref entry_reference(struct dwarf_entry entry, Dwarf_Half attribute)
{
	SCOPED(attribute_clear)
	struct dwarf_attribute attr = attribute_of(entry, attribute);
	struct debug_file *file = entry.file;
	Dwarf_Off offset = 0;

	if (attr.form == DW_FORM_GNU_ref_alt || attr.form == DW_FORM_ref_sup4 ||
	    attr.form == DW_FORM_ref_sup8)
		return shared_offset(entry, attr);
	if (attr.form &&
	    debug_ok(file,
		     dwarf_global_formref(attr.handle, &offset, &file->error)))
		return (struct entry_ref){ file, offset };
	return (struct entry_ref){ 0 };
}
