// Whether the names come from the files that ran.
#include "analysis/audit/rules.h"

bool module_mismatches(const struct survey *survey, const struct module *module)
{
	if (module->status < BINARY_MISMATCH || module->status > BINARY_FORCED)
		return false;
	// Nobody expects another machine's system to be this one's.
	return module->status == BINARY_FORCED ||
	       !module_is_installed(survey, module) ||
	       !survey_fact(survey, FACT_OTHER_MACHINE, NULL);
}

const char *module_known_id(const struct survey *survey,
			    const struct module *module)
{
	return survey_text(survey,
			   module_build_id(module) ?: module->binary_id);
}

void advise_on_binary(const struct survey *survey, struct finding *found,
		      const struct module *module)
{
	if (module_is_gmon(module)) {
		ADD(found, NAME_THE_BUILD);
	} else if (module_is_kernel(module)) {
		ADD(found, GIVE_KALLSYMS);
	} else if (!module_is_installed(survey, module)) {
		ADD(found, GIVE_SYMBOL_PATH,
		    .name = survey_text(survey, module_build_id(module)));
	} else {
		verdict_add(
			found,
			!binary_was_used(module->status) ? SAY_GIVE_SYSROOT
			: module->package ? SAY_INSTALL_SYMBOLS_OF
					  : SAY_INSTALL_SYMBOLS,
			FIGURES(.name = survey_text(survey, module->package)));
		if (*module_known_id(survey, module))
			ADD(found, FETCH_SYMBOLS,
			    .name = module_known_id(survey, module));
	}
}

// Without samples or calls of its own, a module changes no row.
static bool has_cost(const struct survey *survey, uint32_t module)
{
	return survey->by_module[module].weight ||
	       survey->by_module[module].calls;
}

// Some modules, taken together.
struct module_sum {
	size_t count;
	uint32_t heaviest;
	struct weight_sum weight;
};

static void add_module(const struct survey *survey, struct module_sum *sum,
		       uint32_t module)
{
	const uint64_t weight = survey->by_module[module].weight;

	sum->weight.all += weight;
	sum->weight.running += survey->running_by_module[module];
	if (!sum->count++ || weight > survey->by_module[sum->heaviest].weight)
		sum->heaviest = module;
}

static void report_mismatch(const struct survey *survey,
			    const struct module_sum *sum)
{
	const struct module *module = &survey->prof->modules.at[sum->heaviest];
	const struct extent extent =
		survey->total.weight ? survey_extent(survey, sum->weight)
				     : (struct extent){ .share = 1 };
	const bool is_forced = module->status == BINARY_FORCED;
	const bool is_changed = module->status == BINARY_CHANGED;
	const bool is_own = !module_is_installed(survey, module);
	struct finding *found = report(
		survey,
		is_forced    ? SAY_FORCED_BINARY
		: is_changed ? SAY_CHANGED_BINARY
			     : SAY_WRONG_BINARY,
		FIGURES(.extent = extent,
			.name = module->binary
					? survey_text(survey, module->binary)
					: module_label(survey, module),
			.other_name = survey_text(survey, module->refusal)));

	found->leads = is_own;
	verdict_add(found,
		    !is_own	 ? SAY_SYSTEM_UPDATED
		    : is_changed ? SAY_MAYBE_REBUILT
				 : SAY_REBUILT,
		    FIGURES());
	verdict_add(found, is_forced ? SAY_NAMES_FORCED : SAY_NAMES_WITHHELD,
		    FIGURES(.extent = extent, .count = sum->count - 1));
	advise_on_binary(survey, found, module);
}

// One finding for the user's own binaries of that status, and one for the
// system's. Returns whether there was any.
static bool check_mismatches(const struct survey *survey,
			     enum binary_status status)
{
	struct module_sum sums[2] = { 0 };

	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (module->status == status && has_cost(survey, i) &&
		    module_mismatches(survey, module))
			add_module(survey,
				   &sums[module_is_installed(survey, module)],
				   i);
	}
	for (size_t i = 0; i < ARRAY_LEN(sums); i++)
		if (sums[i].count)
			report_mismatch(survey, &sums[i]);
	return sums[0].count || sums[1].count;
}

void check_wrong_binary(const struct survey *survey)
{
	const bool refused = check_mismatches(survey, BINARY_MISMATCH);
	bool all_fit = !check_mismatches(survey, BINARY_FORCED) && !refused;
	bool any_used = false;

	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const enum binary_status status =
			survey->prof->modules.at[i].status;

		if (!has_cost(survey, i))
			continue;
		any_used |= binary_was_used(status);
		all_fit &=
			status != BINARY_UNVERIFIED && status != BINARY_CHANGED;
	}
	if (any_used && all_fit)
		REPORT(survey, BINARIES_FIT);
}

// A gmon.out has no build id, and a small edit can leave its range as it was.
static void check_newer_program(const struct survey *survey)
{
	vec_each (module, &survey->prof->modules) {
		if (!module_has(module, TRAIT_NEWER))
			continue;
		REPORT(survey, NEWER_PROGRAM,
		       .name = module_label(survey, module));
		return;
	}
}

static void report_guessed_map(const struct survey *survey,
			       const struct module_sum *sum)
{
	const struct module *module = &survey->prof->modules.at[sum->heaviest];

	REPORT(survey, GUESSED_MAP,
	       .extent.share = survey_share(survey, sum->weight.all),
	       .name = survey_text(survey, module->binary),
	       .other_count = module->low, .count = sum->count - 1);
}

void check_unverified_binary(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	struct module_sum sum = { 0 }, maps = { 0 };

	check_mismatches(survey, BINARY_CHANGED);
	check_newer_program(survey);
	for (uint32_t i = 1; i < prof->modules.len; i++)
		if (prof->modules.at[i].status == BINARY_UNVERIFIED &&
		    has_cost(survey, i))
			add_module(survey,
				   prof->modules.at[i].kind == MODULE_JIT
					   ? &maps
					   : &sum,
				   i);
	if (maps.count)
		report_guessed_map(survey, &maps);
	if (!sum.count)
		return;

	const struct module *module = &prof->modules.at[sum.heaviest];
	const double share = survey_share(survey, sum.weight.all);
	struct finding *found = REPORT(
		survey, NO_BUILD_ID, .extent.share = share,
		.name = module_label(survey, module), .count = sum.count - 1);

	if (share >= NOTABLE_SHARE)
		ADD(found, BINARY_ASSUMED);
	if (survey_has(survey, HAS_KERNEL_RECORDS))
		ADD(found, STORE_BUILD_IDS);
	else if (module_is_gmon(module) && survey_is_from_linux(survey))
		ADD(found, STORE_BUILD_ID);
	else
		ADD(found, KEEP_BUILDS);
}
