// How every answer gets onto a terminal. It is printed on a sheet, with as many
// rows as leave room for its remarks. A pipe or a file has no screen, and gets
// all as it is written.
#pragma once

#include "base/remarks.h"
#include "base/strings.h"
#include "cli/options.h"
#include "writers/sheet.h"

struct screen {
	size_t width;
	// The lines that an answer may take, or SIZE_MAX.
	size_t height;
	// The most rows to ask of a writer, or SIZE_MAX.
	size_t most_rows;
	// The answer is left on the sheet and its remarks in `held`, for the
	// browser to show.
	bool is_browsed;
	// What is longer than the terminal goes through the pager.
	bool pages;
	bool has_colour, shows_remarks;

	struct sheet sheet;
	struct remarks remarks;
	// The remarks that have been shown, and how many lines they took.
	struct strings said;
	size_t lines_used;
	// Those of the answer on the sheet.
	struct strings held;
};

// Gives the options that screen, if their text goes to a terminal.
void screen_open(struct options *opts, struct screen *screen);
// Gives them one of that width, for the browser.
void screen_open_browsed(struct options *opts, size_t width, size_t most_rows,
			 struct screen *screen);
void screen_clear(struct screen *screen);

// Prints an answer that has been worked out, with its remarks. For a screen it
// is called several times, to find how many rows fit.
typedef void answer_printer(void *answer, FILE *out);

void screen_show(const struct options *opts, answer_printer *print,
		 void *answer, FILE *out);

// Whether NO_COLOR and TERM allow it.
bool terminal_takes_colour(void);
