// Whether a binary is the one that wrote a gmon.out, which does not name it.
#pragma once

#include "model/profile.h"
#include "symbolize/object/object.h"

enum {
	SMALLEST_PAGE = 4096,
	LARGEST_PAGE = 65536,
};

struct sampled_bin {
	uint64_t start, end;
};

// What a gmon.out shows of its program.
struct gmon_evidence {
	uint64_t low, high;
	bool from_ld_profile;
	// Where each arc enters its callee: just after a call to mcount.
	u64_vec entries;
	// The bins that hold samples, if no calls were counted.
	VEC(struct sampled_bin) bins;
};

struct gmon_fit {
	// BINARY_MISMATCH, BINARY_UNVERIFIED or BINARY_FITS.
	enum binary_status status;
	// What an old PIE profile adds to link addresses.
	uint64_t bias;
	// No call that the profile counted speaks against it.
	bool has_all_calls;
	// For a mismatch, the cause in words.
	char why[200];
};

void gmon_evidence_init(struct gmon_evidence *evidence,
			const struct profile *prof, uint32_t module);
void gmon_evidence_clear(struct gmon_evidence *evidence);

// A file that the user named gets a closer look, which reads its symbols, and
// the benefit of the doubt where the range proves nothing.
struct gmon_fit gmon_fit(const struct gmon_evidence *evidence,
			 struct object *obj, bool was_named);
// Whether it was linked with -pg, and so writes a gmon.out when it runs.
bool gmon_is_written_by(struct object *obj);
// Whether it runs without an operating system, so that only a debug probe such
// as OpenOCD can have sampled it.
bool gmon_is_firmware(struct object *obj);
