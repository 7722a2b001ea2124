// Opening files whose names come from a profile, and so cannot be trusted.
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

// A descriptor for reading, or -1 with errno set. Anything but a regular file
// is refused unopened, so that a FIFO or a device cannot hang us.
int file_open_regular(const char *path, struct stat *status_out);
// A descriptor that only takes up a number: reads and writes fail as on a
// closed one, and no program inherits it.
int file_open_placeholder(void);
// Closes a descriptor that is not -1; for SCOPED.
void file_close(int *fd);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
// Appends a regular file's bytes. Fails past LIMIT_WHOLE_FILE_BYTES.
MUST_CHECK bool file_read(const char *path, struct buffer *contents_out);
// The modification time, in nanoseconds since 1970.
uint64_t file_mtime_ns(const struct stat *status);
// As tmpfile, but no program inherits it.
FILE *file_open_temporary(void);
// Copies a file's first bytes to where `to` stands. Fails with errno set.
bool file_copy(int from, int to, off_t size);

// Makes an empty folder in TMPDIR, and gives its path for the caller to free.
MUST_CHECK struct error *file_make_temporary_folder(char **path_out);
// The folder that holds a path, for the caller to free.
char *path_folder(const char *path);

// Calls `visit` on each regular file in a folder, by name order, and on those
// up to `depth` levels below it. Links to folders are not followed.
void file_walk(const char *folder, unsigned depth,
	       void (*visit)(const char *path, void *context), void *context);

// $TMPDIR, or else /tmp.
const char *path_for_temporaries(void);

bool file_is_same(const struct stat *a, const struct stat *b);
bool file_is_open_as(const struct stat *file, int fd);
// Where links lead, even if no file is there yet; null, with errno set, if they
// go round. For the caller to free.
char *path_follow_links(const char *start);
// The descriptor of this process that a path stands for, as /dev/fd/3 does, or
// a log that standard error is sent to; else -1.
int path_descriptor(const char *path);
