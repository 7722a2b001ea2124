// The limits on input, each far above real use. docs/limits.md lists them.
#pragma once

#include "base/error.h"

#define MIB ((size_t)1 << 20)

#define LIMIT_LINE_BYTES (64 * MIB)
#define LIMIT_NAME_BYTES (1 * MIB)
#define LIMIT_STACK_DEPTH ((size_t)100000)
#define LIMIT_SAMPLE_LABELS ((size_t)100)
// For the formats that are read whole: gmon.out, pprof, gprof reports.
#define LIMIT_WHOLE_FILE_BYTES (512 * MIB)
#define LIMIT_DECOMPRESSED_BYTES (UINT64_C(32) << 30)

// What forked processes inherit and then change, so that it must be copied.
#define LIMIT_INHERITED_MAPS ((size_t)16000000)

enum limit {
	LIMIT_LINE,
	LIMIT_NAME,
	LIMIT_DEPTH,
	LIMIT_LABELS,
	LIMIT_WHOLE_FILE,
	LIMIT_DECOMPRESSED,
	LIMIT_INHERITED,
	LIMIT_TOTAL,
};

// The refusal for an input past a limit, which it names. The caller adds where.
struct error *limit_error(enum limit limit);
