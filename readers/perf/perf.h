// perf.data, as perf and simpleperf write it: a file, a pipe or a directory.
//
// Records go from a stream through the decoder to the queue, which puts them in
// time order; the feed runs those three. The relay takes them from there to the
// replay, which fills the profile.
#pragma once

#include "readers/reader.h"

extern const struct reader perf_reader;

// If `perf record --threads` or `--kcore` made the folder, the path of the file
// in it to read, for the caller to free; else null.
char *perf_file_in_folder(const char *folder);
