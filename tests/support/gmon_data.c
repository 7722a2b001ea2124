#include "tests/support/gmon_data.h"

enum {
	BINS = 16
};

void gmon_data_clear(struct gmon_data *data)
{
	bytes_clear(&data->out);
}

void gmon_data_header(struct gmon_data *data, uint32_t version)
{
	bytes_text(&data->out, 4, "gmon");
	bytes_uint(&data->out, 4, version);
	bytes_text(&data->out, 12, "");
}

void gmon_data_bins(struct gmon_data *data, uint16_t count)
{
	for (int bin = 0; bin < BINS; bin++)
		bytes_uint(&data->out, 2, bin == 2 ? count : 0);
}

void gmon_data_histogram(struct gmon_data *data, uint64_t low, uint32_t rate_hz,
			 const char *unit, uint16_t count)
{
	bytes_uint(&data->out, data->word_size, low);
	bytes_uint(&data->out, data->word_size, low + 64);
	bytes_uint(&data->out, 4, BINS);
	bytes_uint(&data->out, 4, rate_hz);
	bytes_text(&data->out, 15, unit);
	bytes_uint(&data->out, 1, (uint8_t)unit[0]);
	gmon_data_bins(data, count);
}

void gmon_data_arc(struct gmon_data *data, uint64_t from, uint64_t self,
		   size_t count_size, uint64_t count)
{
	bytes_uint(&data->out, data->word_size, from);
	bytes_uint(&data->out, data->word_size, self);
	bytes_uint(&data->out, count_size, count);
}

void gmon_data_usual(struct gmon_data *data, uint32_t rate_hz)
{
	gmon_data_header(data, 1);
	bytes_uint(&data->out, 1, 0);
	gmon_data_histogram(data, 0x1000, rate_hz, "seconds", 7);
	bytes_uint(&data->out, 1, 1);
	gmon_data_arc(data, 0x1010, 0x1024, 4, 5);
}
