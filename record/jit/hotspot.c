#include "record/jit/hotspot.h"

enum {
	NAME_BYTES = 32,
	// Bounds on what is followed in another program's memory.
	MOST_ENTRIES = 4096,
	MOST_HEAPS = 8,
	MOST_HOPS = 1024,
	LONGEST_SYMBOL = 1024,
	FREE_SEGMENT = 0xff,
};

enum field {
	CACHE_HEAPS,
	CACHE_HEAP,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_SEGMENTS,
	HEAP_SEGMENT_BITS,
	SPACE_LOW,
	SPACE_HIGH,
	BLOB_NAME,
	BLOB_METHOD,
	METHOD_CONSTANT,
	CONSTANT_POOL,
	CONSTANT_NAME,
	POOL_CLASS,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_BODY,
	BLOCK_SIZE,
	POOL_SIZE,
	FIELD_COUNT,
};

// Some have moved to another class between Java 8 and 25.
static const struct {
	const char *type, *name;
	enum field field;
} fields[] = {
	{ "CodeCache", "_heaps", CACHE_HEAPS },
	{ "CodeCache", "_heap", CACHE_HEAP },
	{ "GrowableArrayBase", "_len", ARRAY_LENGTH },
	{ "GenericGrowableArray", "_len", ARRAY_LENGTH },
	{ "GrowableArray<int>", "_data", ARRAY_DATA },
	{ "CodeHeap", "_memory", HEAP_MEMORY },
	{ "CodeHeap", "_segmap", HEAP_SEGMENTS },
	{ "CodeHeap", "_log2_segment_size", HEAP_SEGMENT_BITS },
	{ "VirtualSpace", "_low", SPACE_LOW },
	{ "VirtualSpace", "_high", SPACE_HIGH },
	{ "CodeBlob", "_name", BLOB_NAME },
	{ "nmethod", "_method", BLOB_METHOD },
	{ "CompiledMethod", "_method", BLOB_METHOD },
	{ "Method", "_constMethod", METHOD_CONSTANT },
	{ "ConstMethod", "_constants", CONSTANT_POOL },
	{ "ConstMethod", "_name_index", CONSTANT_NAME },
	{ "ConstantPool", "_pool_holder", POOL_CLASS },
	{ "Klass", "_name", CLASS_NAME },
	{ "Symbol", "_length", SYMBOL_LENGTH },
	{ "Symbol", "_body", SYMBOL_BODY },
	{ "HeapBlock", NULL, BLOCK_SIZE },
	{ "ConstantPool", NULL, POOL_SIZE },
};

// The entries of the two tables, as they have been since Java 6.
struct field_entry {
	uint64_t type, name, field_type;
	uint32_t is_static;
	uint64_t offset, address;
};

struct type_entry {
	uint64_t type, base;
	uint32_t flags[3];
	uint64_t size;
};

struct hotspot {
	// An offset, a size, or the address of a static member.
	uint64_t at[FIELD_COUNT];
	// A bit for each that was found.
	uint32_t found;
	uint64_t heaps[MOST_HEAPS];
};

struct short_text {
	char at[NAME_BYTES + 1];
};

// Zero if it cannot be read.
static uint64_t read_number(struct task_id id, uint64_t run_addr, size_t size)
{
	uint64_t value = 0;

	return proc_copy(id, run_addr, &value, size) ? value : 0;
}

static uint64_t read_word(struct task_id id, uint64_t run_addr)
{
	return read_number(id, run_addr, sizeof(uint64_t));
}

static struct short_text read_text(struct task_id id, uint64_t run_addr)
{
	struct short_text text = { { 0 } };

	proc_copy(id, run_addr, text.at, NAME_BYTES);
	return text;
}

// A name at address zero asks for the size of the type.
static void note_entry(struct hotspot *vm, struct task_id id,
		       uint64_t type_addr, uint64_t name_addr, uint64_t value)
{
	const struct short_text type = read_text(id, type_addr);

	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		if (strcmp(type.at, fields[i].type) != 0 ||
		    !name_addr != !fields[i].name ||
		    (name_addr &&
		     strcmp(read_text(id, name_addr).at, fields[i].name) != 0))
			continue;
		vm->at[fields[i].field] = value;
		vm->found |= 1U << fields[i].field;
	}
}

static void read_tables(struct hotspot *vm, struct task_id id, uint64_t structs,
			uint64_t types)
{
	struct field_entry field;
	struct type_entry type;

	for (size_t i = 0; i < MOST_ENTRIES &&
			   proc_copy(id, structs + i * sizeof(field), &field,
				     sizeof(field)) &&
			   field.type;
	     i++)
		note_entry(vm, id, field.type, field.name,
			   field.is_static ? field.address : field.offset);
	for (size_t i = 0;
	     i < MOST_ENTRIES &&
	     proc_copy(id, types + i * sizeof(type), &type, sizeof(type)) &&
	     type.type;
	     i++)
		note_entry(vm, id, type.type, 0, type.size);
}

