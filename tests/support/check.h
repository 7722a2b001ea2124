// cmocka, and the assertions on errors and profiles that unit tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "readers/reader.h"
#include "tests/fuzz/laws.h"

// cmocka 2 deprecates the old name, and cmocka 1 lacks the new one.
#ifdef assert_uint_in_range
#undef assert_in_range
#define assert_in_range assert_uint_in_range
#endif

// Declares a test without its unused argument.
#define TEST(name) static void name(void **state __attribute__((unused)))

// Each fails the test unless the error is as it says, and frees the error.
void assert_ok(struct error *err);
void assert_error(struct error *err, const char *part_of_message);

// Adds the bytes to the profile as an input named "input".
MUST_CHECK struct error *read_bytes(struct profile *prof, struct span bytes);
// A new profile of the bytes, in full detail; the test fails if they are bad.
struct profile *profile_of(struct span bytes);

// The cost of the rows whose leaf is in the function of that name.
struct cost cost_in(const struct profile *prof, const char *function);
