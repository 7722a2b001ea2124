#include "model/commands.h"

static bool is_source(struct span word)
{
	static const char *const suffixes[] = {
		"c",  "cc",  "cpp", "cxx", "c++", "C",	"m",	"mm",
		"cu", "S",   "f",   "f90", "f95", "F",	"F90",	"rs",
		"go", "zig", "d",   "adb", "hs",  "ml", "java", "swift",
	};
	const size_t dot = span_find_last(word, '.');

	return dot != SPAN_NOT_FOUND && !span_starts(word, "-") &&
	       SPAN_INDEX(span_after(word, dot + 1), suffixes) >= 0;
}

// The values of these options only look like sources.
static bool names_output(struct span option)
{
	return span_is(option, "-MD") || span_is(option, "-MMD") ||
	       span_is(option, "-MF") || span_is(option, "-o");
}

void command_put_short(struct buffer *out, struct span command)
{
	const struct span program = span_base(span_word(&command));
	const size_t start = out->len;
	struct span before = { 0 };

	buffer_put_span(out, program);
	for (struct span rest = command; rest.len;) {
		const struct span word = span_word(&rest);

		// gcc's cc1 is told the name twice.
		if (is_source(word) &&
		    !(span_ends(word, ".d") && names_output(before)) &&
		    !(out->len > start + program.len &&
		      span_equal(span_base(word),
				 span_after(buffer_span(out),
					    out->len - span_base(word).len))))
			buffer_printf(out, " %.*s", (int)word.len, word.at);
		before = word;
	}
	if (out->len == start + program.len)
		buffer_put_span(out, command);
}
