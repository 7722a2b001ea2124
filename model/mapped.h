// What the kernel's name for a mapping says, in /proc and in perf records.
#pragma once

#include "model/address_space.h"
#include "model/profile.h"

// A mapped file that a recorder holds open, since its path may lead elsewhere:
// in another mount namespace, or once it is replaced.
struct held_file {
	// As in its module.
	char *path, *build_id;
	uint64_t inode;
	// The file itself or a copy, and when that was last written.
	int fd;
	uint64_t mtime_ns;
};

typedef VEC(struct held_file) held_file_vec;

// Executable memory, from a line of /proc/PID/maps or from a perf record.
struct mapped_code {
	uint64_t start, end, file_off, inode;
	struct span path;
};

// Takes lines of `maps` off the text until one is of code; false at its end.
// Code that a loader has copied to anonymous memory counts as its file's.
bool mapped_next_code(struct span *text, struct mapped_code *map_out);

bool mapped_has_no_file(struct span path);
bool mapped_is_vdso(struct span path);
// Without the mark of a file that was deleted.
struct span mapped_file(struct span path);
// Where a process names the code that it generates, for the caller to free.
char *mapped_perf_map(int32_t pid);
// Whether a file is named as a shared library is.
bool mapped_is_library(const char *path);

// As address_space_map, but a program's code stays the program's where a loader
// has copied it to anonymous memory at the same address, to get huge pages.
void mapped_add(const struct profile *prof, struct address_space *space,
		const struct mapping *mapping);
