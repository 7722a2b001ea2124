// Rows that look like functions, but stand for code that has no name.
#include "analysis/audit/rules.h"
#include "model/text_frames.h"

static void check_time_in_c(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, ROLE_STANDS_FOR_C, &function));

	if (share > 0)
		REPORT(survey, STANDS_FOR_C, .extent.share = share,
		       .function = survey_function(survey, function));
}

static void check_placeholder_names(const struct survey *survey)
{
	uint64_t weight = 0, in_engine = 0;
	uint32_t heaviest = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const struct span name =
			span_of(function_name(survey->prof, i));
		const uint64_t own = survey->by_function[i].weight;

		// The recorder has one function for the kernel by design.
		if (!own || span_is(name, UNKNOWN_NAME) ||
		    span_is(name, KERNEL_NAME) || span_is(name, HIDDEN_NAME) ||
		    !name_is_placeholder(name) || name_marks_loss(name))
			continue;
		if (span_is(name, V8_ENGINE_NAME)) {
			in_engine += own;
			continue;
		}
		weight += own;
		if (own > survey->by_function[heaviest].weight)
			heaviest = i;
	}
	if (in_engine)
		REPORT(survey, IN_ENGINE,
		       .extent.share = survey_share(survey, in_engine));
	if (weight)
		REPORT(survey, PLACEHOLDERS,
		       .extent.share = survey_share(survey, weight),
		       .function = survey_function(survey, heaviest));
}

void check_placeholders(const struct survey *survey)
{
	if (!survey_has(survey, NAMES_PLACEHOLDERS))
		return;
	if (survey_has(survey, BY_SIGNAL))
		check_time_in_c(survey);
	check_placeholder_names(survey);
}
