// Command lines, as people tell them apart.
#pragma once

#include "base/buffer.h"

// Appends the program without its folder, and then the source files among its
// arguments, as for a compiler, or all of them if none is one.
void command_put_short(struct buffer *out, struct span command);
