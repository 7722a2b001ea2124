// What a blocked thread waits for, as its system call's arguments tell.
#pragma once

#include <linux/futex.h>

#include "model/waits.h"
#include "record/proc.h"

struct tracker;
struct live_thread;

// Where the evidence of a wait's holder lies.
enum holder_source {
	HOLDER_UNKNOWN,
	// The call names it.
	HOLDER_GIVEN,
	// A word in memory holds its thread id.
	HOLDER_IN_MEMORY,
	// It is the process that has the other end of a pipe or a socket.
	HOLDER_AT_OTHER_END,
	// /proc/locks has its process id.
	HOLDER_OF_FILE_LOCK,
};

// The other end of a pipe or a socket.
struct other_end {
	// What a descriptor for it is a link to, in /proc.
	str_id link;
	// For a pipe, S_IRUSR or S_IWUSR: how that descriptor is open.
	uint16_t access;
	// It is a pipe that is watched beside other things. If that leads to an
	// ancestor, it is there to tell of that one's death.
	uint16_t may_be_lifeline;
};

struct futex_call {
	uint64_t run_addr;
	uint32_t operation, value;
};

static inline uint32_t futex_command(const struct futex_call *call)
{
	return call->operation & (uint32_t)FUTEX_CMD_MASK;
}

static inline bool futex_inherits_priority(const struct futex_call *call)
{
	// FUTEX_LOCK_PI2, which headers before Linux 5.14 lack.
	const uint32_t lock_pi2 = 13;

	return futex_command(call) == FUTEX_LOCK_PI ||
	       futex_command(call) == lock_pi2;
}

// All zeros is "not known".
struct wait_target {
	enum wait_kind kind;
	str_id name;
	// What it is called as one of a set, where that differs.
	str_id name_in_set;
	// The exit of any child ends the wait.
	bool ends_with_child;
	struct futex_call futex;

	enum holder_source source;
	union {
		uint64_t owner_addr;
		struct other_end other_end;
		uint64_t locked_inode;
	};

	// The rest is kept up while the wait lasts. Where the holder is a
	// process, this is its first thread.
	pid_t holder;
	// For one that is not being recorded.
	str_id outsider;
	// When the wait and this holder were first seen, when the holder was
	// last sought, and when its stack was last taken.
	uint64_t seen_ns, held_ns, sought_ns, followed_ns;
};

struct known_socket {
	uint64_t inode;

	// Not part of the key.
	enum wait_kind kind;
	str_id name, name_in_set;
	// Zero unless the other end is on this machine.
	uint64_t peer_inode;
	// How often it has been read.
	uint32_t searches;
};

struct known_end {
	struct other_end end;
	// The process that waits.
	pid_t waiter;

	// Not part of the key.
	pid_t holder;
	uint64_t good_until_ns;
};

struct known_set {
	// A hash of the process and its descriptors.
	uint64_t hash;

	// Not part of the key.
	struct wait_target target;
	uint64_t good_until_ns;
};

// What is slow to find out is remembered. All zeros is an empty one.
struct wait_cache {
	TABLE(struct known_socket) sockets;
	TABLE(struct known_end) ends;
	TABLE(struct known_set) sets;
	// The time spent on slow searches.
	uint64_t spent_ns;
};

void wait_cache_clear(struct wait_cache *cache);

// A slow search may be made only if they have not had their share of the run's
// time. The first returns zero if not, and else the time for the second, which
// returns until when the search's result is to be used.
uint64_t wait_search_begin(struct tracker *tracker);
uint64_t wait_search_end(struct tracker *tracker, uint64_t begun_ns);

// The call that a thread in restart_syscall has resumed after a stop; null if
// that is not known. Its arguments are still in place.
const char *wait_resumed_call(struct tracker *tracker, struct task_id id,
			      const uint64_t *arguments);

// Sets the thread's target. Of a futex it sets only `futex`, and futex_identify
// does the rest, given the thread's stack.
void wait_identify(struct tracker *tracker, struct live_thread *thread,
		   const char *syscall, const uint64_t *arguments);
void futex_identify(struct tracker *tracker, struct live_thread *thread,
		    uint32_t stack);

// While a recording goes on, a futex that is in no variable is called by its
// kind, then this and its address.
#define FUTEX_AT " at 0x"
