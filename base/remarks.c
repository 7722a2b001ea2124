#include "base/remarks.h"

#include "base/buffer.h"

void remarks_add(const struct remarks *to, const char *format, ...)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	va_list args;

	if (!to)
		return;
	buffer_puts(&text, to->prefix ?: "");
	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	to->take(to->context, buffer_text(&text));
}
