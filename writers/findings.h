// The audit of a session, and its findings in words.
#pragma once

#include <stdio.h>

#include "cli/session.h"

// Adds what the whole audit needs.
void findings_add_needs(struct needs *needs);
// Seeks the sources and runs every check.
MUST_CHECK struct error *findings_of(const struct session *session,
				     struct audit **audit_out);
// Only the checks that can warn, which is quicker.
struct audit *findings_alarms_of(const struct session *session);

// The command that ends a fix, or null.
const char *findings_command_in(const char *fix);

// "# Verdict: ...", on one line.
void findings_print_verdict(const struct audit *audit, FILE *out);
// Every check: a row of severity and code, and its words on `#` lines.
void findings_print_all(const struct audit *audit, FILE *out);
// The verdict and the gravest findings, on few enough `#` lines to share a
// screen with a short table.
void findings_print_brief(const struct session *session,
			  const struct audit *audit, FILE *out);
