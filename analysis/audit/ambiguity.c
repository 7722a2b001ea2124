// Hot code that has several names, of which a table shows one.
#include "analysis/audit/rules.h"
#include "base/buffer.h"

enum {
	LISTED_NAMES = 3,
};

// Returns how many did not fit.
static size_t list_other_names(struct span names, struct buffer *out)
{
	for (size_t i = 0; names.len && i < LISTED_NAMES; i++) {
		const struct span name = span_first(span_cut(&names, '\n'), 80);

		buffer_printf(out, "%s%.*s", i ? " or " : "", SPAN_ARG(name));
	}
	return names.len ? span_count(names, '\n') + 1 : 0;
}

void check_ambiguous_names(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE uint64_t *by_function =
		xcalloc(prof->functions.len, sizeof(uint64_t));
	const struct location *heaviest = NULL;
	struct weight_sum weight = { 0 };
	uint64_t most = 0;

	vec_each (row, &prof->rows) {
		const struct frame *frame = stack_frame(prof, row->stack);

		if (!frame->other_names || !survey_takes(survey, row))
			continue;
		survey_add_weight(survey, row, &weight);
		by_function[frame->function] += row->cost.weight;
		if (by_function[frame->function] > most) {
			most = by_function[frame->function];
			heaviest = stack_location(prof, row->stack);
		}
	}
	if (!heaviest)
		return;

	const struct frame *frame = &prof->frames.at[heaviest->frame];
	SCOPED(buffer_clear) struct buffer others = { 0 };
	const size_t more = list_other_names(
		span_of(survey_text(survey, frame->other_names)), &others);

	report(survey,
	       prof->modules.at[heaviest->module].kind == MODULE_JIT
		       ? SAY_REUSED_ADDRESS
		       : SAY_MERGED_FUNCTIONS,
	       FIGURES(.extent = survey_extent(survey, weight),
		       .function = survey_function(
			       survey, outermost_function(prof, heaviest)),
		       .name = buffer_text(&others), .count = more));
}
