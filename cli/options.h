// Every option of every command: one table for parsing, help and completion.
#pragma once

#include "base/error.h"
#include "base/vec.h"

// Strings are borrowed from the command line. Null or zero is "not given".
struct options {
	text_vec arguments;
	bool help;

	text_vec binaries, symbol_paths;
	const char *sysroot, *kallsyms;
	bool debuginfod, inlines, no_demangle, force;

	text_vec source_paths, source_maps;

	uint64_t wall_ns, cpu_ns, threads;
	const char *times;

	const char *event;
	double rate_hz;

	const char *format, *columns, *sort;
	uint64_t limit;
	bool rows_only, short_names;

	const char *output;
	bool quiet;

	const char *by, *across;
	text_vec groups;
	bool total;

	bool raw;

	const char *least_percent;
	bool inverted;

	text_vec functions;
	const char *context;
	bool instructions;

	uint64_t time_step_ns;
	bool packed;

	const char *explain, *fail_on;
	text_vec allowed;
	bool each;

	text_vec focus, ignore, hide, thread, module, state, syscall, run;
	text_vec labels, mine;
	const char *from, *until;
	bool busy, critical_path, collapse_recursion;

	bool fail_on_regression;
	const char *threshold, *judge;
	text_vec old_binaries, new_binaries;
	text_vec old_files, new_files;
	uint64_t runs;
	const char *keep;

	const char *to;

	text_vec flat, no_flat, graph, no_graph, annotated, folders;
	bool brief, by_line, unused;
	text_vec roots;

	double frequency_hz;
	uint64_t pid, duration_ns;
	const char *method;
	bool gmon, whole_arguments;
};

// A command takes whole sets of options. Help shows them in this order.
enum option_set {
	SET_INSPECT,
	SET_SIDES,
	SET_COMPARE,
	SET_FLAT,
	SET_ROOTS,
	SET_TREE,
	SET_INVERTED,
	SET_ANNOTATE,
	SET_AUDIT,
	SET_DIFF,
	SET_EXPORT,
	SET_GPROF,
	SET_RECORD,
	SET_KEYS,
	SET_STREAM,
	SET_PACKED,
	SET_SELECT,
	SET_SYMBOLS,
	SET_SOURCES,
	SET_RUN,
	SET_CLOCK,
	SET_TABLE,
	SET_OUTPUT,
	SET_COUNT,
};

#define SET_BIT(set) (UINT32_C(1) << (set))
// The options of every command that reads profiles.
#define READING_SETS                                                      \
	(SET_BIT(SET_SYMBOLS) | SET_BIT(SET_SOURCES) | SET_BIT(SET_RUN) | \
	 SET_BIT(SET_CLOCK) | SET_BIT(SET_SELECT) | SET_BIT(SET_OUTPUT))

// What an option's value is, and so the type of its member.
enum option_kind {
	OPTION_FLAG,
	OPTION_TEXT,
	// Text that may be given several times. If help has no name for its
	// value, that is optional: it is in the option's own word, or empty.
	OPTION_LIST,
	// The same, of all the words up to the next option.
	OPTION_WORDS,
	// These three are above zero.
	OPTION_WHOLE,
	OPTION_DURATION,
	OPTION_NUMBER,
};

struct option_spec {
	enum option_set set;
	const char *name;
	// Its short form, or zero.
	char letter;
	// What help calls its value, such as "FILE"; null for a flag.
	const char *value;
	enum option_kind kind;
	size_t member_off;
	const char *help;
};

// The list ends with a null name.
extern const struct option_spec option_specs[];
// Null for a set that needs no heading.
extern const char *const option_set_titles[SET_COUNT];

void options_clear(struct options *opts);
// `argv` starts with the command's name. With `stop_at_argument`, all from the
// first word that is no option is taken as it is.
MUST_CHECK struct error *options_parse(int argc, char **argv, uint32_t sets,
				       bool stop_at_argument,
				       struct options *opts_out);

// "8", "8.2s", "250ms", "1m31s" or "1:31", as the value of the option named.
MUST_CHECK struct error *options_duration(const char *name, const char *text,
					  uint64_t *ns_out);
