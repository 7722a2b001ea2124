// What readers and the symbolizer learn about a run or a module, for the audit.
//
// A fact is a number that is either known or not. Its name is its key in the
// sample format, so names are only ever added.
#pragma once

#include "base/base.h"

enum fact {
	// The run's own clocks, where its file holds them.
	FACT_WALL_NS,
	FACT_CPU_NS,
	// 1 if FACT_CPU_NS is only the sum of a clock's samples.
	FACT_CPU_IS_SAMPLED,
	FACT_THREADS,
	// The samples that the file held, and hashes of them and of its arcs.
	FACT_SAMPLES,
	FACT_DIGEST,
	FACT_CALLS_DIGEST,
	// The rate that a gmon.out or a report states, in thousandths of a
	// hertz. Zero if it states zero or infinity; unknown if it states none.
	FACT_RATE_MILLIHZ,
	// The median gap between one running thread's samples of a clock, and
	// the period that those samples claim.
	FACT_GAP_NS,
	FACT_CLAIMED_PERIOD_NS,
	// Records or samples that the kernel dropped.
	FACT_LOST,
	// How often the kernel held samples back, and for how long in all.
	FACT_THROTTLES,
	FACT_THROTTLED_NS,
	// The offset at which a file ends in mid-record.
	FACT_TRUNCATED_AT,
	// 1 if the recorder did not live to finish the file.
	FACT_UNFINISHED,
	// Lines of text that could not be read, and the number of the first.
	FACT_BAD_LINES,
	FACT_FIRST_BAD_LINE,
	// Binary records that were stepped over as damaged or ownerless.
	FACT_BAD_RECORDS,
	// The sum of a saved report's shares, in hundredths of a percent, and
	// how much of a departure from 100% their rounding could explain.
	FACT_REPORTED_SHARE,
	FACT_REPORTED_ROUNDING,
	// 1 if the counts are taken for samples, though they may be period
	// sums.
	FACT_COUNTS_ASSUMED,
	// 1 if time in the kernel was not sampled.
	FACT_KERNEL_EXCLUDED,
	// 1 if it covers whole CPUs, not one command.
	FACT_SYSTEM_WIDE,
	// 1 if the recorder was refused blocked threads' stacks.
	FACT_PROC_REFUSED,
	// Samples in the kernel that were taken while a process started or
	// ended: before its loader's last sample, or during exec or exit.
	FACT_STARTUP_KERNEL_SAMPLES,
	// The threads that began during the run and have a sample of a clock.
	FACT_SAMPLED_BIRTHS,
	// The id of the thread that the recording began with.
	FACT_FIRST_THREAD,
	// The kernel's tick, where CPU timers sampled running code at it.
	FACT_TIMER_TICK_NS,
	// An enum obstacle for each method that the recorder tried in vain.
	FACT_PERF_OBSTACLE,
	FACT_TIMER_OBSTACLE,
	// The processes that were still running when the command had ended.
	FACT_LEFT_RUNNING,
	// 1 if samples of a counted event came without their periods.
	FACT_WEIGHTS_UNKNOWN,
	// About how much timing a call adds to the callee's own time.
	FACT_CALL_NS,
	// 1 if a gmon.out has no histogram record.
	FACT_NO_HISTOGRAM,
	// The CPUs that the recording machine had online.
	FACT_CPUS,
	// 1 if it was recorded on another machine than the one that named it.
	FACT_OTHER_MACHINE,
	// 1 if the program ran on another system, such as Windows, or on none.
	FACT_NOT_LINUX,
	// 1 if it holds a hardware trace, such as Intel PT, which is not
	// decoded.
	FACT_HAS_TRACE,
	// 1 if each callchain holds a link register, which may be stale.
	FACT_SPARE_CALLER,
	// Known only where the recorder counted calls: those that found no room
	// to be counted, or to be timed, and the functions of shared libraries
	// of which some calls could not be seen.
	FACT_UNCOUNTED_CALLS,
	FACT_UNTIMED_CALLS,
	FACT_UNWRAPPED,
	// 1 if it was a flight recording, whose newest records replace the
	// oldest.
	FACT_OVERWRITES,
	// Samples whose period was impossible, and was replaced.
	FACT_ODD_PERIODS,
	// At how many of its two ends all threads were waiting, so that nothing
	// marks that end; and the number of waits that began in between.
	FACT_OPEN_ENDS,
	FACT_WAITS,
	// The most of a stack that a sample was to copy.
	FACT_STACK_COPY_BYTES,
	// 1 if other data follows the end of the compressed data.
	FACT_TRAILING_DATA,
	FACT_COUNT,
};

