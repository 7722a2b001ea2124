// The sample format's `#` lines: what belongs to no row.
#pragma once

#include "writers/samples/spell.h"

// Appends the signature and the notes on events, runs and modules, a line each.
void notes_spell(struct speller *speller, struct buffer *out);
