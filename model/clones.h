// The names that compilers give to their copies and parts of a function.
#pragma once

#include "base/span.h"

// The function that a symbol is a clone or a part of: "f" for "f.isra.0",
// "f.part.0.cold" and the demangled "f [clone .cold]". Otherwise the symbol.
struct span clone_origin(struct span symbol);