// All zeros is "nothing known".
struct facts {
	uint64_t known;
	uint64_t value[FACT_COUNT];
};

extern const char *const fact_names[FACT_COUNT];

static inline bool fact_known(const struct facts *facts, enum fact fact)
{
	return facts->known >> fact & 1;
}

// Zero where it is unknown.
static inline uint64_t fact_get(const struct facts *facts, enum fact fact)
{
	return facts->value[fact];
}

static inline void fact_set(struct facts *facts, enum fact fact, uint64_t value)
{
	facts->known |= UINT64_C(1) << fact;
	facts->value[fact] = value;
}

static inline void fact_forget(struct facts *facts, enum fact fact)
{
	facts->known &= ~(UINT64_C(1) << fact);
	facts->value[fact] = 0;
}

static inline void fact_add(struct facts *facts, enum fact fact, uint64_t value)
{
	fact_set(facts, fact, add_saturating(facts->value[fact], value));
}

// Joins what a second statement says of one run: amounts add up, and anything
// else replaces what was known.
void fact_merge(struct facts *facts, enum fact fact, uint64_t value);

// What became of the search for a module's binary.
enum binary_status {
	BINARY_NOT_SOUGHT,
	BINARY_MISSING,
	// Several executables fit a gmon.out, and none was named.
	BINARY_AMBIGUOUS,
	// A file is there, but is cut short, corrupt or of no known format.
	BINARY_UNREADABLE,
	// Its build id or text range does not fit, so it was not used.
	BINARY_MISMATCH,
	// With no build id, its inode or time says it changed: not used.
	BINARY_CHANGED,
	// From here on, the binary was used.
	BINARY_FORCED,
	BINARY_UNVERIFIED,
	// Its text range fits a gmon.out.
	BINARY_FITS,
	// Its build id is the profile's.
	BINARY_PROVED,
	BINARY_STATUS_COUNT,
};

extern const char *const binary_status_names[BINARY_STATUS_COUNT];

static inline bool binary_was_used(enum binary_status status)
{
	return status >= BINARY_FORCED;
}

// What was seen in a binary that was used. A module holds a bit for each.
enum trait {
	// It has no full symbol table, or one without local functions.
	TRAIT_STRIPPED,
	TRAIT_NO_LINES,
	TRAIT_CREATES_THREADS,
	TRAIT_FORKS,
	TRAIT_STATIC,
	// It reads a clock, or sleeps or sets a timer by one.
	TRAIT_KEEPS_TIME,
	// It was written after the gmon.out that it fits.
	TRAIT_NEWER,
	// Not of the binary: a selection took out some of the functions that
	// share an address by inlining. A new lookup would bring them back.
	TRAIT_PRUNED,
	// It was built with -pg or -finstrument-functions.
	TRAIT_INSTRUMENTED,
	// A file with the inlined calls of its debug information is missing.
	TRAIT_NO_INLINES,
	// A library that was loaded on request, by a program that can unload
	// one. See LISTS_LAST_MAPS.
	TRAIT_PLUGIN,
	TRAIT_COUNT,
};

extern const char *const trait_names[TRAIT_COUNT];
