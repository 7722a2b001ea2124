// What a recording says about itself. A file has it in a header and a footer;
// a pipe sends it as records.
#pragma once

#include "readers/perf/attrs.h"
#include "readers/perf/stream.h"

struct path_build_id {
	str_id path, build_id;
};

// All zeros is an empty one.
struct header {
	bool big_endian, is_pipe, is_directory, is_simpleperf;
	// It holds the counts of `perf stat record`, and so no samples.
	bool is_stat;
	// Where the records lie. The end is STREAM_NO_END if it is not known.
	uint64_t data_off, data_end_off;
	// The times of the first and the last sample; zero if it does not say.
	uint64_t first_sample_ns, last_sample_ns;
	struct attrs attrs;

	// Owns the strings below. Build ids are in hex.
	struct strings strings;
	str_id version, host, os_release, arch, kernel_build_id;
	TABLE(struct path_build_id) build_ids;
	// The threads that the recording began with, if it was not of whole
	// CPUs.
	TABLE(int32_t) first_threads;
	// For the audit: what was cut or damaged.
	struct facts facts;
};

void header_clear(struct header *header);
// Leaves the source at the first record.
MUST_CHECK struct error *header_read(struct header *header, struct source *src);
// Whether records of the type say something about the recording.
bool header_wants(uint32_t type);
// Learns from such a record; false if it is damaged.
bool header_read_record(struct header *header, struct record *record);
// Empty if the recording has none for that path.
struct span header_build_id(struct header *header, struct span path);
// Whether the path is that of a loadable module, not of the kernel itself.
bool path_is_kernel_module(struct span path);
