// The records of a gmon.out, whatever its layout.
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vec.h"

enum gmon_layout {
	GMON_GNU,
	GMON_LD_PROFILE,
	GMON_BSD,
	GMON_OLD_BSD,
};

enum {
	GMON_UNIT_BYTES = 15
};

struct gmon_bin {
	uint64_t number, count;
};

struct gmon_histogram {
	uint64_t file_off, low, high;
	// The number claimed; a file that was cut holds fewer.
	uint64_t nbins;
	// Those that are not empty.
	VEC(struct gmon_bin) bins;
	size_t bin_size;
	uint32_t rate_hz;
	char unit[GMON_UNIT_BYTES + 1];
};

struct gmon_arc {
	uint64_t from, self, count;
};

// All zeros is an empty one.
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

// Whether a debug probe wrote it, as far as its size tells.
bool gmon_is_from_probe(const struct gmon_histogram *hist);
// The first address that the writer counted in a bin.
uint64_t gmon_bin_start(const struct gmon_histogram *hist, uint64_t bin);
