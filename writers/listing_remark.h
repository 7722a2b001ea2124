// What the reader should know of a listing whose text is missing or in doubt.
#pragma once

#include "analysis/annotate.h"

// In whole sentences, with what to do, for the caller to free. Null if all is
// well.
char *listing_remark(const struct profile *prof, const struct listing *listing);
// A few words that stand in for a remark that has been made.
const char *listing_reminder(const struct listing *listing);
