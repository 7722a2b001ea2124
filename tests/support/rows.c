#include "tests/support/rows.h"

#include "base/buffer.h"

struct profile *profile_of_text(const char *text)
{
	return profile_of(span_of(text));
}

struct error *error_from(struct span bytes)
{
	AUTO(profile_free) struct profile *prof = profile_new(FULL_DETAIL);

	return read_bytes(prof, bytes);
}

// Leaf first, inlined ones included.
static void list_frames(const struct profile *prof, uint32_t stack,
			u32_vec *frames_out)
{
	frames_out->len = 0;
	for (; stack; stack = prof->stacks.at[stack].caller)
		for (uint32_t frame = stack_location(prof, stack)->frame; frame;
		     frame = prof->frames.at[frame].outer)
			vec_push(frames_out, frame);
}

struct cost cost_of_stack(const struct profile *prof, const char *stack)
{
	AUTO_VEC u32_vec frames = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct cost sum = { 0 };

	vec_each (row, &prof->rows) {
		text.len = 0;
		list_frames(prof, row->stack, &frames);
		for (size_t i = frames.len; i-- > 0;) {
			const uint32_t at =
				prof->frames.at[frames.at[i]].function;

			buffer_printf(
				&text, "%s%s%s", function_name(prof, at),
				profile_text(prof,
					     prof->functions.at[at].scope),
				i ? ";" : "");
		}
		if (span_is(buffer_span(&text), stack))
			cost_add(&sum, &row->cost);
	}
	return sum;
}

bool has_fact(const struct profile *prof, enum fact fact)
{
	return fact_known(&prof->runs.at[1].facts, fact);
}

uint64_t first_fact(const struct profile *prof, enum fact fact)
{
	if (!has_fact(prof, fact))
		fail_msg("%s is unknown", fact_names[fact]);
	return fact_get(&prof->runs.at[1].facts, fact);
}

void assert_fact(const struct profile *prof, enum fact fact, uint64_t expected)
{
	assert_int_equal(first_fact(prof, fact), expected);
}

const struct context *first_context(const struct profile *prof)
{
	assert_true(prof->rows.len > 0);
	return row_context(prof, &prof->rows.at[0]);
}

void assert_first_event(const struct profile *prof, const char *event)
{
	const struct event *got = &prof->events.at[first_context(prof)->event];
	AUTO_FREE char *text = xasprintf("%s/%s", profile_text(prof, got->name),
					 profile_text(prof, got->unit));

	assert_string_equal(text, event);
}
