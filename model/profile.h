// The profile: the one model between every reader and every report.
//
// It is a set of rows, each a stack in a context with a cost, and the evidence
// that the audit needs. Entries refer to each other by index, since tables move
// as they grow. Index 0 is "none" in every table but `rows`.
#pragma once

#include "base/error.h"
#include "model/code.h"
#include "model/producer.h"

struct cost {
	uint64_t samples;
	// The sum of the samples' periods, in the event's unit.
	uint64_t weight;
	uint64_t calls;
	union {
		// The sum of the squares of those periods, from which sampling
		// error follows. Zero in a cost that is added to a profile
		// means that its samples weigh the same.
		double squares;
		// In a row of calls, if the producer measured it: the weight in
		// and under the row's stack, wherever that was called from. For
		// a single frame it is the function's total.
		double inclusive;
	};
	// The longest of the waits that its weight is a part of; zero if
	// unknown.
	uint64_t longest_ns;
};

// The unit of a clock; only such an event has seconds.
#define UNIT_NS "ns"
// The unit where a weight only counts occurrences.
#define UNIT_COUNT "count"
// The tick of gmon.out and gprof, and the CPU time of a pprof profile.
#define EVENT_CPU "cpu"
// Elapsed time, whose rows have a state.
#define EVENT_WALL "wall"
// Samples of something unnamed, as in folded stacks.
#define EVENT_SAMPLES "samples"

enum measure {
	// Occurrences of anything else, or of something unknown.
	MEASURE_COUNT,
	MEASURE_CPU_TIME,
	MEASURE_ELAPSED_TIME,
	// Only the time for which threads waited, or the number of their waits.
	MEASURE_WAITING,
	MEASURE_MEMORY,
	// A count of context switches, which is easily taken for waiting.
	MEASURE_SWITCHES,
	MEASURE_KINDS,
};

// How an event's amounts were got.
enum event_method {
	EVENT_SAMPLED,
	// Every occurrence was counted, so there is no sampling error.
	EVENT_EXACT,
	// The producer scaled them up from samples that it does not show.
	EVENT_ESTIMATED,
	EVENT_METHODS,
};

extern const char *const measure_names[MEASURE_KINDS];
extern const char *const event_method_names[EVENT_METHODS];

// What a new event is taken to measure. A reader that knows better says so.
enum measure usual_measure(struct span name, struct span unit);

struct event {
	str_id name, unit;

	// Not part of the key: what `filter` took out, and what a stream's own
	// totals say is missing from its rows, or is more than they should
	// hold.
	struct cost filtered, missing, surplus;
	// The part of `filtered` that may have had the wanted function among
	// the callers that its stacks lack.
	struct cost undecided;
	// An input says to show this one first.
	bool is_default;
	// An input's values for it were partly negative, and all left out.
	bool has_negatives;
	enum measure measure;
	enum event_method method;
};

// One execution of a program: a file, or one of several that a file holds.
struct run {
	// Unique in the profile: a name met again gets "#2", "#3" and so on.
	str_id name;
	// The format that it was first read from, for messages only, and what
	// its producer declares: bits of enum producer_trait.
	str_id format;
	uint32_t traits;
	// A few words on the file, such as "GNU layout, 64-bit little-endian".
	str_id about;
	// Which of the paths that were read held it, counted from 0.
	uint32_t input;
	// The stream that it was read from, if that was cut or damaged.
	str_id damaged_stream;
	struct facts facts;
};

enum state {
	// The event does not tell; a CPU clock's samples are all running.
	STATE_NONE,
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_COUNT,
};

