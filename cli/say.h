// Words for people. Everything here is escaped for the terminal.
#pragma once

#include <stdio.h>

#include "cli/options.h"

// "profkit: ..." on standard error.
void say_error(const struct error *err);
// A line of the same form, unless -q was given.
void say_remark(const struct options *opts, const char *format, ...)
	PRINTF(2, 3);
// A "# ..." line, among a table's rows.
void say_comment(FILE *out, const char *format, ...) PRINTF(2, 3);
// A paragraph within 80 columns where its words allow: `first` starts its first
// line and `rest` the others.
void say_wrapped(FILE *out, const char *first, const char *rest,
		 const char *text);
