// From a command's arguments to a symbolized profile.
#pragma once

#include "analysis/pattern.h"
#include "cli/options.h"
#include "load/group_files.h"
#include "load/load.h"
#include "model/view.h"

// All zeros is an empty one.
struct session {
	const struct options *opts;
	// With a cache in the options, it is borrowed from that.
	struct loaded loaded;
	// What was loaded, where `loaded` has since got inlined functions.
	struct profile *without_inlines;
	// Null without a cache.
	struct selected *selected;
	// The view of it that the options select.
	struct profile *prof;
	// For a query by time, the same before it was divided into steps, which
	// may merge threads. Otherwise null.
	struct profile *undivided;
	// The command's, with the events that --event names, else the usual
	// one if there is any.
	struct query query;
	// From --wall, --cpu, --threads and --times.
	struct run_times times;
	// The arguments, told apart. The programs include --binary's.
	text_vec profiles, programs;
	// What starts its remarks where a command has two sessions, or null.
	// It is set before loading.
	const char *label;
	// Also set before: as in struct selection.
	bool sets_shells_aside;
	// Also set before: as in struct load_request.
	unsigned which_count;
	// Also set before: only the functions of --function need their lines.
	bool shows_only_functions;
	// Those of --function.
	VEC(struct pattern *) patterns;
};

void session_clear(struct session *session);

// Reads and sums the arguments (with none: standard input, or the usual files
// in this folder), and selects what the options say.
MUST_CHECK struct error *session_load(const struct options *opts,
				      const text_vec *arguments,
				      const struct query *query,
				      struct session *session_out);

// Selects anew, with inlined functions as frames. A load does so by itself if
// only they match a pattern of the options.
MUST_CHECK struct error *session_show_inlines(struct session *session);

// A load's first step alone: fills in `opts`, `profiles` and `programs`.
MUST_CHECK struct error *session_find_inputs(const struct options *opts,
					     const text_vec *arguments,
					     struct session *session_out);

// What the options say of any load. It has no paths and no query.
struct load_request load_request_of(const struct options *opts);

// Assigns the frames to the groups of --group, if any. The session must have
// been loaded for KEY_GROUP.
MUST_CHECK struct error *session_groups(struct session *session,
					struct groups *groups);
// For each function, whether --function matches it, for the caller to free even
// after an error. It is null without that option.
MUST_CHECK struct error *session_wanted_functions(const struct session *session,
						  bool **wanted_out);

// Seeks the loaded profile's source files. Fails if -o would replace one.
MUST_CHECK struct error *session_find_sources(const struct session *session);

// Fails if what the options say would fail every load. main has already checked
// the paths among them.
MUST_CHECK struct error *session_check_options(const struct options *opts);

// Says on standard error, a line each, what the audit would warn of.
void session_remark(const struct session *session);
