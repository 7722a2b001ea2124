// profkit gprof: gprof's command line and report, with profkit's numbers.
#include "writers/export/gprof.h"

#include "base/file.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/session.h"
#include "model/names.h"

// The flags of one part. Each value is a symspec, or empty.
struct part_flags {
	const text_vec *shown, *hidden;
};

struct part_marks {
	bool *named, *left_out;
};

static void part_marks_clear(struct part_marks *marks)
{
	free(marks->named);
	free(marks->left_out);
}

static bool has_symspec(const text_vec *values)
{
	vec_each (value, values)
		if (**value)
			return true;
	return false;
}

// As in gprof, the last of -p and -P decides, and -PNAME asks for the flat
// profile while a bare -P does not. `name` is that of the flag that shows it.
static bool is_asked_for(const struct options *opts, const char *name,
			 const text_vec *hidden)
{
	bool is_asked = false;
	size_t next = 0;

	vec_each (given, &opts->given)
		if (!strcmp(given->spec->name, name))
			is_asked = true;
		else if (!strncmp(given->spec->name, "no-", 3) &&
			 !strcmp(given->spec->name + 3, name))
			is_asked = *hidden->at[next++];
	return is_asked;
}

struct symspec {
	struct span file, function;
};

// FUNCTION, FILE, FILE:FUNCTION or :FUNCTION. A name with a dot may be either.
static struct symspec symspec_of(const char *text)
{
	const struct span whole = span_of(text);
	const size_t colon = span_find(whole, ":");

	if (colon == SPAN_NOT_FOUND || text[colon + 1] == ':')
		return (struct symspec){ .function = whole };
	return (struct symspec){ span_first(whole, colon),
				 span_after(whole, colon + 1) };
}

static bool is_from(const struct profile *prof, const struct frame *frame,
		    struct span file)
{
	return span_is(file, path_base(profile_text(prof, frame->object))) ||
	       span_is(file, path_base(profile_text(prof, frame->file)));
}

// Returns whether any function fits.
static bool mark(const struct profile *prof, const char *text, bool *marks)
{
	const struct symspec spec = symspec_of(text);
	AUTO_FREE char *given = span_dup(spec.function);
	AUTO_FREE char *demangled = demangle(given);
	SCOPED(buffer_clear) struct buffer plain = { 0 };
	bool found = false;

	vec_each (frame, &prof->frames) {
		const char *name = function_name(prof, frame->function);

		if (spec.file.len && !is_from(prof, frame, spec.file))
			continue;
		plain_name(span_of(name), &plain);
		if (!*given || !strcmp(demangled ?: given, name) ||
		    !strcmp(given, name) ||
		    !strcmp(given, buffer_text(&plain)) ||
		    !strcmp(given, profile_text(prof, frame->symbol)) ||
		    (!spec.file.len && is_from(prof, frame, spec.function)))
			found = marks[frame->function] = true;
	}
	return found;
}

// Null if the flags name nothing that is there. As in gprof, all is then shown.
static bool *marks_of(const struct session *session, const text_vec *values)
{
	AUTO_FREE bool *marks =
		xcalloc(session->prof->functions.len, sizeof(*marks));
	bool any = false;

	vec_each (value, values) {
		if (!**value)
			continue;
		if (mark(session->prof, *value, marks))
			any = true;
		else
			say_remark(session->opts,
				   "there is no function or file '%s' in this "
				   "profile",
				   *value);
	}
	return any ? TAKE(marks) : NULL;
}

static void choose(const struct session *session, struct part_flags flags,
		   struct part_marks *marks_out, struct gprof_part *part)
{
	part->named = marks_out->named = marks_of(session, flags.shown);
	part->left_out = marks_out->left_out = marks_of(session, flags.hidden);
}

static struct gprof_style style_of(const struct options *opts)
{
	const struct gprof_options *flags = &opts->gprof;
	const bool flat = is_asked_for(opts, "flat-profile", &flags->no_flat);
	const bool graph = is_asked_for(opts, "graph", &flags->no_graph);
	const bool is_usual = !flat && !graph && !flags->annotated.len;

	return (struct gprof_style){
		.flat.is_shown = is_usual ? !flags->no_flat.len : flat,
		.graph.is_shown = is_usual ? !flags->no_graph.len : graph,
		.source.is_shown = opts->gprof.annotated.len,
		.by_line = opts->gprof.by_line,
		.with_unused = opts->gprof.unused,
		.explains = !opts->gprof.brief,
		.is_like_gprof = true,
	};
}

