// Errors are values: a function that can fail returns one, or null on success.
#pragma once

#include "base/base.h"

struct error {
	// One line. It may quote an input, so it is escaped when printed.
	char *message;
	// A further line, or null.
	struct error *more;
};

NEVER_NULL struct error *error_new(const char *format, ...) PRINTF(1, 2);
void error_free(struct error *err);
DEFINE_AUTO(struct error, error_free)

// As error_new, followed by ": " and the text of errno.
NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF(1, 2);
// Puts "PLACE: " before the message. Null stays null.
struct error *error_prefix(struct error *err, const char *format, ...)
	PRINTF(2, 3);
// Adds a line below the message, and returns err.
NEVER_NULL struct error *error_add_line(struct error *err, const char *format,
					...) PRINTF(2, 3);

#define TRY(call)                                  \
	do {                                       \
		struct error *try_error_ = (call); \
		if (try_error_)                    \
			return try_error_;         \
	} while (0)
