#include "base/error.h"

#include <errno.h>

#include "base/buffer.h"

static PRINTF(1, 0) struct error *error_from(const char *format, va_list args)
{
	struct error *err = xcalloc(1, sizeof(*err));
	struct buffer text = { 0 };

	buffer_vprintf(&text, format, args);
	err->message = buffer_take(&text);
	return err;
}

struct error *error_new(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct error *err = error_from(format, args);
	va_end(args);
	return err;
}

void error_free(struct error *err)
{
	while (err) {
		struct error *more = err->more;

		free(err->message);
		free(err);
		err = more;
	}
}

struct error *error_errno(const char *format, ...)
{
	const int cause = errno;
	va_list args;

	va_start(args, format);
	AUTO(error_free) struct error *place = error_from(format, args);
	va_end(args);
	return error_new("%s: %s", place->message, strerror(cause));
}

struct error *error_prefix(struct error *err, const char *format, ...)
{
	va_list args;

	if (!err)
		return NULL;
	va_start(args, format);
	AUTO(error_free) struct error *place = error_from(format, args);
	va_end(args);

	AUTO_FREE char *cause = err->message;

	err->message = xasprintf("%s: %s", place->message, cause);
	return err;
}

struct error *error_add_line(struct error *err, const char *format, ...)
{
	struct error *last = err;
	va_list args;

	while (last->more)
		last = last->more;
	va_start(args, format);
	last->more = error_from(format, args);
	va_end(args);
	return err;
}