// How a stack was got.
enum unwind {
	// There is no stack, or nothing is known of it.
	UNWIND_NONE,
	// Read as the recorder gave it. Once it has names, it is judged by
	// whether it reaches a root.
	UNWIND_UNJUDGED,
	UNWIND_WHOLE,
	// The code has ways through functions that end in a jump, and it does
	// not tell which was taken. The first also has a way without any.
	UNWIND_MAYBE_TAIL_CALLS,
	UNWIND_TAIL_CALLS,
	// The code that would show lost callers is not at hand.
	UNWIND_NO_CODE,
	UNWIND_GUESSED,
	// It follows frame pointers, and the code does not tell who called a
	// frame that has `skips_caller`.
	UNWIND_SKIPPED_CALLER,
	// From here on it is cut, at its outermost frame, for the cause named.
	UNWIND_CUT,
	UNWIND_CUT_DEPTH_LIMIT,
	UNWIND_CUT_NO_ROOT,
	UNWIND_CUT_STACK_COPY,
	UNWIND_CUT_NO_BINARY,
	UNWIND_CUT_NO_CFI,
	UNWIND_CUT_REGISTER,
	UNWIND_CUT_BAD_FRAME,
	UNWIND_COUNT,
};

// Whether all that such a stack may lack is functions that end in a jump.
static inline bool unwind_doubts_jumps(enum unwind unwind)
{
	return unwind == UNWIND_MAYBE_TAIL_CALLS || unwind == UNWIND_TAIL_CALLS;
}

// A set of labels: the one with the least key, and the set of the others. See
// model/labels.h.
struct label_set {
	str_id key, value;
	uint32_t rest;
};

// Everything about a sample but its stack and its time.
struct context {
	// The period that the event claims; zero where it varies or is unknown.
	uint64_t period;
	// For tables by time: one more than the start of the samples' time
	// step, in nanoseconds. Otherwise zero.
	uint64_t step;
	// How long its rows last from their time on; zero for rows that lie
	// within a time step. See model/spans.h.
	uint64_t span_ns;
	uint32_t event;
	// Zero where runs were not kept apart.
	uint32_t run;
	// From profile_thread.
	str_id thread;
	uint32_t labels;
	enum state state;
	enum unwind unwind;
	// 1 if the number of samples is unknown; the rows then hold zero.
	uint32_t uncounted;
	// 1 if the rows hold no samples, but counted calls of each stack's
	// leaf. A stack may be whole, or an arc: just the caller and the
	// callee. One of a single frame has an unknown caller.
	uint32_t arcs;
};

#define TIME_UNKNOWN UINT64_MAX

struct row {
	// Since the start of the run.
	uint64_t time_ns;
	// Never the empty stack.
	uint32_t stack;
	uint32_t context;

	// Not part of the key.
	struct cost cost;
};

// How much a command needs, which follows from its query (analysis/query.h).
// Readers and the symbolizer may leave out the rest, to save its cost.
struct detail {
	// Callers as well as the leaf. Counted calls always keep their last.
	bool stacks;
	// Which run a sample came from, and which an arc came from.
	bool runs, runs_of_arcs;
	// Timestamps, rounded down to a multiple of this; zero for none.
	uint64_t time_step_ns;
	// Threads and processes need not be told apart, except in EVENT_WALL.
	bool merges_threads;
	// It is written as a stream, so each input's names stay its own.
	bool is_stream;
	// The bounds of totals, for which it matters which functions jump.
	bool bounds;

	// Files and lines, each function's object, each instruction's address,
	// and the package that a stripped binary came from.
	bool lines, objects, addresses, packages;
	// Inlined functions become frames; this needs `lines`.
	bool inlines;
	// Without `inlines`: code that was inlined from the system's headers
	// gets the line that calls it.
	bool own_lines;
	// The same for all inlined code, so that a function has one file.
	bool outer_lines;
	// Lines are needed only where samples fell, and not for callers.
	bool only_sampled_lines;
	// Neither they nor inlined frames are needed in the system's libraries,
	// whose debug files are slow to decompress.
	bool skips_system_lines;
	// Every function of a gmon.out's program gets a location at its start.
	bool all_functions;
	// Code without a symbol need not be split into functions.
	bool merges_unnamed;
};

typedef TABLE(struct row) row_table;

