// Files by their build id, from debuginfod's cache and servers.
#pragma once

#include "base/remarks.h"
#include "base/string_vec.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUGINFO,
};

// Appends where the cache would hold a file. This needs no library.
void debuginfod_cached(const char *build_id, enum debuginfod_file kind,
		       string_vec *paths_out);

struct downloader;

// Loads libdebuginfod, which is slow, since it brings in curl. Whatever fails,
// here or later, only costs names and is told in a remark.
struct downloader *downloader_new(const struct remarks *remarks);
void downloader_free(struct downloader *downloader);
// Asks the servers in DEBUGINFOD_URLS. Returns the file's path in the cache,
// for the caller to free, or null. After a time-out no more are asked for.
char *downloader_get(struct downloader *downloader, const char *build_id,
		     enum debuginfod_file kind, const char *name);
