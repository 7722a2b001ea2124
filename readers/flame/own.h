// profkit's own picture holds its whole tree, as writers/page/svg.c packs it.
#pragma once

#include "model/profile.h"
#include "readers/flame/picture.h"

MUST_CHECK struct error *own_picture_add(const struct picture *picture,
					 struct profile *prof, uint32_t run);
