// An answer on its way to a screen. Its writer learns how many rows there is
// room for, prints as it would to a file, and marks what is a row. The sheet
// then makes lines of that which do not wrap.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/vec.h"

// What some text means to the reader. The screen chooses the colours.
enum tone {
	TONE_PLAIN,
	TONE_HEADING,
	// The row to look at first.
	TONE_HOT,
	TONE_WARNING,
	TONE_BAD,
	TONE_GOOD,
	// Boxes of a picture: the user's code, and the rest.
	TONE_OWN_BOX,
	TONE_OTHER_BOX,
	TONE_COUNT,
};

// A row, or a box in one.
struct mark {
	// In bytes: of all that was printed, and after sheet_end of its line.
	size_t start, end, line;
	enum tone tone;
	// Owned. Its value in the sheet's `subject_column`, or null.
	char *subject;
};

struct sheet_line {
	// Owned, and escaped for the terminal.
	char *text;
	// Its marks, which are in order.
	size_t first_mark, marks;
	// Of the text that no mark covers.
	enum tone tone;
};

// All zeros is an empty one.
struct sheet {
	// The most rows, or SIZE_MAX. Headings and comments come on top.
	size_t room;
	// The column whose values the marks keep, or null.
	const char *subject_column;

	VEC(struct mark) marks;
	VEC(struct sheet_line) lines;
	// Where the conclusion begins, which goes below the remarks: in bytes,
	// and after sheet_end in lines.
	size_t conclusion;

	FILE *out;
	char *printed;
	size_t printed_len;
};

void sheet_clear(struct sheet *sheet);

// Empties the sheet, and gives the stream to print on.
FILE *sheet_begin(struct sheet *sheet, size_t room);
// Cuts rows to the width, and wraps all else.
void sheet_end(struct sheet *sheet, size_t width);
// Appends a line of escaped text, wrapped to the width.
void sheet_add_wrapped(struct sheet *sheet, struct span text, size_t width);

// How much has been printed.
size_t sheet_position(const struct sheet *sheet);
// Marks come in the order of the text. The subject is copied, and may be null.
void sheet_mark(struct sheet *sheet, size_t start, size_t end, enum tone tone,
		const char *subject);
