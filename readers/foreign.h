// The files of profilers that profkit does not read. Each is refused by its own
// name, with the way to a profile that it does read.
#pragma once

#include "readers/reader.h"

// It goes before the readers of text, some of which would make sense of them.
extern const struct reader foreign_reader;

// The refusal for a folder that is no profile.
struct error *foreign_folder_error(const char *path);
