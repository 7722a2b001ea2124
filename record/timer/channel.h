// The memory that the recorder shares with the library that it preloads.
//
// The recorded program can write all over it, so the recorder checks whatever
// it uses as a size or an index.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "record/timer/program.h"

// In the library's folder, a link that leads to this memory.
#define CHANNEL_LINK "channel"
#define CHANNEL_NAME "profkit-channel"
#define CHANNEL_MAGIC UINT64_C(0x70726f666b697432)

enum {
	CHANNEL_LOCKS = 8,
	CHANNEL_RING_USERS = 16,
	CHANNEL_REGISTERS = 32,
	// A sample takes as many blocks as its stack needs, up to the most.
	BLOCK_BYTES = 4096,
	SAMPLE_MOST_BLOCKS = 9,
	CHANNEL_MOST_BLOCKS = 8192,
};

enum block_state {
	BLOCK_FREE,
	BLOCK_TAKEN,
	// The first block of a finished sample.
	BLOCK_SAMPLE,
};

// It starts a sample's first block. The stack follows, and goes on in the other
// blocks.
struct channel_sample {
	int32_t pid, tid;
	// By CLOCK_MONOTONIC and by the thread's CPU clock, and when the
	// library was loaded.
	uint64_t time_ns, cpu_ns, loaded_ns;
	// The registers go by their DWARF numbers.
	uint64_t pc, registers[CHANNEL_REGISTERS];
	uint8_t register_count;
	// 1 if a system call was just returning; 1 if none is ever sampled.
	uint8_t after_syscall, is_user_only;
	uint8_t block_count;
	uint16_t blocks[SAMPLE_MOST_BLOCKS];
	// The name of a watched lock that the thread held, or zero.
	uint32_t held_lock;
	uint32_t stack_bytes;
};

union channel_block {
	struct channel_sample sample;
	char bytes[BLOCK_BYTES];
};

// A lock that threads have waited for.
struct channel_lock {
	// Where it keeps its owner's id.
	_Atomic uint64_t owner_addr;
	_Atomic int32_t pid;
	_Atomic uint32_t name;
};

struct channel {
	// The period is a multiple of the kernel's tick, or zero for no timers.
	uint64_t magic, period_ns, tick_ns;
	// How many seccomp filters the recorder itself runs under.
	uint64_t filters;
	// Set when the recording has ended.
	_Atomic uint32_t is_closed;
	// Samples that found no free block.
	_Atomic uint32_t lost;
	struct channel_lock locks[CHANNEL_LOCKS];
	// Processes that the recorder has seen waiting in io_uring.
	_Atomic int32_t ring_users[CHANNEL_RING_USERS];
	struct program_cache programs;
	// An enum block_state for each block.
	_Atomic uint8_t states[CHANNEL_MOST_BLOCKS];
	// As many as the memory's size leaves room for.
	_Alignas(BLOCK_BYTES) union channel_block blocks[];
};
