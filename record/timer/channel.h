// The memory that the recorder shares with the library that it preloads.
//
// The recorded program can write all over it, so the recorder checks whatever
// it uses as a size or an index.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// In the library's folder, a link that leads to this memory.
#define CHANNEL_LINK "channel"
#define CHANNEL_MAGIC UINT64_C(0x70726f666b697431)

enum {
	// Only the slots that are needed at one time ever take memory.
	CHANNEL_SLOTS = 1024,
	CHANNEL_LOCKS = 8,
	CHANNEL_REGISTERS = 32,
	SLOT_STACK_WORDS = 4096,
};

enum slot_state {
	SLOT_FREE,
	SLOT_FILLING,
	SLOT_FULL,
};

// One sample. The ids are those of the thread's own PID namespace.
struct channel_slot {
	int32_t pid, tid;
	// By CLOCK_MONOTONIC and by the thread's CPU clock, and when the
	// library was loaded.
	uint64_t time_ns, cpu_ns, loaded_ns;
	// The registers go by their DWARF numbers.
	uint64_t pc, registers[CHANNEL_REGISTERS];
	uint32_t register_count;
	// 1 if a system call was just returning.
	uint32_t after_syscall;
	// The name of a watched lock that the thread held, or zero.
	uint32_t held_lock;
	uint32_t stack_bytes;
	uint64_t stack[SLOT_STACK_WORDS];
};

// A lock that threads have waited for.
struct channel_lock {
	// Where it keeps its owner's id.
	_Atomic uint64_t owner_addr;
	_Atomic int32_t pid;
	_Atomic uint32_t name;
};

struct channel {
	// The period is a multiple of the kernel's tick.
	uint64_t magic, period_ns, tick_ns;
	// Set when the recording has ended, so that the timers stop.
	_Atomic uint32_t is_closed;
	// Samples that found no free slot.
	_Atomic uint32_t lost;
	struct channel_lock locks[CHANNEL_LOCKS];
	// An enum slot_state for each slot.
	_Atomic uint8_t states[CHANNEL_SLOTS];
	struct channel_slot slots[CHANNEL_SLOTS];
};
