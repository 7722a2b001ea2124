// The audit's words, for every statement.
#include "analysis/audit/rules.h"
#include "tests/support/check.h"
#include "writers/audit/wording.h"

static struct audit *audit_that_says(enum statement_id id,
				     struct figures figures)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));

	audit->inputs = xstrdup("in.data");
	audit->is_from_linux = true;
	report(&(struct survey){ .audit = audit }, id, figures);
	return audit;
}

TEST(every_statement_has_words_with_nothing_left_to_fill_in)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	for (enum statement_id id = 0; id < STATEMENT_COUNT; id++) {
		AUTO(audit_free)
		struct audit *audit = audit_that_says(
			id, FIGURES(.name = "a", .other_name = "b", .hz = 997));
		size_t len = 0;

		for (enum finding_part part = 0; part <= PART_ADVICE; part++) {
			const char *words =
				finding_text(audit, audit->findings.at, part,
					     &text)
					?: "";

			assert_null(strpbrk(words, "{}<"));
			len += strlen(words);
		}
		assert_true(len || statement_caveat_on(id));
	}
}

TEST(part_is_left_out_with_its_figure_and_a_name_stays_text)
{
	AUTO(audit_free)
	struct audit *one =
		audit_that_says(SAY_NO_BINARIES, FIGURES(.name = "<{cpu}>"));
	AUTO(audit_free)
	struct audit *more = audit_that_says(SAY_NO_BINARIES,
					     FIGURES(.name = "a", .count = 2));
	SCOPED(buffer_clear) struct buffer text = { 0 };

	assert_string_equal(
		finding_text(one, one->findings.at, PART_HEADLINE, &text),
		"0% of the profile is in <{cpu}>, whose binaries were not "
		"found.");
	assert_string_equal(
		finding_text(more, more->findings.at, PART_HEADLINE, &text),
		"0% of the profile is in a and 2 other modules, whose binaries "
		"were not found.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_statement_has_words_with_nothing_left_to_fill_in),
		cmocka_unit_test(
			part_is_left_out_with_its_figure_and_a_name_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
