#include "cli/session.h"

#include <unistd.h>

#include "analysis/events.h"
#include "base/file.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/say.h"
#include "cli/select.h"
#include "cli/selection_options.h"
#include "cli/session_cache.h"
#include "symbolize/find/sources.h"

void session_clear(struct session *session)
{
	profile_free(session->prof);
	profile_free(session->undivided);
	if (!session->opts || !session->opts->cache)
		loaded_clear(&session->loaded);
	profile_free(session->without_inlines);
	vec_clear(&session->profiles);
	vec_clear(&session->programs);
	vec_each (pattern, &session->patterns)
		pattern_free(*pattern);
	vec_clear(&session->patterns);
	*session = (struct session){ 0 };
}

struct load_request load_request_of(const struct options *opts)
{
	struct load_request request = { .symbols = opts->symbols,
					.events = opts->query.events,
					.rate_hz = opts->query.rate_hz };

	request.symbols.remarks = remarks_of(opts);
	return request;
}

struct error *session_find_inputs(const struct options *opts,
				  const text_vec *arguments,
				  struct session *session_out)
{
	session_out->opts = opts;
	vec_each (binary, &opts->symbols.binaries)
		vec_push(&session_out->programs, *binary);
	TRY(inputs_find(arguments, remarks_of(opts), &session_out->profiles,
			&session_out->programs));
	vec_each (path, &session_out->profiles)
		TRY(output_check_not_input(opts->output, *path));
	vec_each (path, &session_out->programs)
		TRY(output_check_not_input(opts->output, *path));
	TRY(output_check_not_input(opts->output, opts->times_path));
	return output_check_not_input(opts->output, opts->symbols.kallsyms);
}

struct error *session_check_options(const struct options *opts)
{
	const struct load_request request = load_request_of(opts);
	SCOPED(loaded_clear) struct loaded empty = { 0 };
	SCOPED(selection_clear) struct selection selection = { 0 };
	struct timings timings = { 0 };

	TRY(selection_of(opts, &selection));
	TRY(error_prefix(load_timings(opts->times_path, &timings), "--times"));
	return load(&request, &empty);
}

static struct error *load_with_meter(struct load_request request,
				     struct session *session)
{
	AUTO(meter_free) struct meter *meter = meter_new(session->opts);

	request.paths = session->profiles;
	request.symbols.binaries = session->programs;
	request.which_count = session->which_count;
	request.progress = meter_progress(meter);
	request.begin_stage = meter_begin_stage;
	return load(&request, &session->loaded);
}

static struct error *check_timings(const char *path,
				   const struct timings *timings, size_t runs)
{
	if (timings->count <= 1 || timings->count == runs)
		return NULL;
	return error_add_line(
		error_new("--times: %s holds %zu timings, but the profile has "
			  "%zu run%s",
			  path, timings->count, runs, runs == 1 ? "" : "s"),
		"Keep one timing for the whole job, or one for each run.");
}

// The file of --times fills the gaps in what the other options say of the runs.
static struct error *load_with_times(struct load_request request,
				     struct session *session)
{
	const struct options *opts = session->opts;
	struct timings timings = { 0 };

	TRY(error_prefix(load_timings(opts->times_path, &timings), "--times"));
	session->times = opts->times;
	session->times.wall_ns = opts->times.wall_ns ?: timings.wall_ns;
	session->times.cpu_ns = opts->times.cpu_ns ?: timings.cpu_ns;
	TRY(load_with_meter(request, session));
	TRY(check_timings(opts->times_path, &timings,
			  session->loaded.prof->runs.len - 1));
	if (request.rate_hz <= 0 || session->loaded.took_rate)
		return NULL;
	return error_add_line(error_new("--rate: this profile has no count of "
					"clock ticks for it to correct"),
			      "It applies to a gmon.out, a gprof report that "
			      "states its period, and whole folded counts.");
}

static bool is_asked_for(const struct query *query, uint32_t event)
{
	for (const uint32_t *asked = query->events; *asked; asked++)
		if (*asked == event)
			return true;
	return false;
}

static struct error *refuse_negatives(const struct session *session)
{
	const struct profile *prof = session->prof;

	for (uint32_t i = 1; i < prof->events.len; i++) {
		const char *name = event_name(prof, i);

		if (!prof->events.at[i].has_negatives)
			continue;
		if (is_asked_for(&session->query, i))
			return error_add_line(
				error_new("the event '%s' has negative values, "
					  "so it is the difference of two "
					  "profiles",
					  name),
				"Choose another with --event, or give the two "
				"themselves to `profkit diff OLD NEW`.");
		if (!session->opts->query.events.len)
			remarks_add(remarks_of(session->opts),
				    "the event '%s' has negative values, and "
				    "is left out",
				    name);
	}
	return NULL;
}

