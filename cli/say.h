// Messages on standard error, escaped for the terminal.
#pragma once

#include "base/remarks.h"
#include "cli/options.h"
#include "writers/comments.h"

// "profkit: ...", even with -q.
void say_message(const char *text);
// The same, and the error's further lines.
void say_error(const struct error *err);
// Takes remarks as lines of the same form. It is null if -q was given.
const struct remarks *remarks_of(const struct options *opts);
#define say_remark(opts, ...) remarks_add(remarks_of(opts), __VA_ARGS__)
