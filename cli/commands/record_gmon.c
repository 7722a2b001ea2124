// Runs a -pg program, and gathers its gmon files with the run's times.
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/commands/record.h"
#include "readers/reader.h"
#include "record/child.h"
#include "symbolize/object/object.h"

// A temporary folder in which each process leaves a file.
struct harvest {
	char *folder;
	VEC(char *) files;
};

static void harvest_clear(struct harvest *harvest)
{
	vec_each (file, &harvest->files) {
		unlink(*file);
		free(*file);
	}
	if (harvest->folder)
		rmdir(harvest->folder);
	vec_clear(&harvest->files);
	free(harvest->folder);
}

static void gather(const char *path, void *context)
{
	struct harvest *harvest = context;

	vec_push(&harvest->files, xstrdup(path));
}

static struct error *harvest_init(struct harvest *harvest)
{
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *pattern =
		xasprintf("%s/profkit-XXXXXX",
			  parent && *parent == '/' ? parent : "/tmp");

	if (!mkdtemp(pattern))
		return error_errno("cannot make the folder %s", pattern);
	harvest->folder = TAKE(pattern);
	return NULL;
}

// The file that the shell would run, for the caller to free; null if none.
static char *find_program(const char *name)
{
	const char *folders = getenv("PATH");

	if (strchr(name, '/'))
		return realpath(name, NULL);
	for (struct span rest = span_of(folders ? folders : ""); rest.len;) {
		const struct span folder = span_cut(&rest, ':');
		AUTO_FREE char *path =
			xasprintf("%.*s%s%s", (int)folder.len, folder.at,
				  folder.len ? "/" : "", name);

		if (file_is_regular(path) && !access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

enum instrumentation {
	PG_NONE,
	PG_COMPILED,
	PG_LINKED,
};

static enum instrumentation instrumentation_of(const char *path)
{
	AUTO(object_free) struct object *obj = NULL;
	AUTO(error_free) struct error *err = object_open(path, &obj);
	AUTO_VEC object_symbol_vec symbols = { 0 };
	enum instrumentation found = PG_NONE;

	if (err)
		return PG_NONE;
	object_symbols(obj, SYMBOLS_FULL, &symbols);
	object_symbols(obj, SYMBOLS_DYNAMIC, &symbols);
	vec_each (symbol, &symbols) {
		struct span rest = span_of(symbol->name);
		const struct span name = span_cut(&rest, '@');

		if (span_ends(name, "monstartup"))
			return PG_LINKED;
		if (span_ends(name, "mcount") || span_is(name, "__fentry__"))
			found = PG_COMPILED;
	}
	return found;
}

static struct error *explain_no_file(const struct record_job *job,
				     const char *program)
{
	const char *name = job->argv[0];
	const enum instrumentation found =
		program ? instrumentation_of(program) : PG_NONE;

	if (found == PG_COMPILED)
		return error_new("%s wrote no gmon file: it was compiled with "
				 "-pg, but not linked with -pg",
				 name);
	if (WIFSIGNALED(job->status))
		return error_add_line(
			error_new("%s wrote no gmon file: it was ended by "
				  "signal %d (%s), and the file is written "
				  "only by exit() or a return from main()",
				  name, WTERMSIG(job->status),
				  strsignal(WTERMSIG(job->status))),
			"without --gmon, record keeps a profile however the "
			"program ends");
	if (found == PG_NONE)
		return error_add_line(
			error_new("%s wrote no gmon file: it is not linked "
				  "with -pg, and no program that it started "
				  "wrote one",
				  name),
			"compile and link with -pg, or leave out --gmon, which "
			"needs no rebuild");
	return error_add_line(
		error_new("%s wrote no gmon file, though it is linked with "
			  "-pg: it ended by _exit() or exec, or its table of "
			  "call arcs was full",
			  name),
		"a full table makes the C library print a line about mcount or "
		"_mcleanup; without --gmon, record has neither limit");
}

static struct error *run(struct record_job *job, struct harvest *harvest,
			 struct run_times *times_out)
{
	AUTO_FREE char *setting =
		xasprintf("GMON_OUT_PREFIX=%s/gmon", harvest->folder);
	struct child child;

	TRY(child_fork(job->argv, setting, &child));

	const uint64_t start_ns = monotonic_ns();

	TRY(child_release(&child));

	const struct child_result result = child_reap(&child);

	times_out->wall_ns = monotonic_ns() - start_ns;
	times_out->cpu_ns = result.cpu_ns;
	job->status = result.status;
	file_walk(harvest->folder, 0, gather, harvest);
	return NULL;
}

// The times are those of all the processes together, so the first run has them.
static void describe_runs(struct profile *prof, const struct run_times *times)
{
	for (size_t i = 1; i < prof->runs.len; i++) {
		struct run *run = &prof->runs.at[i];

		run->name = profile_string(
			prof, path_base(profile_text(prof, run->name)));
		fact_set(&run->facts, FACT_WALL_NS,
			 i == 1 ? times->wall_ns : 0);
		fact_set(&run->facts, FACT_CPU_NS, i == 1 ? times->cpu_ns : 0);
	}
}

// The command may be only a script or a launcher, so it is not insisted on.
static void suggest_binary(struct profile *prof, const char *program)
{
	AUTO_FREE char *folder = path_folder(program);

	vec_each (module, &prof->modules) {
		if (!module_is_gmon(module))
			continue;
		module->binary = profile_string(prof, program);
		module->beside = profile_string(prof, folder);
	}
}

static void note_build_ids(struct profile *prof)
{
	vec_each (module, &prof->modules) {
		if (!binary_was_used(module->status))
			continue;

		AUTO_FREE char *build_id =
			symbolizer_build_id(profile_text(prof, module->binary));

		module->late_build_id = profile_string(prof, build_id);
	}
}

struct error *record_gmon(struct record_job *job, struct session *session)
{
	SCOPED(harvest_clear) struct harvest harvest = { 0 };
	AUTO_FREE char *program = find_program(job->argv[0]);
	const struct needs needs = needs_of_stream(job->opts);
	struct run_times times = { 0 };

	TRY(harvest_init(&harvest));
	TRY(run(job, &harvest, &times));
	if (!harvest.files.len)
		return explain_no_file(job, program);

	session->prof = profile_new(needs.detail);

	SCOPED(reading_clear)
	struct reading reading = { .prof = session->prof };

	TRY(session_start_symbolizer(session, &needs));
	vec_each (file, &harvest.files)
		TRY(read_path(&reading, *file));
	describe_runs(session->prof, &times);
	if (program)
		suggest_binary(session->prof, program);
	symbolizer_run(session->sym);
	note_build_ids(session->prof);
	return NULL;
}
