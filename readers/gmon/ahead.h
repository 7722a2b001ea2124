// Loads a list of gmon files on two threads, a few ahead of their turn.
#pragma once

#include "readers/gmon/input.h"

struct gmon_ahead;

// The paths are borrowed.
struct gmon_ahead *gmon_ahead_new(const char *const *paths, size_t count);
void gmon_ahead_free(struct gmon_ahead *ahead);
DEFINE_AUTO(struct gmon_ahead, gmon_ahead_free)

// The next path's contents, good until the next call. Null for anything but a
// regular file that loads as a gmon.out: nothing of that has been consumed, and
// reading it in the usual way tells what it is or what is wrong with it.
const struct gmon_input *gmon_ahead_next(struct gmon_ahead *ahead);
