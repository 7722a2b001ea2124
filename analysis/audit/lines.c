// Whether time can be shown beside the source text.
#include "analysis/audit/rules.h"

void check_no_line_info(const struct survey *survey)
{
	for (size_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];
		const double share =
			survey_share(survey, survey->by_module[i].weight);

		if (!module_has(module, TRAIT_NO_LINES) ||
		    module_is_kernel(module) || module->kind == MODULE_VDSO ||
		    (share < NOTABLE_SHARE && !module_is_gmon(module)))
			continue;
		finding_fix(report_note(survey, 100 * share,
					"%s has no line information, so its "
					"time cannot be shown by source line.",
					module_label(survey, module)),
			    module_is_installed(survey, module)
				    ? "Install its debug package."
				    : "Build it with -g, which does not slow "
				      "it down.");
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

		// Nobody expects the system's own sources to be at hand.
		if (source->status != status || !weight ||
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
	struct finding *found = report_note(
		survey, (double)sources->count,
		is_missing ? "The source file %s was not found."
			   : "The source file %s is newer than the binary, so "
			     "its lines may have moved.",
		survey_text(survey, is_missing ? sources->heaviest->path
					       : sources->heaviest->found));

	if (sources->count > 1)
		finding_explain(found, "The same goes for %s.",
				COUNT(sources->count - 1, "other file"));
	finding_explain(found,
			"That touches %s of the profile, and only where "
			"`annotate` shows source text: all numbers stand.",
			PERCENT(share));
	finding_fix(found, "Say where the sources of that build are");
	finding_command(found, "profkit annotate --source-path FOLDER %s",
			survey->inputs);
}

static void check_sources(const struct survey *survey,
			  enum source_status status)
{
	const struct profile *prof = survey->prof;

	if (!prof->sources.len)
		return;

	AUTO_FREE uint64_t *weight_by_path =
		xcalloc(strings_count(&prof->strings), sizeof(uint64_t));

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct location *location = &prof->locations.at[i];

		if (survey->by_location[i].weight &&
		    !module_is_installed(survey,
					 &prof->modules.at[location->module]))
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
