// The model's "where": modules, addresses in them, names, and stacks.
//
// Entries refer to each other by index, and index 0 of each table is "none".
// The members up to a "not part of the key" comment identify an entry.
#pragma once

#include "base/strings.h"
#include "model/evidence.h"

// What a module is, which fixes the meaning of an address in it.
enum module_kind {
	// Known by name alone, from a text profile. Addresses mean nothing.
	MODULE_NAMED,
	// A mapped executable or library. Addresses are file offsets.
	MODULE_FILE,
	// The text of a gmon.out. Addresses are as written: link addresses,
	// or run-time ones in an old PIE profile. `low` and `high` are its
	// range.
	MODULE_GMON,
	// The same from LD_PROFILE, whose range is rounded to pages.
	MODULE_GMON_SHARED,
	// Run-time addresses. `path` is "[kernel.kallsyms]" and the name of a
	// reference symbol; `low` is where that symbol was, or 0 if hidden.
	MODULE_KERNEL,
	// Addresses are offsets from `low`, where the module was loaded.
	MODULE_KERNEL_MODULE,
	// Addresses are file offsets.
	MODULE_VDSO,
	// Executable memory with no file. Addresses are run-time ones, `low` is
	// the process id, and `path` is its jitdump file or its perf map.
	MODULE_JIT,
	// Run-time addresses that no map covers.
	MODULE_UNMAPPED,
	// As MODULE_FILE, but addresses count from its first segment's.
	MODULE_IMAGE,
	MODULE_KIND_COUNT,
};

struct module {
	enum module_kind kind;
	str_id path;
	uint64_t low, high;
	// What stands in for a build id; zero if unknown.
	uint64_t inode;
	// In lower-case hex.
	str_id build_id;

	// Not part of the key. A reader that learns a build id late may set it
	// here, where it overrides the key's.
	str_id late_build_id;
	// When the profile was written, since 1970: a later binary is suspect.
	uint64_t recorded_ns;
	// The folder of the profile that named it, where a binary may lie too.
	str_id beside;

	// Left by the symbolizer: the file tried, and in words why it was
	// refused.
	enum binary_status status;
	str_id binary, refusal;
	// The distribution's package that holds the binary, where that is
	// known.
	str_id package;
	// A mapped binary's own build id, where the profile has none for it.
	str_id binary_id;
	// A bit for each enum trait.
	uint32_t traits;
};

static inline str_id module_build_id(const struct module *module)
{
	return module->late_build_id ?: module->build_id;
}

// A binary must be older than every profile that it is to explain, so the
// earliest time stands. Zero is unknown.
static inline void module_note_recorded(struct module *module, uint64_t time_ns)
{
	if (time_ns && (!module->recorded_ns || time_ns < module->recorded_ns))
		module->recorded_ns = time_ns;
}

static inline bool module_has(const struct module *module, enum trait trait)
{
	return module->traits >> trait & 1;
}

static inline bool module_is_file(const struct module *module)
{
	return module->kind == MODULE_FILE || module->kind == MODULE_IMAGE;
}

static inline bool module_is_gmon(const struct module *module)
{
	return module->kind == MODULE_GMON ||
	       module->kind == MODULE_GMON_SHARED;
}

static inline bool module_is_kernel(const struct module *module)
{
	return module->kind == MODULE_KERNEL ||
	       module->kind == MODULE_KERNEL_MODULE;
}

// Why a frame has no name.
enum reason {
	REASON_NONE,
	REASON_NO_MAPPING,
	REASON_JIT_CODE,
	REASON_BINARY_MISSING,
	REASON_BINARY_MISMATCH,
	REASON_NO_SYMBOL,
	REASON_KERNEL_HIDDEN,
	// Time that was measured without a stack, such as a wait.
	REASON_NO_STACK,
	REASON_COUNT,
};

// What tables show. To tell what a frame is, ask its `kind` and its `reason`.
#define UNKNOWN_NAME "[unknown]"
// The kernel's module, and the recorder's one function for all that is in it.
#define KERNEL_NAME "[kernel]"
#define JIT_NAME "[jit]"
// Among a frame's other names: any function of a library that was unloaded.
#define UNLOADED_NAME "[unloaded]"
// The unmapped module of a virtual machine's code.
#define GUEST_NAME "[guest]"
#define HIDDEN_NAME "[hidden]"
#define NOT_MINE_NAME "[not mine]"

