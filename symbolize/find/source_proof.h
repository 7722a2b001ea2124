// A profile can name any file as a source. This tells which of them are.
#pragma once

#include "symbolize/symbolizer.h"

// Sets `is_proved` in the sources that sources_find has found for a view of the
// symbolizer's profile. With its links followed, such a file is named as source
// code is, and one of these holds:
// - a binary that is at hand has lines of it at an address of the profile's;
// - it lies in the current folder, or in one that the user gave for sources,
//   and has the name of a function that the profile puts in it.
void sources_prove(struct symbolizer *sym, struct profile *view,
		   const text_vec *folders, const text_vec *maps);
