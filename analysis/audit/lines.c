// Whether time can be shown beside the source text.
#include "analysis/audit/rules.h"
#include "model/own_code.h"

// A runtime's map names only the function that a piece of code was compiled
// for.
static void check_jit_inlines(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint64_t weight = 0;

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct location *location = &prof->locations.at[i];
		const struct frame *frame = &prof->frames.at[location->frame];

		if (prof->modules.at[location->module].kind == MODULE_JIT &&
		    frame->kind == FRAME_GENERATED && !frame->reason)
			weight += survey->by_location[i].weight;
	}
	if (weight &&
	    (double)weight >= NOTABLE_SHARE * (double)survey->running.weight)
		REPORT(survey, JIT_INLINES,
		       .extent.share = survey_share(survey, weight));
}

void check_no_line_info(const struct survey *survey)
{
	check_jit_inlines(survey);
	for (size_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];
		const double share =
			survey_share(survey, survey->by_module[i].weight);

		if (module_has(module, TRAIT_NO_INLINES) &&
		    share >= NOTABLE_SHARE)
			REPORT(survey, NO_INLINES, .extent.share = share,
			       .name = module_label(survey, module));
		if (!module_has(module, TRAIT_NO_LINES) ||
		    module_is_kernel(module) || module->kind == MODULE_VDSO ||
		    (share < NOTABLE_SHARE && !module_is_gmon(module)))
			continue;
		report(survey,
		       module_is_installed(survey, module)
			       ? SAY_NO_LINES_INSTALLED
			       : SAY_NO_LINES,
		       FIGURES(.extent.share = share,
			       .name = module_label(survey, module)));
	}
}

// The source files of one status that hold samples.
struct source_sum {
	size_t count;
	uint64_t weight, most_weight;
	const struct source_file *heaviest;
};

static struct source_sum sources_that_are(const struct survey *survey,
					  const uint64_t *weight_by_path,
					  enum source_status status)
{
	struct source_sum found = { 0 };

	vec_each (source, &survey->prof->sources) {
		const uint64_t weight = weight_by_path[source->path];

		// Nobody expects the system's own sources to be at hand, and
		// "<string>" or "<eval>" was never a file.
		if (source->status != status || !weight ||
		    *survey_text(survey, source->path) == '<' ||
		    runtime_is_system_source(survey_text(survey, source->path)))
			continue;
		found.count++;
		found.weight += weight;
		if (weight > found.most_weight) {
			found.most_weight = weight;
			found.heaviest = source;
		}
	}
	return found;
}

static void report_sources(const struct survey *survey,
			   const struct source_sum *sources)
{
	const double share = survey_share(survey, sources->weight);

	if (!sources->heaviest || share < NOTABLE_SHARE)
		return;

	const bool is_missing = sources->heaviest->status == SOURCE_MISSING;

	report(survey, is_missing ? SAY_SOURCE_MISSING : SAY_SOURCE_CHANGED,
	       FIGURES(.extent.share = share, .count = sources->count,
		       .other_count = sources->count - 1,
		       .name = survey_text(
			       survey, is_missing ? sources->heaviest->path
						  : sources->heaviest->found)));
}

static void check_sources(const struct survey *survey,
			  enum source_status status)
{
	const struct profile *prof = survey->prof;
	bool has_any = false;

	vec_each (source, &prof->sources)
		has_any |= source->status == status;
	if (!has_any)
		return;

	AUTO_FREE uint64_t *weights =
		xcalloc(prof->functions.len, sizeof(*weights));
	AUTO_FREE bool *is_installed = xcalloc(prof->modules.len, sizeof(bool));

	for (size_t i = 0; i < prof->functions.len; i++)
		weights[i] = survey->by_function[i].weight;
	for (size_t i = 0; i < prof->modules.len; i++)
		is_installed[i] =
			module_is_installed(survey, &prof->modules.at[i]);

	AUTO_FREE uint8_t *kinds = code_kinds_of(prof, weights);
	AUTO_FREE uint64_t *weight_by_path =
		xcalloc(strings_count(&prof->strings), sizeof(uint64_t));

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct location *location = &prof->locations.at[i];

		if (survey->by_location[i].weight &&
		    !is_installed[location->module] &&
		    frame_code_kind(prof, kinds, location->frame) == CODE_OWN)
			weight_by_path[prof->frames.at[location->frame].file] +=
				survey->by_location[i].weight;
	}

	const struct source_sum sources =
		sources_that_are(survey, weight_by_path, status);

	report_sources(survey, &sources);
}

void check_source_missing(const struct survey *survey)
{
	check_sources(survey, SOURCE_MISSING);
}

void check_source_changed(const struct survey *survey)
{
	check_sources(survey, SOURCE_CHANGED);
}
