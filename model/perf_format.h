// The numbers of the perf.data format. They are spelled out here because a file
// may be newer than this machine's kernel headers, or from another machine.
#pragma once

#include "base/base.h"

#define BIT(n) (UINT64_C(1) << (n))

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_UNTHROTTLE = 6,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_CALLCHAIN_DEFERRED = 22,

	// These come from the recorder, not the kernel, and have no trailer.
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,

	// No producer is near using the types between these.
	RECORD_UNUSED_FIRST = 128,
	RECORD_SIMPLEPERF_FIRST = 32768,
	RECORD_SIMPLEPERF_END = 32768 + 128,
};

enum {
	RECORD_HEADER_BYTES = 8
};

// The low bits of a record's `misc`: whose code was running.
enum cpu_mode {
	MODE_UNKNOWN,
	MODE_KERNEL,
	MODE_USER,
	MODE_HYPERVISOR,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
	MODE_MASK = 7,
};

// The high bits of `misc`, whose meaning depends on the record's type.
enum {
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_SYNTHESIZED = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_FILTER = 1 << 15,
};

// An attribute's sample_type, up to the last field that a profile needs.
enum {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_IDENTIFIER = 1 << 16,
};

// Its read_format.
enum {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_TIMES = READ_TIME_ENABLED | READ_TIME_RUNNING,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

// Its flag word.
enum {
	ATTR_INHERIT = 1 << 1,
	ATTR_EXCLUDE_USER = 1 << 4,
	ATTR_EXCLUDE_KERNEL = 1 << 5,
	ATTR_FREQ = 1 << 10,
	ATTR_PRECISE_IP = 3 << 15,
	ATTR_SAMPLE_ID_ALL = 1 << 18,
	ATTR_USE_CLOCKID = 1 << 25,
	ATTR_CONTEXT_SWITCH = 1 << 26,
	ATTR_WRITE_BACKWARD = 1 << 27,
};

// Its branch_sample_type.
enum {
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

// Its type, and the configs that are more than a name to us.
enum {
	TYPE_HARDWARE = 0,
	TYPE_SOFTWARE = 1,
	TYPE_TRACEPOINT = 2,
	TYPE_CACHE = 3,
	TYPE_RAW = 4,

	HARDWARE_CYCLES = 0,
	SOFTWARE_CPU_CLOCK = 0,
	SOFTWARE_TASK_CLOCK = 1,
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_DUMMY = 9,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_SIMPLEPERF_FIRST = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_COUNT = 256,
};

// Words in a callchain that are not addresses.
#define CHAIN_HYPERVISOR ((uint64_t)-32)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640)
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)

// `perf record --off-cpu` writes its sums with made-up times from here on.
#define FIRST_FAKE_TIME UINT64_C(0xffffffff00000000)

static inline bool time_is_real(uint64_t time_ns)
{
	return time_ns && time_ns < FIRST_FAKE_TIME;
}

// The bytes taken by a word for each bit of the mask.
static inline size_t word_bytes(uint64_t mask)
{
	size_t bytes = 0;

	for (; mask; mask &= mask - 1)
		bytes += sizeof(uint64_t);
	return bytes;
}
