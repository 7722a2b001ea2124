#include "analysis/source_text.h"

#include "base/file.h"
#include "base/utf8.h"

#define TAB_STOP 8
// Generated code can hold a whole program on one line.
#define LINE_BYTES 1000

void source_texts_clear(struct source_texts *texts)
{
	vec_each (text, &texts->files) {
		buffer_clear(&text->bytes);
		vec_clear(&text->lines);
	}
	table_clear(&texts->files);
}

const struct source_text *source_text_of(struct source_texts *texts,
					 const struct profile *prof,
					 str_id path)
{
	const size_t known = texts->files.len;
	const struct source_text key = { .path = path };
	struct source_text *text =
		table_entry_before(&texts->files, &key, bytes);

	if (texts->files.len == known ||
	    !file_read(profile_text(prof, path), &text->bytes))
		return text;

	struct span rest = buffer_span(&text->bytes);

	if (memchr(rest.at, 0, rest.len))
		return text;
	span_skip(&rest, BYTE_ORDER_MARK);
	while (rest.len)
		vec_push(&text->lines, span_cut(&rest, '\n'));
	return text;
}

char *source_text_line(const struct source_text *text, uint32_t number)
{
	if (!text || !number || number > text->lines.len)
		return NULL;

	struct span line = text->lines.at[number - 1];
	SCOPED(buffer_clear) struct buffer out = { 0 };

	while (line.len && is_blank(line.at[line.len - 1]))
		line.len--;
	for (size_t i = 0; i < MIN(line.len, (size_t)LINE_BYTES); i++)
		if (line.at[i] == '\t')
			buffer_repeat(&out, ' ', TAB_STOP - out.len % TAB_STOP);
		else
			buffer_putc(&out, line.at[i]);
	if (line.len > LINE_BYTES)
		buffer_puts(&out, " [...]");
	return buffer_take(&out);
}
