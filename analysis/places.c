#include "analysis/places.h"

#include "model/labels.h"

#include "model/own_code.h"

static str_id name_of(const struct profile *prof, uint32_t frame)
{
	const struct frame *at = &prof->frames.at[frame];
	const struct function *function = &prof->functions.at[at->function];

	return at->reason ? function->module : function->name;
}

static int longest_first(const void *left, const void *right, void *context)
{
	const struct place_time *a = left, *b = right;

	(void)context;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns)
			      : memcmp(a, b, sizeof(*a));
}

void places_rank(struct profile *prof, uint32_t event,
		 const struct thread_times *threads, place_time_vec *places_out)
{
	AUTO_TABLE TABLE(struct place_time) places = { 0 };
	AUTO_FREE uint8_t *kinds = code_kinds(prof);

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);

		if (context->event != event)
			continue;

		const str_id syscall =
			label_value(prof, context->labels, LABEL_SYSCALL);
		const uint32_t own =
			innermost_own_frame(prof, kinds, row->stack)
				?: stack_location(prof, row->stack)->frame;
		const struct place_time key = {
			.function = prof->frames.at[own].function,
			.who = name_of(prof, own)
				       ?: profile_intern(
						  prof,
						  profile_thread_name(
							  prof,
							  context->thread)),
			.syscall = syscall,
			.state = syscall ? STATE_BLOCKED : context->state,
			.idle = thread_is_idle(threads, context->thread)
		};

		table_entry_before(&places, &key, ns)->ns += row->cost.weight;
	}
	vec_each (place, &places)
		vec_push(places_out, *place);
	vec_sort(places_out, longest_first, NULL);
}
