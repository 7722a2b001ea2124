#include "cli/session.h"

#include <unistd.h>

#include "analysis/events.h"
#include "analysis/keys.h"
#include "analysis/namesakes.h"
#include "base/file.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/say.h"
#include "model/spans.h"
#include "readers/reader.h"
#include "readers/times.h"
#include "symbolize/find/sources.h"

#define USUAL_TIME_STEP_NS (100 * NS_PER_MS)

void session_clear(struct session *session)
{
	symbolizer_free(session->sym);
	profile_free(session->prof);
	vec_clear(&session->profiles);
	vec_clear(&session->programs);
	*session = (struct session){ 0 };
}

static bool is_fed_by_standard_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && !S_ISCHR(status.st_mode);
}

// Profiles of different kinds are not one run's parts, so only one is taken.
static const char *newest_usual_file(const struct options *opts)
{
	static const char *const names[] = { "gmon.out", "perf.data",
					     "profkit.samples" };
	const char *newest = NULL;
	uint64_t newest_ns = 0;
	size_t found = 0;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		struct stat status;

		if (stat(names[i], &status))
			continue;
		if (!found++ || file_mtime_ns(&status) > newest_ns) {
			newest = names[i];
			newest_ns = file_mtime_ns(&status);
		}
	}
	if (found > 1)
		say_remark(opts,
			   "reading %s, the newest profile in this folder",
			   newest);
	return newest;
}

static struct error *no_profile(const text_vec *arguments)
{
	struct error *err = arguments->len
				    ? error_new("%s: this is a program, not a "
						"profile; name its profile too",
						arguments->at[0])
				    : error_new("no profile was named");

	error_add_line(
		err,
		"This folder has no gmon.out, perf.data or profkit.samples.");
	return error_add_line(err, "To make one, run a program built with 'gcc "
				   "-pg', or 'profkit record -- COMMAND'.");
}

struct error *session_find_inputs(const struct options *opts,
				  const text_vec *arguments,
				  struct session *session_out)
{
	session_out->opts = opts;
	vec_each (binary, &opts->binaries)
		vec_push(&session_out->programs, *binary);
	vec_each (argument, arguments) {
		text_vec *list =
			strcmp(*argument, "-") != 0 &&
					symbolizer_is_program(*argument)
				? &session_out->programs
				: &session_out->profiles;

		vec_push(list, *argument);
	}
	if (!session_out->profiles.len) {
		const char *path = is_fed_by_standard_input()
					   ? "-"
					   : newest_usual_file(opts);

		if (!path)
			return no_profile(arguments);
		vec_push(&session_out->profiles, path);
	}
	vec_each (path, &session_out->profiles)
		TRY(output_spare(opts->output, *path));
	vec_each (path, &session_out->programs)
		TRY(output_spare(opts->output, *path));
	TRY(output_spare(opts->output, opts->times));
	return output_spare(opts->output, opts->kallsyms);
}

struct error *session_start_symbolizer(struct session *session,
				       const struct needs *needs)
{
	const struct options *opts = session->opts;
	const struct symbolizer_options options = {
		.binaries = session->programs,
		.symbol_paths = opts->symbol_paths,
		.sysroot = opts->sysroot,
		.kallsyms = opts->kallsyms,
		.lines = needs->lines,
		.objects = needs->objects,
		.inlines = opts->inlines,
		.keep_mangled = opts->no_demangle,
		.force = opts->force,
		.again = needs->again,
		.beside_first = needs->beside_first,
	};

	return symbolizer_new(session->prof, &options, &session->sym);
}

static struct error *read_profiles(struct session *session, struct meter *meter)
{
	const struct unwinder unwinder = symbolizer_unwinder(session->sym);
	SCOPED(reading_clear)
	struct reading reading = { .prof = session->prof,
				   .unwinder = &unwinder,
				   .progress = meter_progress(meter) };

	return read_paths(&reading, &session->profiles);
}

static struct error *read_timings(const struct options *opts,
				  struct timings *timings_out)
{
	AUTO(source_free) struct source *src = NULL;

	if (!opts->times)
		return NULL;
	TRY(error_prefix(source_open(opts->times, NULL, &src), "--times"));
	return error_prefix(times_read(src, timings_out), "--times");
}

static struct error *choose_times(struct session *session,
				  const struct timings *timings)
{
	const struct options *opts = session->opts;
	const size_t runs = session->prof->runs.len - 1;

	session->times = (struct run_times){
		.wall_ns = opts->wall_ns ? opts->wall_ns : timings->wall_ns,
		.cpu_ns = opts->cpu_ns ? opts->cpu_ns : timings->cpu_ns,
		.threads = opts->threads,
	};
	if (timings->count <= 1 || timings->count == runs)
		return NULL;
	return error_add_line(
		error_new("--times: %s holds %zu timings, but the profile has "
			  "%zu run%s",
			  opts->times, timings->count, runs,
			  runs == 1 ? "" : "s"),
		"Keep one timing for the whole job, or one for each run.");
}

