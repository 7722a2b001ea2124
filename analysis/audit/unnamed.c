// Code without a name: one finding for each cause.
#include "analysis/audit/advice.h"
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
	GAP_NO_MAPPING,
	// Time without a stack has one for each state.
	GAP_NO_STACK,
	// A finding about its binary says it all.
	GAP_OF_MISFIT = GAP_NO_STACK + STATE_COUNT,
	// So does unplaced-time.
	GAP_UNPLACED,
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

	switch (unnamed->reason) {
	case REASON_NO_STACK:
		return survey_is_unplaced(survey, unnamed)
			       ? GAP_UNPLACED
			       : GAP_NO_STACK + unnamed->state;
	case REASON_NO_MAPPING:
		return GAP_NO_MAPPING;
	case REASON_JIT_CODE:
		return GAP_JIT;
	case REASON_NO_SYMBOL:
		return cause_of_no_symbol(survey, module);
	default:
		break;
	}
	if (module_is_misfit(survey, module))
		return GAP_OF_MISFIT;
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

static struct finding *report_gap(const struct survey *survey,
				  const struct name_gap *gap, const char *what)
{
	const struct extent extent = survey_extent(survey, gap->weight);
	const enum reason reason = gap->heaviest->reason;

	return report_doubt(
		survey,
		reason == REASON_NO_STACK ? DOUBT_UNPLACED : DOUBT_UNNAMED,
		extent, "%s of the profile %s.", PERCENT(extent.share), what);
}

// The gap's modules stand between `before` and `after`.
static struct finding *report_modules(const struct survey *survey,
				      const struct name_gap *gap,
				      const char *before, const char *after)
{
	AUTO_FREE char *what = xasprintf(
		"%s %s%s%s%s", before, module_label(survey, gap->module),
		gap->modules > 1 ? " and " : "",
		gap->modules > 1 ? COUNT(gap->modules - 1, "other module") : "",
		after);

	return report_gap(survey, gap, what);
}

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

static void report_other_machine(const struct survey *survey,
				 const struct name_gap *gap)
{
	const struct extent extent = survey_extent(survey, gap->weight);
	const bool is_kernel = module_is_kernel(gap->module);
	struct finding *found = report_doubt(
		survey, DOUBT_UNNAMED, extent,
		"Recorded on another machine: without %s%s from there, %s of "
		"the profile has no names.",
		is_kernel ? "/proc/kallsyms"
			  : module_label(survey, gap->module),
		gap->modules > 1 ? " and other files" : "",
		PERCENT(extent.share));

	// The system's names are no help with a handful of samples.
	found->leads =
		gap->own_weight || survey->total.samples >= ENOUGH_SAMPLES;
	finding_fix(found,
		    "Copy it here, and give %s. Or name everything there, and "
		    "bring the one file "
		    "that this writes",
		    is_kernel ? "it to --kallsyms"
			      : "its folder to --symbol-path");
	finding_command(found, "profkit cat %s -o named.samples",
			survey->inputs);
}

static const char *words_for_absence(const struct module *module)
{
	switch (module->status) {
	case BINARY_UNREADABLE:
		return "cannot be read";
	case BINARY_AMBIGUOUS:
		return "could be any of several files";
	default:
		return "was not found";
	}
}

static void report_no_binary(const struct survey *survey,
			     const struct name_gap *gap)
{
	AUTO_FREE char *after =
		xasprintf(", whose binary %s", words_for_absence(gap->module));
	struct finding *found = report_modules(
		survey, gap, "is in",
		gap->modules > 1 ? ", whose binaries are not at hand" : after);

	found->leads = gap->own_weight > 0;
	explain_refusal(survey, found, gap->module);
	advise_on_binary(survey, found, gap->module);
}

static void report_kernel(const struct survey *survey,
			  const struct name_gap *gap)
{
	struct finding *found = report_gap(
		survey, gap, "is in the kernel, whose names are not at hand");

	explain_refusal(survey, found, gap->module);
	advise_on_binary(survey, found,
			 &(struct module){ .kind = MODULE_KERNEL });
}

