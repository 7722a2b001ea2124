// The descriptors that the recorder inherits belong to the command. While the
// recorder holds one end of a pipe, the other end cannot see the command close
// it. Like the descriptors themselves, this state is the whole process's.
#pragma once

#include <sys/types.h>

#include "base/vec.h"

// Appends the descriptors that a command would inherit now.
void inherited_list(u32_vec *fds_out);
// Notes them, but for the one that the profile is to go to, which may be -1.
void inherited_note(int profile_fd);
// Closes those noted, once the command has them. Standard error stays, for the
// summary.
void inherited_let_go(void);
// Closes standard error too, if it is a pipe or a socket and the command runs
// on without it. Returns the ns until the next look; UINT64_MAX for never.
uint64_t inherited_watch(pid_t command);
// Opens standard error again, if it was a pipe that is still being read.
void inherited_restore(void);
