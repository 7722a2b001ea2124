// The verdict in words: first what can be used, then what cannot, and why.
#pragma once

#include "writers/audit/wording.h"

// Fills an empty buffer with its sentences, with `gap` between them.
void verdict_put(struct buffer *out, const struct audit *audit, char gap);
// The same on one line, for the caller to free.
char *audit_verdict(const struct audit *audit);
