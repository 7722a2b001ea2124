// What Python's cProfile and profile save: a dictionary, marshalled.
#pragma once

#include "readers/reader.h"

extern const struct reader cprofile_reader;
