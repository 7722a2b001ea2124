// What the rules share: the profile summed in one pass, and the way to report.
#pragma once

#include <math.h>

#include "analysis/audit/audit.h"
#include "analysis/audit/words.h"

#define NO_VALUE ((double)NAN)
// From this share, what is missing about some code is worth telling.
#define NOTABLE_SHARE 0.05

// Fewer samples than this say nothing of a run.
enum {
	MEANINGFUL_SAMPLES = 10
};

// The code without a name, for one reason in one module.
struct unnamed {
	enum reason reason;
	// Only for REASON_NO_STACK, whose cause depends on it.
	enum state state;
	// The module's short name.
	str_id name;

	// Not part of the key: the first module of that name, and the weight.
	uint32_t module;
	uint64_t weight;
};

// All sums are of the event on show.
struct survey {
	const struct audit_request *request;
	const struct profile *prof;
	struct audit *audit;
	// What stands for the files in a fix's command.
	const char *inputs;

	struct cost total;
	bool is_clock, is_wall, uncounted, has_arcs;
	// The cost of the rows that are not waiting.
	struct cost running;
	uint64_t weight_by_unwind[UNWIND_COUNT];
	// Self cost. Calls count for the callee.
	struct cost *by_location, *by_function, *by_module;
	TABLE(struct unnamed) unnamed;
	// Indexed by event: the samples, or 1 for rows that are not counted.
	uint64_t *samples_by_event;

	// The runs that hold the event, as far as the detail tells, and a bit
	// for each of their formats.
	u32_vec runs;
	uint32_t formats;
};

void survey_init(struct survey *survey, const struct audit_request *request,
		 struct audit *audit);
void survey_clear(struct survey *survey);

// From 0 to 1; 0 if the event has no weight.
double survey_share(const struct survey *survey, uint64_t weight);
// Whether a row holds samples of the event.
bool survey_takes(const struct survey *survey, const struct row *row);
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
// The weight of the functions of these names, whatever underscores and dots
// lead them, and the heaviest of them. The list ends with a null.
uint64_t survey_weight_in(const struct survey *survey, const char *const *names,
			  uint32_t *heaviest_out);
// Replaces the vector's contents with the heaviest named functions, in order.
void survey_top(const struct survey *survey, size_t most, u32_vec *top_out);

static inline bool survey_has(const struct survey *survey, enum format format)
{
	return survey->formats >> format & 1;
}

// Whether it comes from a program built with -pg.
static inline bool survey_is_gprof(const struct survey *survey)
{
	return survey_has(survey, FORMAT_GMON) ||
	       survey_has(survey, FORMAT_GPROF);
}

static inline bool run_is_gprof(const struct run *run)
{
	return run->format == FORMAT_GMON || run->format == FORMAT_GPROF;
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

// What a message calls a module.
const char *module_label(const struct survey *survey,
			 const struct module *module);

// Adds a finding with its headline, a whole sentence. The pointer is good until
// the next one is added.
struct finding *audit_report(struct audit *audit, enum audit_code code,
			     enum severity severity, double value,
			     const char *format, ...) PRINTF(5, 6);
// Adds sentences to the message.
void finding_explain(struct finding *finding, const char *format, ...)
	PRINTF(2, 3);
void finding_fix(struct finding *finding, const char *format, ...) PRINTF(2, 3);
void audit_skip(struct audit *audit, enum audit_code code, const char *why,
		const char *fix);
bool audit_alarms_of(const struct audit *audit, enum audit_code code);

// Fills in what is known of the budget, before any rule runs.
void audit_budget(struct survey *survey);

// The families of rules. Later ones may look at what earlier ones found.
void audit_resolution(struct survey *survey);
void audit_runs(struct survey *survey);
void audit_duplicates(struct survey *survey);
void audit_losses(struct survey *survey);
void audit_totals(struct survey *survey);
void audit_naming(struct survey *survey);
void audit_lines(struct survey *survey);
void audit_distortions(struct survey *survey);
void audit_callers(struct survey *survey);

// Explains a finding by FACT_PROC_REFUSED, and gives the fix for that.
void finding_blame_proc(struct finding *found);
