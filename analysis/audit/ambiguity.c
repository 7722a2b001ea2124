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

// A system's library that the program does not link with is mostly one that was
// preloaded, such as an allocator.
static void check_plugins(const struct survey *survey)
{
	uint64_t weight = 0;
	uint32_t heaviest = 0;

	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];
		const uint64_t own = survey->by_module[i].weight;

		if (!module_has(module, TRAIT_PLUGIN) ||
		    module_is_installed(survey, module))
			continue;
		weight += own;
		if (!heaviest || own > survey->by_module[heaviest].weight)
			heaviest = i;
	}
	if (survey_share(survey, weight) >= NOTABLE_SHARE)
		REPORT(survey, LIBRARY_MAY_BE_REPLACED,
		       .extent.share = survey_share(
			       survey, survey->by_module[heaviest].weight),
		       .name = module_label(
			       survey, &survey->prof->modules.at[heaviest]));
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

	const struct frame *frame =
		&prof->frames.at[heaviest ? heaviest->frame : 0];

	if (heaviest &&
	    !strcmp(survey_text(survey, frame->other_names), UNLOADED_NAME)) {
		REPORT(survey, LIBRARY_REPLACED,
		       .extent = survey_extent(survey, weight),
		       .name = module_label(
			       survey, &prof->modules.at[heaviest->module]));
		return;
	}
	check_plugins(survey);
	if (!heaviest)
		return;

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
