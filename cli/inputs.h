// Which of the paths that a user names are profiles, and which are programs.
#pragma once

#include "base/error.h"
#include "base/remarks.h"
#include "base/vec.h"

// Appends each path to one of the lists. If none is a profile, it takes
// standard input where that is a pipe or a file, and else the newest of the
// usual files in this folder.
MUST_CHECK struct error *inputs_find(const text_vec *paths,
				     const struct remarks *remarks,
				     text_vec *profiles_out,
				     text_vec *programs_out);
// "-" is never one.
bool inputs_is_program(const char *path);
// Takes out the empty files, as a program's children may leave them, unless
// there is no other.
void inputs_drop_empty(text_vec *profiles, const struct remarks *remarks);
// Makes standard input a copy of the file that can be read again and again.
MUST_CHECK struct error *inputs_copy_to_standard_input(const char *path);
