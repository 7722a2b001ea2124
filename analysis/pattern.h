// Regular expressions over a profile's names. PCRE2 stays behind this.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct pattern;

// The text may also be a name as any answer shows it: shortened, escaped, or
// with its file or module. The error for a bad pattern shows it, with a mark
// under the fault.
MUST_CHECK struct error *pattern_new(struct span text,
				     struct pattern **pattern_out);
// Appends a pattern that matches that name, and no longer one.
void pattern_put_exact(struct buffer *out, const char *name);
void pattern_free(struct pattern *pattern);
DEFINE_AUTO(struct pattern, pattern_free)

// Whether it is the name, or matches anywhere in it, with or without its
// parameters. Answers are kept, so a pattern serves one profile only. An
// unknown name never matches; nor does any, once a match has been given up.
bool pattern_matches(struct pattern *pattern, const struct profile *prof,
		     str_id name);
// The same for a frame's function, its symbol or its plain name.
bool pattern_matches_frame(struct pattern *pattern, const struct profile *prof,
			   uint32_t frame);
bool pattern_ever_matched(const struct pattern *pattern);
// Fails if a match was given up as too costly, so the answers are not whole.
MUST_CHECK struct error *pattern_check(const struct pattern *pattern);
