// Code without a name: one finding for each cause.
#include "analysis/audit/budget.h"

enum gap_cause {
	GAP_OTHER_MACHINE,
	GAP_NO_BINARY,
	GAP_KERNEL,
	GAP_STRIPPED,
	GAP_STRIPPED_BY_SYSTEM,
	GAP_VDSO,
	GAP_BETWEEN_SYMBOLS,
	GAP_LEFT_BY_WRITER,
	GAP_JIT,
	GAP_GUEST,
	GAP_NO_MAPPING,
	// Time without a stack has one for each state.
	GAP_NO_STACK,
	// A finding about its binary says it all.
	GAP_OF_MISMATCH = GAP_NO_STACK + STATE_COUNT,
	// So does unplaced-time.
	GAP_UNPLACED,
	// And lost-samples.
	GAP_LOST,
	GAP_COUNT,
};

// All the unnamed code of one cause.
struct name_gap {
	struct weight_sum weight;
	size_t modules;
	const struct unnamed *heaviest;
	// Its module; or the heaviest one of the user's own, if there is one.
	const struct module *module;
	uint64_t own_weight;
};

static enum gap_cause cause_of_no_symbol(const struct survey *survey,
					 const struct module *module)
{
	if (module->kind == MODULE_NAMED)
		return GAP_LEFT_BY_WRITER;
	if (module->kind == MODULE_VDSO)
		return GAP_VDSO;
	if (!module_has(module, TRAIT_STRIPPED))
		return GAP_BETWEEN_SYMBOLS;
	return module_is_installed(survey, module) ? GAP_STRIPPED_BY_SYSTEM
						   : GAP_STRIPPED;
}

static enum gap_cause cause_of(const struct survey *survey,
			       const struct unnamed *unnamed)
{
	const struct module *module =
		&survey->prof->modules.at[unnamed->module];

	if (unnamed->mark)
		return GAP_LOST;
	switch (unnamed->reason) {
	case REASON_NO_STACK:
		return survey_is_unplaced(survey, unnamed)
			       ? GAP_UNPLACED
			       : GAP_NO_STACK + unnamed->state;
	case REASON_NO_MAPPING:
		return strcmp(survey_text(survey, module->path), GUEST_NAME)
			       ? GAP_NO_MAPPING
			       : GAP_GUEST;
	case REASON_JIT_CODE:
		return GAP_JIT;
	case REASON_NO_SYMBOL:
		return cause_of_no_symbol(survey, module);
	default:
		break;
	}
	// Text has no addresses that a binary could name.
	if (survey->shared_traits & (NAMES_UNEVENLY | OMITS_SMALL))
		return GAP_LEFT_BY_WRITER;
	if (module_mismatches(survey, module))
		return GAP_OF_MISMATCH;
	if (survey_fact(survey, FACT_OTHER_MACHINE, NULL) &&
	    !module_is_gmon(module))
		return GAP_OTHER_MACHINE;
	return module_is_kernel(module) ||
			       unnamed->reason == REASON_KERNEL_HIDDEN
		       ? GAP_KERNEL
		       : GAP_NO_BINARY;
}

static void gap_add(const struct survey *survey, struct name_gap *gap,
		    const struct unnamed *unnamed)
{
	const struct module *module =
		&survey->prof->modules.at[unnamed->module];
	const uint64_t weight = unnamed->weight.all;

	gap->weight.all += weight;
	gap->weight.running += unnamed->weight.running;
	gap->modules++;
	if (!module_is_installed(survey, module) && weight > gap->own_weight &&
	    survey_share(survey, weight) >= NOTABLE_SHARE) {
		gap->own_weight = weight;
		gap->module = module;
	}
	if (gap->heaviest && weight <= gap->heaviest->weight.all)
		return;
	gap->heaviest = unnamed;
	if (!gap->own_weight)
		gap->module = module;
}

