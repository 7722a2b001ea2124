// How far a profile's numbers can be trusted. Rules are functions of the model.
#pragma once

#include "base/buffer.h"
#include "base/together.h"
#include "model/profile.h"

// What the user knows of the run; zero where nothing was said. With several
// files, the times are those of all their runs together.
struct run_times {
	uint64_t wall_ns, cpu_ns, threads;
};

// In the order of their entries in writers/audit/codes.md.
enum audit_code {
	AUDIT_NO_SAMPLES,
	AUDIT_FEW_SAMPLES,
	AUDIT_SHORT_RUNS,
	AUDIT_UNEVEN_RUNS,
	AUDIT_UNEVEN_THREADS,
	AUDIT_CLOSE_RANKING,
	AUDIT_BELOW_TICK,
	AUDIT_LOCKSTEP,
	AUDIT_SHARED_BINS,
	AUDIT_BAD_RATE,
	AUDIT_PERIOD_MISMATCH,
	AUDIT_ASSUMED_COUNTS,
	AUDIT_UNKNOWN_WEIGHTS,
	AUDIT_INFLATED_TOTAL,
	AUDIT_SLOW_TICK,
	AUDIT_UNSAMPLED_CPU,
	AUDIT_BLOCKED_TIME,
	AUDIT_CPU_STARVED,
	AUDIT_DUPLICATE_SAMPLES,
	AUDIT_COUNTER_WRAP,
	AUDIT_PERCENT_OVER_100,
	AUDIT_PARTIAL_PROFILE,
	AUDIT_TRUNCATED_FILE,
	AUDIT_LOST_SAMPLES,
	AUDIT_THROTTLED,
	AUDIT_PROFILER_OVERHEAD,
	AUDIT_SPINNING,
	AUDIT_RACY_CALLS,
	AUDIT_LOST_CALLS,
	AUDIT_MIXED_EVENTS,
	AUDIT_KERNEL_EXCLUDED,

	AUDIT_UNATTRIBUTED,
	AUDIT_UNPLACED_TIME,
	AUDIT_WRONG_BINARY,
	AUDIT_UNVERIFIED_BINARY,
	AUDIT_AMBIGUOUS_NAMES,
	AUDIT_STARTUP_ONLY,
	AUDIT_SUSPECT_SYMBOL,
	AUDIT_SIGNAL_MASKED,
	AUDIT_BROKEN_STACKS,
	AUDIT_SKIPPED_CALLERS,
	AUDIT_ESTIMATED_CALLERS,
	AUDIT_NO_CALL_COUNTS,
	AUDIT_NO_LINE_INFO,
	AUDIT_SOURCE_MISSING,
	AUDIT_SOURCE_CHANGED,