static struct query query_of(const struct options *opts)
{
	const bool has_symspecs = has_symspec(&opts->gprof.flat) ||
				  has_symspec(&opts->gprof.no_flat) ||
				  has_symspec(&opts->gprof.graph) ||
				  has_symspec(&opts->gprof.no_graph) ||
				  has_symspec(&opts->gprof.annotated);

	return (struct query){
		.totals = true,
		.detail = { .lines = opts->gprof.by_line ||
				     opts->gprof.annotated.len,
			    .addresses = opts->gprof.by_line,
			    .objects = has_symspecs,
			    .all_functions = opts->gprof.unused ||
					     opts->gprof.annotated.len }
	};
}

// gprof reads a.out and gmon.out where it is not told others, never a pipe.
static void add_usual_files(const text_vec *given, text_vec *files_out)
{
	vec_each (argument, given)
		vec_push(files_out, *argument);
	if (!given->len && symbolizer_is_program("a.out"))
		vec_push(files_out, "a.out");
	if (!given->len ||
	    (given->len == 1 && symbolizer_is_program(given->at[0])))
		vec_push(files_out, "gmon.out");
}

// The options with -I's folders, whose text goes into `text`, as source paths.
static void add_folders(const struct options *opts, struct strings *text,
			text_vec *paths_out)
{
	vec_each (path, &opts->source_paths)
		vec_push(paths_out, *path);
	vec_each (list, &opts->gprof.folders)
		for (struct span rest = span_of(*list); rest.len;) {
			const str_id id =
				strings_intern(text, span_cut(&rest, ':'));

			// gprof passes over a folder that is not there.
			if (file_is_folder(strings_get(text, id).at))
				vec_push(paths_out, strings_get(text, id).at);
		}
}

static void report(const struct session *session, struct gprof_style style,
		   FILE *out)
{
	const struct options *opts = session->opts;
	const text_vec none = { 0 };
	SCOPED(part_marks_clear) struct part_marks flat = { 0 };
	SCOPED(part_marks_clear) struct part_marks graph = { 0 };
	SCOPED(part_marks_clear) struct part_marks source = { 0 };
	struct export_job job = { .prof = session->prof,
				  .event = session->query.event,
				  .remarks = remarks_of(opts),
				  .out = out };

	choose(session,
	       (struct part_flags){ &opts->gprof.flat, &opts->gprof.no_flat },
	       &flat, &style.flat);
	choose(session,
	       (struct part_flags){ &opts->gprof.graph, &opts->gprof.no_graph },
	       &graph, &style.graph);
	choose(session, (struct part_flags){ &opts->gprof.annotated, &none },
	       &source, &style.source);

	struct event_summary *events = export_job_prepare(&job);

	gprof_write(&job, &style);
	free(events);
}

static struct error *run_gprof(struct invocation *call)
{
	struct options opts = *call->opts;
	const struct gprof_style style = style_of(&opts);
	const struct query query = query_of(&opts);
	SCOPED(strings_clear) struct strings text = { 0 };
	AUTO_VEC text_vec files = { 0 };
	AUTO_VEC text_vec folders = { 0 };
	SCOPED(session_clear) struct session session = { 0 };

	add_usual_files(&opts.arguments, &files);
	add_folders(&opts, &text, &folders);
	opts.source_paths = folders;
	TRY(session_load(&opts, &files, &query, &session));
	if (style.source.is_shown)
		TRY(session_find_sources(&session));
	report(&session, style, call->out);
	session_remark(&session);
	return NULL;
}

const struct command gprof_command = {
	.name = "gprof",
	.arguments = "[PROGRAM [PROFILE...]]",
	.summary = "gprof's command line and report, for scripts that use them",
	.description = "Prints gprof's flat profile and call graph, with "
		       "profkit's numbers. With no\n"
		       "arguments it reads a.out and gmon.out. A NAME is a "
		       "function, a source file, or\n"
		       "FILE:FUNCTION, and follows its letter without a blank: "
		       "-pmain. Shares stay\n"
		       "those of the whole profile. gprof's other flags are "
		       "refused, each with what\n"
		       "does its job here.",
	// Its -q is not --quiet, so it has output options of its own.
	.sets = SET_BIT(SET_GPROF) | (READING_SETS & ~SET_BIT(SET_OUTPUT)),
	.examples =
		(const struct example[]){
			{ "the flat profile alone",
			  "profkit gprof -b -p ./prog gmon.out" },
			{ "the call graph from one function down",
			  "profkit gprof -b -qparse ./prog" },
			{ "the source, with how often each function was called",
			  "profkit gprof -A ./prog" },
			{ 0 },
		},
	.run = run_gprof,
};