static void report_stripped(const struct survey *survey,
			    const struct name_gap *gap)
{
	struct finding *found = report_modules(survey, gap, "is in parts of",
					       " that no symbol covers");

	finding_explain(found,
			"The file is stripped: its functions' names were "
			"removed. No source code is needed, only those names. "
			"`--by name` tells the functions apart by address.");
	if (module_is_installed(survey, gap->module)) {
		advise_on_binary(survey, found, gap->module);
		return;
	}

	const char *build_id = module_known_id(survey, gap->module);

	finding_fix(found,
		    "Link without -s and do not strip, or say where its debug "
		    "file%s%s%s is",
		    *build_id ? " (build id " : "", build_id,
		    *build_id ? ")" : "");
	finding_command(found, "profkit flat --symbol-path FOLDER %s",
			survey->inputs);
}

static void report_vdso(const struct survey *survey, const struct name_gap *gap)
{
	struct finding *found = report_modules(survey, gap, "is in parts of",
					       " that no symbol covers");

	finding_explain(found, "That is the kernel's code for reading clocks, "
			       "as clock_gettime does.");
	finding_fix(found, "Its callers say who reads the clock; see them with "
			   "`profkit graph`.");
}

static void report_between_symbols(const struct survey *survey,
				   const struct name_gap *gap)
{
	struct finding *found = report_modules(survey, gap, "is in parts of",
					       " that no symbol covers");

	finding_explain(found, "Such code is usually the linker's stubs, or "
			       "assembly without .size.");
	finding_fix(found, "See the addresses");
	finding_command(found, "profkit cat %s", survey->inputs);
}

static void report_left_by_writer(const struct survey *survey,
				  const struct name_gap *gap)
{
	const char *after = " that the file's writer could not name";
	AUTO_FREE char *nowhere = xasprintf("is in code%s", after);
	struct finding *found =
		gap->module->path
			? report_modules(survey, gap, "is in code of", after)
			: report_gap(survey, gap, nowhere);

	advise_on_writer(found);
}

static void report_jit(const struct survey *survey, const struct name_gap *gap)
{
	const str_id map = gap->module->binary;
	AUTO_FREE char *what = xasprintf(
		"is in code that was made at run time, %s%s%s",
		map ? "which its map " : "with no map of its names",
		survey_text(survey, map), map ? " does not cover" : "");
	struct finding *found = report_gap(survey, gap, what);

	if (!map)
		finding_fix(
			found,
			"Have the runtime write /tmp/perf-PID.map (node "
			"--perf-basic-prof, python -X perf, java "
			"-XX:+DumpPerfMapAtExit), and keep it. If it ran in a "
			"container, copy the map from there beside the "
			"profile.");
	else if (gap->module->refusal)
		finding_fix(found,
			    "It names none of the sampled addresses, so it is "
			    "probably another run's. Put the map of this run "
			    "beside the profile.");
	else
		finding_fix(found,
			    "Take the map when the run has ended, and have the "
			    "runtime list all of its code (node "
			    "--perf-basic-prof, not "
			    "--perf-basic-prof-only-functions).");
}