struct profile {
	struct detail detail;
	struct strings strings;
	TABLE(struct module) modules;
	TABLE(struct function) functions;
	TABLE(struct frame) frames;
	TABLE(struct location) locations;
	TABLE(struct stack) stacks;
	TABLE(struct event) events;
	TABLE(struct label_set) label_sets;
	TABLE(struct context) contexts;
	VEC(struct run) runs;
	// Rows of one key are merged to save memory, but not always.
	row_table rows;
	// Empty unless sources were sought. It has no entry for "none".
	TABLE(struct source_file) sources;

	// What was done to select these rows, in the user's words, for
	// headings; zero if nothing.
	str_id selection;
	// The rows are a critical path, on which threads take turns.
	bool is_critical_path;
	// The sum of all that was added. While it fits in 63 bits no sum of
	// rows can overflow; see profile_check.
	struct cost total;
	// For each string, how many runs have it as their name.
	u32_vec run_name_uses;
	// While an input is read, its bytes so far bound the stacks that it may
	// add. Past that none is added, and profile_check fails.
	struct stack_limit {
		const _Atomic uint64_t *input_bytes;
		size_t stacks_before;
		bool is_passed;
	} stack_limit;
};

// Every table but the rows.
#define PROFILE_TABLES(X) \
	X(modules);       \
	X(functions);     \
	X(frames);        \
	X(locations);     \
	X(stacks);        \
	X(events);        \
	X(label_sets);    \
	X(contexts);      \
	X(sources)

// STATE_NONE and UNWIND_NONE have no names. A cut with a cause is "cut:CAUSE".
extern const char *const state_names[STATE_COUNT];
extern const char *const unwind_names[UNWIND_COUNT];

struct profile *profile_new(struct detail detail);
void profile_free(struct profile *prof);
DEFINE_AUTO(struct profile, profile_free)

static inline str_id profile_intern(struct profile *prof, struct span text)
{
	return strings_intern(&prof->strings, text);
}

static inline str_id profile_string(struct profile *prof, const char *text)
{
	return profile_intern(prof, span_of(text));
}

str_id profile_printf(struct profile *prof, const char *format, ...)
	PRINTF(2, 3);

// Both are good for the life of the profile.
static inline struct span profile_span(const struct profile *prof, str_id id)
{
	return strings_get(&prof->strings, id);
}

static inline const char *profile_text(const struct profile *prof, str_id id)
{
	return profile_span(prof, id).at;
}

// Each returns the index of the entry, which it adds if it is new.
uint32_t profile_module(struct profile *prof, const struct module *module);
uint32_t profile_function(struct profile *prof,
			  const struct function *function);
uint32_t profile_frame(struct profile *prof, const struct frame *frame);
uint32_t profile_location(struct profile *prof,
			  const struct location *location);
uint32_t profile_stack(struct profile *prof, uint32_t caller,
		       uint32_t location);
uint32_t profile_event(struct profile *prof, struct span name,
		       struct span unit);
uint32_t profile_context(struct profile *prof, const struct context *context);

// A native frame, with those that it was inlined into, as one of that kind. Any
// other stays as it is. profile_location does this for its module's kind.
uint32_t profile_frame_as(struct profile *prof, uint32_t frame,
			  enum frame_kind kind);
// The location of one instruction, still to be named.
uint32_t profile_point(struct profile *prof, uint32_t module, uint64_t addr);
// A location with a name and no address; `module` may be 0.
uint32_t profile_named(struct profile *prof, uint32_t module, uint32_t frame);
// The same for a frame that may be new, and for a function without lines.
uint32_t profile_locate_frame(struct profile *prof, uint32_t module,
			      const struct frame *frame);
uint32_t profile_locate_function(struct profile *prof, uint32_t module,
				 const struct function *function,
				 enum frame_kind kind);
// The same with the address that the input gave, by which the symbolizer can
// find lost callers. It then drops the address.
uint32_t profile_named_at(struct profile *prof, uint32_t module, uint32_t frame,
			  uint64_t addr);
// A frame in UNKNOWN_NAME; `module` may be 0.
uint32_t profile_unknown_frame(struct profile *prof, uint32_t module,
			       enum reason reason);
