// Code without a name, and whether the names come from the right
// files.
#include "analysis/audit/rules.h"

static void explain_refusal(const struct survey *survey, struct finding *found,
			    const struct module *module)
{
	if (module->refusal && module->binary)
		finding_explain(found, "%s was tried, but %s.",
				survey_text(survey, module->binary),
				survey_text(survey, module->refusal));
	else if (module->refusal)
		finding_explain(found, "The cause: %s.",
				survey_text(survey, module->refusal));
}

static void advise_on_binary(const struct survey *survey, struct finding *found,
			     const struct module *module)
{
	if (module_is_gmon(module)) {
		finding_fix(found, "Name the very build that ran, or run the "
				   "new build again. To name it");
		finding_command(found, "gmon-inspect PROGRAM gmon.out");
	} else if (module_is_kernel(module)) {
		finding_fix(found,
			    "Give --kallsyms a copy of /proc/kallsyms from the "
			    "machine that recorded, made as root.");
	} else {
		finding_fix(found, "Find the build that ran, or a copy of its "
				   "machine's files for --sysroot");
		finding_command(found, "profkit flat --symbol-path FOLDER %s",
				survey->inputs);
	}
}

// How the share of one kind of unnamed code is reported.
struct name_gap {
	const struct unnamed *unnamed;
	const struct module *module;
	struct extent extent;
};

static struct finding *report_gap(const struct survey *survey,
				  const struct name_gap *gap,
				  const char *before, const char *label,
				  const char *after)
{
	return report_doubt(survey,
			    gap->unnamed->reason == REASON_NO_STACK
				    ? DOUBT_UNPLACED
				    : DOUBT_UNNAMED,
			    gap->extent, "%s of the profile %s%s%s.",
			    PERCENT(gap->extent.share), before, label, after);
}

static void report_no_symbol(const struct survey *survey,
			     const struct name_gap *gap)
{
	const struct module *module = gap->module;
	const char *label = module_label(survey, module);
	struct finding *found = NULL;

	if (module->kind == MODULE_NAMED) {
		found = report_gap(survey, gap, "is in code of ", label,
				   " that the file's writer could not name");
		finding_fix(found, "Give profkit the recording that the file "
				   "was made from, with unstripped binaries.");
		return;
	}
	found = report_gap(survey, gap, "is in parts of ", label,
			   " that no symbol covers");
	if (module->kind == MODULE_VDSO) {
		finding_explain(found, "That is the kernel's code for reading "
				       "clocks, as clock_gettime does.");
		finding_fix(found, "Record with stacks to see who calls it.");
	} else if (module_has(module, TRAIT_STRIPPED)) {
		finding_explain(
			found,
			"The file is stripped: its functions' names were "
			"removed. No source code is needed, only those names.");
		finding_fix(found, "Link without -s and do not strip. For a "
				   "library, install its debug package; for a "
				   "debug file of your own");
		finding_command(found, "profkit flat --symbol-path FOLDER %s",
				survey->inputs);
	} else {
		finding_explain(found, "Such code is usually the linker's "
				       "stubs, or assembly without .size.");
		finding_fix(found, "See the addresses");
		finding_command(found, "profkit cat %s", survey->inputs);
	}
}

void finding_blame_proc(struct finding *found)
{
	finding_explain(found, "The system refused to show the stacks of "
			       "blocked threads in /proc.");
	finding_fix(
		found,
		"Record as root, or in a container with --cap-add SYS_PTRACE; "
		"a setuid program needs root. Otherwise, as root");
	finding_command(found, "sysctl kernel.yama.ptrace_scope=0");
}

