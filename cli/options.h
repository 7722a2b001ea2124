// Every option of every command: one table for parsing, help and completion.
#pragma once

#include "analysis/audit/audit.h"
#include "symbolize/symbolizer.h"
#include "writers/table/grid.h"

// Strings are borrowed from the command line. Null or zero is "not given".

struct select_options {
	text_vec focus, ignore, hide, thread, module, state, syscall, run;
	text_vec labels, mine;
	const char *from, *until;
	bool busy, critical_path, collapse_recursion;
};

// What the rows are, or the stacks. Most belong to the sets of several
// commands.
struct query_options {
	text_vec events, groups, functions, roots;
	const char *by, *across, *least_percent, *context;
	uint64_t time_step_ns;
	double rate_hz;
	bool total, inverted, inlines, instructions, flame;
};

struct table_options {
	// The members that options give as they are.
	struct grid_request grid;
	const char *format;
	bool short_names;
};

struct audit_options {
	const char *explain, *fail_on;
	text_vec allowed;
	bool each;
};

struct diff_options {
	text_vec old_files, new_files, old_binaries, new_binaries;
	const char *threshold, *judge, *keep, *prepare;
	uint64_t runs;
	bool fail_on_regression, last;
};

struct gprof_options {
	text_vec flat, no_flat, graph, no_graph, annotated, folders;
	bool brief, by_line, unused;
};

struct record_options {
	double frequency_hz;
	uint64_t pid, duration_ns;
	const char *method;
	// An empty pattern asks only for counts.
	text_vec calls;
	bool gmon, jit, whole_arguments;
};

struct given_option {
	const struct option_spec *spec;
	// Null if it has none.
	const char *value;
};

struct options {
	text_vec arguments;
	// As they were typed, in order.
	VEC(struct given_option) given;
	const char *output, *to;
	bool help, quiet, raw, packed;
	// Help was asked for by its letter.
	bool short_help;
	// No options set these. Null unless the answer goes to a screen, and
	// unless several commands are to share what they load.
	struct screen *screen;
	struct session_cache *cache;

	struct symbolizer_options symbols;
	text_vec source_paths, source_maps;
	struct run_times times;
	const char *times_path;

	struct select_options select;
	struct query_options query;
	struct table_options table;
	struct audit_options audit;
	struct diff_options diff;
	struct gprof_options gprof;
	struct record_options record;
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