static void explain_refusal(const struct survey *survey, struct finding *found,
			    const struct module *module)
{
	if (module->refusal)
		verdict_add(
			found, module->binary ? SAY_WAS_TRIED : SAY_WAS_REFUSED,
			FIGURES(.name = survey_text(survey, module->binary),
				.other_name =
					survey_text(survey, module->refusal)));
}

static bool lists_files(const struct survey *survey)
{
	vec_each (module, &survey->prof->modules)
		if (module_is_file(module))
			return true;
	return false;
}

static enum statement_id statement_of(const struct survey *survey,
				      enum gap_cause cause,
				      const struct name_gap *gap)
{
	const struct module *module = gap->module;

	switch (cause) {
	case GAP_OTHER_MACHINE:
		return module_is_kernel(module) ? SAY_OTHER_KERNEL
						: SAY_OTHER_MACHINE;
	case GAP_NO_BINARY:
		return gap->modules > 1 ? SAY_NO_BINARIES : SAY_NO_BINARY;
	case GAP_KERNEL:
		return SAY_NO_KERNEL_NAMES;
	case GAP_STRIPPED:
	case GAP_STRIPPED_BY_SYSTEM:
		return SAY_STRIPPED;
	case GAP_VDSO:
		return SAY_IN_VDSO;
	case GAP_BETWEEN_SYMBOLS:
		return SAY_BETWEEN_SYMBOLS;
	case GAP_LEFT_BY_WRITER:
		return module->path && survey_fact(survey, FACT_NOT_LINUX, NULL)
			       ? SAY_UNNAMED_ELSEWHERE
			       : SAY_UNNAMED_BY_WRITER;
	case GAP_JIT:
		return !module->binary	 ? SAY_NO_JIT_MAP
		       : module->refusal ? SAY_WRONG_JIT_MAP
					 : SAY_PARTIAL_JIT_MAP;
	case GAP_GUEST:
		return SAY_IN_GUEST;
	case GAP_NO_MAPPING:
		if (survey_has(survey, LISTS_LAST_MAPS) && lists_files(survey))
			return survey_fact(survey, FACT_TRUNCATED_AT, NULL)
				       ? SAY_OUTSIDE_MODULES
				       : SAY_UNLOADED_CODE;
		return survey_has(survey, BY_SIGNAL) &&
				       !survey_has(survey, BY_MCOUNT) &&
				       gap->weight.all == survey->total.weight
			       ? SAY_NO_MODULES
			       : SAY_OUTSIDE_MODULES;
	default:
		return gap->heaviest->state == STATE_BLOCKED
			       ? SAY_WAIT_WITHOUT_STACK
		       : gap->heaviest->state == STATE_RUNNABLE
			       ? SAY_DELAY_WITHOUT_STACK
		       : survey_has(survey, OMITS_SMALL)
			       ? SAY_TOO_SMALL_TO_SHOW
			       : SAY_SAMPLE_WITHOUT_STACK;
	}
}

static enum statement_id cause_of_no_stack(const struct survey *survey,
					   enum state state)
{
	if (state == STATE_BLOCKED &&
	    survey_fact(survey, FACT_PROC_REFUSED, NULL))
		return SAY_PROC_REFUSED;
	if (survey_has(survey, MEASURES_THREADS))
		return survey_fact(survey, FACT_LOST, NULL)
			       ? SAY_RECORDER_FELL_BEHIND
			       : SAY_BETWEEN_SAMPLES;
	return state > STATE_RUNNING ? SAY_WAITS_WITHOUT_STACKS
				     : SAY_NO_ADDRESS;
}

