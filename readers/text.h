// What the readers of other tools' text have in common.
#pragma once

#include "model/evidence.h"
#include "readers/source.h"

// The next line of the text that a reader is asked to recognise, taken from the
// front of *rest. False at the end.
bool text_head_line(struct span *rest, struct span *line_out);

// Whether it holds control bytes that no text has.
bool text_is_binary(struct span text);

// As span_to_decimal, with an exponent allowed: printf's %g writes 1e-06.
bool text_to_number(struct span word, double *value_out);

// Counts unreadable lines, the first of which has that number.
void text_note_bad_lines(struct facts *facts, uint64_t first, uint64_t count);

// Puts the number of the line just read before an error. Null stays null.
struct error *text_error_here(const struct source *src, struct error *err);
