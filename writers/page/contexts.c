#include "writers/page/contexts.h"

#include "analysis/doubt.h"
#include "model/commands.h"
#include "model/labels.h"

// The script only sums the weight of each kind; see Doubt in types.d.ts.
enum sample_doubt {
	MAY_BE_A_TWINS,
	MAY_BE_ANYONES,
	MAY_LACK_CALLERS,
	MAY_LACK_JUMPERS,
	SAMPLE_DOUBT_COUNT,
};

static const char *const doubt_names[SAMPLE_DOUBT_COUNT] = {
	"ambiguous",
	"unplaced",
	"lacksCallers",
	"lacksJumpers",
};

struct page_contexts *page_contexts_new(const struct page *page)
{
	struct page_contexts *contexts = xcalloc(1, sizeof(*contexts));

	contexts->page = page;
	contexts->processes = processes_of(page->prof);
	contexts->last = xcalloc(page->prof->contexts.len, sizeof(uint32_t));
	return contexts;
}

void page_contexts_free(struct page_contexts *contexts)
{
	if (!contexts)
		return;
	processes_clear(&contexts->processes);
	table_clear(&contexts->threads);
	table_clear(&contexts->all);
	free(contexts->last);
	free(contexts);
}

static uint32_t doubts_of(const struct frame *leaf,
			  const struct context *context)
{
	const enum sample_doubt lack = unwind_doubts_jumps(context->unwind)
					       ? MAY_LACK_JUMPERS
					       : MAY_LACK_CALLERS;

	return (leaf->other_names ? 1U << MAY_BE_A_TWINS : 0) |
	       (sample_is_unplaced(leaf, context) ? 1U << MAY_BE_ANYONES : 0) |
	       (sample_may_lack_callers(leaf, context) ? 1U << lack : 0);
}

static uint32_t thread_of(struct page_contexts *contexts,
			  const struct context *context)
{
	const struct profile *prof = contexts->page->prof;
	const str_id command =
		label_value(prof, context->labels, LABEL_COMMAND);
	const struct page_thread key = {
		context->thread,
		.process = label_value(prof, context->labels, LABEL_PROCESS)
	};
	const uint32_t index =
		table_intern_before(&contexts->threads, &key, command);
	str_id *known = &contexts->threads.at[index].command;

	if (strings_get(&prof->strings, command).len >
	    strings_get(&prof->strings, *known).len)
		*known = command;
	return index;
}

static struct page_context context_of(struct page_contexts *contexts,
				      const struct context *context)
{
	const struct profile *prof = contexts->page->prof;
	const struct processes *processes = &contexts->processes;
	const struct process *process = process_of(processes, prof, context);

	return (struct page_context){
		page_event_of(contexts->page, context),
		thread_of(contexts, context),
		(uint32_t)(process ? (size_t)(process - processes->all.at)
				   : processes->all.len),
		MAX(context->state, STATE_RUNNING),
		.waits_for_children =
			!prof->is_critical_path &&
			process_waits_for_children(processes, prof, context),
	};
}

uint32_t page_contexts_find(struct page_contexts *contexts, uint32_t context,
			    const struct frame *const leaves[CODE_CHOICES])
{
	const struct context *given =
		&contexts->page->prof->contexts.at[context];
	const uint32_t doubts =
		doubts_of(leaves[0], given) | doubts_of(leaves[1], given) << 8;
	uint32_t *last = &contexts->last[context];

	if (!*last || contexts->all.at[*last - 1].doubts != doubts) {
		struct page_context key = *last ? contexts->all.at[*last - 1]
						: context_of(contexts, given);

		key.doubts = doubts;
		*last = 1 + table_intern(&contexts->all, &key);
	}
	return *last - 1;
}

static json_t *command_of(const struct page *page, struct span command)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	command_put_short(&text, command);

	AUTO_FREE char *shown =
		page_without_folders(page->job, buffer_text(&text));

	return data_text(shown);
}

static json_t *threads_of(const struct page_contexts *contexts)
{
	const struct page *page = contexts->page;
	const struct profile *prof = page->prof;
	json_t *threads = json_array();

	vec_each (thread, &contexts->threads) {
		json_t *one = json_pack(
			"{s:o, s:o}", "name",
			data_text(profile_text(prof, thread->name)), "process",
			data_text(profile_text(prof, thread->process)));

		if (thread->command && contexts->processes.all.len > 1)
			json_object_set_new(
				one, "command",
				command_of(page, strings_get(&prof->strings,
							     thread->command)));
		data_set_flag(one, "isIdle",
			      thread_is_idle(&page->threads, thread->name));
		json_array_append_new(threads, one);
	}
	return threads;
}

static json_t *doubts_named(uint32_t doubts)
{
	json_t *names = json_array();

	for (size_t i = 0; i < SAMPLE_DOUBT_COUNT; i++)
		if (doubts >> i & 1)
			json_array_append_new(names,
					      json_string(doubt_names[i]));
	return names;
}

static json_t *json_of(const struct page_context *context)
{
	json_t *one = json_pack(
		"{s:I, s:I, s:I, s:s*}", "event", (json_int_t)context->event,
		"thread", (json_int_t)context->thread, "process",
		(json_int_t)context->process, "wait",
		context->state == STATE_RUNNING ? NULL
						: state_names[context->state]);

	data_set_flag(one, "waitsForChildren", context->waits_for_children);
	if (context->doubts)
		json_object_set_new(
			one, "doubts",
			json_pack("[o o]", doubts_named(context->doubts),
				  doubts_named(context->doubts >> 8)));
	return one;
}

// As in `tree --by command`. Empty unless one of them started another.
static json_t *processes_in(const struct page_contexts *contexts)
{
	const struct profile *prof = contexts->page->prof;
	json_t *all = json_array();
	SCOPED(strings_clear) struct strings lines = { 0 };
	bool is_tree = false;

	vec_each (process, &contexts->processes.all)
		is_tree |=
			process->parent && process->context &&
			contexts->processes.all.at[process->parent - 1].context;
	if (!is_tree)
		return all;
	vec_each (process, &contexts->processes.all) {
		const str_id id = label_value(
			prof, prof->contexts.at[process->context].labels,
			LABEL_COMMAND);
		const struct span command =
			id ? strings_get(&prof->strings, id)
			   : profile_thread_name(prof, process->name);

		json_array_append_new(
			all,
			json_pack("{s:I, s:I, s:o}", "parent",
				  (json_int_t)process->parent - 1, "line",
				  (json_int_t)strings_intern(&lines, command),
				  "command",
				  command_of(contexts->page, command)));
	}
	json_array_append_new(all, json_pack("{s:i, s:i, s:s}", "parent", -1,
					     "line", 0, "command", "[none]"));
	return all;
}

void page_contexts_add(const struct page_contexts *contexts)
{
	json_t *all = json_array();

	vec_each (context, &contexts->all)
		json_array_append_new(all, json_of(context));
	json_object_update_new(contexts->page->data,
			       json_pack("{s:o, s:o, s:o}", "contexts", all,
					 "threads", threads_of(contexts),
					 "processes", processes_in(contexts)));
}
