// The records of a gmon.out, whatever its layout.
#pragma once

#include "core/cursor.h"
#include "core/vec.h"

enum gmon_layout {
	GMON_GNU,
	GMON_LD_PROFILE,
	GMON_BSD,
	GMON_OLD_BSD,
};

struct gmon_histogram {
	uint64_t file_off, low, high;
	// The number claimed; `bins` holds fewer if the file was cut.
	uint64_t nbins;
	struct cursor bins;
	size_t bin_size;
	uint32_t rate_hz;
	struct span unit;
};

struct gmon_arc {
	uint64_t from, self, count;
};

// All zeros is an empty one. It borrows the bytes that it was parsed from.
struct gmon_file {
	enum gmon_layout layout;
	size_t word_size;
	bool big_endian;
	VEC(struct gmon_histogram) histograms;
	VEC(struct gmon_arc) arcs;
	// Basic-block counts, which are stepped over.
	uint64_t blocks;
	// Whether the file ends inside a record.
	bool is_cut;
};

void gmon_file_clear(struct gmon_file *file);

bool gmon_has_magic(struct span head);
bool gmon_may_be_old_bsd(struct span head);
// Replaces the file's contents. Word size and byte order come from the bytes.
MUST_CHECK struct error *gmon_parse(struct span bytes, struct gmon_file *file);
// Such as "GNU layout, 64-bit, little-endian", for the caller to free.
char *gmon_describe(const struct gmon_file *file);

// The first address that the writer counted in a bin.
uint64_t gmon_bin_start(const struct gmon_histogram *hist, uint64_t bin);
// Moves `bins` past the next bin that is not empty; false if there is none.
// Start with a copy of hist->bins.
bool gmon_next_bin(const struct gmon_histogram *hist, struct cursor *bins,
		   uint64_t *bin_out, uint64_t *count_out);
