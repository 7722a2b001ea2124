#include "analysis/places.h"

#include "model/labels.h"

static bool is_runtime_module(const char *name)
{
	static const char *const prefixes[] = {
		"libc.so", "libc-", "libpthread", "libstdc++", "libc++",
		"libgomp", "ld-",   "[kernel]",	  "[vdso]",
	};

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (span_starts(span_of(name), prefixes[i]))
			return true;
	return false;
}

// In a static program only the name tells: it is a reserved one, or part of the
// system call's, as `recv` is of `recvfrom`.
static bool is_runtime_name(const char *name, const char *syscall)
{
	return span_starts(span_of(name), "__") ||
	       span_starts(span_of(name), "pthread_") || strstr(syscall, name);
}

static str_id name_of(const struct profile *prof, uint32_t frame)
{
	const struct frame *at = &prof->frames.at[frame];
	const struct function *function = &prof->functions.at[at->function];

	return at->reason ? function->module : function->name;
}

static uint32_t own_frame(const struct profile *prof, const u32_vec *frames,
			  str_id syscall)
{
	vec_each (frame, frames) {
		const struct function *function =
			&prof->functions.at[prof->frames.at[*frame].function];

		if (!is_runtime_module(profile_text(prof, function->module)) &&
		    !is_runtime_name(profile_text(prof, function->name),
				     profile_text(prof, syscall)))
			return *frame;
	}
	return frames->len ? frames->at[0] : 0;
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
	AUTO_VEC u32_vec frames = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);

		if (context->event != event)
			continue;
		profile_stack_frames(prof, row->stack, &frames);

		const str_id syscall =
			label_value(prof, context->labels, LABEL_SYSCALL);
		const uint32_t own = own_frame(prof, &frames, syscall);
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
