#include "analysis/audit/advice.h"

// The most that `profkit record -F` takes.
#define FASTEST_RECORDING_HZ 10000.0

bool survey_is_from_linux(const struct survey *survey)
{
	if (survey_fact(survey, FACT_NOT_LINUX, NULL))
		return false;
	if (survey_is_from_perf(survey) || survey_has(survey, MEASURES_THREADS))
		return true;
	for (uint32_t i = 1; i < survey->prof->functions.len; i++)
		if (runtime_has_role(span_of(function_name(survey->prof, i)),
				     ROLE_NOT_LINUX))
			return false;
	return true;
}

bool survey_is_from_perf(const struct survey *survey)
{
	return survey_has(survey, HAS_KERNEL_RECORDS) ||
	       survey_has(survey, HIDES_LOSSES);
}

void advise_recording(const struct survey *survey, struct finding *found,
		      const char *words)
{
	if (!survey_is_from_linux(survey)) {
		finding_fix(found, "%s, with a profiler made for that system.",
			    words);
		return;
	}
	finding_fix(found, "%s", words);
	finding_command(found, "profkit record -- PROGRAM");
}

void advise_rate(const struct survey *survey, struct finding *found,
		 const char *words, double rate_hz)
{
	if (survey_fact(survey, FACT_TIMER_TICK_NS, NULL) &&
	    rate_hz * (double)survey_fact(survey, FACT_TIMER_TICK_NS, NULL) >
		    NS_PER_SECOND) {
		finding_fix(found,
			    "%s. That takes perf events: CPU timers are no "
			    "faster than the kernel's tick.",
			    words);
	} else if (survey_has(survey, MEASURES_THREADS)) {
		finding_fix(found, "%s", words);
		finding_command(found, "profkit record -F %.0f -- PROGRAM",
				MIN(rate_hz, FASTEST_RECORDING_HZ));
	} else if (survey_is_from_linux(survey)) {
		finding_fix(found, "%s", words);
		finding_command(found, "perf record -F %.0f -- PROGRAM",
				rate_hz);
	} else {
		advise_recording(survey, found, words);
	}
}

void advise_on_writer(struct finding *found)
{
	finding_fix(found,
		    "Give profkit the recording that the file was made from, "
		    "on a machine that has the binaries' symbols.");
}

void advise_on_trace(const struct survey *survey, struct finding *found)
{
	finding_fix(found, "Have perf turn it into samples");
	finding_command(
		found,
		"perf inject --itrace=i100usg --strip -i %s -o decoded.data",
		survey->inputs);
}

const char *module_known_id(const struct survey *survey,
			    const struct module *module)
{
	return survey_text(survey,
			   module_build_id(module) ?: module->binary_id);
}

static void advise_on_system_file(const struct survey *survey,
				  struct finding *found,
				  const struct module *module)
{
	const char *build_id = module_known_id(survey, module);

	if (!binary_was_used(module->status))
		finding_fix(found, "Give --sysroot a copy of the system's "
				   "files that ran.");
	else if (module->package)
		finding_fix(found,
			    "Install the debug symbols of the package %s (its "
			    "-dbgsym, -dbg or -debuginfo package).",
			    survey_text(survey, module->package));
	else
		finding_fix(found, "Install the debug symbols of its package.");
	if (!*build_id)
		return;
	finding_fix(found,
		    "Or fetch them by its build id, %s, from the servers in "
		    "DEBUGINFOD_URLS",
		    build_id);
	finding_command(found, "profkit flat --debuginfod %s", survey->inputs);
}

void advise_on_binary(const struct survey *survey, struct finding *found,
		      const struct module *module)
{
	if (module_is_gmon(module)) {
		finding_fix(found, "Name the very build that wrote the file, "
				   "or run the new build again");
		finding_command(found,
				"gmon-inspect --binary PROGRAM gmon.out");
	} else if (module_is_kernel(module)) {
		finding_fix(found,
			    "Record and read as root, or give --kallsyms a "
			    "copy of the recording machine's /proc/kallsyms.");
	} else if (module_is_installed(survey, module)) {
		advise_on_system_file(survey, found, module);
	} else {
		if (module_build_id(module))
			finding_fix(
				found, "The build that ran has the id %s.",
				survey_text(survey, module_build_id(module)));
		finding_fix(
			found,
			"Say which folder has that build, with its symbols");
		finding_command(found, "profkit flat --symbol-path FOLDER %s",
				survey->inputs);
	}
}
