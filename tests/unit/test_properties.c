// What holds for any input, tried on the fuzzer's seeds and on what it found.
#include "tests/support/check.h"

#include "base/file.h"
#include "tests/fuzz/laws.h"
#include "tests/fuzz/seeds.h"

#define SEEDS SCOPED(seeds_clear) seed_vec seeds = seeds_make()

// The same numbers on every run.
static size_t roll(uint64_t *dice, size_t sides)
{
	++*dice;
	return (size_t)(hash_bytes(dice, sizeof(*dice), 0) % sides);
}

static bool is_for(const struct seed *seed, const char *target)
{
	return !strcmp(seed->target->name, target);
}

TEST(every_seed_obeys_the_laws_and_all_but_two_are_read)
{
	SEEDS;
	size_t refused = 0;

	vec_each (seed, &seeds) {
		if (seed->target->reader || is_for(seed, "any"))
			refused += !laws_check(seed->bytes);
		else
			target_run(seed->target, seed->bytes);
	}
	// The empty file and the differential one.
	assert_int_equal(refused, 2);
}

// A cut may lose samples, but must not make any up.
static void cut_at_every_byte(const struct seed *seed)
{
	AUTO(profile_free)
	struct profile *whole = laws_read(&seed->bytes, 1, FULL_DETAIL);

	for (size_t len = 0; len < seed->bytes.len; len++) {
		const struct span cut = span_first(seed->bytes, len);
		AUTO(profile_free)
		struct profile *part = laws_read(&cut, 1, FULL_DETAIL);

		if (part && whole && whole->total.samples &&
		    part->total.samples > whole->total.samples)
			fail_msg("a seed of %s gains samples when cut at %zu",
				 seed->target->name, len);
		if (!seed->target->reader && !is_for(seed, "any"))
			target_run(seed->target, cut);
	}
}

TEST(every_reader_survives_a_cut_at_every_byte)
{
	SEEDS;

	// The cost is the square of the length.
	vec_each (seed, &seeds)
		if (seed->bytes.len < 2500)
			cut_at_every_byte(seed);
}

TEST(damaged_input_obeys_the_laws)
{
	SEEDS;
	SCOPED(buffer_clear) struct buffer copy = { 0 };
	uint64_t dice = 0;

	vec_each (seed, &seeds) {
		for (int i = 0; i < 10 && seed->bytes.len; i++) {
			copy.len = 0;
			buffer_append(&copy, seed->bytes.at, seed->bytes.len);
			copy.at[roll(&dice, copy.len)] = (char)roll(&dice, 256);
			target_run(seed->target, buffer_span(&copy));
		}
	}
}

// The rows alone, since the `#` lines name runs by the order of their files.
static char *rows_of(const struct span *inputs, size_t count)
{
	const struct detail detail = { .stacks = true };
	AUTO(profile_free)
	struct profile *prof = laws_read(inputs, count, detail);
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct buffer rows = { 0 };

	if (prof)
		laws_write(prof, &text);
	for (struct span rest = buffer_span(&text); rest.len;) {
		const struct span line = span_cut(&rest, '\n');

		if (!span_starts(line, "#"))
			buffer_printf(&rows, "%.*s\n", (int)line.len, line.at);
	}
	return buffer_take(&rows);
}

static void shuffle(struct span *items, size_t count, uint64_t *dice)
{
	for (size_t i = count; i > 1; i--) {
		const size_t other = roll(dice, i);
		const struct span last = items[i - 1];

		items[i - 1] = items[other];
		items[other] = last;
	}
}

static void shuffle_lines(struct span text, uint64_t *dice,
			  struct buffer *text_out)
{
	AUTO_VEC VEC(struct span) lines = { 0 };

	while (text.len)
		vec_push(&lines, span_cut(&text, '\n'));
	shuffle(lines.at, lines.len, dice);
	vec_each (line, &lines)
		buffer_printf(text_out, "%.*s\n", (int)line->len, line->at);
}

TEST(the_order_of_rows_does_not_matter)
{
	SEEDS;
	uint64_t dice = 0;

	vec_each (seed, &seeds) {
		if (!is_for(seed, "samples") && !is_for(seed, "folded"))
			continue;

		SCOPED(buffer_clear) struct buffer text = { 0 };

		shuffle_lines(seed->bytes, &dice, &text);

		const struct span shuffled = buffer_span(&text);
		AUTO_FREE char *before = rows_of(&seed->bytes, 1);
		AUTO_FREE char *after = rows_of(&shuffled, 1);

		assert_string_equal(after, before);
	}
}

TEST(the_order_of_files_does_not_matter)
{
	SEEDS;
	AUTO_VEC VEC(struct span) files = { 0 };
	uint64_t dice = 0;

	vec_each (seed, &seeds) {
		AUTO(profile_free)
		struct profile *prof = laws_read(&seed->bytes, 1, FULL_DETAIL);

		if (prof)
			vec_push(&files, seed->bytes);
	}

	AUTO_FREE char *before = rows_of(files.at, files.len);

	assert_true(strlen(before) > 0);
	for (int i = 0; i < 5; i++) {
		shuffle(files.at, files.len, &dice);

		AUTO_FREE char *after = rows_of(files.at, files.len);

		assert_string_equal(after, before);
	}
}

// A kept input is named TARGET-WHAT.
static void replay(const char *path, void *count)
{
	struct span name = span_of(path_base(path));
	const struct target *target = target_named(span_cut(&name, '-'));
	SCOPED(buffer_clear) struct buffer input = { 0 };

	if (span_starts(span_of(path_base(path)), "."))
		return;
	assert_non_null(target);
	assert_true(file_read(path, &input));
	print_message("%s\n", path);
	target_run(target, buffer_span(&input));
	++*(size_t *)count;
}

TEST(what_fuzzing_found_stays_mended)
{
	size_t count = 0;

	file_walk("testdata/fuzz", 0, replay, &count);
	assert_true(count > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_seed_obeys_the_laws_and_all_but_two_are_read),
		cmocka_unit_test(every_reader_survives_a_cut_at_every_byte),
		cmocka_unit_test(damaged_input_obeys_the_laws),
		cmocka_unit_test(the_order_of_rows_does_not_matter),
		cmocka_unit_test(the_order_of_files_does_not_matter),
		cmocka_unit_test(what_fuzzing_found_stays_mended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
