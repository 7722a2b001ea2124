// Finds the source files that a profile's frames name.
#pragma once

#include "model/profile.h"

// Fills the profile's `sources`, once it has been symbolized with lines.
//
// A file is sought where one of the `maps` (OLD=NEW) puts it, then at its own
// path, then below the `folders`, where the longest matching suffix wins. One
// that is still missing is sought near the profile and the current folder.
void sources_find(struct profile *prof, const text_vec *folders,
		  const text_vec *maps);
