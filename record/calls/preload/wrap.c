// Leads the calls of chosen functions through an entry stub, by changing the
// slots in which the loader keeps their addresses.
#include <sys/mman.h>

#include "record/calls/preload/hooks.h"

int each_object(int (*visit)(struct dl_phdr_info *, size_t, void *),
		void *context) __asm__("dl_iterate_phdr") OPTIONAL;

enum {
#if defined(__aarch64__)
	CALL_SLOT = R_AARCH64_JUMP_SLOT,
	POINTER_SLOT = R_AARCH64_GLOB_DAT,
	// Its callers expect it to keep more registers than usual.
	OTHER_CONVENTION = 0x80,
#else
	CALL_SLOT = R_X86_64_JUMP_SLOT,
	POINTER_SLOT = R_X86_64_GLOB_DAT,
	OTHER_CONVENTION = 0,
#endif
	MOST_POINTERS = 1 << 16,
};

// What an object's code does with a slot that holds a pointer.
enum use {
	USE_CALL = 1 << 0,
	USE_VALUE = 1 << 1,
};

struct object {
	const struct dl_phdr_info *info;
	const struct arena_object *answer;
	struct link_map map;
	const ElfW(Sym) * symbols;
	const char *names;
	// The slots of chosen pointers lie between these.
	uintptr_t first_pointer, last_pointer;
};

struct import imports[IMPORTS];
// The loader's lock guards these.
static uint32_t import_count;
static uint8_t uses[MOST_POINTERS];

static void *pointer_to(uintptr_t addr)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers
	return (void *)addr;
}

// Zero if the object has no such entry.
static uint64_t value_of(const struct object *object, int64_t tag)
{
	const ElfW(Dyn) *entry = object->map.l_ld;

	while (entry->d_tag && entry->d_tag != tag)
		entry++;
	return entry->d_tag ? entry->d_un.d_val : 0;
}

