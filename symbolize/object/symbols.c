// Symbol tables.
#include <elf.h>

#include "base/cursor.h"
#include "symbolize/object/bfd_file.h"

// libbfd keeps an ELF symbol's own fields behind its generic ones, in a struct
// whose header is not installed. This is how that struct begins.
struct elf_symbol {
	asymbol generic;
	bfd_vma value, size;
	unsigned long name;
	unsigned char info, other;
};

// A table as libbfd gives it. The symbols themselves belong to the file.
struct bfd_table {
	asymbol **at;
	size_t len;
};

static struct bfd_table read_table(bfd *file, bool dynamic)
{
	const long bytes = dynamic ? bfd_get_dynamic_symtab_upper_bound(file)
				   : bfd_get_symtab_upper_bound(file);

	// No format spends fewer bytes on a symbol than a pointer takes.
	if (bytes <= 0 || (ufile_ptr)bytes > bfd_get_file_size(file))
		return (struct bfd_table){ 0 };

	asymbol **at = xrealloc(NULL, (size_t)bytes, 1);
	const long count = dynamic ? bfd_canonicalize_dynamic_symtab(file, at)
				   : bfd_canonicalize_symtab(file, at);

	return (struct bfd_table){ at, (size_t)MAX(count, 0) };
}

// ARM's and RISC-V's "$x" marks, assemblers' own labels, and the names that PE
// files give to each object's part of a section.
static bool is_marker(const struct object *obj, const asymbol *symbol)
{
	const char *name = symbol->name;

	if (symbol->flags & BSF_FUNCTION)
		return obj->info.is_pe && name[0] == '.';
	return name[0] == '$' || name[0] == '.';
}

static enum binding binding_of(const asymbol *symbol)
{
	if (symbol->flags & BSF_WEAK)
		return BINDING_WEAK;
	return symbol->flags & BSF_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

static struct object_symbol place_symbol(const asymbol *symbol)
{
	const asection *section = symbol->section;

	return (struct object_symbol){
		.name = symbol->name,
		.link_addr = bfd_asymbol_value(symbol),
		.code_end = section_is_code(section)
				    ? section->vma + section->size
				    : 0,
		.kind = symbol->flags & (BSF_FUNCTION |
					 BSF_GNU_INDIRECT_FUNCTION)
				? SYMBOL_FUNCTION
				: SYMBOL_LABEL,
		.binding = binding_of(symbol),
		.section = section->index,
	};
}

static void add_elf_fields(const struct object *obj, const asymbol *generic,
			   struct object_symbol *symbol)
{
	const struct elf_symbol *elf = (const struct elf_symbol *)generic;

	symbol->size = elf->size;
	// The linker made it local: it was not static in the file before it.
	if (symbol->binding == BINDING_LOCAL &&
	    ELF64_ST_VISIBILITY(elf->other) != STV_DEFAULT)
		symbol->binding = BINDING_GLOBAL;
	// The lowest bit only says that the code is Thumb.
	if (obj->info.machine == EM_ARM && symbol->kind == SYMBOL_FUNCTION)
		symbol->link_addr &= ~UINT64_C(1);
}

// In ppc64's first ABI a function's symbol is that of its descriptor in .opd,
// whose first word is the address of its code. A debug file has no descriptors,
// so they are read from the file that ran.
static void follow_descriptor(struct object *owner,
			      struct object_symbol *symbol)
{
	struct object_section descriptors;

	if (!object_section(owner, ".opd", &descriptors))
		return;

	struct cursor in = cursor_over(
		span_after(descriptors.bytes,
			   symbol->link_addr - descriptors.link_addr),
		0, owner->info.big_endian);
	const uint64_t link_addr = cursor_u64(&in);
	const struct span code = object_code(owner, link_addr);

