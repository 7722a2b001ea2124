// Which of a profile's code was linked from an object file or an archive.
//
// A name alone does not tell: two files may each have a static function of one
// name, and a program may replace a library's function. So the symbol at each
// address must also have the object's source file, size and place.
#pragma once

#include "model/origin_match.h"
#include "model/profile.h"
#include "symbolize/symbolizer.h"

struct origins;

// The profile must be symbolized with objects, and stay unchanged.
struct origins *origins_new(const struct profile *prof, struct symbolizer *sym);
void origins_free(struct origins *origins);
DEFINE_AUTO(struct origins, origins_free)

// Raises each frame's match to what the file gives it. Fails if the file is not
// an object file or an archive of them.
MUST_CHECK struct error *origins_match(struct origins *origins,
				       const char *path,
				       origin_match_t *matches);
