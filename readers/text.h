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

// Fails if, with so many lines unread, next to nothing of the source was read:
// a few lines of any text may happen to fit a format.
MUST_CHECK struct error *text_check_understood(const struct source *src,
					       uint64_t unread,
					       const char *format);

// Puts the number of the line just read before an error. Null stays null.
struct error *text_error_here(const struct source *src, struct error *err);
