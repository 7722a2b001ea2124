// MiniDebugInfo: the symbols that Fedora and RHEL keep in a stripped file, as a
// small ELF file compressed with xz.
#pragma once

#include "base/buffer.h"
#include "symbolize/object/object.h"

// Opens that file, whose bytes it leaves in `image`. Null if there is none, or
// if it is damaged or larger than LIMIT_WHOLE_FILE_BYTES.
struct object *mini_debug_open(struct object *obj, struct buffer *image);