// Whether a function can leave the stack by a tail call. It is looked into only
// where stacks may lack such a function.
enum function_jumps {
	JUMPS_UNKNOWN,
	JUMPS_NONE,
	JUMPS_SOME,
};

// A function with its clones folded in. It is the same in every build.
struct function {
	// As people read it; UNKNOWN_NAME for code without one.
	str_id name;
	// The module's short name.
	str_id module;
	// What tells a static function from others of its name, such as its
	// file. For UNKNOWN_NAME, where the function starts: "postgres+0x1140".
	str_id scope;

	// Not part of the key.
	enum function_jumps jumps;
};

// What a frame stands for. Code of any kind may also be inlined: see `outer`.
enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	// Machine code that the program made as it ran.
	FRAME_GENERATED,
	// A script's function, which an interpreter runs.
	FRAME_INTERPRETED,
	// A function that a tail call or a walk of the frame pointers had taken
	// off the stack, and that was put back.
	FRAME_PUT_BACK,
	// From here on they are markers, which stand for no code. The first is
	// the value of a key, such as the thread, above a stack.
	FRAME_KEY,
	// A wait, below the stack that waited.
	FRAME_BLOCKED,
	FRAME_RUNNABLE,
	// All that is left of a stack after --hide, and after --mine.
	FRAME_HIDDEN,
	FRAME_NOT_MINE,
	FRAME_KIND_COUNT,
};

// The kind of the code that lies in a module.
static inline enum frame_kind module_frame_kind(const struct module *module)
{
	return module_is_kernel(module)	    ? FRAME_KERNEL
	       : module->kind == MODULE_JIT ? FRAME_GENERATED
					    : FRAME_NATIVE;
}

struct frame {
	uint32_t function;
	enum frame_kind kind;
	// The symbol, where it differs from the function's name.
	str_id symbol;
	// The object or source file that the function came from.
	str_id object;
	str_id file;
	uint32_t line;
	// The frame that this one was inlined into.
	uint32_t outer;
	enum reason reason;
	// Unrelated names that fit this code as well as its function's does, a
	// line for each: the linker merged them, or a JIT reused the address.
	str_id other_names;
	// 1 if the function has set no frame pointer here, so that a walk of
	// the frame pointers passed over its caller.
	uint32_t skips_caller;
	// The instruction's link address in hex; only where a report needs it.
	str_id address;
};

static inline bool frame_is_marker(const struct frame *frame)
{
	return frame->kind >= FRAME_KEY;
}

enum location_kind {
	// It has a name and no address.
	LOCATION_NAMED,
	// A byte of the instruction. Readers take one from a return address.
	LOCATION_POINT,
	// Somewhere in `width` bytes: a histogram bin, or an arc's call site.
	LOCATION_RANGE,
	// A bin's part in one of several functions that share it.
	LOCATION_SHARED,
};

struct location {
	uint64_t addr;
	uint32_t module;
	enum location_kind kind;
	uint32_t width;
	// One more than the offset of the byte that stands for a range, once
	// the symbolizer has chosen it.
	uint32_t pick;
	// The innermost frame, as the input gave it.
	uint32_t given;

	// Not part of the key: the innermost frame. It starts as `given`, and
	// after symbolizing no location is without one.
	uint32_t frame;
};

// The byte that stands for a location. For a range it is the last, since the
// instruction that a tick interrupts starts anywhere in its bin.
static inline uint64_t location_addr(const struct location *at)
{
	const uint32_t length = at->pick ?: at->width;

	return at->addr + (length ? length - 1 : 0);
}

// Stacks form a tree, whose root is the empty stack 0. A stack's index is
// always greater than its caller's.
struct stack {
	uint32_t caller;
	uint32_t location;
};

enum source_status {
	SOURCE_MISSING,
	// Found, but written after a binary that was built from it.
	SOURCE_CHANGED,
	SOURCE_FOUND,
};

// What became of the search for a source file.
struct source_file {
	// As frames name it.
	str_id path;

	// Not part of the key.
	enum source_status status;
	// Where it is, and another file that fits its path just as well.
	str_id found, rival;
	// For a missing one, the places tried, in words.
	str_id tried;
	// It was shown to be source of the profiled program, so its text may be
	// passed on.
	bool is_proved;
};

extern const char *const module_kind_names[MODULE_KIND_COUNT];
extern const char *const frame_kind_names[FRAME_KIND_COUNT];
// REASON_NONE has no name.
extern const char *const reason_names[REASON_COUNT];
