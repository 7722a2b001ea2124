// Steps out of code that a runtime has generated, as it ran or when it was
// built. Such code has no CFI. It keeps frame pointers, but those skip the
// caller wherever the innermost frame is not built yet, or never is.
#pragma once

#include "symbolize/unwind/walk.h"

// Replaces the frame with its caller's, or returns false if the frame is of
// other code or only a guess is left.
bool step_from_generated(const struct unwind_walk *walk,
			 struct walk_frame *frame);
