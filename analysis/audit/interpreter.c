// A profile of a script that shows only the functions of its runtime.
#include <fnmatch.h>

#include "analysis/audit/rules.h"
#include "model/scripts.h"

// With less, the runtime is only a helper of the program.
#define LEAST_SHARE 0.25

// It cannot name its functions for a recorder.
static bool is_old_python(const char *name)
{
	return !fnmatch("?(lib)python@(2*|3.@([0-9]|1[01])?([!0-9]*))", name,
			FNM_EXTMATCH);
}

// By module, whether it is a runtime whose scripts have no names; null if none
// is. The caller frees it.
static bool *find_runtimes(const struct profile *prof)
{
	bool *is_runtime = NULL;

	for (uint32_t i = 1; i < prof->modules.len; i++) {
		const char *path = profile_text(prof, prof->modules.at[i].path);

		if (!language_of_module(path) ||
		    (!is_old_python(path_base(path)) &&
		     profile_has_scripts(prof)))
			continue;
		is_runtime =
			is_runtime ?: xcalloc(prof->modules.len, sizeof(bool));
		is_runtime[i] = true;
	}
	return is_runtime;
}

void check_interpreter(const struct survey *survey)
{
	static const char *const names[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = "Python",
		[LANGUAGE_NODE] = "Node.js",
		[LANGUAGE_JAVA] = "Java",
		[LANGUAGE_DOTNET] = ".NET",
	};
	const struct profile *prof = survey->prof;
	AUTO_FREE bool *is_runtime = find_runtimes(prof);

	if (!is_runtime)
		return;

	AUTO_FREE uint32_t *runtime_of =
		xcalloc(prof->stacks.len, sizeof(uint32_t));
	AUTO_FREE struct weight_sum *weights =
		xcalloc(prof->modules.len, sizeof(*weights));
	struct weight_sum weight = { 0 };
	uint32_t heaviest = 0;

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t module = stack_location(prof, i)->module;
		const char *name =
			function_name(prof, stack_frame(prof, i)->function);

		runtime_of[i] =
			is_runtime[module] && strcmp(name, RUNTIME_NAME) != 0
				? module
				: runtime_of[prof->stacks.at[i].caller];
	}
	vec_each (row, &prof->rows) {
		const uint32_t module = runtime_of[row->stack];

		if (!module || !survey_takes(survey, row))
			continue;
		survey_add_weight(survey, row, &weight);
		survey_add_weight(survey, row, &weights[module]);
		if (weights[module].all > weights[heaviest].all)
			heaviest = module;
	}

	const struct extent extent = survey_extent(survey, weight);
	const char *path = profile_text(prof, prof->modules.at[heaviest].path);

	if (MAX(extent.share, extent.running) >= LEAST_SHARE)
		report(survey,
		       is_old_python(path_base(path)) ? SAY_IN_OLD_PYTHON
						      : SAY_IN_RUNTIME,
		       FIGURES(.name = names[language_of_module(path)]));
}
