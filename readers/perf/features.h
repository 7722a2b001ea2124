// The optional sections of a recording, which perf calls features.
#pragma once

#include "readers/perf/header.h"

// Notes what the mere presence of a feature tells.
void feature_note(struct header *header, uint64_t feature);
// Whether feature_read has a use for its bytes.
bool feature_is_wanted(uint64_t feature);
// False if it is damaged.
bool feature_read(struct header *header, uint64_t feature, struct cursor *in);
// One entry of the build ids, which a pipe sends as a record.
bool feature_read_build_id(struct header *header, struct record *entry);
