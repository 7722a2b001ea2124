#include "base/cursor.h"

#include <inttypes.h>

#include "base/buffer.h"

struct error *cursor_error(const struct cursor *in, const char *what)
{
	return error_at(in, "the data ends inside %s", what);
}

struct error *error_at(const struct cursor *in, const char *format, ...)
{
	AUTO_FREE char *cause = FORMAT_ARGS(format);

	return error_new("at byte %" PRIu64 ": %s", cursor_offset(in), cause);
}
