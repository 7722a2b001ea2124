// Turns the names that linkers use back into those that people wrote.
#pragma once

// A C++, Rust or D name as people read it, for the caller to free; null if the
// name is not mangled.
char *demangle(const char *name);
