#include "model/evidence.h"

_Static_assert(FACT_COUNT <= 64, "a bit of `known` for each fact");

const char *const fact_names[FACT_COUNT] = {
	[FACT_WALL_NS] = "wall_ns",
	[FACT_CPU_NS] = "cpu_ns",
	[FACT_CPU_IS_SAMPLED] = "cpu_is_sampled",
	[FACT_THREADS] = "threads",
	[FACT_SAMPLES] = "samples",
	[FACT_DIGEST] = "digest",
	[FACT_CALLS_DIGEST] = "calls_digest",
	[FACT_RATE_MILLIHZ] = "rate_millihz",
	[FACT_GAP_NS] = "gap_ns",
	[FACT_CLAIMED_PERIOD_NS] = "claimed_period_ns",
	[FACT_LOST] = "lost",
	[FACT_THROTTLES] = "throttles",
	[FACT_THROTTLED_NS] = "throttled_ns",
	[FACT_TRUNCATED_AT] = "truncated_at",
	[FACT_UNFINISHED] = "unfinished",
	[FACT_BAD_LINES] = "bad_lines",
	[FACT_FIRST_BAD_LINE] = "first_bad_line",
	[FACT_BAD_RECORDS] = "bad_records",
	[FACT_REPORTED_SHARE] = "reported_share",
	[FACT_REPORTED_ROUNDING] = "reported_rounding",
	[FACT_COUNTS_ASSUMED] = "counts_assumed",
	[FACT_KERNEL_EXCLUDED] = "kernel_excluded",
	[FACT_SYSTEM_WIDE] = "system_wide",
	[FACT_PROC_REFUSED] = "proc_refused",
	[FACT_STARTUP_KERNEL_SAMPLES] = "startup_kernel_samples",
	[FACT_SAMPLED_BIRTHS] = "sampled_births",
	[FACT_FIRST_THREAD] = "first_thread",
	[FACT_TIMER_TICK_NS] = "timer_tick_ns",
	[FACT_PERF_OBSTACLE] = "perf_obstacle",
	[FACT_TIMER_OBSTACLE] = "timer_obstacle",
	[FACT_LEFT_RUNNING] = "left_running",
	[FACT_WEIGHTS_UNKNOWN] = "weights_unknown",
	[FACT_CALL_NS] = "call_ns",
	[FACT_NO_HISTOGRAM] = "no_histogram",
	[FACT_CPUS] = "cpus",
	[FACT_OTHER_MACHINE] = "other_machine",
	[FACT_NOT_LINUX] = "not_linux",
	[FACT_HAS_TRACE] = "has_trace",
	[FACT_SPARE_CALLER] = "spare_caller",
	[FACT_UNCOUNTED_CALLS] = "uncounted_calls",
	[FACT_UNTIMED_CALLS] = "untimed_calls",
	[FACT_UNWRAPPED] = "unwrapped",
	[FACT_OVERWRITES] = "overwrites",
	[FACT_ODD_PERIODS] = "odd_periods",
	[FACT_OPEN_ENDS] = "open_ends",
	[FACT_WAITS] = "waits",
	[FACT_STACK_COPY_BYTES] = "stack_copy_bytes",
	[FACT_TRAILING_DATA] = "trailing_data",
};

const char *const binary_status_names[BINARY_STATUS_COUNT] = {
	[BINARY_NOT_SOUGHT] = "not-sought",
	[BINARY_MISSING] = "missing",
	[BINARY_AMBIGUOUS] = "ambiguous",
	[BINARY_UNREADABLE] = "unreadable",
	[BINARY_MISMATCH] = "mismatch",
	[BINARY_CHANGED] = "changed",
	[BINARY_FORCED] = "forced",
	[BINARY_UNVERIFIED] = "unverified",
	[BINARY_FITS] = "fits",
	[BINARY_PROVED] = "proved",
};

const char *const trait_names[TRAIT_COUNT] = {
	[TRAIT_STRIPPED] = "stripped",
	[TRAIT_NO_LINES] = "no_lines",
	[TRAIT_CREATES_THREADS] = "creates_threads",
	[TRAIT_FORKS] = "forks",
	[TRAIT_STATIC] = "static",
	[TRAIT_KEEPS_TIME] = "keeps_time",
	[TRAIT_NEWER] = "newer",
	[TRAIT_PRUNED] = "pruned",
	[TRAIT_INSTRUMENTED] = "instrumented",
	[TRAIT_NO_INLINES] = "no_inlines",
	[TRAIT_PLUGIN] = "plugin",
};

void fact_merge(struct facts *facts, enum fact fact, uint64_t value)
{
	switch (fact) {
	case FACT_WALL_NS:
	case FACT_CPU_NS:
	case FACT_SAMPLES:
	case FACT_LOST:
	case FACT_THROTTLES:
	case FACT_THROTTLED_NS:
	case FACT_BAD_LINES:
	case FACT_BAD_RECORDS:
	case FACT_STARTUP_KERNEL_SAMPLES:
		fact_add(facts, fact, value);
		break;
	default:
		fact_set(facts, fact, value);
	}
}
