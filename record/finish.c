#include "record/finish.h"

#include "model/anonymous.h"
#include "model/names.h"
#include "model/own_code.h"
#include "model/spans.h"
#include "model/view.h"
#include "model/waits.h"
#include "record/waits/target.h"

// A futex that is known only by its address, and the first wait for it.
struct nameless_futex {
	uint64_t label;

	// Not part of the key.
	uint64_t time_ns;
	const struct row *row;
};

struct finishing {
	const struct profile *journal;
	const struct wait_links *links;
	uint8_t *kinds;
	// By the string that a futex had: the one that it gets.
	str_id *futex_names;
};

static void finishing_clear(struct finishing *work)
{
	free(work->kinds);
	free(work->futex_names);
}

// Null if the stack has none.
static const char *own_function(const struct finishing *work, uint32_t stack)
{
	const struct profile *prof = work->journal;
	const uint32_t frame = innermost_own_frame(prof, work->kinds, stack);

	return frame ? function_shown_name(prof,
					   prof->frames.at[frame].function)
		     : NULL;
}

// "mutex in flush", then "mutex 2 in flush". `uses` counts by the first form.
static str_id name_futex(const struct finishing *work, struct profile *view,
			 const struct nameless_futex *futex, u32_vec *uses)
{
	const char *label = profile_text(view, (str_id)futex->label);
	const int noun_len = (int)(strstr(label, FUTEX_AT) - label);
	const char *function = own_function(work, futex->row->stack);
	SCOPED(buffer_clear) struct buffer where = { 0 };

	plain_name(
		function && *function != '['
			? span_of(function)
			: profile_thread_name(
				  view, row_context(view, futex->row)->thread),
		&where);

	const str_id name = profile_printf(view, "%.*s in %s", noun_len, label,
					   buffer_text(&where));

	vec_extend(uses, (size_t)name + 1);
	if (!uses->at[name]++)
		return name;

	return profile_printf(view, "%.*s %u in %s", noun_len, label,
			      uses->at[name], buffer_text(&where));
}

static void name_futexes(struct finishing *work, struct profile *view)
{
	const struct profile *prof = work->journal;
	AUTO_TABLE TABLE(struct nameless_futex) futexes = { 0 };
	AUTO_VEC u32_vec uses = { 0 };

	vec_each (row, &prof->rows) {
		const struct nameless_futex key = {
			row_label(prof, row, LABEL_WAITS_ON), row->time_ns, row
		};
		const char *label = profile_text(prof, (str_id)key.label);

		if (*label == '/' || !strstr(label, FUTEX_AT))
			continue;

		struct nameless_futex *futex =
			table_entry_before(&futexes, &key, time_ns);

		if (row->time_ns < futex->time_ns)
			*futex = key;
	}
	vec_sort_by(&futexes, time_ns);
	vec_each (futex, &futexes)
		work->futex_names[futex->label] =
			name_futex(work, view, futex, &uses);
}

static bool finish_row(void *context, struct profile *view, struct row *row)
{
	const struct finishing *work = context;
	struct context finished = *row_context(view, row);
	uint32_t labels = linked_wait_labels(work->links, view, finished.labels)
				  ?: finished.labels;
	const char *holder = own_function(
		work, linked_holder_stack(work->links, view, labels));
	const str_id name =
		work->futex_names[label_value(view, labels, LABEL_WAITS_ON)];

	labels = label_set_with(view, labels, LABEL_WAIT_NUMBER, 0);
	labels = label_set_with(view, labels, LABEL_HOLDER_STACK, 0);
	if (name)
		labels = label_set_with(view, labels, LABEL_WAITS_ON, name);
	if (holder)
		labels = label_set_with(view, labels, LABEL_HOLDER_FUNCTION,
					profile_string(view, holder));
	finished.labels = labels;
	row->context = profile_context(view, &finished);
	return true;
}

struct profile *recording_finished(const struct profile *journal,
				   const struct wait_links *links)
{
	struct profile *view = view_without_rows(journal);
	SCOPED(finishing_clear)
	struct finishing work = {
		.journal = journal,
		.links = links,
		.kinds = code_kinds(journal),
		.futex_names = xcalloc(strings_count(&journal->strings),
				       sizeof(str_id)),
	};

	name_futexes(&work, view);
	view_add_rows(view, journal, finish_row, &work);
	profile_join_spans(view);
	vec_each (run, &view->runs)
		fact_forget(&run->facts, FACT_UNFINISHED);
	return view;
}
