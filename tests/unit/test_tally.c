#include "tests/support/rows.h"

#include "analysis/callgraph.h"

#define TALLY(...)            \
	AUTO(tally_free)      \
	struct tally *tally = \
		tally_new(prof, &(struct query){ .event = 1, __VA_ARGS__ })
#define GRAPH()              \
	AUTO(callgraph_free) \
	struct callgraph *graph = callgraph_new(prof, 1, KEY_FUNCTION)
#define BY_FUNCTION .by.keys = KEY_BIT(KEY_FUNCTION)
// Rows of the sample format.
#define SELF(samples, name) #samples " - 0 - - - - - " #name "\n"
#define CALLS(count, caller, callee) \
	"0 0 " #count " - - - - - " #callee " - - " #caller ";" #callee "\n"

static uint32_t index_of(const struct tally *tally, const char *name)
{
	for (uint32_t i = 0; i < tally->entries.len; i++)
		if (!strcmp(tally_text(tally, &tally->entries.at[i],
				       KEY_FUNCTION, NULL),
			    name))
			return i;
	fail_msg("no entry for %s", name);
	return 0;
}

static const struct tally_entry *entry_of(const struct tally *tally,
					  const char *name)
{
	return &tally->entries.at[index_of(tally, name)];
}

static const struct call_arc *arc_of(const struct callgraph *graph,
				     const char *caller, const char *callee)
{
	const struct call_arc wanted = {
		.caller = index_of(graph->tally, caller),
		.callee = index_of(graph->tally, callee)
	};
	const uint32_t arc = table_find_before(&graph->arcs, &wanted, cost);

	assert_int_not_equal(arc, TABLE_NONE);
	return &graph->arcs.at[arc];
}

static struct interval interval_of(const struct tally *tally, const char *name)
{
	struct interval interval = { 0 };

	assert_true(tally_interval(tally, entry_of(tally, name), &interval));
	return interval;
}

TEST(interval_is_wilsons)
{
	assert_float_equal(share_interval(0.5, 100).low, 0.40383, 1e-5);
	assert_float_equal(share_interval(0.5, 100).high, 0.59617, 1e-5);
	assert_float_equal(share_interval(0, 10).high, 0.27753, 1e-5);
	assert_float_equal(share_interval(1, 1).low, 0.20655, 1e-5);
}

TEST(one_heavy_sample_among_light_ones_widens_the_interval)
{
	READ("1 999 0 - - - - - heavy\n999 999 0 - - - - - light\n");
	TALLY(BY_FUNCTION);

	assert_true(interval_of(tally, "heavy").low < 0.2);
}

TEST(shared_bin_widens_both_intervals_until_its_owners_are_one_row)
{
	READ("60 60 0 - - - - - a m - a gmon@10/4.0\n40 40 0 - - - - - b m - b "
	     "gmon@10/4.3\n100 100 0 - - - - - c n\n");
	TALLY(BY_FUNCTION);
	AUTO(tally_free)
	struct tally *modules =
		tally_new(prof, &(struct query){ .by.keys = KEY_BIT(KEY_MODULE),
						 .event = 1 });

	assert_float_equal(interval_of(tally, "a").low, 0, 1e-9);
	assert_float_equal(interval_of(tally, "b").high,
			   interval_of(tally, "c").high, 1e-9);
	assert_float_equal(interval_of(modules, "a").low,
			   interval_of(modules, "c").low, 1e-9);
}

TEST(recursion_counts_once_in_a_total)
{
	READ("main;f;g;f 3\nmain;f 2\nmain;g 1\n");
	GRAPH();

	assert_int_equal(graph->tally->totals, TOTALS_MEASURED);
	assert_int_equal(entry_of(graph->tally, "main")->total.weight, 6);
	assert_int_equal(entry_of(graph->tally, "f")->total.weight, 5);
	assert_int_equal(entry_of(graph->tally, "g")->total.weight, 4);
	assert_int_equal(arc_of(graph, "g", "f")->cost.weight, 3);
	assert_int_equal(graph->cycles, 1);
}

TEST(each_thread_has_totals_of_its_own)
{
	READ("3 3 0 - - - a:1 - f - - main;f\n5 5 0 - - - b:2 - f - - "
	     "main;f\n1 1 0 - - - a:1 - g - - main;g\n");
	TALLY(.by.keys = KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_THREAD),
	      .totals = true);
	AUTO_VEC u32_vec order = { 0 };
	static const uint64_t totals[] = { 5, 5, 4, 3, 1 };

	tally_rank(tally, true, &order);
	assert_int_equal(order.len, ARRAY_LEN(totals));
	for (size_t i = 0; i < ARRAY_LEN(totals); i++)
		assert_int_equal(tally->entries.at[order.at[i]].total.weight,
				 totals[i]);
}