// The stack of a sample that came with none: one frame, for REASON_NO_STACK.
uint32_t profile_no_stack(struct profile *prof);
// The module of the addresses that no map covers.
uint32_t profile_unmapped(struct profile *prof);
// The name that a table shows for a module, such as "libc.so.6" or "[kernel]".
str_id profile_module_name(struct profile *prof, uint32_t module);
// What a thread or a process is called: "NAME:ID".
str_id profile_thread(struct profile *prof, struct span name, int64_t tid);
// The NAME of such a one.
struct span profile_thread_name(const struct profile *prof, str_id thread);

// Starts a new run, even if the name is in use.
uint32_t profile_add_run(struct profile *prof, const char *name,
			 const struct producer *producer);
// Whether any run has one of these bits of enum producer_trait.
bool profile_declares(const struct profile *prof, uint32_t traits);

// Over all runs.
uint64_t profile_sum_fact(const struct profile *prof, enum fact fact);

// What a context of that run's samples has as its `run`.
static inline uint32_t profile_kept_run(const struct profile *prof,
					uint32_t run)
{
	return prof->detail.runs ? run : 0;
}

static inline struct facts *profile_facts(struct profile *prof, uint32_t run)
{
	return &prof->runs.at[run].facts;
}

// Adds a cost to the row with that key, and returns the row's index. The time
// is dropped or rounded as the profile's detail says.
uint32_t profile_add(struct profile *prof, const struct row *row);

// Rows on their way into a profile, whose waits for memory then overlap. All
// zeros is empty.
struct row_batch {
	struct row rows[TABLE_BATCH];
	size_t len;
	// With their stacks and times, hardly two of them are the same.
	bool are_distinct;
};

// As profile_add, by the time that the batch is next flushed.
void profile_add_soon(struct profile *prof, struct row_batch *batch,
		      const struct row *row);
void profile_flush(struct profile *prof, struct row_batch *batch);

// A time as the profile keeps it.
static inline uint64_t profile_round_time(const struct profile *prof,
					  uint64_t time_ns)
{
	const uint64_t step_ns = prof->detail.time_step_ns;

	if (!step_ns || time_ns == TIME_UNKNOWN)
		return TIME_UNKNOWN;
	return time_ns - time_ns % step_ns;
}

static inline void cost_add(struct cost *sum, const struct cost *cost)
{
	sum->samples = add_saturating(sum->samples, cost->samples);
	sum->weight = add_saturating(sum->weight, cost->weight);
	sum->calls = add_saturating(sum->calls, cost->calls);
	sum->squares += cost->squares;
	sum->longest_ns = MAX(sum->longest_ns, cost->longest_ns);
}

// What `squares` is if the samples weigh the same.
static inline double cost_even_squares(const struct cost *cost)
{
	const double weight = (double)cost->weight;

	return cost->samples ? weight * weight / (double)cost->samples : 0;
}

// Its `squares`, or the most that one sample of that weight could have. A wait
// for a CPU whose stack is guessed tells less than a sample does.
static inline double cost_possible_squares(const struct cost *cost,
					   const struct context *context)
{
	const double weight = (double)cost->weight;
	const double most = context->state == STATE_RUNNABLE ? 4 : 1;

	return cost->samples ? MIN(cost->squares, most * weight * weight) : 0;
}

// Kish's number: how many samples of equal weight would tell as much.
static inline double cost_effective_samples(const struct cost *cost)
{
	const double weight = (double)cost->weight;

	return cost->squares > 0 ? MIN(weight * weight / cost->squares,
				       (double)cost->samples)
				 : (double)cost->samples;
}

// Whether it has counted calls, or nothing but an inclusive weight.
static inline bool cost_is_of_calls(const struct cost *cost)
{
	return cost->calls ||
	       (!cost->samples && !cost->weight && cost->inclusive > 0);
}

