// Rows that look like functions, but stand for code that has no name.
#include "analysis/audit/advice.h"
#include "model/text_frames.h"

static void check_time_in_c(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_STANDS_FOR_C, &function));

	if (share <= 0)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_UNNAMED, SHARE(share),
		"%s of the profile is in " NAME
		", which stands for C code or system calls that Go's profiler "
		"cannot see into.",
		PERCENT(share), FUNCTION(survey->prof, function));

	finding_explain(found, "Its callers' totals stand.");
	advise_recording(survey, found, "See that code's own functions");
}

static void check_placeholders(const struct survey *survey)
{
	uint64_t weight = 0;
	uint32_t heaviest = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const struct span name =
			span_of(function_name(survey->prof, i));
		const uint64_t own = survey->by_function[i].weight;

		if (!own || span_is(name, UNKNOWN_NAME) ||
		    !name_is_placeholder(name))
			continue;
		weight += own;
		if (own > survey->by_function[heaviest].weight)
			heaviest = i;
	}
	if (!weight)
		return;

	const double share = survey_share(survey, weight);

	advise_on_writer(report_doubt(
		survey, DOUBT_UNNAMED, SHARE(share),
		"%s of the profile is in rows such as " NAME
		", which stand for code that the file's writer could not name.",
		PERCENT(share), FUNCTION(survey->prof, heaviest)));
}

void check_stand_ins(const struct survey *survey)
{
	if ((survey_has(survey, BY_SIGNAL) &&
	     survey_has(survey, NAMES_PLACEHOLDERS)))
		check_time_in_c(survey);
	if ((survey_has(survey, BY_SIGNAL) &&
	     survey_has(survey, NAMES_PLACEHOLDERS)) ||
	    survey_has(survey, NAMES_PROCESS_AS_FRAME))
		check_placeholders(survey);
}
