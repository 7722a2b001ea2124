// gmon.out in its GNU, 4.4BSD, old BSD and LD_PROFILE layouts.
#pragma once

#include "readers/gmon/input.h"
#include "readers/reader.h"

extern const struct reader gmon_reader;
// The old BSD layout has no magic number, so it is tried last.
extern const struct reader gmon_old_bsd_reader;

// Adds a run, with all of its evidence. Some of its calls may reach their rows
// only at the next gmon_flush.
void gmon_add(struct reading *reading, const struct gmon_input *input);
void gmon_flush(struct reading *reading);
void gmon_memo_free(struct gmon_memo *memo);
