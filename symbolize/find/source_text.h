// What a file's text says of whether a profile's frames are in it.
#pragma once

#include "model/profile.h"

// Whether it has a name's last part, as `sort` of std::sort, or `f` of
// f::{lambda#1}.
bool text_has_function(const char *text, const char *function);

// SOURCE_MISSING unless the file has the names of more than `least_share` of
// those frames' functions. Then SOURCE_CHANGED if one's line is not code.
enum source_status source_text_fits(const struct profile *prof,
				    const u32_vec *frames, const char *path,
				    double least_share);