static void report_no_stack(const struct survey *survey,
			    const struct name_gap *gap)
{
	const enum state state = gap->unnamed->state;
	struct finding *found = report_gap(
		survey, gap,
		state == STATE_BLOCKED ? "is waiting, in no known function"
		: state == STATE_RUNNABLE
			? "is waiting for a CPU, in no known function"
			: "was measured without its place in the code",
		"", "");

	if (state != STATE_BLOCKED &&
	    survey_fact(survey, FACT_PERF_REFUSED, NULL)) {
		finding_explain(found, "The system refused perf events, which "
				       "show where running threads are.");
		finding_fix(found,
			    "In a container, allow perf_event_open (Docker: "
			    "--cap-add PERFMON). Otherwise, as root");
		finding_command(found, "sysctl kernel.perf_event_paranoid=2");
	} else if (state == STATE_BLOCKED &&
		   survey_fact(survey, FACT_PROC_REFUSED, NULL)) {
		finding_blame_proc(found);
	} else if (survey_has(survey, FORMAT_LIVE) &&
		   survey_fact(survey, FACT_LOST, NULL)) {
		finding_explain(
			found,
			"The recorder fell behind, and records were dropped.");
		finding_fix(found, "Record at a lower rate, with -F.");
	} else if (survey_has(survey, FORMAT_LIVE)) {
		finding_explain(found, "It passed between two looks at the "
				       "thread, as in a very short process.");
		finding_fix(found, "Record faster, with -F.");
	} else if (state > STATE_RUNNING) {
		finding_explain(found, "The recording has the times of the "
				       "waits, but not their stacks.");
		finding_fix(found, "Record both");
		finding_command(found, "profkit record -- PROGRAM");
	} else {
		finding_explain(found, "The samples carry no address.");
		finding_fix(found, "See whose they are");
		finding_command(found, "profkit flat --by thread,reason %s",
				survey->inputs);
	}
}

static void report_kernel(const struct survey *survey,
			  const struct name_gap *gap)
{
	struct finding *found = report_gap(survey, gap, "is in ", "the kernel",
					   ", whose names are not at hand");

	explain_refusal(survey, found, gap->module);
	finding_fix(found, "Record and read as root, or give --kallsyms a copy "
			   "of the recording machine's /proc/kallsyms.");
}

static void report_missing(const struct survey *survey,
			   const struct name_gap *gap)
{
	const struct module *module = gap->module;
	const char *cause = module->status == BINARY_UNREADABLE
				    ? ", whose binary cannot be read"
			    : module->status == BINARY_AMBIGUOUS
				    ? ", which could be one of several binaries"
				    : ", whose binary was not found";
	struct finding *found = report_gap(survey, gap, "is in ",
					   module_label(survey, module), cause);

	explain_refusal(survey, found, module);
	if (!module_is_gmon(module)) {
		advise_on_binary(survey, found, module);
		return;
	}
	finding_fix(found, "Name the program that wrote the file");
	finding_command(found, "gmon-inspect PROGRAM gmon.out");
}

static void report_unnamed(const struct survey *survey,
			   const struct name_gap *gap)
{
	struct audit *audit = survey->audit;
	struct finding *found = NULL;

	switch (gap->unnamed->reason) {
	case REASON_NO_MAPPING:
		found = report_gap(survey, gap,
				   "is at addresses outside any known module",
				   "", "");
		finding_explain(found, "No record says what was loaded there: "
				       "it was lost, or the process was just "
				       "starting. Source code would not help.");
		finding_fix(found, "Start the program under the recorder, and "
				   "give it some seconds of work.");
		break;
	case REASON_JIT_CODE:
		found = report_gap(survey, gap,
				   "is in code that was made at run time, with "
				   "no map of its names",
				   "", "");
		finding_fix(found,
			    "Have the runtime write /tmp/perf-PID.map (node "
			    "--perf-basic-prof, python -X perf, java "
			    "-XX:+DumpPerfMapAtExit), and keep it.");
		break;
	case REASON_KERNEL_HIDDEN:
		report_kernel(survey, gap);
		break;
	case REASON_BINARY_MISMATCH:
		found = report_gap(survey, gap, "has no names, because ",
				   module_label(survey, gap->module),
				   " is not the build that ran");
		advise_on_binary(survey, found, gap->module);
		break;
	case REASON_BINARY_MISSING:
		if (gap->module->kind == MODULE_KERNEL)
			report_kernel(survey, gap);
		else
			report_missing(survey, gap);
		break;
	case REASON_NO_STACK:
		report_no_stack(survey, gap);
		break;
	default:
		report_no_symbol(survey, gap);
	}
	finding_explain(&audit->findings.at[audit->findings.len - 1],
			"It is counted under " UNKNOWN_NAME
			", so the total stands.");
}

