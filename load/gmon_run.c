#include "load/gmon_run.h"

#include <unistd.h>

#include "analysis/audit/audit.h"
#include "base/clock.h"
#include "base/file.h"
#include "record/child.h"
#include "symbolize/object/object.h"

// A temporary folder in which each process leaves a file.
struct gmon_files {
	char *folder;
	VEC(char *) paths;
};

static void gmon_files_clear(struct gmon_files *files)
{
	vec_each (file, &files->paths) {
		unlink(*file);
		free(*file);
	}
	if (files->folder)
		rmdir(files->folder);
	vec_clear(&files->paths);
	free(files->folder);
}

static void gather(const char *path, void *context)
{
	struct gmon_files *files = context;

	vec_push(&files->paths, xstrdup(path));
}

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

static struct error *run(struct gmon_run *job, struct gmon_files *files,
			 struct run_times *times_out)
{
	AUTO_FREE char *variable =
		xasprintf("GMON_OUT_PREFIX=%s/gmon", files->folder);
	struct child child;

	TRY(child_fork(job->argv, (char *[]){ variable, NULL }, &child));

	const uint64_t start_ns = monotonic_ns();

	TRY(child_release(&child));

	const struct child_result result = child_reap(&child);

	times_out->wall_ns = monotonic_ns() - start_ns;
	times_out->cpu_ns = result.cpu_ns;
	job->status = result.status;
	file_walk(files->folder, 0, gather, files);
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

struct known_of_run {
	struct run_times times;
	// Null if it was not found.
	const char *program;
};

static void add_known(struct profile *prof, const void *context)
{
	const struct known_of_run *known = context;

	describe_runs(prof, &known->times);
	if (known->program)
		suggest_binary(prof, known->program);
}

void gmon_run_note_build_ids(struct profile *prof)
{
	vec_each (module, &prof->modules) {
		if (!binary_was_used(module->status))
			continue;

		AUTO_FREE char *build_id =
			symbolizer_build_id(profile_text(prof, module->binary));

		module->late_build_id = profile_string(prof, build_id);
	}
}

struct error *gmon_run_load(struct gmon_run *job, struct load_request request,
			    struct loaded *loaded_out)
{
	SCOPED(gmon_files_clear) struct gmon_files files = { 0 };
	AUTO_FREE char *program = child_find_program(job->argv[0]);
	struct known_of_run known = { .program = program };

	TRY(file_make_temporary_folder(&files.folder));
	TRY(run(job, &files, &known.times));
	if (!files.paths.len) {
		job->instrumentation =
			program ? instrumentation_of(program) : PG_NONE;
		return NULL;
	}
	request.paths = (text_vec){ (const char **)files.paths.at,
				    .len = files.paths.len };
	request.amend = add_known;
	request.amend_context = &known;
	return load(&request, loaded_out);
}
