// Finds the C library's functions in the loader's list of objects. dlsym will
// not do: before glibc 2.34 it is in a library that a program may lack, and it
// takes a lock, allocates, and clears the program's dlerror.
#include "record/timer/preload/preload.h"

// glibc's name for that list, and musl's.
extern struct r_debug glibc_list __asm__("_r_debug") OPTIONAL;
extern struct r_debug *musl_list __asm__("_dl_debug_addr") OPTIONAL;

enum {
	// Marks a symbol's old versions.
	VERSION_HIDDEN = 0x8000
};

bool libc_is_musl(void)
{
	return &musl_list;
}

static const struct link_map *first_object(void)
{
	const struct r_debug *list = libc_is_musl() ? musl_list : &glibc_list;

	return list ? list->r_map : NULL;
}

static const struct link_map *own_object(void)
{
	const struct link_map *object = first_object();

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

const char *library_path(void)
{
	const struct link_map *object = own_object();

	return object ? object->l_name : "";
}

static void *address_in(const struct link_map *object, uintptr_t offset)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers
	return (void *)(object->l_addr + offset);
}

// glibc has added the object's base to these entries, and musl has not.
const void *table_of(const struct link_map *object, int64_t tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag;
	     entry++) {
		const uintptr_t at = entry->d_un.d_ptr;

		if (entry->d_tag == tag)
			return address_in(
				object,
				at < object->l_addr ? at : at - object->l_addr);
	}
	return NULL;
}

// DT_GNU_HASH has four words of header, a Bloom filter, the buckets, and a word
// for each symbol, in which the lowest bit ends a bucket.
static void *find_in(const struct link_map *object, const char *name)
{
	const uint32_t *header = table_of(object, DT_GNU_HASH);
	const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
	const char *names = table_of(object, DT_STRTAB);
	const uint16_t *versions = table_of(object, DT_VERSYM);
	uint32_t hash = 5381;

	if (!header || !header[0] || !symbols || !names)
		return NULL;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;

	const uint32_t *buckets = header + 4 + 2 * (size_t)header[2];
	const uint32_t *chain = buckets + header[0];

	for (uint32_t i = buckets[hash % header[0]]; i && i >= header[1]; i++) {
		const char *rest = bare_after(names + symbols[i].st_name, name);

		if (rest && !*rest && symbols[i].st_shndx &&
		    ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
		    !(versions && versions[i] & VERSION_HIDDEN))
			return address_in(object, symbols[i].st_value);
		if (chain[i - header[1]] & 1)
			break;
	}
	return NULL;
}

static void *find_from(const struct link_map *object, const char *name)
{
	void *found = NULL;

	for (; object && !found; object = object->l_next)
		found = find_in(object, name);
	return found;
}

void *first_named(const char *name)
{
	return find_from(first_object(), name);
}

// The objects up to the C library are never unloaded, so this needs no lock.
void *next_named(const char *name)
{
	return own_object() ? find_from(own_object()->l_next, name) : NULL;
}

void *next_function(enum replaced which)
{
#define X(name) #name,
	static const char names[][16] = { REPLACED(X) };
#undef X
	static void *_Atomic found[REPLACED_COUNT];

	if (!found[which])
		found[which] = next_named(names[which]);
	return found[which];
}
