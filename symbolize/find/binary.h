// A program or library with its debug file, and the way from a module to it.
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "symbolize/dwarf/cfi.h"
#include "symbolize/dwarf/lines.h"
#include "symbolize/object/symtab.h"
#include "symbolize/symbolizer.h"

struct file_search;

struct binary {
	// The file that ran or, if only that was found, its debug file.
	struct object *object;
	// Its separate debug file, else the same object.
	struct object *debug;

	// The rest is filled on first use: ask the functions below.
	struct file_search *search;
	struct symtab symtab, variables;
	// Its MiniDebugInfo, and that file's bytes.
	struct object *mini_debug;
	struct buffer mini_debug_image;
	struct lines *lines;
	struct cfi *cfi[CFI_SECTION_COUNT];
	pthread_mutex_t cfi_lock;
	uint32_t traits;
	bool read_symbols, read_variables, read_lines,
		read_cfi[CFI_SECTION_COUNT];
};

// Takes the object, and looks for its debug file.
struct binary *binary_new(struct object *obj, struct file_search *search);
void binary_free(struct binary *binary);
DEFINE_AUTO(struct binary, binary_free)

const struct symtab *binary_symtab(struct binary *binary);
// A bit for each enum trait.
uint32_t binary_traits(struct binary *binary);
// Null without debug information.
struct lines *binary_lines(struct binary *binary);
// Null without that section. Two threads may ask for CFI_EH_FRAME at once.
struct cfi *binary_cfi(struct binary *binary, enum cfi_section section);

// Finds, proves and loads a module's binary, once; null if none is usable. It
// belongs to the symbolizer, and modules may share it. Readers may still be
// running.
struct binary *symbolizer_binary(struct symbolizer *sym, uint32_t module);
// The link address, in that binary, of one of the module's addresses.
bool symbolizer_link_addr(struct symbolizer *sym, uint32_t module,
			  uint64_t addr, uint64_t *link_addr_out);
// The other way round, for code in a module that has a binary.
uint64_t symbolizer_module_addr(struct symbolizer *sym, uint32_t module,
				uint64_t link_addr);
