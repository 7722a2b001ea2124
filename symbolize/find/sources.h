// Finds the source files that a profile's frames name.
#pragma once

#include "model/profile.h"

// Fills the profile's `sources`, once it has been symbolized with lines.
//
// A file is sought where one of the `maps` (OLD=NEW) puts it, then at its own
// path, then below the `folders`, where the longest matching suffix wins. One
// that is still missing is sought near the profile and the current folder.
//
// One that is newer than its binary has changed. A binary may have been built
// anew since `written_ns`, the time of the profile's file, or zero if unknown.
void sources_find(struct profile *prof, const text_vec *folders,
		  const text_vec *maps, uint64_t written_ns);