static struct error *unknown_event(const struct profile *prof, const char *name)
{
	SCOPED(buffer_clear) struct buffer known = { 0 };

	for (uint32_t event = 1; event < prof->events.len; event++)
		buffer_printf(&known, "%s%s", known.len ? ", " : "",
			      event_name(prof, event));
	return error_new("--event: this profile has no event '%s'; it has %s",
			 name, known.len ? buffer_text(&known) : "none");
}

static struct error *choose_events(struct session *session)
{
	const text_vec *names = &session->opts->query.events;
	struct query *query = &session->query;

	if (!names->len)
		query->event = events_choose(session->prof, NULL);
	for (size_t i = 0; i < names->len; i++) {
		const uint32_t event =
			events_choose(session->prof, names->at[i]);

		if (!event)
			return unknown_event(session->prof, names->at[i]);
		if (is_asked_for(query, event))
			return error_new("--event: '%s' is named twice",
					 event_name(session->prof, event));
		query->events[i] = event;
	}
	return refuse_negatives(session);
}

// Every other option takes its value after a blank too.
static struct error *refuse_detached_mine(const struct session *session)
{
	const text_vec *mine = &session->opts->select.mine;

	if (mine->len != 1 || *mine->at[0])
		return NULL;
	vec_each (path, &session->profiles)
		if (file_is_folder(*path))
			return error_new("%s: this is a folder, not a profile; "
					 "if it holds your code, write "
					 "--mine=%s",
					 *path, *path);
	return NULL;
}

static struct error *compile_patterns(const struct options *opts,
				      struct session *session)
{
	vec_each (text, &opts->query.functions) {
		struct pattern *pattern = NULL;

		TRY(error_prefix(pattern_new(span_of(*text), &pattern),
				 "--function"));
		vec_push(&session->patterns, pattern);
	}
	return NULL;
}

static bool is_wanted(void *context, const struct profile *prof, uint32_t frame)
{
	const struct session *session = context;
	bool matches = false;

	vec_each (pattern, &session->patterns)
		matches |= pattern_matches_frame(*pattern, prof, frame);
	return matches;
}

static struct error *divide_by_time(struct session *session)
{
	session->undivided = session->prof;
	session->prof = selection_by_steps(&session->query, session->undivided);
	return session->prof
		       ? NULL
		       : error_new(
				 "the waits in this profile last too many time "
				 "steps in all: give a longer --time-step");
}

// How many of the options' patterns for functions match none.
static size_t count_unmatched(const struct options *opts,
			      const struct profile *prof)
{
	const text_vec *lists[] = { &opts->query.functions, &opts->select.focus,
				    &opts->select.ignore, &opts->select.hide };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		vec_each (text, lists[i]) {
			AUTO(pattern_free) struct pattern *pattern = NULL;
			AUTO(error_free)
			struct error *err =
				pattern_new(span_of(*text), &pattern);
			uint32_t frame = 1;

			while (!err && frame < prof->frames.len &&
			       !pattern_matches_frame(pattern, prof, frame))
				frame++;
			count += !err && frame == prof->frames.len;
		}
	return count;
}

// Gives the session inlined functions, if that leaves fewer patterns unmatched.
static void try_inlines(struct session *session, size_t unmatched)
{
	struct session_cache *cache = session->opts->cache;
	struct loaded *loaded = &session->loaded;
	struct detail wanted = loaded->prof->detail;

	if (!unmatched || wanted.inlines)
		return;
	wanted.inlines = true;

	AUTO(profile_free)
	struct profile *own = cache ? NULL
				    : symbolizer_with_inlines(
					      loaded->sym, loaded->prof, false);
	const struct profile *view =
		own ?: session_cache_profile(cache, wanted);

	if (count_unmatched(session->opts, view) >= unmatched)
		return;
	if (TAKE(own))
		session->without_inlines = (struct profile *)loaded->prof;
	loaded->prof = view;
}

static struct error *select_view(struct session *session)
{
	const struct options *opts = session->opts;
	SCOPED(selection_clear) struct selection selection = { 0 };
	struct remarks labelled =
		opts->quiet ? (struct remarks){ 0 } : *remarks_of(opts);

	labelled.prefix = session->label;
	TRY(selection_of(opts, &selection));
	selection.sets_shells_aside = session->sets_shells_aside;
	if (opts->cache)
		session->selected = session_cache_selected(
			opts->cache, session, selection.words ?: "");

	struct selected *selected = session->selected;

	if (selected && selected->view) {
		session->prof = view_of(selected->view);
		return NULL;
	}
	TRY(select_samples(&selection, &session->loaded, &session->query,
			   opts->quiet ? NULL : &labelled, &session->prof));
	if (selected)
		selected->view = view_of(session->prof);
	return keying_has(&session->query.by, KEY_TIME)
		       ? divide_by_time(session)
		       : NULL;
}

