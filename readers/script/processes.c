#include "readers/script/processes.h"

#include "model/labels.h"

struct script_process {
	int64_t pid;
	// Not part of the key.
	str_id name;
	uint32_t labels;
	bool is_named_by_first_thread;
};

// Labels that were taken from a later thread's name, and the right ones.
struct early_labels {
	uint32_t given;
	// Not part of the key.
	uint32_t right;
};

void script_processes_clear(struct script_processes *processes)
{
	table_clear(&processes->by_pid);
	table_clear(&processes->early);
}

uint32_t script_process_labels(struct script_processes *processes,
			       struct profile *prof,
			       const struct script_line *line)
{
	const struct script_process key = { .pid = line->pid };
	struct script_process *process =
		table_entry_before(&processes->by_pid, &key, name);
	const struct script_process before = *process;
	const bool is_first = line->pid == line->tid;

	process->is_named_by_first_thread |= is_first;
	if (before.labels &&
	    (!is_first ||
	     span_equal(line->command, profile_span(prof, before.name))))
		return before.labels;
	process->name = profile_intern(prof, line->command);
	process->labels =
		label_set_with(prof, 0, LABEL_PROCESS,
			       profile_thread(prof, line->command, line->pid));
	if (before.labels && !before.is_named_by_first_thread) {
		const struct early_labels early = { before.labels,
						    process->labels };

		table_intern_before(&processes->early, &early, right);
	}
	return process->labels;
}

void script_processes_settle(const struct script_processes *processes,
			     struct profile *prof, uint32_t first_row)
{
	if (!processes->early.len)
		return;
	for (size_t i = first_row; i < prof->rows.len; i++) {
		struct row *row = &prof->rows.at[i];
		struct context context = *row_context(prof, row);
		const struct early_labels key = { .given = context.labels };
		const uint32_t early =
			table_find_before(&processes->early, &key, right);

		if (early == TABLE_NONE)
			continue;
		context.labels = processes->early.at[early].right;
		row->context = profile_context(prof, &context);
	}
	profile_rows_changed(prof);
}