	// No rule's: it stands for a file that could not be read at all.
	AUDIT_UNREADABLE,
	AUDIT_CODE_COUNT,
	AUDIT_NO_CODE = AUDIT_CODE_COUNT,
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

// The parts of the verdict, as bits.
enum harm {
	HARMS_TOTALS = 1,
	HARMS_SHARES = 2,
	HARMS_BOTH = 3,
	// Totals with callees, and the call graph.
	HARMS_CALLERS = 4,
};

// What may be wrong with a part of a profile. verdict.c says what each kind
// harms, and how much of it makes a warning.
enum doubt {
	DOUBT_NONE,
	// The samples' code has no name.
	DOUBT_UNNAMED,
	// They have a name, but may belong to another function.
	DOUBT_AMBIGUOUS,
	// They belong to that function or to its neighbours.
	DOUBT_SPLIT,
	// Time was measured, but not where it went.
	DOUBT_UNPLACED,
	// The samples need not weigh the same, and their weights are unknown.
	DOUBT_UNKNOWN_WEIGHT,
	// There are too few samples.
	DOUBT_NOISE,
	// Part of the run is in no row.
	DOUBT_LEFT_OUT,
	// The same for CPU time that was never sampled, as far as `time` tells.
	DOUBT_UNSAMPLED,
	// The rows hold more than the program did: repeats, or the profiler.
	DOUBT_EXTRA,
	// All seconds are off by one factor.
	DOUBT_SCALE,
	// The seconds are right, but tell of waits or of a busy machine.
	DOUBT_WAITING,
	// The shares are right, but not of the program's work.
	DOUBT_STARTUP,
	// Stacks lack their outer callers.
	DOUBT_CUT,
	// Stacks have a caller that was guessed, or skip one.
	DOUBT_GUESSED,
	DOUBT_COUNT,
};

enum statement_id {
#define X(name, ...) SAY_##name,
#include "analysis/audit/statements.inc"
#undef X
	STATEMENT_COUNT
};

// How much of the profile something concerns, from 0 to 1.
struct extent {
	double share;
	// Its share of running time, where that is judged by itself too.
	double running;
};

// What a rule has measured. Each statement uses a few of these.
struct figures {
	struct extent extent;
	// Further shares.
	double least, most;
	double number, other_number, hz, ns, other_ns, third_ns;
	uint64_t count, other_count;
	// Each may be null.
	const char *name, *other_name, *function, *other_function, *where;
	enum binary_status status;
	// An enum obstacle, as a file gave it.
	uint64_t obstacle;
};

struct statement {
	enum statement_id id;
	// It owns their texts.
	struct figures figures;
};

// The parts of the verdict that a statement lets be trusted only with a caveat.
uint32_t statement_caveat_on(enum statement_id id);

struct finding {
	enum audit_code code;
	// What was found, and then its causes and fixes.
	VEC(struct statement) said;
	enum severity severity;
	enum doubt doubt;
	// How much of the profile is in doubt, from 0 to 1: the larger of its
	// shares of all time and of running time.
	double weight;
	// What it harms, if it is a warning or an error, or was allowed; and
	// what it leaves unchecked.
	uint32_t harms, unchecked;
	// The one number behind it, or NAN, and the decimals that it deserves.
	double value;
	int decimals;
	// The finding of which this one is an effect, or AUDIT_NO_CODE.
	enum audit_code cause;
	// It comes before graver findings, which cannot be acted on without it.
	bool leads;
	// It is told beside a table, even as a note.
	bool is_remarked;
};

// Where the run's time went. Zero is unknown, or none that is beyond doubt.
struct time_budget {
	// The profile's running time, and the run's CPU and wall time.
	uint64_t sampled_ns, cpu_ns, wall_ns;
	// What unsampled-cpu and blocked-time found to be in no row.
	uint64_t unsampled_ns, waiting_ns;
	// What one running sample stands for.
	double period_ns;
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
	// The arguments to put in a fix's command, and the profiles among them;
	// null for "FILE".
	const char *inputs, *profiles;
	// Leave out the rules that give nothing graver than a note.
	bool alarms_only;
	// Runs on this thread while another audits. It may read the profile and
	// make views of it.
	struct task meanwhile;
};

struct audit {
	// The gravest first, and a cause before its effects. A check that does
	// not apply to this kind of profile leaves none.
	VEC(struct finding) findings;
	struct time_budget budget;
	// What stands for the files in a command.
	char *inputs, *profiles;
	// What causes and fixes depend on: the runs' traits, the kernel's tick
	// if CPU timers sampled at it, whether the user can be expected to have
	// Linux, and whether a gmon.out's program is known to be static.
	uint32_t traits;
	uint64_t timer_tick_ns;
	bool is_from_linux, is_static;
	// The event was counted, so no recording lies behind the file.
	bool is_exact;
	// The verdict speaks for callers too.
	bool has_stacks;
	// Nearly all weight has a known module, and there are several.
	bool has_modules;
	// The share of the run that is known to be in no row, and so could be
	// any row's.
	double left_out;
};

// What `left_out` would be for a selection of these samples.
double audit_left_out_of_part(const struct audit *audit);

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

// Whether it is a flaw too small to deserve words of its own.
static inline bool finding_is_minor(const struct finding *finding)
{
	return finding->doubt && !finding->harms && !finding->unchecked &&
	       finding->weight < 0.01;
}

enum standing {
	// The question does not arise, or not until another part is fixed.
	STANDING_NONE,
	STANDING_TRUSTED,
	STANDING_UNCHECKED,
	STANDING_MISLEADING,
	STANDING_WRONG,
};

struct ruling {
	enum standing standing;
	// The gravest finding behind it, unless the part is trusted.
	const struct finding *reason;
};

// The verdict on one part.
struct ruling audit_ruling(const struct audit *audit, enum harm part);
// What can still be used where the shares cannot: the numbers of calls of a run
// without samples, and the shares of modules whose functions have no names.
bool audit_trusts_calls(const struct audit *audit);
bool audit_trusts_modules(const struct audit *audit);
