// Command lines without what may be secret. An argument is kept only if it is
// known to be harmless: a file that exists, a small number or an option's name.
// "..." stands for each run of others.
#pragma once

#include "record/proc.h"

// Perl and Node.js copy the title that a process gives itself into its threads'
// names. Of such a name this leaves the first word.
struct span arguments_harmless_name(struct span name, struct task_id id);

// Each returns words joined by blanks, for the caller to free.

// `words` are separated by NULs, as in /proc. Files are sought as that process
// would seek them. `name` stands for a first word that names no program, such
// as a title that the process gave itself.
char *arguments_harmless(struct span words, pid_t pid, struct span name);
// The same words, all of them.
char *arguments_whole(struct span words);
// For a line that a shell is to run in our own folder.
char *arguments_harmless_in_script(const char *script);