// As the loader has left that page; zero if the object has none there.
static int protection_at(const struct object *object, uintptr_t addr,
			 uintptr_t page_mask)
{
	int protection = 0;

	for (size_t i = 0; i < object->info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->info->dlpi_phdr[i];
		const uintptr_t start = object->map.l_addr + segment->p_vaddr;
		const uintptr_t end = start + segment->p_memsz;

		if (segment->p_type == PT_GNU_RELRO &&
		    addr >= (start & page_mask) && addr < (end & page_mask))
			return PROT_READ;
		if (segment->p_type == PT_LOAD && addr >= start && addr < end)
			protection =
				PROT_READ |
				(segment->p_flags & PF_W ? PROT_WRITE : 0) |
				(segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

static bool overwrite(const struct object *object, uintptr_t addr,
		      uintptr_t value)
{
	const uintptr_t page_mask = -getauxval(AT_PAGESZ);
	const int protection = protection_at(object, addr, page_mask);
	const long page = (long)(addr & page_mask);

	if (!(protection & PROT_WRITE) &&
	    (!protection || process.is_filtered ||
	     SYS(mprotect, page, 1, protection | PROT_WRITE)))
		return false;
	*(_Atomic uintptr_t *)pointer_to(addr) = value;
	if (!(protection & PROT_WRITE))
		SYS(mprotect, page, 1, protection);
	return true;
}

// Its index, or IMPORTS if there is no room. Objects share one that is bound.
static uint32_t import_for(const struct import *wanted)
{
	for (uint32_t i = 0; !wanted->unbound && i < import_count; i++)
		if (imports[i].target == wanted->target &&
		    imports[i].name_hash == wanted->name_hash)
			return i;
	if (import_count == IMPORTS)
		return IMPORTS;
	imports[import_count] = *wanted;
	return import_count++;
}

// A slot that leads into its own object may be bound at the first call. The
// loader does that as ever, but is told to put the address into the import.
static enum refusal wrap(const struct object *object, const ElfW(Rela) * entry,
			 const struct arena_choice *choice, const char *name)
{
	const uintptr_t slot = object->map.l_addr + entry->r_offset;
	const uintptr_t target = *(uintptr_t *)pointer_to(slot);
	const bool is_lazy = ELF64_R_TYPE(entry->r_info) == CALL_SLOT &&
			     !(value_of(object, DT_FLAGS) & DF_BIND_NOW) &&
			     protection_at(object, target, UINTPTR_MAX);
	const uintptr_t first = (uintptr_t)first_named(name);
	const uint32_t index = import_for(&(struct import){
		.target = target,
		.unbound = is_lazy ? target : 0,
		.name_hash = choice->key,
		.namesake = is_own_code(first) ? (uintptr_t)next_named(name)
					       : first,
		.kind = choice->kind });

	if (index == IMPORTS)
		return REFUSAL_NO_ROOM;
	if (is_lazy && (!overwrite(object, slot, target) ||
			!overwrite(object, (uintptr_t)&entry->r_offset,
				   (uintptr_t)&imports[index].target -
					   object->map.l_addr)))
		return REFUSAL_PROTECTED;
	return overwrite(object, slot,
			 (uintptr_t)entry_stubs + (size_t)index * STUB_BYTES)
		       ? REFUSAL_NONE
		       : REFUSAL_PROTECTED;
}

// Any four bytes that would lead to a slot count as a use of it.
static void find_uses(const struct object *object, const uint8_t *code,
		      size_t len)
{
	const uintptr_t span = object->last_pointer - object->first_pointer;

	for (size_t at = 2; at + sizeof(int32_t) <= len; at++) {
		int32_t distance;

		__builtin_memcpy(&distance, code + at, sizeof(distance));

		const uintptr_t offset =
			(uintptr_t)code + at + sizeof(distance) +
			(uintptr_t)distance - object->first_pointer;

		if (offset <= span && offset % sizeof(uintptr_t) == 0 &&
		    offset / sizeof(uintptr_t) < MOST_POINTERS)
			uses[offset / sizeof(uintptr_t)] |=
				code[at - 2] == 0xff && (code[at - 1] == 0x15 ||
							 code[at - 1] == 0x25)
					? USE_CALL
					: USE_VALUE;
	}
}

// Only x86's code is read. Elsewhere every pointer stays as it is.
static void find_all_uses(const struct object *object)
{
	__builtin_memset(
		uses, 0,
		MIN((object->last_pointer - object->first_pointer) / 8 + 1,
		    sizeof(uses)));
	for (size_t i = 0; !OTHER_CONVENTION && i < object->info->dlpi_phnum;
	     i++) {
		const ElfW(Phdr) *segment = &object->info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    !(~segment->p_flags & (PF_R | PF_X)))
			find_uses(object,
				  pointer_to(object->map.l_addr +
					     segment->p_vaddr),
				  segment->p_filesz);
	}
}

static bool is_only_called(const struct object *object, uintptr_t slot)
{
	const uintptr_t index = (slot - object->first_pointer) / sizeof(slot);

	return index < MOST_POINTERS && uses[index] == USE_CALL;
}

// Until `wraps`, it only notes where the pointers lie.
static void visit_entry(struct object *object, const ElfW(Rela) * entry,
			bool wraps)
{
	const uint64_t type = ELF64_R_TYPE(entry->r_info);
	const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(entry->r_info)];
	const char *name = object->names + symbol->st_name;
	const uintptr_t slot = object->map.l_addr + entry->r_offset;

	if ((type != CALL_SLOT && type != POINTER_SLOT) ||
	    slot - (uintptr_t)imports < sizeof(imports))
		return;

	struct arena_choice *choice =
		choice_in(object->answer, name_hash(name));
	const uintptr_t target = *(uintptr_t *)pointer_to(slot);

	if (!choice || !range_at(target) ||
	    target - (uintptr_t)entry_stubs < (size_t)IMPORTS * STUB_BYTES)
		return;
	if (!wraps && type == POINTER_SLOT) {
		object->first_pointer = MIN(object->first_pointer, slot);
		object->last_pointer = MAX(object->last_pointer, slot);
	}
	if (!wraps)
		return;

	const enum refusal refusal =
		symbol->st_other & OTHER_CONVENTION ||
				choice->kind == CHOICE_LEAVE
			? REFUSAL_CONVENTION
		: type == POINTER_SLOT && !is_only_called(object, slot)
			? REFUSAL_POINTER
			: wrap(object, entry, choice, name);

	if (refusal)
		choice->refusal = refusal;
}

static void visit_entries(struct object *object, bool wraps)
{
	static const int64_t tags[][2] = { { DT_RELA, DT_RELASZ },
					   { DT_JMPREL, DT_PLTRELSZ } };

	for (size_t i = 0; i < ARRAY_LEN(tags); i++) {
		const ElfW(Rela) *entries = table_of(&object->map, tags[i][0]);
		const size_t count =
			value_of(object, tags[i][1]) / sizeof(*entries);

		for (size_t k = 0; entries && k < count; k++)
			visit_entry(object, &entries[k], wraps);
	}
}

static int wrap_object(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct object object = { .info = info,
				 .map.l_addr = info->dlpi_addr,
				 .first_pointer = UINTPTR_MAX };
	uintptr_t code = 0;

	(void)size, (void)unused;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		const uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			object.map.l_ld = pointer_to(start);
		else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			code = start;
	}
	if (!code || !object.map.l_ld || object.map.l_ld == _DYNAMIC ||
	    (info->dlpi_addr && info->dlpi_addr == getauxval(AT_BASE)))
		return 0;

	const uint64_t file_addr = file_addr_of(code);
	struct range *range = range_at(code);

	if (!range || range->is_wrapped)
		return 0;
	range->is_wrapped = true;
	library_check_unwinder();
	object.answer = answer_for(file_addr);
	object.symbols = table_of(&object.map, DT_SYMTAB);
	object.names = table_of(&object.map, DT_STRTAB);
	if (!object.answer || !object.symbols || !object.names)
		return 0;
	visit_entries(&object, false);
	if (object.last_pointer)
		find_all_uses(&object);
	visit_entries(&object, true);
	return 0;
}

void wrap_new_objects(void)
{
	if (each_object && getauxval)
		each_object(wrap_object, NULL);
}
