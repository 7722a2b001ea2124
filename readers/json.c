#include "readers/json.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/vec.h"

enum {
	// No format has so many in an object, and each search passes them all.
	MOST_MEMBERS = 256,
	// So many fit 64 bits.
	MOST_SHORT_DIGITS = 19,
};

union doc_content {
	double number;
	struct {
		uint32_t start, len;
	} text;
	// Of an array or an object: the value after it, and how many it holds.
	struct {
		uint32_t end, len;
	} inner;
};

// The values in the order of the text, with each key before its member. Value 0
// is the missing one.
struct doc {
	VEC(uint8_t) kinds;
	VEC(union doc_content) contents;
	struct buffer texts;
	// While it is read: the arrays and objects that are not yet closed.
	u32_vec open;
};

void doc_free(struct doc *doc)
{
	if (!doc)
		return;
	vec_clear(&doc->kinds);
	vec_clear(&doc->contents);
	buffer_clear(&doc->texts);
	vec_clear(&doc->open);
	free(doc);
}

static inline int add(struct doc *doc, enum doc_kind kind,
		      union doc_content content)
{
	if (doc->open.len)
		doc->contents.at[vec_last(&doc->open)].inner.len++;
	vec_push(&doc->kinds, (uint8_t)kind);
	vec_push(&doc->contents, content);
	return true;
}

static int add_null(void *doc)
{
	return add(doc, DOC_MISSING, (union doc_content){ 0 });
}

static int add_boolean(void *doc, int value)
{
	return add(doc, DOC_NUMBER, (union doc_content){ value != 0 });
}

// Several times as fast as strtod. Past 15 digits, its last bit may differ.
static bool parse_short_number(const char *text, size_t len, double *value_out)
{
	const bool is_negative = *text == '-';
	uint64_t digits = 0, scale = 1;
	size_t at = is_negative;

	if (len > MOST_SHORT_DIGITS)
		return false;
	for (; at < len && is_digit(text[at]); at++)
		digits = digits * 10 + (uint64_t)(text[at] - '0');
	if (at < len && text[at] == '.')
		for (at++; at < len && is_digit(text[at]); at++, scale *= 10)
			digits = digits * 10 + (uint64_t)(text[at] - '0');
	*value_out =
		scale > 1 ? (double)digits / (double)scale : (double)digits;
	*value_out = is_negative ? -*value_out : *value_out;
	return at == len;
}

static int add_number(void *doc, const char *digits, size_t len)
{
	struct buffer *scratch = &((struct doc *)doc)->texts;
	double value = 0;

	if (parse_short_number(digits, len, &value))
		return add(doc, DOC_NUMBER, (union doc_content){ value });

	char *copy = memcpy(buffer_room(scratch, len), digits, len);

	copy[len] = '\0';
	return add(doc, DOC_NUMBER, (union doc_content){ strtod(copy, NULL) });
}

static int add_text(void *context, const unsigned char *text, size_t len)
{
	struct doc *doc = context;
	const union doc_content content = { .text = { (uint32_t)doc->texts.len,
						      (uint32_t)len } };

	buffer_append(&doc->texts, text, len);
	return add(doc, DOC_TEXT, content);
}

static int open_inner(struct doc *doc, enum doc_kind kind)
{
	add(doc, kind, (union doc_content){ .inner = { 0 } });
	vec_push(&doc->open, (uint32_t)doc->kinds.len - 1);
	return true;
}

static int open_array(void *doc)
{
	return open_inner(doc, DOC_ARRAY);
}

static int open_object(void *doc)
{
	return open_inner(doc, DOC_OBJECT);
}

static int close_inner(void *context)
{
	struct doc *doc = context;

	doc->contents.at[doc->open.at[--doc->open.len]].inner.end =
		(uint32_t)doc->kinds.len;
	return true;
}

static struct error *parse(yajl_handle parser, struct source *src)
{
	for (struct span text; (text = source_peek(src, 1)).len;) {
		if (source_offset(src) + text.len > LIMIT_WHOLE_FILE_BYTES)
			return limit_error(LIMIT_WHOLE_FILE);
		if (yajl_parse(parser, (const unsigned char *)text.at,
			       text.len) != yajl_status_ok) {
			AUTO_FREE char *why =
				xcheck(yajl_get_error(parser, false, NULL, 0));

			return error_new(
				"at byte %" PRIu64 ": its JSON has a %.*s",
				source_offset(src) +
					yajl_get_bytes_consumed(parser),
				SPAN_ARG(span_trim(span_of(why))));
		}
		source_skip(src, text.len);
	}
	if (yajl_complete_parse(parser) != yajl_status_ok)
		return error_new("it was cut short: its JSON stops unfinished "
				 "at byte %" PRIu64,
				 source_offset(src));
	return NULL;
}

