// Borrowed text that need not end in a NUL, and the ways to take it apart.
#pragma once

#include "base/base.h"

struct span {
	const char *at;
	size_t len;
};

// For printf: "%.*s", SPAN_ARG(text). Long text is cut to suit a message.
#define SPAN_ARG(s) (int)MIN((s).len, (size_t)120), (s).at

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

// What follows the first n bytes, and those bytes; n may exceed the length.
static inline struct span span_after(struct span s, size_t n)
{
	return n ? (struct span){ s.at + MIN(n, s.len), s.len - MIN(n, s.len) }
		 : s;
}

static inline struct span span_first(struct span s, size_t n)
{
	return (struct span){ s.at, MIN(n, s.len) };
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || !memcmp(a.at, b.at, a.len));
}

static inline bool span_is(struct span s, const char *text)
{
	return span_equal(s, span_of(text));
}

static inline bool span_starts(struct span s, const char *prefix)
{
	return span_is(span_first(s, strlen(prefix)), prefix);
}

static inline bool span_ends(struct span s, const char *suffix)
{
	return s.len >= strlen(suffix) &&
	       span_is(span_after(s, s.len - strlen(suffix)), suffix);
}

// Each of these two takes the text off if it is there, and says whether it was.
static inline bool span_skip(struct span *s, const char *prefix)
{
	const bool found = span_starts(*s, prefix);

	*s = span_after(*s, found ? strlen(prefix) : 0);
	return found;
}

static inline bool span_drop_end(struct span *s, const char *suffix)
{
	const bool found = span_ends(*s, suffix);

	s->len -= found ? strlen(suffix) : 0;
	return found;
}

// For the caller to free.
static inline char *span_dup(struct span s)
{
	return xstrndup(s.at, s.len);
}

static inline bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

#define SPAN_NOT_FOUND SIZE_MAX
size_t span_find(struct span s, const char *text);
bool span_has(struct span s, const char *text);
size_t span_find_last(struct span s, char c);
size_t span_count(struct span s, char c);
// How many bytes both start with.
size_t span_common(struct span a, struct span b);
struct span span_trim(struct span s);

// Each of these returns a piece from the front of *rest, and removes it there.
// The text before the next separator, or all that is left.
struct span span_cut(struct span *rest, char separator);
// The next run of non-blanks; empty at the end.
struct span span_word(struct span *rest);

// Each takes the whole span as one number, and fails on anything else.
bool span_to_u64(struct span s, uint64_t *value_out);
// With or without "0x".
bool span_to_hex(struct span s, uint64_t *value_out);
// Digits with at most one decimal point or comma; no sign or exponent.
bool span_to_decimal(struct span s, double *value_out);

// The index of the name in a list, whose gaps are null; -1 if it is not there.
int span_index(struct span s, const char *const *names, size_t count);
#define SPAN_INDEX(s, names) span_index((s), (names), ARRAY_LEN(names))

// What follows the last slash.
const char *path_base(const char *path);
struct span span_base(struct span path);
