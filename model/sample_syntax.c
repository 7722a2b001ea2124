#include "model/sample_syntax.h"

#include "base/utf8.h"

const enum field context_fields[CONTEXT_FIELD_COUNT] = {
	FIELD_EVENT,  FIELD_STATE,   FIELD_RUN,	   FIELD_THREAD,
	FIELD_UNWIND, FIELD_SYSCALL, FIELD_LABELS, FIELD_SPAN,
};

const char *const sum_prefixes[SUM_COUNT] = {
	[SUM_ROWS] = "",
	[SUM_FILTERED] = "filtered_",
	[SUM_MISSING] = "missing_",
	[SUM_SURPLUS] = "surplus_",
	[SUM_UNDECIDED] = "undecided_",
};

void syntax_escape(struct buffer *out, const char *text, const char *separators)
{
	const uint8_t *at = (const uint8_t *)text;

	if (!at || !*at) {
		buffer_putc(out, '-');
		return;
	}
	if (!at[1] && strchr("-" SAME_AS_FILE, *at))
		buffer_printf(out, "%%%02X", *at++);
	while (*at) {
		uint32_t code = 0;
		const size_t len = utf8_decode(at, &code);

		if (!len || utf8_is_control(code) || strchr(" %;\\", *at) ||
		    strchr(separators, *at)) {
			buffer_printf(out, "%%%02X", *at++);
		} else {
			buffer_append(out, at, len);
			at += len;
		}
	}
}

struct span syntax_unescape(struct span field, struct buffer *scratch)
{
	if (is_none(field))
		return span_of("");
	if (!memchr(field.at, '%', field.len))
		return field;
	scratch->len = 0;
	for (size_t i = 0; i < field.len; i++) {
		uint64_t byte = 0;

		if (field.at[i] == '%' && i + 2 < field.len &&
		    span_to_hex((struct span){ field.at + i + 1, 2 }, &byte) &&
		    byte) {
			buffer_putc(scratch, (char)byte);
			i += 2;
		} else {
			buffer_putc(scratch, field.at[i]);
		}
	}
	return buffer_span(scratch);
}
