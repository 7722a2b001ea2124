#include "load/load.h"

#include "analysis/drop_frames.h"
#include "analysis/events.h"
#include "analysis/hybrid_cores.h"
#include "analysis/same_functions.h"
#include "readers/reader.h"
#include "readers/times.h"

void loaded_clear(struct loaded *loaded)
{
	symbolizer_free(loaded->sym);
	profile_free((struct profile *)loaded->prof);
	*loaded = (struct loaded){ 0 };
}

static void begin_stage(const struct load_request *request, const char *stage)
{
	if (request->progress && request->begin_stage)
		request->begin_stage(request->progress->context, stage);
}

struct error *load_timings(const char *path, struct timings *timings_out)
{
	AUTO(source_free) struct source *src = NULL;

	if (!path)
		return NULL;
	TRY(source_open(path, NULL, &src));
	return times_read(src, timings_out);
}

// `record --gmon` calls each run after the C library's file, "gmon.PID".
static bool is_recorded_gmon(const struct profile *prof, const struct run *run,
			     const char *path)
{
	const struct span name = strings_get(&prof->strings, run->name);

	return span_starts(name, "gmon.") &&
	       is_digit(name.at[strlen("gmon.")]) &&
	       fact_known(&run->facts, FACT_WALL_NS) &&
	       !span_is(name, path_base(path));
}

// A recording calls its run after the command, which is the same for every rank
// of a job. Among several files, one that holds a single run lends it its name.
// The processes of a -pg job are "FILE:gmon.PID".
static void name_runs_after_files(struct profile *prof, const text_vec *paths)
{
	AUTO_FREE uint32_t *runs_of_input =
		xcalloc(paths->len, sizeof(uint32_t));
	AUTO_TABLE TABLE(str_id) taken = { 0 };

	for (uint32_t i = 1; i < prof->runs.len; i++) {
		runs_of_input[prof->runs.at[i].input]++;
		table_intern(&taken, &prof->runs.at[i].name);
	}
	for (uint32_t i = 1; paths->len > 1 && i < prof->runs.len; i++) {
		struct run *run = &prof->runs.at[i];
		const char *path = paths->at[run->input];
		const bool is_only = runs_of_input[run->input] == 1;

		if (!strcmp(path, "-") ||
		    !((run->traits & MEASURES_THREADS && is_only) ||
		      is_recorded_gmon(prof, run, path)))
			continue;

		AUTO_FREE char *text =
			is_only ? xstrdup(path)
				: xasprintf("%s:%s", path,
					    profile_text(prof, run->name));
		const str_id name = profile_string(prof, text);
		const size_t known = taken.len;

		if (table_intern(&taken, &name) == known)
			run->name = name;
	}
}

struct error *load(const struct load_request *request,
		   struct loaded *loaded_out)
{
	struct profile *prof = profile_new(query_detail(&request->query));

	loaded_out->prof = prof;
	begin_stage(request, "opening binaries");
	TRY(symbolizer_new(prof, &request->symbols, &loaded_out->sym));
	if (!request->paths.len)
		return NULL;

	const struct unwinder unwinder = symbolizer_unwinder(loaded_out->sym);
	SCOPED(reading_clear)
	struct reading reading = { .prof = prof,
				   .unwinder = &unwinder,
				   .progress = request->progress,
				   .which_count = request->which_count };

	TRY(read_paths(&reading, &request->paths));
	reading_clear(&reading);
	if (request->rate_hz > 0)
		loaded_out->took_rate = events_set_rate(prof, request->rate_hz);
	TRY(profile_check(prof));
	// A stream, or a table by event, keeps each kind of core apart.
	if (request->events.len || !keying_has(&request->query.by, KEY_EVENT))
		hybrid_cores_join(prof, &request->events);
	if (request->amend)
		request->amend(prof, request->amend_context);
	begin_stage(request, "looking up names");
	symbolizer_run(loaded_out->sym);
	if (reading.drop_frames)
		TRY(error_prefix(drop_frames(prof, reading.drop_frames,
					     reading.keep_frames),
				 "the profile's drop_frames"));
	name_runs_after_files(prof, &request->paths);
	if (!prof->detail.is_stream)
		same_functions_join(prof);
	return NULL;
}
