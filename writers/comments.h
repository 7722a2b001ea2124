// Words for people. Everything here is escaped for the terminal.
#pragma once

#include <stdio.h>

#include "base/base.h"

enum {
	LINE_WIDTH = 80
};

// One line, of which only `start` is not escaped.
void say_line(FILE *out, const char *start, const char *text);
// A "# ..." line, among a table's rows.
void say_comment(FILE *out, const char *format, ...) PRINTF(2, 3);
// A paragraph within 80 columns where its words allow: `first` starts its first
// line and `rest` the others.
void say_wrapped(FILE *out, const char *first, const char *rest,
		 const char *text);
