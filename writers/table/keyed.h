// The keys that a table is grouped by.
#pragma once

#include "analysis/keys.h"
#include "base/remarks.h"
#include "writers/table/grid.h"

// The entries for the keys in a list of columns, in the order of enum key.
#define KEY_COLUMNS                                                            \
	{ "function", "the function, with its compiler-made clones", true },   \
		{ "symbol", "the symbol, which keeps clones apart", true },    \
		{ "name", "the function without its types and parameters",     \
		  true },                                                      \
		{ "address", "the instruction, as objdump numbers it", true }, \
		{ "line", "file:number", true },                               \
		{ "file", "the source file of the line", true },               \
		{ "module", "the executable or library", true },               \
		{ "object",                                                    \
		  "the object or source file that the function came from",     \
		  true },                                                      \
		{ "group", "the group, from --group", true },                  \
		{ "reason", "why the code has no name", true },                \
		{ "thread", "name:id", true },                                 \
		{ "state", "running, runnable or blocked", true },             \
		{ "syscall", "the system call that it waited in", true },      \
		{ "event", "what was sampled", true },                         \
		{ "run", "the file, or the run in it", true },                 \
		{ "unwind", "how the stack was got: whole, guessed or cut",    \
		  true },                                                      \
		{ "process", "name:id of the process", true },                 \
		{ "program", "its name alone", true },                         \
		{ "command", "its command line, in a recording", true },       \
		{ "waits_on", "the lock, file, peer, thread, child or timer",  \
		  true },                                                      \
		{ "holder", "the thread that kept it waiting", true },         \
		{ "holder_function", "what that thread was in meanwhile",      \
		  true },                                                      \
		{ "time", "the start of a step of --time-step, in seconds",    \
		  false },                                                     \
	{                                                                      \
		LABEL_KEY_PREFIX "NAME", "any other label that the input has", \
			true                                                   \
	}

// What is asked of a table whose rows are sums by keys.
struct table_request {
	struct grid_request grid;
	// Keys, joined by commas, or null.
	const char *by;
	// The key over whose values each row is spread, or null.
	const char *across;
	// Groups are defined, which makes `group` a key.
	bool has_groups;
	// Rank rows by their cost with that of their callees.
	bool by_total;
	// Show the chosen event alone, even if `event` is a key.
	bool one_event;
	const struct remarks *remarks;
};

struct table_keys {
	// A KEY_BIT for each: those of `by`, and those named as columns.
	uint32_t keys;
	// The request's `across`, if it has one. It is none of those.
	enum key across;
	// The keys' columns in the order to show them, joined by commas.
	struct buffer names;
	// The table's columns, with one for each label that is a key.
	VEC(struct column) columns;
	// "label:NAME" for each of those.
	char *labels[MOST_LABEL_KEYS];
};

void table_keys_clear(struct table_keys *keys);
// `first_key` is the index in `columns` at which KEY_COLUMNS stands, last.
MUST_CHECK struct error *table_keys_choose(const struct table_request *request,
					   const struct column *columns,
					   uint32_t first_key,
					   struct table_keys *keys_out);
struct keying table_keys_keying(const struct table_keys *keys);