struct error *session_check_options(const struct options *opts)
{
	SCOPED(session_clear)
	struct session empty = { .opts = opts,
				 .prof = profile_new((struct detail){ 0 }) };
	struct timings timings;

	vec_each (binary, &opts->binaries)
		vec_push(&empty.programs, *binary);
	TRY(read_timings(opts, &timings));
	TRY(sources_find(empty.prof, &opts->source_paths, &opts->source_maps));
	return session_start_symbolizer(&empty, &(struct needs){ 0 });
}

static struct error *correct_rate(struct session *session)
{
	const double rate_hz = session->opts->rate_hz;

	if (rate_hz <= 0)
		return NULL;
	if (events_set_rate(session->prof, rate_hz))
		return profile_check(session->prof);
	return error_add_line(error_new("--rate: this profile has no count of "
					"clock ticks for it to correct"),
			      "It applies to a gmon.out, a gprof report that "
			      "states its period, and whole folded counts.");
}

static struct error *choose_event(struct session *session)
{
	const struct profile *prof = session->prof;
	const char *name = session->opts->event;
	SCOPED(buffer_clear) struct buffer known = { 0 };

	session->event = events_choose(prof, name);
	if (session->event || !name)
		return NULL;
	for (size_t event = 1; event < prof->events.len; event++)
		buffer_printf(&known, "%s%s", known.len ? ", " : "",
			      profile_text(prof, prof->events.at[event].name));
	return error_new("--event: this profile has no event '%s'; it has %s",
			 name, known.len ? buffer_text(&known) : "none");
}

struct error *session_load(const struct options *opts,
			   const text_vec *arguments, const struct needs *needs,
			   struct session *session_out)
{
	TRY(session_find_inputs(opts, arguments, session_out));

	struct timings timings = { 0 };

	TRY(read_timings(opts, &timings));

	AUTO(meter_free) struct meter *meter = meter_new(opts);
	struct profile *prof = profile_new(needs->detail);

	if (needs->by_time)
		prof->detail.time_step_ns =
			opts->time_step_ns ?: USUAL_TIME_STEP_NS;
	session_out->prof = prof;
	meter_stage(meter, "opening binaries");
	TRY(session_start_symbolizer(session_out, needs));
	TRY(read_profiles(session_out, meter));
	TRY(choose_times(session_out, &timings));
	TRY(correct_rate(session_out));
	TRY(choose_event(session_out));
	meter_stage(meter, "looking up names");
	symbolizer_run(session_out->sym);
	if (!needs->is_stream)
		namesakes_join(prof);
	if (needs->by_time) {
		TRY(spans_check_step(prof, prof->detail.time_step_ns));
		profile_mark_steps(prof, prof->detail.time_step_ns);
	}
	vec_each (module, &prof->modules)
		TRY(output_spare(opts->output,
				 profile_text(prof, module->binary)));
	return NULL;
}

struct error *session_find_sources(const struct session *session)
{
	const struct options *opts = session->opts;
	struct profile *prof = session->prof;

	TRY(sources_find(prof, &opts->source_paths, &opts->source_maps));
	vec_each (source, &prof->sources)
		TRY(output_spare(opts->output,
				 profile_text(prof, source->found)));
	return NULL;
}

struct error *session_prepare_stream(struct session *session)
{
	struct profile *prof = session->prof;
	const struct run_times *times = &session->times;

	if (session->opts->event)
		events_keep_only(prof, session->event);
	if (!times->wall_ns && !times->cpu_ns && !times->threads)
		return NULL;
	if (prof->runs.len != 2)
		return error_add_line(
			error_new("a stream stores each run's own times, and "
				  "this one has %zu runs",
				  prof->runs.len - 1),
			"Give --wall, --cpu, --threads or --times with one run "
			"at a time, or to 'profkit audit'.");

	struct facts *facts = profile_facts(prof, 1);

	if (times->wall_ns)
		fact_set(facts, FACT_WALL_NS, times->wall_ns);
	if (times->threads)
		fact_set(facts, FACT_THREADS, times->threads);
	if (times->cpu_ns) {
		fact_set(facts, FACT_CPU_NS, times->cpu_ns);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 0);
	}
	return NULL;
}

struct needs needs_of_stream(const struct options *opts)
{
	return (struct needs){
		.detail = { .stacks = true,
			    .runs = true,
			    .runs_of_arcs = true,
			    .time_step_ns = opts->time_step_ns
						    ? opts->time_step_ns
						    : USUAL_TIME_STEP_NS },
		.lines = true,
		.objects = true,
		.is_stream = true,
	};
}
