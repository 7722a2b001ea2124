#include "writers/words.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/names.h"

static struct words with_unit(double value, const char *unit)
{
	struct words words;

	snprintf(words.text, sizeof(words.text),
		 value >= 100 ? "%.0f%s" : "%.3g%s", value, unit);
	return words;
}

struct words words_of_number(double value)
{
	return with_unit(value, "");
}

struct words words_of_duration(double ns)
{
	if (ns >= 1e9 || ns <= 0)
		return with_unit(ns / 1e9, " s");
	if (ns >= 1e6)
		return with_unit(ns / 1e6, " ms");
	return ns >= 1e3 ? with_unit(ns / 1e3, " us") : with_unit(ns, " ns");
}

struct words words_of_share(double share)
{
	struct words words = { "under 0.1%" };
	const bool is_near_an_end =
		share < 0.0995 || (share > 0.995 && share < 0.9995);

	if (share >= 0.001)
		snprintf(words.text, sizeof(words.text), "%.*f%%",
			 is_near_an_end, 100 * share);
	else if (share <= 0)
		return (struct words){ "0%" };
	return words;
}

struct words words_of_count(uint64_t count, const char *noun)
{
	struct words words;

	snprintf(words.text, sizeof(words.text), "%" PRIu64 " %s%s", count,
		 noun, count == 1 ? "" : "s");
	return words;
}

struct words words_of_name(const char *name)
{
	SCOPED(buffer_clear) struct buffer plain = { 0 };
	const int room = (int)(NAME_BYTES - strlen("..."));
	struct words words;

	if (strlen(name) > NAME_BYTES) {
		plain_name(span_of(name), &plain);
		name = buffer_text(&plain);
	}
	snprintf(words.text, sizeof(words.text),
		 strlen(name) > NAME_BYTES ? "%.*s..." : "%.*s",
		 strlen(name) > NAME_BYTES ? room : (int)NAME_BYTES, name);
	return words;
}
