// What the symbolizer's parts share. Nothing outside symbolize/ includes this.
#pragma once

#include "base/buffer.h"
#include "base/string_vec.h"
#include "model/scripts.h"
#include "symbolize/find/binary.h"

// Where a module's names come from.
struct name_source {
	struct binary *binary;
	// Without a binary: the symbols of kallsyms or of a JIT's map.
	struct symtab listed;
	// Taken from a module's address to give a symbol's, unless that goes
	// through the program headers.
	uint64_t bias;
	// The build id that it was sought by: a reader may learn one late.
	str_id sought_id;
	bool sought;
	// Whose runtime it is a part of.
	enum language language;
	// The kernel would not show its addresses.
	bool hidden;
};

struct opened_binary {
	str_id path;
	uint32_t unused;
	// A recording may have met several builds at one path.
	uint64_t inode;
	// Not part of the key.
	struct binary *binary;
};

struct symbolizer {
	struct profile *prof;
	struct symbolizer_options options;
	struct file_search *search;
	struct unwind_cache *unwind_cache;
	// A reader has restored the callers of leaves from a link register.
	bool saw_link_register;
	// By module.
	VEC(struct name_source) sources;
	TABLE(struct opened_binary) binaries;
	// The text of the files that `listed` symbols point into.
	string_vec texts;
	// Every symbol of the kallsyms in use that belongs to a kernel module.
	struct kernel_modules *kernel_modules;
	// The source files met so far, and whether each is the user's own.
	struct strings files;
	VEC(bool) own_files;
};

static inline bool symbolizer_wants_lines(const struct symbolizer *sym,
					  uint32_t frame)
{
	return !sym->options.wants_lines || sym->prof->detail.inlines ||
	       sym->options.wants_lines(sym->options.context, sym->prof, frame);
}

static inline struct module *module_at(const struct symbolizer *sym,
				       uint32_t module)
{
	return &sym->prof->modules.at[module];
}

static inline const char *module_path(const struct symbolizer *sym,
				      uint32_t module)
{
	return profile_text(sym->prof, module_at(sym, module)->path);
}

static inline const char *module_id_text(const struct symbolizer *sym,
					 uint32_t module)
{
	return profile_text(sym->prof, module_build_id(module_at(sym, module)));
}

// Seeks the module's names, once. Good until the profile gains a module.
struct name_source *source_of(struct symbolizer *sym, uint32_t module);
// Empty where nothing was found.
const struct symtab *source_symtab(struct name_source *source);

// Records the file that a module's names come from.
void source_accept(struct symbolizer *sym, uint32_t module, const char *path,
		   enum binary_status status);
// The same for a binary, which it takes.
void source_accept_object(struct symbolizer *sym, uint32_t module,
			  struct object *obj, enum binary_status status);
// Records a file that was tried and why it is not used, unless another was
// accepted or refused for a more serious cause.
void source_refuse(struct symbolizer *sym, uint32_t module, const char *path,
		   enum binary_status status, const char *format, ...)
	PRINTF(5, 6);
// Opens a file for a module; null if it cannot be. A damaged one is refused.
struct object *source_open_object(struct symbolizer *sym, uint32_t module,
				  const char *path);

// Each looks for the names of one kind of module, and accepts or refuses.
void seek_file(struct symbolizer *sym, uint32_t module);
void seek_gmon(struct symbolizer *sym, uint32_t module);
void seek_vdso(struct symbolizer *sym, uint32_t module);
void seek_kernel(struct symbolizer *sym, uint32_t module);
void seek_kernel_module(struct symbolizer *sym, uint32_t module);
void seek_jit(struct symbolizer *sym, uint32_t module);

// The function of a `struct unwinder`.
void symbolizer_list_jit_reuse(void *symbolizer, uint32_t module,
			       jit_load_vec *loads_out);

// The first file with the module's build id, among those named and those that
// can be found by it; null if there is none.
struct object *open_by_build_id(struct symbolizer *sym, uint32_t module);
// Whether a module was recorded on this machine since it last booted.
bool recorded_in_this_boot(const struct symbolizer *sym, uint32_t module);
void kernel_modules_free(struct kernel_modules *modules);

static inline bool frame_is_named(const struct profile *prof, uint32_t frame)
{
	return frame && prof->frames.at[frame].reason == REASON_NONE;
}

// As lines_at without inlined frames, but the line is the innermost one that is
// the user's own or, if none is, that of the function which holds the code.
void own_line_at(struct symbolizer *sym, struct lines *lines,
		 uint64_t link_addr, source_frame_vec *frames_out);

struct restorer;

// The passes of symbolizer_run, in their order.
void resolve_ranges(struct symbolizer *sym);
// With a restorer, it also puts back callers: see symbolize/unwind/put_back.h.
void name_locations(struct symbolizer *sym, struct restorer *restorer);
// A part of name_locations.
void mark_plugins(struct symbolizer *sym);
void address_frames(struct symbolizer *sym);
void judge_stacks(struct symbolizer *sym);