struct error *session_show_inlines(struct session *session)
{
	if (session->loaded.prof->detail.inlines)
		return NULL;
	try_inlines(session, SIZE_MAX);
	profile_free(TAKE(session->prof));
	profile_free(TAKE(session->undivided));
	return select_view(session);
}

static struct error *load_inputs(const text_vec *arguments,
				 const struct query *query, bool is_selected,
				 struct session *session)
{
	const struct options *opts = session->opts;
	struct load_request request = load_request_of(opts);

	request.query = *query;
	if (session->shows_only_functions && !is_selected) {
		request.symbols.wants_lines = is_wanted;
		request.symbols.context = session;
	}
	TRY(session_find_inputs(opts, arguments, session));
	TRY(refuse_detached_mine(session));
	// A comparison would lose a repetition.
	if (!session->label)
		inputs_drop_empty(&session->profiles, remarks_of(opts));
	return load_with_times(request, session);
}

static struct error *check_not_binary(const char *output,
				      const struct profile *prof)
{
	vec_each (module, &prof->modules)
		TRY(output_check_not_input(output,
					   profile_text(prof, module->binary)));
	return NULL;
}

struct error *session_load(const struct options *opts,
			   const text_vec *arguments, const struct query *query,
			   struct session *session_out)
{
	SCOPED(selection_clear) struct selection selection = { 0 };

	session_out->opts = opts;
	session_out->query = *query;
	session_out->query.detail.inlines |= opts->query.inlines;
	if (keying_has(&query->by, KEY_TIME))
		session_out->query.detail.time_step_ns =
			opts->query.time_step_ns ?: USUAL_TIME_STEP_NS;

	struct query needed = session_out->query;

	TRY(selection_of(opts, &selection));
	selection_add_needs(&selection, &needed);
	TRY(compile_patterns(opts, session_out));
	if (opts->cache)
		session_cache_lend(opts->cache, &needed, session_out);
	else
		TRY(load_inputs(arguments, &needed, selection.words,
				session_out));
	try_inlines(session_out,
		    count_unmatched(opts, session_out->loaded.prof));
	TRY(select_view(session_out));
	if (opts->output)
		TRY(check_not_binary(opts->output, session_out->loaded.prof));
	return choose_events(session_out);
}

// When the last of them was written; zero unless all are files with a time.
static uint64_t written_ns(const text_vec *profiles)
{
	uint64_t latest_ns = 0;

	vec_each (path, profiles) {
		struct stat status;

		if (stat(*path, &status) || !S_ISREG(status.st_mode) ||
		    status.st_mtim.tv_sec <= 1)
			return 0;
		latest_ns = MAX(latest_ns, file_mtime_ns(&status));
	}
	return latest_ns;
}

struct error *session_find_sources(const struct session *session)
{
	const struct options *opts = session->opts;
	struct profile *prof = session->prof;

	sources_find(prof, &opts->source_paths, &opts->source_maps,
		     written_ns(&session->profiles));
	vec_each (source, &prof->sources)
		TRY(output_check_not_input(opts->output,
					   profile_text(prof, source->found)));
	return NULL;
}

struct error *session_groups(struct session *session, struct groups *groups)
{
	const struct options *opts = session->opts;

	if (!opts->query.groups.len)
		return NULL;
	vec_each (text, &opts->query.groups)
		TRY(error_prefix(groups_parse(groups, session->prof, *text),
				 "--group %s", *text));
	if (!session->prof->sources.len)
		TRY(session_find_sources(session));
	TRY(error_prefix(
		groups_resolve(groups, session->prof, session->loaded.sym),
		"--group"));
	session->query.by.group_of_frame = groups->group_of_frame;
	return NULL;
}

struct error *session_wanted_functions(const struct session *session,
				       bool **wanted_out)
{
	const struct options *opts = session->opts;
	const struct profile *prof = session->prof;

	if (!opts->query.functions.len)
		return NULL;

	bool *wanted = xcalloc(prof->functions.len, sizeof(*wanted));

	*wanted_out = wanted;
	for (size_t i = 0; i < session->patterns.len; i++) {
		struct pattern *pattern = session->patterns.at[i];

		for (uint32_t frame = 1; frame < prof->frames.len; frame++)
			wanted[prof->frames.at[frame].function] |=
				pattern_matches_frame(pattern, prof, frame);
		TRY(pattern_check(pattern));
		if (!pattern_ever_matched(pattern))
			say_remark(
				opts, "--function '%s' matches no function%s",
				opts->query.functions.at[i],
				prof->detail.stacks ||
						!session->shows_only_functions
					? "; 'profkit flat --total' lists them"
					: " that has samples of its own; "
					  "--total adds those of its callees");
	}
	return NULL;
}