static void report_no_mapping(const struct survey *survey,
			      const struct name_gap *gap)
{
	struct finding *found = report_gap(
		survey, gap, "is at addresses outside any known module");

	if (ticks_are_signals(survey) && !survey_is_gprof(survey) &&
	    gap->weight.all == survey->total.weight) {
		finding_explain(found,
				"The file has neither names nor a list of "
				"modules, as older versions of Go wrote it.");
		finding_fix(found, "Have pprof add the names");
		finding_command(found,
				"go tool pprof -proto PROGRAM %s > named.pb.gz",
				survey->inputs);
		return;
	}
	finding_explain(
		found, "No record says what was loaded there: it was lost, the "
		       "process was just starting, or the code is a virtual "
		       "machine's. Source code would not help.");
	finding_fix(found, "Start the program under the recorder, and give it "
			   "some seconds of work.");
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
	const enum state state = gap->heaviest->state;
	struct finding *found = report_gap(
		survey, gap,
		state == STATE_BLOCKED ? "is waiting, in no known function"
		: state == STATE_RUNNABLE
			? "is waiting for a CPU, in no known function"
			: "was measured without its place in the code");

	if (state == STATE_BLOCKED &&
	    survey_fact(survey, FACT_PROC_REFUSED, NULL)) {
		finding_blame_proc(found);
	} else if (survey_has(survey, MEASURES_THREADS) &&
		   survey_fact(survey, FACT_LOST, NULL)) {
		finding_explain(
			found,
			"The recorder fell behind, and records were dropped.");
		finding_fix(found, "Record at a lower rate, with -F.");
	} else if (survey_has(survey, MEASURES_THREADS)) {
		finding_explain(found, "It passed between two looks at the "
				       "thread, as in a very short process.");
		finding_fix(found, "Record faster, with -F.");
	} else if (state > STATE_RUNNING) {
		finding_explain(found, "The recording has the times of the "
				       "waits, but not their stacks.");
		advise_recording(survey, found, "Record both");
	} else {
		finding_explain(found, "The samples carry no address.");
		finding_fix(found, "See whose they are");
		finding_command(found, "profkit flat --by thread,reason %s",
				survey->inputs);
	}
}

static void (*const reporters[GAP_NO_STACK])(const struct survey *,
					     const struct name_gap *) = {
	[GAP_OTHER_MACHINE] = report_other_machine,
	[GAP_NO_BINARY] = report_no_binary,
	[GAP_KERNEL] = report_kernel,
	[GAP_STRIPPED] = report_stripped,
	[GAP_STRIPPED_BY_SYSTEM] = report_stripped,
	[GAP_VDSO] = report_vdso,
	[GAP_BETWEEN_SYMBOLS] = report_between_symbols,
	[GAP_LEFT_BY_WRITER] = report_left_by_writer,
	[GAP_JIT] = report_jit,
	[GAP_NO_MAPPING] = report_no_mapping,
};

// With no samples, a gmon.out's calls are all that it has to show.
static void check_unnamed_calls(const struct survey *survey)
{
	for (uint32_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (!survey->by_module[i].calls || !module_is_gmon(module) ||
		    module->status == BINARY_NOT_SOUGHT ||
		    module->status >= BINARY_MISMATCH)
			continue;

		struct finding *found =
			report_doubt(survey, DOUBT_UNNAMED, WHOLE_PROFILE,
				     "The program's binary %s, so its %s "
				     "cannot be given names.",
				     words_for_absence(module),
				     COUNT(survey->total.calls, "call"));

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
		    prof->modules.at[own].kind == MODULE_FILE &&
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

	if (extent.share < NOTABLE_SHARE)
		return;

	struct finding *found = report_doubt(
		survey, DOUBT_CUT, extent,
		"%s of the profile is under callers without names, as in %s.",
		PERCENT(extent.share),
		module_label(survey, &prof->modules.at[module]));

	finding_explain(found,
			"Self times stand, but those callers have no totals.");
	advise_on_binary(survey, found, &prof->modules.at[module]);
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
	for (enum gap_cause cause = 0; cause < GAP_OF_MISFIT; cause++) {
		if (!gaps[cause].modules)
			continue;
		if (cause < GAP_NO_STACK)
			reporters[cause](survey, &gaps[cause]);
		else
			report_no_stack(survey, &gaps[cause]);
	}
	if (survey_extent(survey, gaps[GAP_UNPLACED].weight).share >=
	    NOTABLE_SHARE)
		report_note(survey,
			    100 * survey_share(survey,
					       gaps[GAP_UNPLACED].weight.all),
			    "Time without a stack has no names: see "
			    "unplaced-time.");
	check_stand_ins(survey);
	if (survey->audit->has_stacks &&
	    !survey_alarmed(survey, AUDIT_UNATTRIBUTED) &&
	    !gaps[GAP_OF_MISFIT].own_weight)
		check_unnamed_callers(survey);
	if (!survey->unnamed.len && !survey_finding(survey, AUDIT_UNATTRIBUTED))
		report_pass(survey, 0, "Every sample has a function's name.");
}
