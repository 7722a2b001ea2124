// A view of the browser is a command line, which is run as if it had been
// typed, on a profile that is already loaded.
#pragma once

#include "cli/command.h"
#include "cli/screen.h"
#include "cli/session_cache.h"

// The name is borrowed. The value is owned, and null for a flag.
struct option_value {
	const char *name;
	char *value;
};

typedef VEC(struct option_value) option_vec;

// All zeros is an empty one.
struct question {
	// Null for the page of keys.
	const struct command *command;
	// Those of this view alone, and those that go with the user from view
	// to view, in the order in which they were chosen.
	option_vec own, carried;
	// The column that tells what a row is about, and the most rows.
	const char *subject_column;
	size_t most_rows;
};

// What all questions are asked of.
struct browsed {
	struct session_cache cache;
	// The user's options that no key changes, and the files.
	option_vec fixed;
	text_vec files;
};

void option_vec_clear(option_vec *options);
void option_vec_add(option_vec *options, const char *name, const char *value);
void option_vec_add_all(option_vec *options, const option_vec *more);
// Whether there was any of that name.
bool option_vec_remove(option_vec *options, const char *name);
bool option_vec_has(const option_vec *options, const char *name);

void question_clear(struct question *question);
struct question question_copy(const struct question *question);

// As it would be typed, and escaped for the terminal. The caller frees it.
char *question_text(const struct question *question,
		    const struct browsed *browsed);
// Leaves the answer on the screen, which must not move meanwhile, and which the
// caller clears even after an error.
MUST_CHECK struct error *question_ask(const struct question *question,
				      struct browsed *browsed, size_t width,
				      struct screen *screen_out);
