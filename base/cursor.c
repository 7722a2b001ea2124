#include "base/cursor.h"

#include <inttypes.h>

#include "base/buffer.h"

struct error *cursor_error(const struct cursor *in, const char *what)
{
	return error_at(in, "the data ends inside %s", what);
}

struct error *error_at(const struct cursor *in, const char *format, ...)
{
	SCOPED(buffer_clear) struct buffer cause = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&cause, format, args);
	va_end(args);
	return error_new("at byte %" PRIu64 ": %s", cursor_offset(in),
			 buffer_text(&cause));
}
