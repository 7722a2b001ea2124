// Gives every location of a profile a frame: a name, or the reason for none.
#pragma once

#include "base/remarks.h"
#include "model/disassembly.h"
#include "model/mapped.h"
#include "model/tail_call.h"
#include "model/unwinder.h"

struct symbolizer;

// Where names are sought; the profile's detail says which. The strings are
// borrowed for the symbolizer's life.
struct symbolizer_options {
	// --binary, and the executables among the inputs.
	text_vec binaries;
	text_vec symbol_paths;
	// Either may be null.
	const char *sysroot, *kallsyms;
	bool keep_mangled;
	// Ask the servers in DEBUGINFOD_URLS, and say so in remarks.
	bool debuginfod;
	const struct remarks *remarks;
	// Use a binary that does not fit.
	bool force;
	// Look up names that the input gave too. They stay where no binary is
	// found.
	bool again;
	// A program that lies beside a gmon.out and fits it is used even if one
	// fits in the current folder, where another build is expected.
	bool beside_first;
	// If set, and unless inlined functions are frames, lines and addresses
	// are found only in the functions whose frames it accepts.
	bool (*wants_lines)(void *context, const struct profile *prof,
			    uint32_t frame);
	void *context;
	// May be null, and may grow.
	const held_file_vec *held_files;
};

// Fails if one of the options' binaries is no program.
MUST_CHECK struct error *
symbolizer_new(struct profile *prof, const struct symbolizer_options *options,
	       struct symbolizer **symbolizer_out);
void symbolizer_free(struct symbolizer *sym);
DEFINE_AUTO(struct symbolizer, symbolizer_free)

// For the readers, while they fill the same profile.
struct unwinder symbolizer_unwinder(struct symbolizer *sym);

// Names the locations, once all input is read. It shares out bins that cover
// several functions, picks each arc's caller, judges UNWIND_UNJUDGED stacks and
// leaves each module's status and traits. A missing binary is no failure.
void symbolizer_run(struct symbolizer *sym);

// For after symbolizer_run: a view of the profile, or of a view of it, that has
// inlined functions as frames, perhaps `only_own` ones and not those of the
// system's libraries. The caller frees it.
struct profile *symbolizer_with_inlines(struct symbolizer *sym,
					const struct profile *base,
					bool only_own);
// The same with all lines, and the wanted `inlines`, `own_lines`, `addresses`
// and `objects`.
struct profile *symbolizer_with_detail(struct symbolizer *sym,
				       const struct profile *base,
				       const struct detail *wanted);

// For after symbolizer_run. What it gives lasts as long as the symbolizer.
struct code_reader symbolizer_code_reader(struct symbolizer *sym);

// For after symbolizer_run: adds the tail calls that counted calls went
// through. `view` is one of the profile, and gets the names.
void symbolizer_find_tail_calls(struct symbolizer *sym, struct profile *view,
				tail_call_table *calls_out);

// Whether a file is a program rather than a profile.
bool symbolizer_is_program(const char *path);
// The build id of a file, or of this machine's "[vdso]", for the caller to
// free. It is empty where there is none.
char *symbolizer_build_id(const char *path);
