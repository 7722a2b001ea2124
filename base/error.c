#include "base/error.h"

#include <errno.h>

#include "base/buffer.h"

// It takes the message.
static struct error *error_of(char *message)
{
	struct error *err = xcalloc(1, sizeof(*err));

	err->message = message;
	return err;
}

struct error *error_new(const char *format, ...)
{
	return error_of(FORMAT_ARGS(format));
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
	AUTO_FREE char *prefix = FORMAT_ARGS(format);

	return error_new("%s: %s", prefix, strerror(cause));
}

struct error *error_prefix(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;

	AUTO_FREE char *prefix = FORMAT_ARGS(format);
	AUTO_FREE char *cause = err->message;

	err->message = xasprintf("%s: %s", prefix, cause);
	return err;
}

struct error *error_add_line(struct error *err, const char *format, ...)
{
	struct error *last = err;

	while (last->more)
		last = last->more;
	last->more = error_of(FORMAT_ARGS(format));
	return err;
}
