// How far a profile's numbers can be trusted. Rules are functions of the model.
#pragma once

#include "model/profile.h"

// What the user knows of the run; zero where nothing was said. With several
// files, the times are those of all their runs together.
struct run_times {
	uint64_t wall_ns, cpu_ns, threads;
};

// In the order of the manual, docs/audit.md.
enum audit_code {
	AUDIT_NO_SAMPLES,
	AUDIT_FEW_SAMPLES,
	AUDIT_SHORT_RUNS,
	AUDIT_UNEVEN_RUNS,
	AUDIT_CLOSE_RANKING,
	AUDIT_BELOW_TICK,
	AUDIT_SHARED_BINS,
	AUDIT_BAD_RATE,
	AUDIT_PERIOD_MISMATCH,
	AUDIT_ASSUMED_COUNTS,

	AUDIT_INFLATED_TOTAL,
	AUDIT_UNSAMPLED_CPU,
	AUDIT_BLOCKED_TIME,
	AUDIT_DUPLICATE_SAMPLES,
	AUDIT_COUNTER_WRAP,
	AUDIT_PERCENT_OVER_100,
	AUDIT_PARTIAL_PROFILE,
	AUDIT_TRUNCATED_FILE,
	AUDIT_LOST_SAMPLES,
	AUDIT_THROTTLED,
	AUDIT_PROFILER_OVERHEAD,
	AUDIT_RACY_CALLS,
	AUDIT_MIXED_EVENTS,
	AUDIT_KERNEL_EXCLUDED,

	AUDIT_UNATTRIBUTED,
	AUDIT_WRONG_BINARY,
	AUDIT_UNVERIFIED_BINARY,
	AUDIT_STARTUP_ONLY,
	AUDIT_SUSPECT_SYMBOL,
	AUDIT_SIGNAL_MASKED,
	AUDIT_BROKEN_STACKS,
	AUDIT_ESTIMATED_CALLERS,
	AUDIT_NO_CALL_COUNTS,
	AUDIT_NO_LINE_INFO,
	AUDIT_SOURCE_MISSING,
	AUDIT_SOURCE_CHANGED,

	// No rule's: it stands for a file that could not be read at all.
	AUDIT_UNREADABLE,
	AUDIT_CODE_COUNT,
};

// Gravest first.
enum severity {
	SEVERITY_ERROR,
	SEVERITY_WARNING,
	SEVERITY_NOTE,
	// The check needs something that was not given; its fix says what.
	SEVERITY_SKIPPED,
	SEVERITY_OK,
	SEVERITY_COUNT,
};

extern const char *const severity_names[SEVERITY_COUNT];

// Such as "few-samples".
const char *audit_code_name(enum audit_code code);
bool audit_code_named(const char *name, enum audit_code *code_out);

// What a warning or an error casts doubt on, as bits.
enum harm {
	HARMS_TOTALS = 1,
	HARMS_SHARES = 2,
	// Totals with callees, and the call graph.
	HARMS_CALLERS = 4,
};

// Its text may quote an input, so it is escaped when printed.
struct finding {
	enum audit_code code;
	enum severity severity;
	uint32_t harms;
	// The one number behind it, or NAN, and the decimals that it deserves.
	double value;
	int places;
	// What happened, in whole sentences. The first `headline_len` bytes are
	// the first sentence, which can stand alone.
	char *message;
	size_t headline_len;
	// What to do. Null only for a note or a check that passed.
	char *fix;
};

// Where the run's time went. Zero is unknown, or none that is beyond doubt.
struct time_budget {
	// The profile's running time, and the run's CPU and wall time.
	uint64_t sampled_ns, cpu_ns, wall_ns;
	// What unsampled-cpu and blocked-time found to be in no row.
	uint64_t unsampled_ns, waiting_ns;
};

struct audit_request {
	// Symbolized. Checks that compare runs or judge stacks see only what
	// its detail kept.
	const struct profile *prof;
	// The event on show; zero if the profile has none.
	uint32_t event;
	struct run_times times;
	// The rate that replaced the files' own, or zero.
	double rate_hz;
	// The arguments to put in a fix's command; null for "FILE".
	const char *inputs;
	// Leave out the rules that give nothing graver than a note.
	bool alarms_only;
};

struct audit {
	// By severity, then by harm and code. A check that does not apply to
	// this kind of profile leaves none.
	VEC(struct finding) findings;
	struct time_budget budget;
	// It is a gmon.out of a program that was linked with shared libraries.
	bool omits_libraries;
};

struct audit *audit_new(const struct audit_request *request);
void audit_free(struct audit *audit);
DEFINE_AUTO(struct audit, audit_free)

// The audit of a file that could not be read, for that cause.
struct audit *audit_of_unreadable(const char *cause);
// Makes a code's warnings and errors notes. The verdict still tells of them.
void audit_allow(struct audit *audit, enum audit_code code);

static inline bool finding_is_alarm(const struct finding *finding)
{
	return finding->severity <= SEVERITY_WARNING;
}

// One line on whether totals can be trusted, and whether shares can, for the
// caller to free.
char *audit_verdict(const struct audit *audit);
