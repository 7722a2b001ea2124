#include "writers/table/printer.h"

#include <math.h>

enum {
	FLUSH_BYTES = 1 << 16,
	MOST_PLACES = 9,
};

static const uint64_t powers_of_ten[MOST_PLACES + 1] = {
	1,	10,	 100,	   1000,      10000,
	100000, 1000000, 10000000, 100000000, 1000000000
};

struct cell cell_seconds(uint64_t weight_ns, uint64_t event_weight_ns,
			 uint64_t event_samples)
{
	const uint64_t period_ns =
		event_samples ? event_weight_ns / event_samples : 0;
	int places = 3;

	while (period_ns && period_ns < powers_of_ten[MOST_PLACES - places])
		places++;
	return cell_decimal((double)weight_ns / (double)NS_PER_SECOND, places);
}

// A table can have millions of these, and printf would take most of its time.
void cell_put_decimal(struct buffer *out, double value, int places,
		      size_t width)
{
	const uint64_t unit = powers_of_ten[MIN(places, MOST_PLACES)];
	const double scaled = fabs(value) * (double)unit;

	if (!(scaled < 0x1p52) || places > MOST_PLACES) {
		buffer_printf(out, "%*.*f", (int)width, places, value);
		return;
	}

	const int64_t below = (int64_t)scaled;
	const int64_t digits = below + (scaled - (double)below >= 0.5);

	if (value < 0 && digits)
		buffer_putc(out, '-');
	buffer_put_fixed(out, (uint64_t)digits, (size_t)places,
			 value < 0 ? 0 : width);
}

void printer_clear(struct printer *p)
{
	vec_clear(&p->rows);
	vec_clear(&p->columns);
	buffer_clear(&p->pending);
	buffer_clear(&p->scratch);
}

void printer_flush(struct printer *p)
{
	if (p->pending.len)
		fwrite(p->pending.at, 1, p->pending.len, p->out);
	p->pending.len = 0;
}

void printer_end_line(struct printer *p)
{
	buffer_putc(&p->pending, '\n');
	if (p->pending.len >= FLUSH_BYTES)
		printer_flush(p);
}
