#include "analysis/processes.h"

#include "analysis/threads.h"
#include "model/view.h"
#include "model/waits.h"

// The time that a process spent under one command line.
struct command_time {
	uint32_t process;
	str_id command, name;

	// Not part of the key.
	uint32_t context;
	uint64_t weight;
};

void processes_clear(struct processes *processes)
{
	table_clear(&processes->all);
}

static struct process key_of(const struct profile *prof,
			     const struct context *context, str_id name)
{
	return (struct process){ thread_id_of(prof, name), context->run,
				 .name = name };
}

static const struct process *find(const struct processes *processes,
				  const struct profile *prof,
				  const struct context *context,
				  const char *label)
{
	const str_id name = label_value(prof, context->labels, label);
	const struct process key = key_of(prof, context, name);

	return name ? table_get_before(&processes->all, &key, parent) : NULL;
}

const struct process *process_of(const struct processes *processes,
				 const struct profile *prof,
				 const struct context *context)
{
	return find(processes, prof, context, LABEL_PROCESS);
}

static uint32_t add(struct processes *processes, const struct profile *prof,
		    const struct context *context, str_id name)
{
	const struct process key = key_of(prof, context, name);

	return table_intern_before(&processes->all, &key, parent);
}

static bool descends_from(const struct processes *processes,
			  const struct process *process,
			  const struct process *ancestor)
{
	while (process && process != ancestor)
		process = process_parent(processes, process);
	return process;
}

// Ids are used again, so a link could close a circle.
static void adopt(struct processes *processes, uint32_t parent, uint32_t child)
{
	struct process *all = processes->all.at;

	if (!all[child].parent &&
	    !descends_from(processes, &all[parent], &all[child])) {
		all[child].parent = parent + 1;
		all[parent].has_children = true;
	}
}

// Where no label names a parent, its wait for the child does.
static void link_parents(struct processes *processes,
			 const struct profile *prof)
{
	vec_each (context, &prof->contexts) {
		const str_id name =
			label_value(prof, context->labels, LABEL_PROCESS);
		const str_id parent =
			label_value(prof, context->labels, LABEL_PARENT);

		if (!name)
			continue;

		const uint32_t own = add(processes, prof, context, name);

		if (parent)
			adopt(processes, add(processes, prof, context, parent),
			      own);
	}
	vec_each (context, &prof->contexts) {
		const struct process *own =
			process_of(processes, prof, context);
		const struct process *child =
			find(processes, prof, context, LABEL_HOLDER);

		if (own && child &&
		    context_wait_kind(prof, context) == WAIT_CHILD)
			adopt(processes, (uint32_t)(own - processes->all.at),
			      (uint32_t)(child - processes->all.at));
	}
}

static void choose_contexts(struct processes *processes,
			    const struct profile *prof)
{
	AUTO_FREE uint64_t *weights =
		xcalloc(prof->contexts.len, sizeof(*weights));
	AUTO_FREE uint64_t *best = xcalloc(processes->all.len, sizeof(*best));
	AUTO_TABLE TABLE(struct command_time) command_times = { 0 };

	vec_each (row, &prof->rows)
		weights[row->context] += row->cost.weight;
	for (uint32_t i = 1; i < prof->contexts.len; i++) {
		const uint32_t labels = prof->contexts.at[i].labels;
		const struct process *own =
			process_of(processes, prof, &prof->contexts.at[i]);

		if (!own)
			continue;

		const struct command_time key = {
			(uint32_t)(own - processes->all.at),
			label_value(prof, labels, LABEL_COMMAND),
			label_value(prof, labels, LABEL_PROCESS), .context = i
		};

		table_entry_before(&command_times, &key, context)->weight +=
			weights[i];
	}

	// Before its exec, a child has a command line of its parent's.
	AUTO_TABLE TABLE(uint64_t) had = { 0 };

	vec_each (command_time, &command_times)
		table_intern(&had,
			     &(uint64_t){ (command_time->process + UINT64_C(1))
						  << 32 |
					  command_time->command });
	vec_each (command_time, &command_times) {
		struct process *own = &processes->all.at[command_time->process];
		const uint64_t in_parent =
			(uint64_t)own->parent << 32 | command_time->command;
		const bool is_new = table_find(&had, &in_parent) == TABLE_NONE;
		// A command line that has been read beats the bare name.
		const bool is_whole = !span_equal(
			profile_span(prof, command_time->command),
			profile_thread_name(prof, command_time->name));
		const uint64_t rank = (uint64_t)is_new << 63 |
				      (uint64_t)is_whole << 62 |
				      command_time->weight >> 1;

		if (own->context && rank <= best[command_time->process])
			continue;
		best[command_time->process] = rank;
		own->context = command_time->context;
		own->name = command_time->name;
	}
}

struct processes processes_of(const struct profile *prof)
{
	struct processes processes = { 0 };

	link_parents(&processes, prof);
	choose_contexts(&processes, prof);
	return processes;
}

bool process_waits_for_children(const struct processes *processes,
				const struct profile *prof,
				const struct context *context)
{
	const struct process *own = process_of(processes, prof, context);
	const struct process *holder =
		find(processes, prof, context, LABEL_HOLDER);

	return own && own->has_children &&
	       (context_wait_kind(prof, context) == WAIT_CHILD ||
		(holder != own && descends_from(processes, holder, own)));
}

static bool keep_row(void *dropped, struct profile *view, struct row *row)
{
	(void)view;
	return !((const bool *)dropped)[row->context];
}

struct profile *processes_drop_waits(const struct processes *processes,
				     const struct profile *base)
{
	AUTO_FREE bool *dropped = xcalloc(base->contexts.len, sizeof(*dropped));

	for (uint32_t i = 1; i < base->contexts.len; i++)
		dropped[i] = process_waits_for_children(processes, base,
							&base->contexts.at[i]);

	struct profile *view = view_reshaped(base, keep_row, dropped);

	view_keep_filtered(view, base);
	return view;
}
