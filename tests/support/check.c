#include "tests/support/check.h"

void assert_ok(struct error *err)
{
	if (err)
		fail_msg("unexpected error: %s", err->message);
}

void assert_error(struct error *err, const char *part_of_message)
{
	if (!err || !strstr(err->message, part_of_message))
		fail_msg("wanted an error with \"%s\", got: %s",
			 part_of_message, err ? err->message : "success");
	error_free(err);
}

struct error *read_bytes(struct profile *prof, struct span bytes)
{
	AUTO(source_free)
	struct source *src = source_from_memory("input", bytes);
	SCOPED(reading_clear) struct reading reading = { .prof = prof };

	return read_source(&reading, src);
}

struct profile *profile_of(struct span bytes)
{
	struct profile *prof = profile_new(FULL_DETAIL);

	assert_ok(read_bytes(prof, bytes));
	return prof;
}

struct cost cost_in(const struct profile *prof, const char *function)
{
	struct cost sum = { 0 };

	vec_each (row, &prof->rows)
		if (!strcmp(function_name(
				    prof,
				    stack_frame(prof, row->stack)->function),
			    function))
			cost_add(&sum, &row->cost);
	return sum;
}
