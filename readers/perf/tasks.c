#include "readers/perf/tasks.h"

#include "base/limits.h"
#include "model/labels.h"

static struct space *space_new(struct tasks *tasks)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->users = 1;
	space->version = ++tasks->last_version;
	return space;
}

static void space_leave(struct space *space)
{
	if (--space->users)
		return;
	address_space_clear(&space->maps);
	free(space);
}

void tasks_clear(struct tasks *tasks)
{
	vec_each (process, &tasks->processes)
		space_leave(process->space);
	vec_each (thread, &tasks->threads) {
		buffer_clear(&thread->deferred);
		vec_clear(&thread->deferred_waits);
	}
	table_clear(&tasks->processes);
	table_clear(&tasks->threads);
}

struct perf_process *tasks_process(struct tasks *tasks, int32_t pid)
{
	const struct perf_process key = { .pid = pid };
	struct perf_process *process =
		table_entry_before(&tasks->processes, &key, jitdump);

	if (!process->space)
		process->space = space_new(tasks);
	return process;
}

struct perf_thread *tasks_find_thread(struct tasks *tasks, int32_t pid,
				      int32_t tid)
{
	const struct perf_thread key = { .tid = tid };
	const uint32_t index =
		table_intern_before(&tasks->threads, &key, process);
	const struct perf_process *process = tasks_process(tasks, pid);

	tasks->threads.at[index].process =
		(uint32_t)(process - tasks->processes.at);
	tasks->recent[(uint32_t)tid % ARRAY_LEN(tasks->recent)] = index;
	return &tasks->threads.at[index];
}

void thread_rename(struct perf_thread *thread, str_id name)
{
	thread->name = name;
	thread->full_name = thread->context = 0;
}

// That of its first thread; zero if no record gave one.
static str_id process_name(const struct tasks *tasks, int32_t pid)
{
	const struct perf_thread key = { .tid = pid };
	const uint32_t first =
		table_find_before(&tasks->threads, &key, process);

	return first == TABLE_NONE ? 0 : tasks->threads.at[first].name;
}

static str_id full_name(struct profile *prof, str_id name, int32_t id)
{
	const char *unnamed = id ? UNKNOWN_NAME : "swapper";

	return profile_thread(
		prof, span_of(name ? profile_text(prof, name) : unnamed), id);
}

void thread_identify(struct tasks *tasks, struct perf_thread *thread,
		     struct context *context)
{
	struct profile *prof = tasks->prof;

	if (!thread->full_name) {
		const int32_t pid = thread_process(tasks, thread)->pid;
		const str_id program = process_name(tasks, pid);

		// A thread that no record names goes by its process's name.
		thread->full_name =
			full_name(prof, thread->name ?: program, thread->tid);
		thread->labels = label_set_with(prof, 0, LABEL_PROCESS,
						full_name(prof, program, pid));
	}
	context->thread = thread->full_name;
	context->labels = thread->labels;
}

void tasks_fork(struct tasks *tasks, int32_t pid, int32_t parent_pid)
{
	const struct perf_process parent = *tasks_process(tasks, parent_pid);
	struct perf_process *child = tasks_process(tasks, pid);

	parent.space->users++;
	space_leave(child->space);
	*child = (struct perf_process){ .pid = pid, .space = parent.space };
}

void tasks_exec(struct tasks *tasks, struct perf_process *process)
{
	space_leave(process->space);
	process->space = space_new(tasks);
	process->jitdump = 0;
}

struct address_space *tasks_edit_maps(struct tasks *tasks,
				      struct perf_process *process)
{
	struct space *shared = process->space;

	if (shared->users > 1) {
		process->space = space_new(tasks);
		tasks->copied_maps += shared->maps.mappings.len;
		if (tasks->copied_maps <= LIMIT_INHERITED_MAPS)
			address_space_copy(&process->space->maps,
					   &shared->maps);
		shared->users--;
	}
	process->space->version = ++tasks->last_version;
	process->space->recent = (struct mapping){ 0 };
	return &process->space->maps;
}
