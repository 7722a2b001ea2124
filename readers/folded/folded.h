// Folded stacks, as flame graphs take them: "root;callee;leaf COUNT".
#pragma once

#include "readers/reader.h"

extern const struct reader folded_reader;
