#include "readers/cprofile/marshal.h"

#include <math.h>

enum {
	// On a value's type: it is shared.
	FLAG_SHARED = 0x80,
	LONG_DIGIT_BITS = 15,
	KEY_ITEMS = 3,
};

enum marshal_kind {
	MARSHAL_OTHER,
	MARSHAL_NUMBER,
	MARSHAL_TEXT,
	MARSHAL_KEY,
};

// A number is in `line`, and a text in `name`.
struct marshal_value {
	enum marshal_kind kind;
	struct marshal_key key;
};

void marshal_clear(struct marshal *m)
{
	vec_clear(&m->shared);
	vec_clear(&m->interned);
}

void marshal_fail(struct marshal *m, const char *expected)
{
	if (cursor_failed(&m->in))
		return;
	m->expected = expected;
	cursor_skip(&m->in, UINT64_MAX);
}

struct error *marshal_error(const struct marshal *m)
{
	if (m->expected)
		return error_at(&m->in,
				"the Python profile should have %s here",
				m->expected);
	return cursor_failed(&m->in)
		       ? cursor_error(&m->in, "the Python profile")
		       : NULL;
}

static char next_type(const struct marshal *m)
{
	return (char)(cursor_left(&m->in) ? *m->in.at & ~FLAG_SHARED : 0);
}

// Passes the type. Returns the value's index among the shared ones, plus one.
static size_t begin_value(struct marshal *m)
{
	if (!(cursor_u8(&m->in) & FLAG_SHARED))
		return 0;
	vec_extend(&m->shared, m->shared.len + 1);
	return m->shared.len;
}

static double read_long(struct cursor *in)
{
	const int64_t count = (int32_t)cursor_u32(in);
	struct cursor digits = cursor_sub(in, 2 * (uint64_t)llabs(count));
	double value = 0;

	for (int shift = 0; cursor_left(&digits) && shift < 900;
	     shift += LONG_DIGIT_BITS)
		value += ldexp(cursor_u16(&digits), shift);
	return count < 0 ? -value : value;
}

static double read_number(struct cursor *in, char type)
{
	double value = 0;

	if (type == 'l')
		return read_long(in);
	if (type == 'i')
		return (int32_t)cursor_u32(in);

	const uint64_t bits = cursor_u64(in);

	memcpy(&value, &bits, sizeof(value));
	return type == 'I' ? (double)(int64_t)bits : value;
}

// A number or a text, or a reference to any value.
static struct marshal_value read_simple(struct marshal *m)
{
	const char type = next_type(m);
	const size_t ref = begin_value(m);
	struct cursor *in = &m->in;
	struct marshal_value value = { MARSHAL_OTHER, .key.name = span_of("") };

	if (type && strchr("ilIg", type)) {
		value.kind = MARSHAL_NUMBER;
		value.key.line = read_number(in, type);
	} else if (type && strchr("stuaAzZ", type)) {
		value.kind = MARSHAL_TEXT;
		value.key.name =
			cursor_bytes(in, strchr("zZ", type) ? cursor_u8(in)
							    : cursor_u32(in));
	} else if (type == 'r' || type == 'R') {
		const uint32_t index = cursor_u32(in);

		if (type == 'r' && index < m->shared.len)
			value = m->shared.at[index];
		if (type == 'R' && index < m->interned.len)
			value = m->interned.at[index];
	}
	if (type == 't')
		vec_push(&m->interned, value);
	if (ref)
		m->shared.at[ref - 1] = value;
	return value;
}

static struct marshal_key expect(struct marshal *m, enum marshal_kind kind,
				 const char *what)
{
	const struct marshal_value value = read_simple(m);

	if (value.kind != kind)
		marshal_fail(m, what);
	return value.key;
}

double marshal_number(struct marshal *m)
{
	return expect(m, MARSHAL_NUMBER, "a number").line;
}

void marshal_open_dict(struct marshal *m)
{
	const char type = next_type(m);

	begin_value(m);
	if (type != '{')
		marshal_fail(m, "a dictionary");
}

uint32_t marshal_open_tuple(struct marshal *m)
{
	const char type = next_type(m);

	if (type != '(' && type != ')')
		return 0;
	begin_value(m);
	return type == '(' ? cursor_u32(&m->in) : cursor_u8(&m->in);
}

bool marshal_next_key(struct marshal *m, struct marshal_key *key_out)
{
	const size_t ref = m->shared.len;

	if (next_type(m) == '0') {
		cursor_skip(&m->in, 1);
		return false;
	}
	if (marshal_open_tuple(m) != KEY_ITEMS) {
		*key_out = expect(m, MARSHAL_KEY, "a function");
		return !cursor_failed(&m->in);
	}

	const bool is_shared = m->shared.len > ref;

	key_out->file = expect(m, MARSHAL_TEXT, "a file's name").name;
	key_out->line = marshal_number(m);
	key_out->name = expect(m, MARSHAL_TEXT, "a function's name").name;
	key_out->ref = is_shared ? ref + 1 : 0;
	if (is_shared)
		m->shared.at[ref] =
			(struct marshal_value){ MARSHAL_KEY, *key_out };
	return !cursor_failed(&m->in);
}
