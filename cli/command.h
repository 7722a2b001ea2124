// What each command supplies. cli/commands.c lists them.
#pragma once

#include "cli/grid_options.h"

enum status {
	STATUS_DONE,
	// The audit or a comparison found something.
	STATUS_FINDINGS,
	STATUS_FAILED,
};

struct invocation {
	// A command may add what it implies.
	struct options *opts;
	// Standard output, or the file that becomes -o's if the command
	// succeeds. The caller checks it for errors.
	FILE *out;
	// The exit status, unless the command fails.
	int status;
};

struct example {
	const char *purpose, *command;
};

struct command {
	const char *name;
	// What follows the name and the options in the usage line.
	const char *arguments;
	// A few words, then paragraphs that are already wrapped at 78 columns.
	const char *summary, *description;
	// A SET_BIT for each set of options that it takes.
	uint32_t sets;
	// Both lists end with an entry of nulls; `columns` may be null.
	const struct column *columns;
	const struct example *examples;
	// Its arguments are another command, and it opens -o's file by itself.
	bool runs_a_program;
	// It takes --event several times.
	bool takes_events;
	struct error *(*run)(struct invocation *call);
};

extern const struct command inspect_command, browse_command, flat_command,
	graph_command, tree_command, audit_command, annotate_command,
	diff_command, compare_command, filter_command, cat_command,
	symbolize_command, export_command, gprof_command, record_command;

// In the order of the help; the list ends with a null.
extern const struct command *const commands[];