static void report_gap(const struct survey *survey, enum gap_cause cause,
		       const struct name_gap *gap)
{
	const struct module *module = gap->module;
	const bool is_nameless = cause == GAP_LEFT_BY_WRITER && !module->path;
	struct finding *found = report(
		survey, statement_of(survey, cause, gap),
		FIGURES(.extent = survey_extent(survey, gap->weight),
			.name = is_nameless ? NULL
					    : module_label(survey, module),
			.count = is_nameless ? 0 : gap->modules - 1,
			.other_name = survey_text(survey, module->binary),
			.status = module->status));

	// The system's names are no help with a handful of samples.
	found->leads = (cause <= GAP_NO_BINARY && gap->own_weight) ||
		       (cause == GAP_OTHER_MACHINE &&
			survey->total.samples >= ENOUGH_SAMPLES);
	if (cause == GAP_NO_BINARY || cause == GAP_KERNEL)
		explain_refusal(survey, found, module);
	if (cause == GAP_KERNEL)
		ADD(found, GIVE_KALLSYMS);
	else if (cause == GAP_NO_BINARY || cause == GAP_STRIPPED_BY_SYSTEM)
		advise_on_binary(survey, found, module);
	else if (cause == GAP_STRIPPED)
		ADD(found, DO_NOT_STRIP,
		    .name = module_known_id(survey, module));
	else if (cause >= GAP_NO_STACK &&
		 found->said.at->id != SAY_TOO_SMALL_TO_SHOW)
		verdict_add(found,
			    cause_of_no_stack(survey, gap->heaviest->state),
			    FIGURES());
}

// With no samples, a gmon.out's calls are all that it has to show.
static void check_unnamed_calls(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (!survey->by_module[i].calls || !module_is_gmon(module) ||
		    module->status == BINARY_NOT_SOUGHT ||
		    module->status >= BINARY_MISMATCH)
			continue;

		struct finding *found = REPORT(survey, NO_BINARY_FOR_CALLS,
					       .status = module->status,
					       .count = survey->total.calls);

		found->leads = true;
		explain_refusal(survey, found, module);
		advise_on_binary(survey, found, module);
		return;
	}
}

// The user's own functions may lack names though all their time is in others'.
static void check_unnamed_callers(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE uint32_t *module_of =
		xcalloc(prof->stacks.len, sizeof(*module_of));
	struct weight_sum weight = { 0 };
	uint32_t module = 0;

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const uint32_t own = stack_location(prof, i)->module;

		module_of[i] = module_of[prof->stacks.at[i].caller];
		if (!module_of[i] && stack_frame(prof, i)->reason &&
		    module_is_file(&prof->modules.at[own]) &&
		    !module_is_installed(survey, &prof->modules.at[own]))
			module_of[i] = own;
	}
	vec_each (row, &prof->rows) {
		if (!module_of[row->stack] || !survey_takes(survey, row))
			continue;
		survey_add_weight(survey, row, &weight);
		module = module_of[row->stack];
	}

	const struct extent extent = survey_extent(survey, weight);

	if (extent.share >= NOTABLE_SHARE)
		advise_on_binary(
			survey,
			REPORT(survey, UNNAMED_CALLERS, .extent = extent,
			       .name = module_label(survey,
						    &prof->modules.at[module])),
			&prof->modules.at[module]);
}

void check_unattributed(const struct survey *survey)
{
	struct name_gap gaps[GAP_COUNT] = { 0 };

	if (!survey->total.weight) {
		check_unnamed_calls(survey);
		return;
	}
	vec_each (unnamed, &survey->unnamed)
		gap_add(survey, &gaps[cause_of(survey, unnamed)], unnamed);
	for (enum gap_cause cause = 0; cause < GAP_OF_MISMATCH; cause++)
		if (gaps[cause].modules)
			report_gap(survey, cause, &gaps[cause]);

	const double unplaced =
		survey_share(survey, gaps[GAP_UNPLACED].weight.all);

	if (unplaced >= NOTABLE_SHARE)
		REPORT(survey, SEE_UNPLACED, .extent.share = unplaced);
	check_placeholders(survey);
	check_interpreter(survey);
	if (survey->audit->has_stacks &&
	    !survey_alarmed(survey, AUDIT_UNATTRIBUTED) &&
	    !gaps[GAP_OF_MISMATCH].own_weight)
		check_unnamed_callers(survey);
	if (!survey->unnamed.len && !survey_finding(survey, AUDIT_UNATTRIBUTED))
		REPORT(survey, ALL_NAMED);
}