// Java 8 has one heap of code, and later ones a list.
static void find_heaps(struct hotspot *vm, struct task_id id)
{
	const uint64_t list = read_word(id, vm->at[CACHE_HEAPS]);
	const uint64_t count =
		read_number(id, list + vm->at[ARRAY_LENGTH], sizeof(uint32_t));

	vm->heaps[0] = read_word(id, vm->at[CACHE_HEAP]);
	proc_copy(id, read_word(id, list + vm->at[ARRAY_DATA]), vm->heaps,
		  MIN(count, (uint64_t)MOST_HEAPS) * sizeof(*vm->heaps));
}

struct hotspot *hotspot_new(struct task_id id, uint64_t structs_addr,
			    uint64_t types_addr)
{
	AUTO_FREE struct hotspot *vm = xcalloc(1, sizeof(*vm));

	read_tables(vm, id, read_word(id, structs_addr),
		    read_word(id, types_addr));
	find_heaps(vm, id);
	vm->found |= 1U << CACHE_HEAPS | 1U << CACHE_HEAP;
	return vm->found == (1U << FIELD_COUNT) - 1 && vm->heaps[0] ? TAKE(vm)
								    : NULL;
}

void hotspot_free(struct hotspot *vm)
{
	free(vm);
}

// A heap has a byte for each segment, which tells how far back to look for the
// first segment of its block. Zero if the address is in no block of this heap.
static uint64_t blob_at(const struct hotspot *vm, struct task_id id,
			uint64_t heap, uint64_t run_addr)
{
	const uint64_t *at = vm->at;
	const uint64_t low =
		read_word(id, heap + at[HEAP_MEMORY] + at[SPACE_LOW]);

	if (run_addr < low ||
	    run_addr >= read_word(id, heap + at[HEAP_MEMORY] + at[SPACE_HIGH]))
		return 0;

	const uint64_t bits =
		read_number(id, heap + at[HEAP_SEGMENT_BITS], 1) % 64;
	const uint64_t map =
		read_word(id, heap + at[HEAP_SEGMENTS] + at[SPACE_LOW]);
	uint64_t segment = (run_addr - low) >> bits;

	for (int hops = 0; hops < MOST_HOPS; hops++) {
		const uint64_t back = read_number(id, map + segment, 1);

		if (back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return low + (segment << bits) + at[BLOCK_SIZE];
		segment -= back;
	}
	return 0;
}

enum hotspot_code hotspot_code_at(const struct hotspot *vm, struct task_id id,
				  uint64_t run_addr, uint64_t *method_out)
{
	uint64_t blob = 0;

	for (size_t i = 0; i < MOST_HEAPS && vm->heaps[i] && !blob; i++)
		blob = blob_at(vm, id, vm->heaps[i], run_addr);
	if (!blob)
		return HOTSPOT_UNKNOWN;

	const struct short_text name =
		read_text(id, read_word(id, blob + vm->at[BLOB_NAME]));

	if (!strcmp(name.at, "Interpreter"))
		return HOTSPOT_INTERPRETER;
	if (!span_ends(span_of(name.at), "nmethod"))
		return *name.at ? HOTSPOT_STUB : HOTSPOT_UNKNOWN;
	*method_out = read_word(id, blob + vm->at[BLOB_METHOD]);
	return HOTSPOT_COMPILED;
}

static bool append_symbol(const struct hotspot *vm, struct task_id id,
			  uint64_t symbol, struct buffer *out)
{
	const size_t len = (size_t)read_number(
		id, symbol + vm->at[SYMBOL_LENGTH], sizeof(uint16_t));
	char *text = buffer_room(out, LONGEST_SYMBOL);

	if (!len || len > LONGEST_SYMBOL ||
	    !proc_copy(id, symbol + vm->at[SYMBOL_BODY], text, len))
		return false;
	for (size_t i = 0; i < len; i++) {
		if ((unsigned char)text[i] < ' ')
			return false;
		if (text[i] == '/')
			text[i] = '.';
	}
	out->len += len;
	return true;
}

bool hotspot_method_name(const struct hotspot *vm, struct task_id id,
			 uint64_t method, struct buffer *name_out)
{
	const uint64_t *at = vm->at;
	const uint64_t constant = read_word(id, method + at[METHOD_CONSTANT]);
	const uint64_t pool = read_word(id, constant + at[CONSTANT_POOL]);
	const uint64_t owner = read_word(id, pool + at[POOL_CLASS]);
	const uint64_t index =
		read_number(id, constant + at[CONSTANT_NAME], sizeof(uint16_t));

	name_out->len = 0;
	if (!append_symbol(vm, id, read_word(id, owner + at[CLASS_NAME]),
			   name_out))
		return false;
	// A class that was made at run time ends in its address.
	name_out->len =
		MIN(name_out->len, span_find(buffer_span(name_out), "+0x"));
	buffer_putc(name_out, '.');
	return append_symbol(
		vm, id,
		read_word(id, pool + at[POOL_SIZE] + index * sizeof(uint64_t)),
		name_out);
}
