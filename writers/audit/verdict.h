// The verdict in words: first what can be used, then what cannot, and why.
#pragma once

#include "writers/audit/wording.h"

// Fills an empty buffer with its sentences, with `gap` between them.
void verdict_put(struct buffer *out, const struct audit *audit, char gap);
// For a reader who has the findings at hand, and no command to give a code to.
void verdict_put_without_codes(struct buffer *out, const struct audit *audit);
// On one line, for the caller to free.
char *audit_verdict(const struct audit *audit);
