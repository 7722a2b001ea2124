// Time in functions that betray a fault of the measurement, not of the program.
#include "analysis/audit/survey.h"

// A name in these lists also stands for itself behind underscores and dots.

static const char *const profiler_names[] = {
	"mcount",
	"mcount_internal",
	"mcount_private",
	"gnu_mcount_nc",
	"gprof_mcount",
	"fentry__",
	"moncount",
	"mcleanup",
	"profil_count",
	"profil_counter",
	"cyg_profile_func_enter",
	"cyg_profile_func_exit",
	NULL,
};

// Symbols that run once or never, but come before others that gprof drops.
static const char *const suspect_names[] = {
	"frame_dummy",
	"_init",
	"_fini",
	"etext",
	"data_start",
	"libc_csu_init",
	"libc_csu_fini",
	"register_tm_clones",
	"deregister_tm_clones",
	"do_global_dtors_aux",
	"do_global_ctors_aux",
	"call_gmon_start",
	"gmon_start__",
	"dl_relocate_static_pie",
	"stack_chk_fail_local",
	NULL,
};

static const char *const unblocking_names[] = {
	"sigprocmask",	     "pthread_sigmask",	      "sigsetmask", "sigrelse",
	"thread_sigsetmask", "runtime.rtsigprocmask", NULL,
};

static const char *const startup_names[] = {
	"libc_start_main",
	"libc_start_main_impl",
	"libc_early_init",
	"libc_init_first",
	"libc_setup_tls",
	"tunables_init",
	"dl_aux_init",
	"dl_non_dynamic_init",
	"dl_relocate_static_pie",
	"init_cacheinfo",
	"handle_intel",
	"intel_check_word",
	"handle_amd",
	"init_cpu_features",
	"run_exit_handlers",
	"cxa_finalize",
	"exit",
	NULL,
};

// The loader's functions that a program calls as it works.
static const char *const loader_service_names[] = {
	"tls_get_addr",	      "tls_get_addr_slow", "dl_tlsdesc_return",
	"dl_tlsdesc_dynamic", "dl_find_object",	   NULL,
};

static void check_overhead(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, profiler_names, &function));

	if (share < 0.1)
		return;

	struct finding *found = audit_report(
		survey->audit, AUDIT_PROFILER_OVERHEAD, SEVERITY_WARNING,
		100 * share,
		"%s of the time is the profiler's own, in " NAME " and its "
		"kin, which count the calls.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found, "A normal build does not spend it. The total is "
			       "too high, and small functions that are called "
			       "often look costlier than they are.");
	finding_fix(found, "Build without -pg, and sample instead: profkit "
			   "record -- PROGRAM");
}

static void check_suspects(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, suspect_names, &function));

	if (share < 0.05)
		return;

	struct finding *found = audit_report(
		survey->audit, AUDIT_SUSPECT_SYMBOL, SEVERITY_WARNING,
		100 * share,
		"%s of the time is charged to " NAME " or its like, which run "
		"once and cannot have used it.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found, "It belongs to code just after them whose name "
			       "gprof dropped, such as a static function or a "
			       "compiler's clone. The total stands.");
	finding_fix(found, "Read the gmon.out itself: gmon-inspect PROGRAM "
			   "gmon.out");
}

static void check_masking(const struct survey *survey)
{
	uint32_t function = 0;
	const double share = survey_share(
		survey, survey_weight_in(survey, unblocking_names, &function));

	if (share < 0.1)
		return;

	struct finding *found = audit_report(
		survey->audit, AUDIT_SIGNAL_MASKED, SEVERITY_WARNING,
		100 * share,
		"%s of the ticks are in " NAME ", and most likely belong to "
		"the code that ran while signals were blocked.",
		PERCENT(share), function_name(survey->prof, function));

	finding_explain(found,
			"A tick is a signal, so it waits until signals "
			"are let in again. That code's share is too low.");
	finding_fix(found,
		    "Leave SIGPROF unblocked, or sample without signals: "
		    "profkit record -- PROGRAM");
}

static bool is_loader(const struct profile *prof, const struct module *module)
{
	const struct span name =
		span_of(path_base(profile_text(prof, module->path)));

	return ((span_starts(name, "ld-") || span_starts(name, "ld.") ||
		 span_starts(name, "ld64.")) &&
		span_find(name, ".so") != SPAN_NOT_FOUND) ||
	       span_is(name, "linker") || span_is(name, "linker64");
}

static double startup_share(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	uint32_t function = 0;
	struct cost kernel = { 0 };
	struct cost loader = { 0 };

	for (size_t i = 1; i < prof->modules.len; i++) {
		if (module_is_kernel(&prof->modules.at[i]))
			cost_add(&kernel, &survey->by_module[i]);
		else if (is_loader(prof, &prof->modules.at[i]))
			cost_add(&loader, &survey->by_module[i]);
	}

	const uint64_t services =
		survey_weight_in(survey, loader_service_names, &function);
	const uint64_t user =
		loader.weight - MIN(loader.weight, services) +
		survey_weight_in(survey, startup_names, &function);
	const uint64_t early =
		survey_is_reshaped(survey)
			? 0
			: MIN(survey_fact(survey, FACT_STARTUP_KERNEL_SAMPLES,
					  NULL),
			      kernel.samples);

	return MIN(survey_share(survey, user) +
			   (double)early /
				   (double)MAX(survey->total.samples, 1U),
		   1);
}

static void check_startup(const struct survey *survey)
{
	const double share = startup_share(survey);

	if (share < 0.5)
		return;

	struct finding *found = audit_report(
		survey->audit, AUDIT_STARTUP_ONLY, SEVERITY_WARNING,
		100 * share,
		"%s of the profile is start-up and exit, not the program's own "
		"code.",
		PERCENT(share));

	finding_explain(found, "Loading it and its libraries took longer than "
			       "its work did. The shares say little about your "
			       "functions, and neither source files nor -g "
			       "would change that.");
	finding_fix(found, "Give the program some seconds of work in one "
			   "process: a larger input, or a loop around it.");
}

void audit_distortions(struct survey *survey)
{
	check_overhead(survey);
	check_startup(survey);
	if (survey_has(survey, FORMAT_GPROF))
		check_suspects(survey);
	if (survey_is_gprof(survey) || survey_has(survey, FORMAT_PPROF))
		check_masking(survey);
}