// Takes a part out of a sum.
static inline void cost_subtract(struct cost *sum, const struct cost *part)
{
	sum->samples -= part->samples;
	sum->weight -= part->weight;
	sum->calls -= part->calls;
	sum->squares -= part->squares;
}

// Adds a cost to a row whose index is known.
static inline void profile_add_to(struct profile *prof, uint32_t row,
				  const struct cost *cost)
{
	struct cost whole = *cost;

	if (whole.squares <= 0)
		whole.squares = cost_even_squares(cost);
	cost_add(&prof->rows.at[row].cost, &whole);
	cost_add(&prof->total, &whole);
}

// Adds a row that is unlikely to be there, without a search. Its time is kept.
static inline void profile_append(struct profile *prof, const struct row *row)
{
	vec_push(&prof->rows, (struct row){ .time_ns = row->time_ns,
					    .stack = row->stack,
					    .context = row->context });
	profile_add_to(prof, (uint32_t)prof->rows.len - 1, &row->cost);
}

// Takes all rows out, for a step of loading that adds them back changed. The
// caller clears the table. A loaded profile has views instead: model/view.h.
row_table profile_take_rows(struct profile *prof);
// Ends a step of loading that changed rows in place.
static inline void profile_rows_changed(struct profile *prof)
{
	table_drop_index(&prof->rows);
}

// Fails if the totals have outgrown 63 bits. Called after each input.
MUST_CHECK struct error *profile_check(const struct profile *prof);

static inline const struct context *row_context(const struct profile *prof,
						const struct row *row)
{
	return &prof->contexts.at[row->context];
}

static inline const struct location *stack_location(const struct profile *prof,
						    uint32_t stack)
{
	return &prof->locations.at[prof->stacks.at[stack].location];
}

// The innermost frame of a stack's leaf.
static inline const struct frame *stack_frame(const struct profile *prof,
					      uint32_t stack)
{
	return &prof->frames.at[stack_location(prof, stack)->frame];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator
// Each declares `index`, which goes from a frame through those that it was
// inlined into, or from a stack through its callers.
#define frame_each(index, prof, innermost)        \
	for (uint32_t index = (innermost); index; \
	     index = (prof)->frames.at[index].outer)
#define stack_each(index, prof, leaf)        \
	for (uint32_t index = (leaf); index; \
	     index = (prof)->stacks.at[index].caller)
// NOLINTEND(bugprone-macro-parentheses)

// The frame that this one was inlined into, at any depth; or else itself.
static inline uint32_t outermost_frame(const struct profile *prof,
				       uint32_t frame)
{
	while (prof->frames.at[frame].outer)
		frame = prof->frames.at[frame].outer;
	return frame;
}

// The function whose code holds a location, not one that was inlined there.
static inline uint32_t outermost_function(const struct profile *prof,
					  const struct location *location)
{
	return prof->frames.at[outermost_frame(prof, location->frame)].function;
}

static inline const char *function_name(const struct profile *prof,
					uint32_t function)
{
	return profile_text(prof, prof->functions.at[function].name);
}

// Its module's short name.
static inline const char *function_module(const struct profile *prof,
					  uint32_t function)
{
	return profile_text(prof, prof->functions.at[function].module);
}

static inline const char *frame_name(const struct profile *prof, uint32_t frame)
{
	return function_name(prof, prof->frames.at[frame].function);
}

static inline str_id frame_symbol(const struct profile *prof,
				  const struct frame *frame)
{
	return frame->symbol ? frame->symbol
			     : prof->functions.at[frame->function].name;
}

// What is known of the file that frames name so; null if it was not sought.
const struct source_file *profile_source(const struct profile *prof,
					 str_id path);

static inline const char *event_name(const struct profile *prof, uint32_t event)
{
	return profile_text(prof, prof->events.at[event].name);
}

static inline const char *event_unit(const struct profile *prof, uint32_t event)
{
	return profile_text(prof, prof->events.at[event].unit);
}

bool event_is_clock(const struct profile *prof, uint32_t event);
bool event_is_wall(const struct profile *prof, uint32_t event);
