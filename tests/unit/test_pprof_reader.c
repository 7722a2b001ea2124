#include "analysis/events.h"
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

TEST(an_address_without_a_name_becomes_a_file_offset)
{
	for (size_t lines = 0; lines < 2; lines++) {
		struct pprof_sample s;

		pprof_sample_init(&s);
		s.locations[0].n_line = lines;
		s.functions[0].name = NAME_NONE;

		AUTO(profile_free) struct profile *prof = read_sample(&s);
		const struct location *leaf =
			stack_location(prof, prof->rows.at[0].stack);

		assert_int_equal(leaf->addr, 0x1140);
		assert_int_equal(prof->modules.at[leaf->module].kind,
				 MODULE_FILE);
	}
}

static void set_name(struct pprof_sample *s, enum pprof_name name,
		     const char *text)
{
	s->names[name] = (ProtobufCBinaryData){ strlen(text), (uint8_t *)text };
}

// The scope of the leaf, if its caller has the same name.
static void assert_scope(const char *file, const char *callers_file,
			 int64_t callers_start, const char *wanted)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	set_name(&s, NAME_GRIND, file);
	set_name(&s, NAME_MAIN, callers_file);
	s.functions[1].name = NAME_STIR;
	s.functions[0].filename = NAME_GRIND;
	s.functions[1].filename = NAME_MAIN;
	s.functions[0].start_line = 5;
	s.functions[1].start_line = callers_start;

	AUTO(profile_free) struct profile *prof = read_sample(&s);
	const uint32_t leaf =
		stack_frame(prof, prof->rows.at[0].stack)->function;

	assert_string_equal(profile_text(prof, prof->functions.at[leaf].scope),
			    wanted);
}

TEST(functions_of_one_name_are_told_apart_by_their_place)
{
	assert_scope("json/read.c", "xml/scan.c", 5, "read.c");
	assert_scope("json/read.c", "xml/read.c", 5, "json/read.c");
	assert_scope("shop.py", "shop.py", 40, "shop.py:5");
	assert_scope("read.c", "read.c", 5, "");
	assert_scope("read.c", "read.h", 5, "");
}

TEST(a_path_of_windows_gives_a_short_name_and_the_system)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	set_name(&s, NAME_PATH, "C:\\Users\\ann\\mill.exe");

	AUTO(profile_free) struct profile *prof = read_sample(&s);

	assert_string_equal(profile_text(prof, prof->functions.at[1].module),
			    "mill.exe");
	assert_fact(prof, FACT_NOT_LINUX, 1);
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

static const char *shown_event(const struct profile *prof)
{
	return profile_text(prof,
			    prof->events.at[events_choose(prof, NULL)].name);
}

TEST(the_stated_column_is_shown_or_else_the_last)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.types[0] = s.types[1];
	s.types[1].type = NAME_STIR;

	AUTO(profile_free) struct profile *last = read_sample(&s);

	s.types[0].type = s.profile.default_sample_type = NAME_THREAD;

	AUTO(profile_free) struct profile *stated = read_sample(&s);

	assert_string_equal(shown_event(last), "stir");
	assert_string_equal(shown_event(stated), "thread");
}

TEST(a_period_weighs_bare_counts)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.profile.n_sample_type = s.sample.n_value = 1;

	AUTO(profile_free) struct profile *prof = read_sample(&s);

	assert_first_event(prof, "cpu/ns");
	assert_int_equal(prof->total.samples, 3);
	assert_int_equal(prof->total.weight, 30 * NS_PER_MS);
}

TEST(a_column_with_negative_values_spoils_no_other)
{
	struct pprof_sample s;

	pprof_sample_init(&s);
	s.types[0].type = NAME_GRIND;
	s.values[1] = -1;

	AUTO(profile_free) struct profile *prof = read_sample(&s);

	assert_string_equal(shown_event(prof), "grind");
	assert_int_equal(prof->total.weight, 3);
	assert_true(prof->events.at[events_choose(prof, "cpu")].has_negatives);
}

// The sample profile, then `head`, then `piece` so many times.
static struct error *error_from_repeats(struct span head, struct span piece,
					size_t count)
{
	SCOPED(buffer_clear) struct buffer bytes = { 0 };
	struct pprof_sample s;

	pprof_sample_init(&s);
	pprof_sample_pack(&s, &bytes);
	buffer_append(&bytes, head.at, head.len);
	while (count--)
		buffer_append(&bytes, piece.at, piece.len);
	return error_from(buffer_span(&bytes));
}

TEST(empty_records_meet_limits)
{
	const struct span none = span_of("");

	assert_error(error_from_repeats(none, (struct span){ "\x12", 2 },
					LIMIT_RECORDS),
		     "record count limit");
	assert_error(error_from_repeats(none, (struct span){ "\x0a", 2 },
					LIMIT_PPROF_COLUMNS),
		     "column limit");
	// A sample of 2 MiB, all of it labels.
	assert_error(error_from_repeats(span_of("\x12\x80\x80\x80\x01"),
					(struct span){ "\x1a", 2 }, MIB),
		     "record size limit");
}

TEST(later_fields_are_passed_over)
{
	assert_ok(error_from_repeats(span_of("\x82\x01\x02hi\x8d\x01wxyz"),
				     span_of(""), 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_and_times_are_one_event),
		cmocka_unit_test(other_values_are_events_without_samples),
		cmocka_unit_test(
			an_address_without_a_name_becomes_a_file_offset),
		cmocka_unit_test(
			functions_of_one_name_are_told_apart_by_their_place),
		cmocka_unit_test(
			a_path_of_windows_gives_a_short_name_and_the_system),
		cmocka_unit_test(each_kind_of_damage_is_named),
		cmocka_unit_test(limits_count_inlined_calls_and_names),
		cmocka_unit_test(the_stated_column_is_shown_or_else_the_last),
		cmocka_unit_test(a_period_weighs_bare_counts),
		cmocka_unit_test(a_column_with_negative_values_spoils_no_other),
		cmocka_unit_test(empty_records_meet_limits),
		cmocka_unit_test(later_fields_are_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
