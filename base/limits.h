// The limits on input, each far above real use. docs/inputs.md lists the main
// ones.
#pragma once

#include "base/error.h"

#define MIB ((size_t)1 << 20)

#define LIMIT_LINE_BYTES (64 * MIB)
#define LIMIT_NAME_BYTES (1 * MIB)
#define LIMIT_STACK_DEPTH ((size_t)100000)
#define LIMIT_SAMPLE_LABELS ((size_t)100)
// For the formats that are read whole: all but perf.data, samples and
// text that has a line for each sample or cost.
#define LIMIT_WHOLE_FILE_BYTES (512 * MIB)
// How many times its size compressed data may grow, once it has passed
// LIMIT_EXPANSION_FROM_BYTES. perf's records hold copies of stacks, which may
// all be alike.
#define LIMIT_EXPANSION 500U
#define LIMIT_PERF_EXPANSION 5000U
#define LIMIT_EXPANSION_FROM_BYTES (64 * MIB)
// How far back zstd or xz data may refer. It is a power of two.
#define LIMIT_WINDOW_BYTES (128 * MIB)
// The records of a pprof profile, or the lines of a gprof report.
#define LIMIT_RECORDS ((size_t)10000000)
// The memory that one record of a pprof profile takes once it is decoded.
#define LIMIT_RECORD_BYTES (32 * MIB)
#define LIMIT_PPROF_COLUMNS ((size_t)1000)
// The lines or records that cannot be read, for each one that can.
#define LIMIT_UNREAD 20U
// The events of a callgrind file or a perf report.
#define LIMIT_EVENT_COUNT ((size_t)100)
// The mappings of code that a gperftools profile lists.
#define LIMIT_PROCESS_MAPS ((size_t)65536)

// The frames of distinct stacks that an input may add: so many, and so many
// more for each of its bytes. Only compressed data can hold more.
#define LIMIT_FREE_FRAMES ((size_t)2000000)
#define LIMIT_FRAMES_PER_BYTE ((size_t)20)
// What forked processes inherit and then change, so that it must be copied.
#define LIMIT_INHERITED_MAPS ((size_t)16000000)

enum limit {
	LIMIT_LINE,
	LIMIT_NAME,
	LIMIT_DEPTH,
	LIMIT_LABELS,
	LIMIT_WHOLE_FILE,
	LIMIT_WINDOW,
	LIMIT_RECORD_COUNT,
	LIMIT_RECORD_SIZE,
	LIMIT_COLUMNS,
	LIMIT_EVENTS,
	LIMIT_MAPS,
	LIMIT_INHERITED,
	LIMIT_FRAMES,
	LIMIT_TOTAL,
};

// The refusal for an input past a limit, which it names. The caller adds where.
struct error *limit_error(enum limit limit);
// The refusal for compressed data that has grown too much, or null.
MUST_CHECK struct error *limit_check_expansion(uint64_t in_bytes,
					       uint64_t out_bytes,
					       unsigned most_times);
