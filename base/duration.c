#include "base/duration.h"

#define SECOND 1e9

static bool parse_clock(struct span text, double *ns_out)
{
	double seconds = 0;

	if (span_ends(text, ":"))
		return false;
	for (int parts = 0; text.len; parts++) {
		double part = 0;

		if (parts == 3 ||
		    !span_to_decimal(span_cut(&text, ':'), &part) ||
		    (parts && part >= 60))
			return false;
		seconds = seconds * 60 + part;
	}
	*ns_out = seconds * SECOND;
	return true;
}

static struct span take_run(struct span *text, bool of_letters)
{
	size_t len = 0;

	while (len < text->len &&
	       (text->at[len] >= 'a' && text->at[len] <= 'z') == of_letters)
		len++;

	const struct span run = span_first(*text, len);

	*text = span_after(*text, len);
	return span_trim(run);
}

static bool parse_amounts(struct span text, double *ns_out)
{
	static const char *const names[] = { "h", "m", "s", "ms", "us", "ns" };
	static const double lengths_ns[] = { 3600 * SECOND, 60 * SECOND, SECOND,
					     1e6,	    1e3,	 1 };

	*ns_out = 0;
	for (int last = -1; text.len;) {
		const struct span number = take_run(&text, false);
		const int unit = SPAN_INDEX(take_run(&text, true), names);
		double amount = 0;

		if (unit <= last || !span_to_decimal(number, &amount))
			return false;
		*ns_out += amount * lengths_ns[unit];
		last = unit;
	}
	return true;
}

bool duration_parse(struct span text, uint64_t *ns_out)
{
	double ns = 0;

	if (!text.len ||
	    !(parse_clock(text, &ns) || parse_amounts(text, &ns)) ||
	    ns >= 0x1p63)
		return false;
	*ns_out = round_to_u64(ns);
	return true;
}
