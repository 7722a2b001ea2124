// Hot code that has several names, of which a table shows one.
#include "analysis/audit/advice.h"

enum {
	LISTED_NAMES = 3,
};

static void list_other_names(const struct survey *survey,
			     const struct frame *frame, struct buffer *out)
{
	const char *names = survey_text(survey, frame->other_names);

	for (size_t i = 0; *names && i < LISTED_NAMES; i++) {
		const size_t len = strcspn(names, "\n");

		buffer_printf(out, "%s%.*s", i ? " or " : "",
			      (int)MIN(len, NAME_BYTES), names);
		names += len + (names[len] != '\0');
	}
	if (*names)
		buffer_puts(out, " or more");
}

static void advise_on_names(const struct survey *survey, struct finding *found,
			    uint32_t module)
{
	if (survey->prof->modules.at[module].kind == MODULE_JIT) {
		finding_explain(found,
				"The runtime's map gives one address several "
				"names, and does not say which held when.");
		finding_fix(found,
			    "Have the runtime write a jitdump, which has times "
			    "(node --perf-prof), and record with");
		finding_command(found, "perf record -k mono PROGRAM");
	} else {
		finding_explain(found,
				"Their code is the same, so the compiler or "
				"the linker kept one copy. The row is their "
				"sum; its callers tell which was meant.");
		finding_fix(
			found,
			"Link with -Wl,--icf=none and compile with "
			"-fno-ipa-icf (Rust: -Z merge-functions=disabled).");
	}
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
	const struct extent extent = survey_extent(survey, weight);
	SCOPED(buffer_clear) struct buffer others = { 0 };

	list_other_names(survey, frame, &others);
	advise_on_names(
		survey,
		report_doubt(
			survey, DOUBT_AMBIGUOUS, extent,
			"%s of the profile is in code with several names: " NAME
			" may as well be %s.",
			PERCENT(extent.share),
			function_name(prof, outermost_function(prof, heaviest)),
			buffer_text(&others)),
		heaviest->module);
}
