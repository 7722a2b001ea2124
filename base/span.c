#include "base/span.h"

size_t span_find(struct span s, const char *text)
{
	const char *found =
		s.len ? memmem(s.at, s.len, text, strlen(text)) : NULL;

	return found ? (size_t)(found - s.at) : SPAN_NOT_FOUND;
}

bool span_has(struct span s, const char *text)
{
	return span_find(s, text) != SPAN_NOT_FOUND;
}

size_t span_find_last(struct span s, char c)
{
	const char *found = s.len ? memrchr(s.at, c, s.len) : NULL;

	return found ? (size_t)(found - s.at) : SPAN_NOT_FOUND;
}

// Here and below, compilers turn a loop of fixed length into vector code.
#define STRIDE ((size_t)32)

size_t span_count(struct span s, char c)
{
	size_t count = 0, i = 0;

	for (; s.len - i >= STRIDE; i += STRIDE) {
		uint8_t here = 0;

		for (size_t j = 0; j < STRIDE; j++)
			here = (uint8_t)(here + (s.at[i + j] == c));
		count += here;
	}
	for (; i < s.len; i++)
		count += s.at[i] == c;
	return count;
}

size_t span_common(struct span a, struct span b)
{
	const size_t len = MIN(a.len, b.len);
	size_t i = 0;

	while (len - i >= STRIDE && !memcmp(a.at + i, b.at + i, STRIDE))
		i += STRIDE;
	while (i < len && a.at[i] == b.at[i])
		i++;
	return i;
}

static struct span skip_blanks(struct span s)
{
	while (s.len && is_blank(s.at[0]))
		s = span_after(s, 1);
	return s;
}

struct span span_trim(struct span s)
{
	while (s.len && is_blank(s.at[s.len - 1]))
		s.len--;
	return skip_blanks(s);
}

struct span span_cut(struct span *rest, char separator)
{
	const char *end =
		rest->len ? memchr(rest->at, separator, rest->len) : NULL;
	const struct span piece = { rest->at, end ? (size_t)(end - rest->at)
						  : rest->len };

	*rest = span_after(*rest, piece.len + (end != NULL));
	return piece;
}

struct span span_word(struct span *rest)
{
	const struct span text = skip_blanks(*rest);
	size_t len = 0;

	while (len < text.len && !is_blank(text.at[len]))
		len++;
	*rest = span_after(text, len);
	return span_first(text, len);
}

static unsigned digit_value(char c)
{
	const int lower = c | 0x20;

	if (is_digit(c))
		return (unsigned)(c - '0');
	return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

static inline bool to_integer(struct span s, unsigned base, uint64_t *value_out)
{
	uint64_t value = 0;

	for (size_t i = 0; i < s.len; i++) {
		const unsigned digit = base == 10 ? (uint8_t)(s.at[i] - '0')
						  : digit_value(s.at[i]);

		if (digit >= base ||
		    __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	if (s.len)
		*value_out = value;
	return s.len > 0;
}

bool span_to_u64(struct span s, uint64_t *value_out)
{
	return to_integer(s, 10, value_out);
}

bool span_to_hex(struct span s, uint64_t *value_out)
{
	return to_integer(span_starts(s, "0x") ? span_after(s, 2) : s, 16,
			  value_out);
}

bool span_to_decimal(struct span s, double *value_out)
{
	char copy[64] = "";
	size_t points = 0;

	if (s.len >= sizeof(copy))
		return false;
	for (size_t i = 0; i < s.len; i++) {
		const bool point = s.at[i] == '.' || s.at[i] == ',';

		if (!point && !is_digit(s.at[i]))
			return false;
		points += point;
		copy[i] = (char)(point ? '.' : s.at[i]);
	}
	if (points > 1 || points == s.len)
		return false;
	*value_out = strtod(copy, NULL);
	return true;
}

int span_index(struct span s, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && span_is(s, names[i]))
			return (int)i;
	return -1;
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct span span_base(struct span path)
{
	const size_t slash = span_find_last(path, '/');

	return slash == SPAN_NOT_FOUND ? path : span_after(path, slash + 1);
}
