// What `inspect --raw` shows of a file.
#pragma once

#include <stdio.h>

#include "load/raw.h"

// A gmon.out's bins and arcs, or any other profile as a stream without names.
void raw_write(const struct raw_file *raw, FILE *out);
