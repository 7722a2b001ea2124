// Builds gmon.out in code.
#pragma once

#include "tests/support/bytes.h"

// Set the byte order in `out`, and the word size.
struct gmon_data {
	struct bytes out;
	size_t word_size;
};

void gmon_data_clear(struct gmon_data *data);

// The GNU header. Version 0x1ffff is LD_PROFILE's.
void gmon_data_header(struct gmon_data *data, uint32_t version);
// A histogram without its tag: 16 bins over 64 bytes from `low`, with `count`
// in the third.
void gmon_data_histogram(struct gmon_data *data, uint64_t low, uint32_t rate_hz,
			 const char *unit, uint16_t count);
// The bins of that histogram alone.
void gmon_data_bins(struct gmon_data *data, uint16_t count);
// An arc without its tag.
void gmon_data_arc(struct gmon_data *data, uint64_t from, uint64_t self,
		   size_t count_size, uint64_t count);
// A whole GNU file: 7 samples at 0x1008, and 5 calls from 0x1010 to 0x1024.
void gmon_data_usual(struct gmon_data *data, uint32_t rate_hz);