static void *resize(void *unused, void *old, size_t size)
{
	(void)unused;
	return xrealloc(old, size, 1);
}

static void *allocate(void *unused, size_t size)
{
	return resize(unused, NULL, size);
}

static void release(void *unused, void *block)
{
	(void)unused;
	free(block);
}

struct error *doc_read(struct source *src, struct doc **doc_out)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = add_null,
		.yajl_boolean = add_boolean,
		.yajl_number = add_number,
		.yajl_string = add_text,
		.yajl_start_map = open_object,
		.yajl_map_key = add_text,
		.yajl_end_map = close_inner,
		.yajl_start_array = open_array,
		.yajl_end_array = close_inner,
	};
	yajl_alloc_funcs memory = { allocate, resize, release, NULL };

	*doc_out = xcalloc(1, sizeof(**doc_out));
	add_null(*doc_out);

	yajl_handle parser = xcheck(yajl_alloc(&callbacks, &memory, *doc_out));

	// Names keep their bytes, as in every other format.
	yajl_config(parser, yajl_dont_validate_strings, true);

	struct error *err = parse(parser, src);

	yajl_free(parser);
	return err;
}

bool doc_head_has(struct span head, const char *words)
{
	return span_starts(span_trim(head), "{") && span_has(head, words);
}

struct doc_value doc_root(const struct doc *doc)
{
	return (struct doc_value){ doc, 1 };
}

enum doc_kind doc_kind(struct doc_value value)
{
	return value.doc->kinds.at[value.at];
}

static const union doc_content *content_of(struct doc_value value)
{
	return &value.doc->contents.at[value.at];
}

static struct doc_value if_inside(struct doc_value outer, uint32_t at)
{
	outer.at = at < content_of(outer)->inner.end ? at : 0;
	return outer;
}

struct doc_value doc_first(struct doc_value array)
{
	return doc_len(array) ? if_inside(array, array.at + 1)
			      : (struct doc_value){ array.doc, 0 };
}

struct doc_value doc_next(struct doc_value array, struct doc_value item)
{
	return if_inside(array, doc_kind(item) >= DOC_ARRAY
					? content_of(item)->inner.end
					: item.at + 1);
}

struct doc_value doc_get(struct doc_value object, const char *key)
{
	const struct span wanted = span_of(key);

	if (doc_kind(object) != DOC_OBJECT)
		return (struct doc_value){ object.doc, 0 };

	struct doc_value name = if_inside(object, object.at + 1);

	for (int left = MOST_MEMBERS; name.at && left; left--) {
		if (content_of(name)->text.len == wanted.len &&
		    span_equal(doc_text(name), wanted))
			return doc_next(object, name);
		name = doc_next(object, doc_next(object, name));
	}
	return (struct doc_value){ object.doc, 0 };
}

uint32_t doc_len(struct doc_value array)
{
	return doc_kind(array) == DOC_ARRAY ? content_of(array)->inner.len : 0;
}

struct doc_value doc_at(struct doc_value array, uint32_t index)
{
	const uint32_t len = doc_len(array);

	array.at = index < len && content_of(array)->inner.end - array.at ==
					   len + 1
			   ? array.at + 1 + index
			   : 0;
	return array;
}

double doc_number(struct doc_value value, double otherwise)
{
	return doc_kind(value) == DOC_NUMBER ? content_of(value)->number
					     : otherwise;
}

uint32_t doc_index(struct doc_value value, size_t count)
{
	const double number = doc_number(value, -1);

	return number >= 0 && number < (double)MIN(count, UINT32_MAX) &&
			       number == (uint32_t)number
		       ? (uint32_t)number
		       : UINT32_MAX;
}

struct span doc_text(struct doc_value value)
{
	if (doc_kind(value) != DOC_TEXT)
		return span_of("");
	return span_first(span_after(buffer_span(&value.doc->texts),
				     content_of(value)->text.start),
			  content_of(value)->text.len);
}