static bool is_misfit(const struct module *module)
{
	return module->status >= BINARY_MISMATCH &&
	       module->status <= BINARY_FORCED;
}

void check_unattributed(const struct survey *survey)
{
	vec_each (unnamed, &survey->unnamed) {
		const struct name_gap gap = {
			unnamed, &survey->prof->modules.at[unnamed->module],
			survey_extent(survey, unnamed->weight)
		};

		// The finding about its binary says it all.
		if (unnamed->reason != REASON_BINARY_MISMATCH ||
		    !is_misfit(gap.module))
			report_unnamed(survey, &gap);
	}
	if (!survey->unnamed.len && survey->total.weight)
		report_pass(survey, 0, "Every sample has a function's name.");
}

static void report_misfit(const struct survey *survey, uint32_t index)
{
	const struct module *module = &survey->prof->modules.at[index];
	const struct extent extent = survey_extent(
		survey,
		(struct weight_sum){ survey->by_module[index].weight,
				     survey->running_by_module[index] });
	const double share = extent.share;
	const bool is_forced = module->status == BINARY_FORCED;
	const bool is_changed = module->status == BINARY_CHANGED;
	struct finding *found = report_doubt(
		survey, is_forced ? DOUBT_AMBIGUOUS : DOUBT_UNNAMED,
		survey->total.weight ? extent : WHOLE_PROFILE,
		"%s %s the build that ran%s%s.",
		module->binary ? survey_text(survey, module->binary)
			       : module_label(survey, module),
		is_changed ? "is probably not" : "is not",
		module->refusal ? ": " : "",
		survey_text(survey, module->refusal));

	finding_explain(
		found,
		is_forced ? "It was used because of --force, so the names on "
			    "%s of the profile may be those of other "
			    "functions. The total stands."
			  : "It was not used, since it would put wrong names "
			    "on %s of the profile. The total stands.",
		PERCENT(share));
	found->module = index;
	if (is_changed)
		finding_fix(found,
			    "If it is the same build after all, add --force.");
	else
		finding_is_certain(found);
	advise_on_binary(survey, found, module);
}

static void report_unverified(const struct survey *survey,
			      const struct module *heaviest, size_t count,
			      double share)
{
	struct finding *found =
		report_note(survey, 100 * share,
			    "The profile has no build id to prove that %s is "
			    "the build that ran.",
			    module_label(survey, heaviest));

	if (count > 1)
		finding_explain(found, "The same goes for %s.",
				COUNT(count - 1, "other module"));
	finding_explain(found, "Nothing says that it changed; if it did, the "
			       "names are wrong.");
	finding_fix(found, "Store build ids next time");
	finding_command(found, module_is_gmon(heaviest)
				       ? "profkit record --gmon -- PROGRAM"
				       : "perf record --buildid-mmap PROGRAM");
}

// Without samples or calls of its own, a module changes no row.
static bool has_cost(const struct survey *survey, uint32_t module)
{
	return survey->by_module[module].weight ||
	       survey->by_module[module].calls;
}

void check_wrong_binary(const struct survey *survey)
{
	size_t used = 0;
	size_t doubted = 0;

	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (!has_cost(survey, i))
			continue;
		used += binary_was_used(module->status);
		doubted += is_misfit(module) ||
			   module->status == BINARY_UNVERIFIED;
		if (is_misfit(module) && module->status != BINARY_CHANGED)
			report_misfit(survey, i);
	}
	if (used && !doubted)
		report_pass(survey, NO_VALUE,
			    "Each binary that was used fits the profile.");
}

void check_unverified_binary(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	size_t count = 0;
	uint32_t heaviest = 0;
	uint64_t weight = 0;

	for (uint32_t i = 1; i < prof->modules.len; i++) {
		if (!has_cost(survey, i))
			continue;
		if (prof->modules.at[i].status == BINARY_CHANGED)
			report_misfit(survey, i);
		if (prof->modules.at[i].status != BINARY_UNVERIFIED)
			continue;
		weight += survey->by_module[i].weight;
		if (!count++ || survey->by_module[i].weight >
					survey->by_module[heaviest].weight)
			heaviest = i;
	}
	if (count)
		report_unverified(survey, &prof->modules.at[heaviest], count,
				  survey_share(survey, weight));
}
