// Whether the names come from the files that ran.
#include <inttypes.h>

#include "analysis/audit/advice.h"

bool module_is_misfit(const struct survey *survey, const struct module *module)
{
	if (module->status < BINARY_MISMATCH || module->status > BINARY_FORCED)
		return false;
	// Nobody expects another machine's system to be this one's.
	return module->status == BINARY_FORCED ||
	       !module_is_installed(survey, module) ||
	       !survey_fact(survey, FACT_OTHER_MACHINE, NULL);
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

static void explain_others(struct finding *found, const struct module_sum *sum)
{
	if (sum->count > 1)
		finding_explain(found, "The same goes for %s.",
				COUNT(sum->count - 1, "other module"));
}

static void report_misfit(const struct survey *survey,
			  const struct module_sum *sum)
{
	const struct module *module = &survey->prof->modules.at[sum->heaviest];
	const struct extent extent =
		survey->total.weight ? survey_extent(survey, sum->weight)
				     : WHOLE_PROFILE;
	const bool is_forced = module->status == BINARY_FORCED;
	const bool is_changed = module->status == BINARY_CHANGED;
	const bool is_own = !module_is_installed(survey, module);
	struct finding *found = report_doubt(
		survey, is_forced ? DOUBT_AMBIGUOUS : DOUBT_UNNAMED, extent,
		"%s %s the build that ran%s%s.",
		module->binary ? survey_text(survey, module->binary)
			       : module_label(survey, module),
		is_changed ? "is probably not" : "is not",
		module->refusal ? ": " : "",
		survey_text(survey, module->refusal));

	found->leads = is_own;
	finding_explain(
		found, is_own ? "It seems to have been rebuilt since."
			      : "The system was updated since, or is another.");
	explain_others(found, sum);
	finding_explain(
		found,
		is_forced
			? "Because of --force, the names on %s of the profile "
			  "may be those of other functions. The total stands."
			: "So %s of the profile is left without names, not "
			  "given wrong ones. The total stands.",
		PERCENT(extent.share));
	if (is_changed)
		finding_fix(found,
			    "If it is the same build after all, add --force.");
	else if (is_own || is_forced)
		finding_is_certain(found);
	advise_on_binary(survey, found, module);
}

// One finding for the user's own binaries of that status, and one for the
// system's. Returns whether there was any.
static bool check_misfits(const struct survey *survey,
			  enum binary_status status)
{
	struct module_sum sums[2] = { 0 };

	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (module->status == status && has_cost(survey, i) &&
		    module_is_misfit(survey, module))
			add_module(survey,
				   &sums[module_is_installed(survey, module)],
				   i);
	}
	for (size_t i = 0; i < ARRAY_LEN(sums); i++)
		if (sums[i].count)
			report_misfit(survey, &sums[i]);
	return sums[0].count || sums[1].count;
}

void check_wrong_binary(const struct survey *survey)
{
	const bool refused = check_misfits(survey, BINARY_MISMATCH);
	bool all_fit = !check_misfits(survey, BINARY_FORCED) && !refused;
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
		report_pass(survey, NO_VALUE,
			    "Each binary that was used fits the profile.");
}

// A gmon.out has no build id, and a small edit can leave its range as it was.
static void check_newer_program(const struct survey *survey)
{
	vec_each (module, &survey->prof->modules) {
		if (!module_has(module, TRAIT_NEWER))
			continue;

		struct finding *found = report_note(
			survey, NO_VALUE,
			"%s is newer than the profile: if it was rebuilt, and "
			"not just copied, the names may be wrong.",
			module_label(survey, module));

		found->is_remarked = true;
		finding_leaves_unchecked(found, HARMS_SHARES);
		finding_explain(found, "Its code has the same size, but "
				       "functions may have moved.");
		finding_fix(found, "Run the program again.");
		return;
	}
}

static void report_guessed_map(const struct survey *survey,
			       const struct module_sum *sum)
{
	const struct module *module = &survey->prof->modules.at[sum->heaviest];
	struct finding *found = report_note(
		survey, 100 * survey_share(survey, sum->weight.all),
		"Nothing proves that %s is the map of process %" PRIu64 ".",
		survey_text(survey, module->binary), module->low);

	finding_explain(found, "It is the only one that names most of the "
			       "sampled addresses. In a container, a process "
			       "names its map by the id that it has there.");
	explain_others(found, sum);
	finding_fix(found,
		    "If it is the right one, rename it perf-%" PRIu64 ".map.",
		    module->low);
}

void check_unverified_binary(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	struct module_sum sum = { 0 }, maps = { 0 };

	check_misfits(survey, BINARY_CHANGED);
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
	struct finding *found =
		report_note(survey, 100 * share,
			    "The profile has no build id to prove that %s is "
			    "the build that ran.",
			    module_label(survey, module));

	explain_others(found, &sum);
	finding_explain(found, "Nothing says that it changed; if it did, the "
			       "names are wrong.");
	if (share >= NOTABLE_SHARE)
		finding_caveat(found, HARMS_SHARES,
			       "rest on an unproved binary");
	if (survey_has(survey, HAS_KERNEL_RECORDS)) {
		finding_fix(found, "Store build ids next time");
		finding_command(found, "perf record --buildid-mmap PROGRAM");
	} else if (module_is_gmon(module) && survey_is_from_linux(survey)) {
		finding_fix(found, "Store the build id with the run");
		finding_command(found, "profkit record --gmon -- PROGRAM");
	} else {
		finding_fix(found, "Keep each build with its profile.");
	}
}