TEST(totals_are_unknown_without_stacks_or_callers)
{
	READ(SELF(3, f) "0 0 4 - - - - - f\n");
	GRAPH();

	assert_int_equal(graph->tally->totals, TOTALS_UNKNOWN);
}

TEST(estimate_splits_a_callee_by_calls)
{
	READ(SELF(100, work) SELF(8, a) CALLS(1, main, a) CALLS(1, main, b)
		     CALLS(3, a, work) CALLS(1, b, work) CALLS(50, work, work));
	GRAPH();

	assert_int_equal(graph->tally->totals, TOTALS_ESTIMATED);
	assert_int_equal(entry_of(graph->tally, "a")->total.weight, 83);
	assert_int_equal(entry_of(graph->tally, "b")->total.weight, 25);
	assert_int_equal(entry_of(graph->tally, "main")->total.weight, 108);
	assert_false(
		callgraph_arc_has_time(graph, arc_of(graph, "work", "work")));
	assert_int_equal(graph->cycles, 0);
}

TEST(cycle_is_charged_to_its_callers_as_one)
{
	READ(SELF(10, even) SELF(20, odd) SELF(5, leaf) CALLS(1, main, even)
		     CALLS(9, even, odd) CALLS(9, odd, even)
			     CALLS(2, odd, leaf));
	GRAPH();

	assert_int_equal(arc_of(graph, "main", "even")->cost.weight, 35);
	assert_int_equal(entry_of(graph->tally, "odd")->total.weight, 25);
	assert_false(
		callgraph_arc_has_time(graph, arc_of(graph, "even", "odd")));
	assert_int_equal(graph->cycle[index_of(graph->tally, "odd")], 1);
	assert_int_equal(graph->cycle[index_of(graph->tally, "leaf")], 0);
}

TEST(cycle_of_100000_functions_needs_no_deep_recursion)
{
	enum {
		MEMBERS = 100000
	};
	SCOPED(buffer_clear) struct buffer text = { 0 };

	buffer_puts(&text, SELF(7, f5) CALLS(1, main, f0));
	for (int i = 0; i < MEMBERS; i++)
		buffer_printf(&text, "0 0 1 - - - - - - - - f%d;f%d\n", i,
			      (i + 1) % MEMBERS);

	READ(buffer_text(&text));
	GRAPH();

	assert_int_equal(graph->cycles, 1);
	assert_int_equal(entry_of(graph->tally, "main")->total.weight, 7);
}

TEST(jump_into_a_split_off_part_is_no_second_call)
{
	READ(CALLS(10, main,
		   f) "0 0 4 - - - - - f - - f;f - - - - 0;0,,,,,f.part.0\n");
	TALLY(BY_FUNCTION);

	assert_int_equal(entry_of(tally, "f")->self.calls, 10);
}

TEST(wall_is_the_usual_event_and_else_the_most_sampled)
{
	READ("1 1 0 few - - - - f\n9 9 0 many:u - - - - f\n");

	assert_int_equal(events_choose(prof, NULL), 2);
	assert_int_equal(events_choose(prof, "many"), 2);
	assert_int_equal(events_choose(prof, "absent"), 0);
	assert_ok(read_bytes(prof, span_of("1 1 0 wall,ns - - - - f\n")));
	assert_int_equal(events_choose(prof, NULL), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interval_is_wilsons),
		cmocka_unit_test(
			one_heavy_sample_among_light_ones_widens_the_interval),
		cmocka_unit_test(
			shared_bin_widens_both_intervals_until_its_owners_are_one_row),
		cmocka_unit_test(recursion_counts_once_in_a_total),
		cmocka_unit_test(each_thread_has_totals_of_its_own),
		cmocka_unit_test(totals_are_unknown_without_stacks_or_callers),
		cmocka_unit_test(estimate_splits_a_callee_by_calls),
		cmocka_unit_test(cycle_is_charged_to_its_callers_as_one),
		cmocka_unit_test(
			cycle_of_100000_functions_needs_no_deep_recursion),
		cmocka_unit_test(jump_into_a_split_off_part_is_no_second_call),
		cmocka_unit_test(
			wall_is_the_usual_event_and_else_the_most_sampled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
