// A gmon.out's addresses are ranges: bins, and windows around call sites. This
// is what is known of a module's functions, to choose among those in a range.
#pragma once

#include "symbolize/code/calls.h"
#include "symbolize/state.h"

// No real bin or window covers more functions; one that does stays unnamed.
#define MOST_IN_RANGE 1024

struct gmon_functions {
	struct binary *binary;
	const struct symtab *symtab;
	uint64_t bias;
	// By symbol: whether a call or a sample shows that it ran.
	bool *ran;
	// By symbol: the first place in it at which a call was counted, or
	// zero.
	uint64_t *entries;
	// How the functions call mcount, if an arc shows that.
	struct call mcount;
};

// The symbols that overlap a range: `count` of them from `first`.
struct symbol_overlap {
	uint64_t start, end;
	const struct symbol *first;
	size_t count;
};

struct symbol_overlap gmon_overlap(const struct gmon_functions *functions,
				   const struct location *range);

static inline bool *gmon_ran(const struct gmon_functions *functions,
			     const struct symbol *symbol)
{
	return &functions->ran[symbol - functions->symtab->symbols.at];
}

// The address just after a function's own call to mcount; zero if it has none.
uint64_t gmon_body_start(const struct gmon_functions *functions,
			 const struct symbol *symbol);

// For a bin in which a loop ends, the pick of its closing branch; otherwise
// zero. The branch runs far more often than the code after it, which may be
// on another line, or in another inlined function.
uint32_t gmon_loop_end(const struct gmon_functions *functions,
		       const struct location *bin);

// The window of an arc into `callee_addr`, with the call's byte picked.
struct location pick_caller(const struct gmon_functions *functions,
			    struct location window, uint64_t callee_addr);

// A row whose leaf is a bin that is not all one function's.
struct bin_row {
	struct location bin;
	struct row row;
};

typedef VEC(struct bin_row) bin_row_vec;

// Adds the rows to the profile, with each bin given to its function or shared
// out among several. `by_module` goes by module.
void share_bins(struct profile *prof, const struct gmon_functions *by_module,
		bin_row_vec *rows);
