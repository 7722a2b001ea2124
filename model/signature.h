// Takes apart a demangled C++ or Rust signature.
#pragma once

#include "base/buffer.h"

// Appends the qualified name in a signature. Text that is none, such as
// "run (main.py:3)", is appended as it is.
void signature_name(struct span signature, struct buffer *out);
