#include "tests/support/perf_check.h"

#include <inttypes.h>

struct profile *profile_of_recording(struct perf_data *data)
{
	struct profile *prof = profile_new(FULL_DETAIL);

	prof->detail.addresses = true;
	assert_ok(read_bytes(prof, perf_as_file(data)));
	return prof;
}

static void write_stack(const struct profile *prof, uint32_t stack,
			struct buffer *out)
{
	const struct location *place = stack_location(prof, stack);
	const uint32_t caller = prof->stacks.at[stack].caller;

	if (caller) {
		write_stack(prof, caller, out);
		buffer_putc(out, ';');
	}
	if (place->kind == LOCATION_NAMED)
		buffer_puts(out,
			    function_name(prof,
					  stack_frame(prof, stack)->function));
	else
		buffer_printf(
			out, "%s+%" PRIx64,
			path_base(profile_text(
				prof, prof->modules.at[place->module].path)),
			place->addr);
}

struct sum {
	uint32_t stack;
	enum state state;
	uint64_t unwind;

	uint64_t weight;
};

void assert_stacks(const struct profile *prof, const char *event,
		   const char *expected)
{
	AUTO_TABLE TABLE(struct sum) sums = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct sum key = { row->stack, context->state,
					 context->unwind, 0 };

		if (!strcmp(profile_text(prof,
					 prof->events.at[context->event].name),
			    event))
			table_entry_before(&sums, &key, weight)->weight +=
				row->cost.weight;
	}
	vec_each (sum, &sums) {
		buffer_puts(&text, text.len ? " " : "");
		write_stack(prof, sum->stack, &text);
		buffer_printf(&text, "=%" PRIu64, sum->weight);
		if (sum->state)
			buffer_printf(&text, "/%s", state_names[sum->state]);
		if (sum->unwind > UNWIND_UNJUDGED)
			buffer_printf(&text, "/%s", unwind_names[sum->unwind]);
	}
	assert_string_equal(buffer_text(&text), expected);
}

const struct module *leaf_module(const struct profile *prof, size_t row)
{
	assert_true(row < prof->rows.len);
	return &prof->modules.at[stack_location(prof, prof->rows.at[row].stack)
					 ->module];
}