	if (cursor_failed(&in) || !code.len)
		return;
	symbol->link_addr = link_addr;
	symbol->code_end = link_addr + code.len;
}

void object_place_functions(struct object *obj, object_symbol_vec *symbols)
{
	if (obj->info.machine != EM_PPC64)
		return;
	vec_each (symbol, symbols)
		if (symbol->kind == SYMBOL_FUNCTION && !symbol->code_end)
			follow_descriptor(obj, symbol);
}

static void add_symbol(const struct object *obj, const asymbol *generic,
		       object_symbol_vec *symbols)
{
	if (!generic->name || !generic->section)
		return;
	if (generic->flags & BSF_FILE) {
		vec_push(symbols,
			 (struct object_symbol){ .name = generic->name,
						 .kind = SYMBOL_FILE });
		return;
	}
	if (generic->flags & (BSF_SECTION_SYM | BSF_OBJECT | BSF_THREAD_LOCAL |
			      BSF_DEBUGGING) ||
	    !generic->name[0] || is_marker(obj, generic))
		return;

	struct object_symbol symbol = place_symbol(generic);

	if (bfd_get_flavour(obj->file) == bfd_target_elf_flavour)
		add_elf_fields(obj, generic, &symbol);
	else if (symbol.name[0] == bfd_get_symbol_leading_char(obj->file))
		symbol.name++;
	if (bfd_is_und_section(generic->section))
		symbol.kind = SYMBOL_IMPORT;
	vec_push(symbols, symbol);
}

static void add_stubs(struct object *obj, object_symbol_vec *symbols)
{
	if (!obj->stubs && obj->info.has_code && !object_is_x86_64_elf(obj)) {
		const struct bfd_table table = read_table(obj->file, true);

		if (table.len)
			obj->stub_count = bfd_get_synthetic_symtab(
				obj->file, 0, NULL, (long)table.len, table.at,
				&obj->stubs);
		free(table.at);
	}
	for (long i = 0; obj->stubs && i < obj->stub_count; i++) {
		struct object_symbol stub = place_symbol(&obj->stubs[i]);

		stub.kind = SYMBOL_FUNCTION;
		stub.binding = BINDING_GLOBAL;
		vec_push(symbols, stub);
	}
	for (const asection *s = obj->file->sections; s; s = s->next) {
		if (!section_is_code(s) ||
		    (!span_starts(span_of(s->name), ".plt") &&
		     strcmp(s->name, ".iplt") != 0))
			continue;
		if (object_is_x86_64_elf(obj))
			object_add_x86_64_stubs(obj, s, symbols);
		vec_push(symbols,
			 (struct object_symbol){ s->name, s->vma, 0,
						 s->vma + s->size, SYMBOL_LABEL,
						 BINDING_WEAK, s->index });
	}
}

bool object_has_symbols(const struct object *obj)
{
	// The bound counts the null pointer that ends the table.
	return bfd_get_symtab_upper_bound(obj->file) > (long)sizeof(asymbol *);
}

void object_symbols(struct object *obj, enum symbol_table table,
		    object_symbol_vec *symbols_out)
{
	if (table == SYMBOLS_PLT) {
		add_stubs(obj, symbols_out);
		return;
	}

	const struct bfd_table symbols =
		read_table(obj->file, table == SYMBOLS_DYNAMIC);

	vec_reserve(symbols_out, symbols_out->len + symbols.len);
	for (size_t i = 0; i < symbols.len; i++)
		add_symbol(obj, symbols.at[i], symbols_out);
	free(symbols.at);
}

void object_variables(struct object *obj, object_symbol_vec *symbols_out)
{
	if (bfd_get_flavour(obj->file) != bfd_target_elf_flavour)
		return;

	const struct bfd_table symbols =
		read_table(obj->file, !object_has_symbols(obj));

	for (size_t i = 0; i < symbols.len; i++) {
		const asymbol *generic = symbols.at[i];

		if (!(generic->flags & BSF_OBJECT) || !generic->name ||
		    !generic->section || bfd_is_und_section(generic->section))
			continue;

		struct object_symbol symbol = place_symbol(generic);

		add_elf_fields(obj, generic, &symbol);
		if (symbol.size)
			vec_push(symbols_out, symbol);
	}
	free(symbols.at);
}
