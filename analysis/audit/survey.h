// What the rules share: the profile, summed in one pass.
#pragma once

#include <math.h>

#include "analysis/audit/audit.h"
#include "analysis/events.h"
#include "model/runtime.h"

// From this share, what is missing about some code is worth telling.
#define NOTABLE_SHARE 0.05

// A rate that the kernel allows and keeps, out of step with its tick.
#define SAFE_RATE_HZ 997

enum {
	// Fewer samples than this say nothing of a run.
	MEANINGFUL_SAMPLES = 10,
	// Fewer than this say little of shares.
	ENOUGH_SAMPLES = 100,
};

// The weight of some rows, and of those among them that are not waiting.
struct weight_sum {
	uint64_t all, running;
};

// The code without a name, for one reason in one module.
struct unnamed {
	enum reason reason;
	// Only for REASON_NO_STACK, whose cause depends on it.
	enum state state;
	// The module's short name.
	str_id name;
	// The function, if it is a profiler's mark for samples that it lost.
	uint32_t mark;

	// Not part of the key: the first module of that name, and the weight.
	uint32_t module;
	struct weight_sum weight;
};

// All sums are of the event on show.
struct survey {
	const struct audit_request *request;
	const struct profile *prof;
	struct audit *audit;
	// The rule that is running.
	enum audit_code code;

	// Null unless mcount counted calls, and notes are wanted.
	const struct callgraph *calls;

	struct cost total;
	enum measure measure;
	enum event_method method;
	// Its running rows are seconds of CPU time; it has each thread's
	// states.
	bool is_clock, is_wall;
	// The period that all its running samples claim, or zero.
	uint64_t stated_period;
	bool uncounted, has_arcs, has_stacks;
	// The cost of the rows that are not waiting.
	struct cost running;
	struct weight_sum weight_by_unwind[UNWIND_COUNT];
	// Self cost. Calls count for the callee.
	struct cost *by_location, *by_function, *by_module;
	uint64_t *running_by_module;
	TABLE(struct unnamed) unnamed;
	// Indexed by event: the samples, or 1 for rows that are not counted.
	uint64_t *samples_by_event;

	// The runs that hold the event, as far as the detail tells, and the
	// traits that any of them declares, and that all do.
	u32_vec runs;
	uint32_t traits, shared_traits;
};

void survey_init(struct survey *survey, const struct audit_request *request,
		 struct audit *audit);
void survey_clear(struct survey *survey);

// From 0 to 1; 0 if the event has no weight.
double survey_share(const struct survey *survey, uint64_t weight);
// Whether a row holds samples of the event.
static inline bool survey_takes(const struct survey *survey,
				const struct row *row)
{
	return row_is_sample_of(survey->prof, row, survey->request->event);
}

void survey_add_weight(const struct survey *survey, const struct row *row,
		       struct weight_sum *sum);
// The sum of a fact over the event's runs, and how many of them know it.
uint64_t survey_fact(const struct survey *survey, enum fact fact,
		     size_t *knowing_out);
// The first run of any event for which the fact is above zero, or null, and
// how many there are.
const struct run *survey_run_with(const struct survey *survey, enum fact fact,
				  size_t *count_out);
// The mean time that a running sample stands for; 0 if it is not known.
double survey_period_ns(const struct survey *survey);
// Whether `filter`, awk or the like changed the event's rows.
bool survey_is_reshaped(const struct survey *survey);
// Whether the binary of a gmon.out has the trait.
bool survey_program_has(const struct survey *survey, enum trait trait);
// Whether a gmon.out counts calls of code outside its program.
bool survey_calls_library(const struct survey *survey);
// The weight of the runtime's functions with that role, and the heaviest.
uint64_t survey_weight_in(const struct survey *survey, enum runtime_role role,
			  uint32_t *heaviest_out);
// Replaces the vector's contents with the heaviest named functions, in order.
void survey_top(const struct survey *survey, size_t most, u32_vec *top_out);

static inline bool survey_has(const struct survey *survey, uint32_t traits)
{
	return survey->traits & traits;
}

// Whether the recorder measured such time on a CPU, or waiting for one, and had
// no sample of it.
static inline bool survey_is_unplaced(const struct survey *survey,
				      const struct unnamed *unnamed)
{
	return survey_has(survey, MEASURES_THREADS) &&
	       unnamed->reason == REASON_NO_STACK &&
	       unnamed->state != STATE_BLOCKED;
}

// Whether its owner can be expected to have `profkit record` and perf.
bool survey_is_from_linux(const struct survey *survey);

static inline const char *survey_function(const struct survey *survey,
					  uint32_t function)
{
	return function_name(survey->prof, function);
}

static inline const char *run_name(const struct survey *survey,
				   const struct run *run)
{
	return profile_text(survey->prof, run->name);
}

static inline const char *survey_text(const struct survey *survey, str_id id)
{
	return profile_text(survey->prof, id);
}

// Whether a module came with the system or from a package, not from the user's
// own build.
bool module_is_installed(const struct survey *survey,
			 const struct module *module);
// What a message calls a module.
const char *module_label(const struct survey *survey,
			 const struct module *module);
