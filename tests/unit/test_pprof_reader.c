#include "base/limits.h"
#include "tests/support/pprof_sample.h"
#include "tests/support/rows.h"

static struct profile *read_sample(const struct pprof_sample *s)
{
	SCOPED(buffer_clear) struct buffer bytes = { 0 };

	pprof_sample_pack(s, &bytes);
	return profile_of(buffer_span(&bytes));
}

// Leaves the sample as new.
static void assert_refused(struct pprof_sample *s, size_t bytes_cut,
			   const char *message)
{
	SCOPED(buffer_clear) struct buffer bytes = { 0 };

	pprof_sample_pack(s, &bytes);
	bytes.len -= bytes_cut;
	assert_error(error_from(buffer_span(&bytes)), message);
	pprof_sample_init(s);
}

TEST(counts_and_times_are_one_event)
{
	struct pprof_sample s;

	pprof_sample_init(&s);

	AUTO(profile_free) struct profile *prof = read_sample(&s);
	const struct context *context = first_context(prof);

	assert_first_event(prof, "cpu/ns");
	assert_int_equal(cost_of_stack(prof, "main;grind;stir").samples, 3);
	assert_int_equal(prof->total.weight, 30 * NS_PER_MS);
	assert_int_equal(context->period, 10 * NS_PER_MS);
	assert_int_equal(context->state, STATE_BLOCKED);
	assert_string_equal(profile_text(prof, context->thread), "main");
	assert_fact(prof, FACT_WALL_NS, 50 * NS_PER_MS);
	assert_fact(prof, FACT_CPU_NS, 30 * NS_PER_MS);
}

TEST(other_values_are_events_without_samples)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.types[0].type = NAME_GRIND;

	AUTO(profile_free) struct profile *prof = read_sample(&s);

	assert_int_equal(prof->rows.len, 2);
	assert_int_equal(prof->total.samples, 0);
	assert_true(first_context(prof)->uncounted);
}

TEST(a_bare_address_becomes_a_file_offset)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.locations[0].n_line = 0;

	AUTO(profile_free) struct profile *prof = read_sample(&s);
	const struct location *leaf =
		stack_location(prof, prof->rows.at[0].stack);

	assert_int_equal(leaf->addr, 0x1140);
	assert_int_equal(prof->modules.at[leaf->module].kind, MODULE_FILE);
}

TEST(each_kind_of_damage_is_named)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.stack[1] = 4;
	assert_refused(&s, 0, "sample 1: location 4 is asked for");
	s.lines[0].function_id = 4;
	assert_refused(&s, 0, "function 4 is asked for");
	s.functions[0].name = -1;
	assert_refused(&s, 0, "name -1 is asked for");
	s.sample.n_value = 1;
	assert_refused(&s, 0, "1 values, where 2");
	s.values[1] = -1;
	assert_refused(&s, 0, "difference of two profiles");
	assert_refused(&s, 1, "ends inside a record");
}

TEST(limits_count_inlined_calls_and_names)
{
	// Each of these locations holds two frames.
	const size_t depth = LIMIT_STACK_DEPTH / 2 + 1;
	AUTO_FREE uint64_t *stack = xcalloc(depth, sizeof(*stack));
	AUTO_FREE uint8_t *name = xcalloc(LIMIT_NAME_BYTES + 1, 1);
	struct pprof_sample s;

	pprof_sample_init(&s);
	for (size_t i = 0; i < depth; i++)
		stack[i] = s.locations[0].id;
	s.sample.location_id = stack;
	s.sample.n_location_id = depth;
	assert_refused(&s, 0, "stack depth limit");
	s.names[NAME_STIR] =
		(ProtobufCBinaryData){ LIMIT_NAME_BYTES + 1, name };
	assert_refused(&s, 0, "name length limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_and_times_are_one_event),
		cmocka_unit_test(other_values_are_events_without_samples),
		cmocka_unit_test(a_bare_address_becomes_a_file_offset),
		cmocka_unit_test(each_kind_of_damage_is_named),
		cmocka_unit_test(limits_count_inlined_calls_and_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
