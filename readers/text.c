#include "readers/text.h"

#include <inttypes.h>
#include <math.h>

#include "base/limits.h"

bool text_head_line(struct span *rest, struct span *line_out)
{
	size_t len = 0;

	if (!rest->len)
		return false;
	while (len < rest->len && rest->at[len] != '\n' &&
	       rest->at[len] != '\r')
		len++;
	*line_out = span_first(*rest, len);
	*rest = span_after(*rest, len);
	*rest = span_after(*rest, span_starts(*rest, "\r\n") ? 2 : 1);
	return true;
}

bool text_is_binary(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.at[i] < '\t')
			return true;
	return false;
}

bool text_to_number(struct span word, double *value_out)
{
	enum {
		LARGEST_EXPONENT = 30
	};
	const size_t mark = MIN(span_find(word, "e"), span_find(word, "E"));
	struct span power = span_after(word, mark);
	uint64_t exponent = 0;

	if (!span_to_decimal(span_first(word, mark), value_out))
		return false;
	if (!power.len)
		return true;
	power = span_after(power, 1);

	const bool negative = span_starts(power, "-");

	power = span_after(power, negative || span_starts(power, "+"));
	if (!span_to_u64(power, &exponent) || exponent > LARGEST_EXPONENT)
		return false;
	*value_out *= pow(10, negative ? -(double)exponent : (double)exponent);
	return true;
}

void text_note_bad_lines(struct facts *facts, uint64_t first, uint64_t count)
{
	if (!count)
		return;
	if (!fact_known(facts, FACT_FIRST_BAD_LINE) ||
	    first < fact_get(facts, FACT_FIRST_BAD_LINE))
		fact_set(facts, FACT_FIRST_BAD_LINE, first);
	fact_add(facts, FACT_BAD_LINES, count);
}

struct error *text_check_understood(const struct source *src, uint64_t unread,
				    const char *format)
{
	const uint64_t lines = source_lines_with_content(src);
	const uint64_t read = subtract_saturating(lines, unread);

	if (unread <= LIMIT_UNREAD * read)
		return NULL;
	return error_new("only %" PRIu64 " of its %" PRIu64
			 " lines can be read as %s, so it is something else, "
			 "or badly damaged",
			 read, lines, format);
}

struct error *text_error_here(const struct source *src, struct error *err)
{
	return error_prefix(err, "line %" PRIu64, source_line_number(src));
}
