#include "symbolize/find/source_text.h"

#include <ctype.h>

#include "base/file.h"
#include "model/names.h"

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

// In any case, since Fortran's and Ada's names lose theirs.
static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++)
		if ((at == text || !is_in_word(at[-1])) &&
		    !is_in_word(at[strlen(word)]))
			return true;
	return false;
}

// What Go puts after the name of the function around a closure: f.func2.1.
static bool is_made_up(const char *word)
{
	static const char *const stems[] = { "", "func", "gowrap", "deferwrap",
					     "range" };
	const struct span stem = { word, strcspn(word, "0123456789") };

	return !strcmp(word, "fm") ||
	       (word[stem.len] && SPAN_INDEX(stem, stems) >= 0);
}

bool text_has_function(const char *text, const char *function)
{
	SCOPED(buffer_clear) struct buffer plain = { 0 };

	plain_name(span_of(function), &plain);

	char *name = buffer_text(&plain);
	size_t start = strcspn(name, "{["), end = 0;

	do {
		for (end = start; end && !is_in_word(name[end - 1]);)
			end--;
		name[end] = '\0';
		for (start = end; start && is_in_word(name[start - 1]);)
			start--;
	} while (start && is_made_up(name + start));
	if (start < end && has_word(text, name + start))
		return true;
	// Fortran's compilers add underscores.
	while (end > start && name[end - 1] == '_')
		name[--end] = '\0';
	return start < end && has_word(text, name + start);
}

static bool is_code_at(struct span text, uint32_t line)
{
	while (--line && text.len)
		span_cut(&text, '\n');
	text = span_trim(span_cut(&text, '\n'));
	return text.len && !span_starts(text, "//");
}

enum source_status source_text_fits(const struct profile *prof,
				    const u32_vec *frames, const char *path,
				    double least_share)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	double named = 0;
	bool lines_fit = true;

	if (!file_read(path, &text))
		return SOURCE_MISSING;
	vec_each (index, frames) {
		const struct frame *frame = &prof->frames.at[*index];

		named +=
			text_has_function(buffer_text(&text),
					  function_name(prof, frame->function));
		lines_fit &= !frame->line ||
			     is_code_at(buffer_span(&text), frame->line);
	}
	if (named <= least_share * (double)frames->len)
		return SOURCE_MISSING;
	return lines_fit ? SOURCE_FOUND : SOURCE_CHANGED;
}
