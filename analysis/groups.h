// Sorts a profile's frames into named groups, for KEY_GROUP.
#pragma once

#include "analysis/pattern.h"
#include "model/origin_match.h"

// The group of the code that no rule takes.
#define OTHER_GROUP "[other]"

// One WHAT of a NAME=WHAT. A frame is its own if any member below says so.
struct group_rule {
	// Its name; zero for the one group of --mine.
	str_id group;
	// As it was written.
	char *what;

	// These are owned, and may be null. The pattern is for function names.
	struct pattern *pattern;
	// What the object files that it names make of each frame.
	origin_match_t *matches;
	// For each string, whether it names a source file that the rule covers.
	bool *sources;
	// A module's name, which may hold wildcards or lack its ".so.1".
	char *module;

	// Left by groups_assign: whether it covers any code, and was given any.
	bool covers, was_given;
	// A frame of its that another group's object files hold just as well,
	// and one that its own files have only by name; else zero.
	uint32_t contested, name_only;
};

struct groups {
	VEC(struct group_rule) rules;
	// The object files are of another build, so sizes need not agree.
	bool accepts_other_builds;
	// Code goes by the file that it was written in, where that is known,
	// and not with the file or module that it was compiled into from a
	// header.
	bool follows_lines;
	// Left by groups_assign.
	str_id *group_of_frame;
};

void groups_clear(struct groups *groups);

// Adds a rule for each WHAT of "WHAT,WHAT". Only patterns are filled in.
MUST_CHECK struct error *groups_add(struct groups *groups, str_id group,
				    struct span whats);
// The same for "NAME=WHAT,WHAT".
MUST_CHECK struct error *groups_parse(struct groups *groups,
				      struct profile *prof, const char *text);

// The first rule that covers a frame takes it. A frame whose own line no rule
// covers goes with the source file that its function was compiled from.
MUST_CHECK struct error *groups_assign(struct groups *groups,
				       struct profile *prof);

// Whether a path is named like an object file or an archive.
bool has_object_suffix(const char *path);
