// CPU time that is really waiting: OpenMP's and MPI's runtimes spin.
#include "analysis/audit/rules.h"

static const struct spinner {
	enum runtime_role role;
	enum statement_id id;
} spinners[] = {
	{ ROLE_OPENMP_SPIN, SAY_OPENMP_SPINS },
	{ ROLE_MPI_SPIN, SAY_MPI_SPINS },
};

// The same functions hold a thread that has gone to sleep in them.
static uint64_t spinning_weight(const struct survey *survey,
				enum runtime_role role)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE bool *spins = xcalloc(prof->functions.len, sizeof(*spins));
	struct weight_sum sum = { 0 };
	bool any = false;

	for (uint32_t i = 1; i < prof->functions.len; i++)
		any |= spins[i] =
			survey->by_function[i].weight &&
			runtime_has_role(span_of(function_name(prof, i)), role);
	if (!any)
		return 0;
	vec_each (row, &prof->rows)
		if (spins[stack_frame(prof, row->stack)->function] &&
		    survey_takes(survey, row))
			survey_add_weight(survey, row, &sum);
	return sum.running;
}

void check_spinning(const struct survey *survey)
{
	for (size_t i = 0; i < ARRAY_LEN(spinners); i++) {
		const struct spinner *spinner = &spinners[i];
		const double share =
			(double)spinning_weight(survey, spinner->role) /
			(double)MAX(survey->running.weight, 1U);

		if (share >= NOTABLE_SHARE)
			report(survey, spinner->id,
			       FIGURES(.extent.share = share,
				       .where = survey->prof->runs.len > 2
							? "run"
							: "thread"));
	}
}
