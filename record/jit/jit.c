// The processes that may run scripts, and the files that they write.
#include <time.h>

#include "base/clock.h"
#include "record/jit/state.h"
#include "record/jit/switches.h"

struct jit *jit_new(struct profile *prof, const struct live_symbols *symbols,
		    bool sets_switches)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->prof = prof;
	jit->symbols = symbols;
	jit->has_set_switches = sets_switches;
	jit->asked = sets_switches ? switches_set() : 0;
	jit->start_ns = clock_ns(CLOCK_REALTIME_COARSE);
	return jit;
}

bool jit_has_set_switches(const struct jit *jit)
{
	return jit->has_set_switches;
}

enum language jit_language_of(struct jit *jit, uint32_t module)
{
	while (jit->languages.len <= module)
		vec_push(&jit->languages,
			 (uint8_t)language_of_module(profile_text(
				 jit->prof,
				 jit->prof->modules.at[jit->languages.len]
					 .path)));
	return jit->languages.at[module];
}

// A map that a program writes unasked, as other runtimes may, is not ours.
static bool has_our_files(struct jit *jit, const struct jit_process *process)
{
	const enum language language = jit_language_of(jit, process->runtime);

	if (!jit->has_set_switches || process->keeps_files)
		return false;
	if (!process->was_seen)
		return !jit->asked;
	return language && language != LANGUAGE_JAVA &&
	       !(jit->asked >> language & 1);
}

struct jit_process **jit_process_slot(struct jit *jit, pid_t pid)
{
	const struct process_entry key = { .pid = pid };

	return &table_entry_before(&jit->by_pid, &key, process)->process;
}

static bool is_our_process(void *jit, pid_t pid)
{
	const struct jit_process *process = *jit_process_slot(jit, pid);

	return process && has_our_files(jit, process);
}

static void remove_logs(struct jit *jit, const char *folder)
{
	switches_remove_logs(folder, jit->start_ns, is_our_process, jit);
}

static void forget_code(struct jit_process *process)
{
	address_space_clear(&process->names);
	process->map_bytes = 0;
	hotspot_free(TAKE(process->vm));
	process->has_sought_vm = false;
	table_clear(&process->entries);
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	remove_logs(jit, ".");
	for (str_id i = 1; i < strings_count(&jit->folders); i++)
		remove_logs(jit, strings_get(&jit->folders, i).at);
	vec_each (each, &jit->processes) {
		if (has_our_files(jit, *each))
			switches_remove_map((*each)->pid, jit->start_ns);
		forget_code(*each);
		free(*each);
	}
	vec_clear(&jit->processes);
	table_clear(&jit->by_pid);
	strings_clear(&jit->texts);
	strings_clear(&jit->folders);
	vec_clear(&jit->languages);
	vec_clear(&jit->folded);
	buffer_clear(&jit->text);
	free(jit);
}

void jit_add_process(struct jit *jit, pid_t pid, pid_t parent)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process->parent = *jit_process_slot(jit, parent);
	process->keeps_files = process->parent && process->parent->keeps_files;
	*jit_process_slot(jit, pid) = process;
	vec_push(&jit->processes, process);
}

const struct mapping *jit_find_runtime(struct jit *jit,
				       const struct address_space *space)
{
	const struct mapping *found = NULL;

	vec_each (mapping, &space->mappings) {
		if (!jit_language_of(jit, mapping->module))
			continue;

		const char *name = path_base(profile_text(
			jit->prof,
			jit->prof->modules.at[mapping->module].path));

		if (!strcmp(name, "libjvm.so") ||
		    !strcmp(name, "libcoreclr.so"))
			return mapping;
		found = found ?: mapping;
	}
	return found;
}

// Each worker thread has a log of its own, in whatever the folder is by then.
static void sweep_logs(struct jit *jit, struct jit_process *process,
		       struct task_id id)
{
	AUTO_FREE char *link = proc_path(id, "cwd");

	if (jit_language_of(jit, process->runtime) != LANGUAGE_NODE ||
	    !has_our_files(jit, process) || !proc_link(link, &jit->text))
		return;

	AUTO_FREE char *first =
		process->swept_ns ? NULL : switches_log_folder(id);
	const char *const folders[] = { buffer_text(&jit->text), first };

	for (size_t i = 0; i < ARRAY_LEN(folders) && folders[i]; i++) {
		strings_intern(&jit->folders, span_of(folders[i]));
		remove_logs(jit, folders[i]);
	}
}

void jit_add_thread(struct jit *jit, struct task_id id)
{
	struct jit_process *process = *jit_process_slot(jit, id.pid);

	if (process)
		sweep_logs(jit, process, id);
}

void jit_sweep_logs_if_due(struct jit *jit, struct jit_process *process,
			   struct task_id id)
{
	if (monotonic_ns() <= process->swept_ns + FRESH_NS)
		return;
	sweep_logs(jit, process, id);
	process->swept_ns = monotonic_ns();
}

void jit_follow(struct jit *jit, struct task_id id,
		const struct address_space *space)
{
	if (!*jit_process_slot(jit, id.pid))
		jit_add_process(jit, id.pid, 0);

	struct jit_process *process = *jit_process_slot(jit, id.pid);
	const struct mapping *runtime = jit_find_runtime(jit, space);

	process->was_seen = true;
	process->is_map_current = false;
	if (!runtime || runtime->module == process->runtime)
		return;
	forget_code(process);
	process->runtime = runtime->module;
	process->keeps_files |= switches_are_in_command(id);
	process->swept_ns = 0;
	sweep_logs(jit, process, id);
}
