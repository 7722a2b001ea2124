#include "base/remarks.h"

#include "base/buffer.h"

void remarks_add(const struct remarks *to, const char *format, ...)
{
	if (!to)
		return;

	AUTO_FREE char *text = FORMAT_ARGS(format);
	AUTO_FREE char *line = xasprintf("%s%s", to->prefix ?: "", text);

	to->take(to->context, line);
}
