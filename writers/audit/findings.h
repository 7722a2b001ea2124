// An audit's findings, as text.
#pragma once

#include <stdio.h>

#include "writers/audit/verdict.h"

// "# Verdict: ...", on one line.
void findings_print_verdict(const struct audit *audit, FILE *out);
// Every check: a row of severity and code, and its words on `#` lines.
void findings_print_all(const struct audit *audit, FILE *out);
// The findings that must be read before any table, such as a missing program.
void findings_print_leading(const struct audit *audit, FILE *out);
// The verdict and the gravest of the others, on few enough `#` lines to share a
// screen with a short table.
void findings_print_brief(const struct audit *audit, FILE *out);
