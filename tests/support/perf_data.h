// Builds perf.data in code. The numbers are written out, not taken from the
// reader's headers, so that a mistake there cannot hide.
#pragma once

#include "base/vec.h"
#include "tests/support/bytes.h"

enum {
	// IP, TID, TIME, PERIOD and IDENTIFIER.
	PERF_BASIC = 0x10107,
	PERF_WITH_READ = 0x10,
	PERF_WITH_CHAIN = 0x20,
	PERF_WITH_RAW = 0x400,
	PERF_WITH_BRANCHES = 0x800,
	PERF_WITH_STACK = 0x3000,

	PERF_KERNEL = 1,
	PERF_USER = 2,
	PERF_FLAG_NO_KERNEL = 1 << 5,
	PERF_FLAG_SWITCHES = 1 << 26,
};

#define PERF_KERNEL_MARK ((uint64_t)-128)
#define PERF_USER_MARK ((uint64_t)-512)

// All zeros is cycles, with PERF_BASIC samples. The Nth event has the id N + 1.
struct perf_event {
	uint32_t type;
	uint64_t config, period, fields, read_format, flags, branch_type;
	uint64_t registers;
	uint16_t max_stack;
	const char *name;
};

#define PERF_CLOCK .type = 1, .period = 1000

// All zeros is an empty little-endian recording.
struct perf_data {
	bool big_endian;
	// 128 unless set.
	size_t attr_size;
	VEC(struct perf_event) events;
	struct bytes records, build_ids, file;
	// The thread and the event that the next records belong to.
	int32_t pid, tid;
	uint64_t id;
	size_t record_start;
};

struct u64_list {
	const uint64_t *at;
	size_t len;
};

#define WORDS(...)                                       \
	((struct u64_list){ (uint64_t[]){ __VA_ARGS__ }, \
			    ARRAY_LEN(((uint64_t[]){ __VA_ARGS__ })) })
#define NO_WORDS ((struct u64_list){ 0 })

void perf_data_clear(struct perf_data *data);
// The first also makes 100 the current process and thread.
void perf_event(struct perf_data *data, struct perf_event event);
// A 20-byte id, all of whose bytes are `byte`.
void perf_build_id(struct perf_data *data, const char *path, uint8_t byte);

// A record of any kind. perf_notice adds the trailer that the kernel's have.
void perf_begin(struct perf_data *data, uint32_t type, uint16_t misc);
void perf_end(struct perf_data *data);
void perf_notice(struct perf_data *data, uint32_t type, uint16_t misc,
		 uint64_t time_ns, struct u64_list body);

// `more` is whatever follows the period.
void perf_sample(struct perf_data *data, uint16_t mode, uint64_t time_ns,
		 uint64_t ip, uint64_t period, struct u64_list more);
// 4096 bytes, of the file with inode 7.
void perf_mmap(struct perf_data *data, uint16_t mode, uint64_t time_ns,
	       uint64_t start, uint64_t file_off, const char *path);
void perf_comm(struct perf_data *data, uint64_t time_ns, const char *name,
	       bool is_exec);
// The current thread makes another, which becomes the current one.
void perf_fork(struct perf_data *data, uint64_t time_ns, int32_t pid,
	       int32_t tid);
void perf_exit(struct perf_data *data, uint64_t time_ns);
void perf_round(struct perf_data *data);
// Packs the records so far into ones of type 81 or 83 that hold `piece` bytes.
void perf_compress(struct perf_data *data, uint32_t type, size_t piece);

// The finished recording, good until either is called again.
struct span perf_as_file(struct perf_data *data);
struct span perf_as_pipe(struct perf_data *data);
