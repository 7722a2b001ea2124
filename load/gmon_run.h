// Runs a -pg program, and loads its gmon files with the run's times.
#pragma once

#include "load/load.h"

enum instrumentation {
	PG_NONE,
	PG_COMPILED,
	PG_LINKED,
};

struct gmon_run {
	// The command, ending in a null.
	char *const *argv;
	// Left by the run, as from wait().
	int status;
	// Left where it wrote no file.
	enum instrumentation instrumentation;
};

// The request's paths are the files that the run writes, which are gone after.
// If there are none, nothing is loaded.
MUST_CHECK struct error *gmon_run_load(struct gmon_run *job,
				       struct load_request request,
				       struct loaded *loaded_out);
// Gives a view of that profile the build ids that a gmon.out lacks.
void gmon_run_note_build_ids(struct profile *prof);
