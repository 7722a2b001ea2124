// The recordings of the last `profkit compare`, in the user's cache folder.
#pragma once

#include "cli/rounds.h"

// A new folder beside it, for the caller to free; null if there can be none.
char *last_comparison_draft(void);
// The rounds, which were recorded into a draft, become the last. False if they
// could not.
bool last_comparison_keep(struct rounds *rounds);
// For when a later comparison is kept elsewhere.
void last_comparison_forget(void);
MUST_CHECK struct error *last_comparison_open(struct rounds *rounds_out);
