// The paths of source files, which DWARF records in pieces.
#pragma once

// Joins the compiler's working folder, a folder and a name, starting from the
// last piece that is absolute. Either folder may be null. "." and ".." are
// worked out, so that a file has one spelling. The caller frees the result.
char *source_path_join(const char *work_folder, const char *folder,
		       const char *name);
