#include "cli/select.h"

#include <inttypes.h>

#include "analysis/events.h"
#include "analysis/reshape.h"
#include "model/spans.h"
#include "model/waits.h"
#include "writers/group_remarks.h"
#include "writers/words.h"

#define TELLING_TIMESTAMPS 4
// From this share of the profile, a limit of --mine is worth a remark.
#define REMARKED_SHARE 0.05

static void remark_on_fine_step(const struct profile *prof, uint64_t step_ns,
				const struct remarks *remarks)
{
	const uint64_t given_ns = profile_own_time_step(prof);
	size_t later = 0;

	// A few timestamps may have a divisor in common by chance.
	vec_each (row, &prof->rows)
		later += row->time_ns && row->time_ns != TIME_UNKNOWN;
	if (given_ns > step_ns && later >= TELLING_TIMESTAMPS)
		remarks_add(remarks,
			    "the input keeps time only in steps of %s, so "
			    "finer rows show when a step began, not when its "
			    "samples came; record with a finer --time-step",
			    DURATION(given_ns));
}

static struct error *check_times(const struct filter *filter,
				 const struct profile *prof,
				 const struct remarks *remarks)
{
	const uint64_t step_ns = profile_own_time_step(prof);
	bool any = !prof->rows.len;

	vec_each (row, &prof->rows)
		any |= row->time_ns != TIME_UNKNOWN;
	if (!any)
		return error_add_line(
			error_new("--from and --until need timestamps, and "
				  "this profile has none"),
			"A perf.data has them, as does what 'profkit record' "
			"writes.");
	if (step_ns > FINEST_CUT_NS &&
	    (filter->from_ns % step_ns || filter->until_ns % step_ns))
		remarks_add(remarks,
			    "the timestamps are in steps of %" PRIu64
			    " ms, so the cut is only that exact",
			    step_ns / NS_PER_MS);
	return NULL;
}

static void remark_on_limits(const struct selection *selection,
			     const struct profile *prof,
			     const struct remarks *remarks)
{
	const struct filter *filter = &selection->filter;
	AUTO_FREE struct event_summary *events = events_summarize(prof);
	const uint32_t event = events_choose(prof, NULL);

	if (!events[event].total.weight)
		return;
	if (!events[event].has_stacks && filter_matches_functions(filter))
		remarks_add(remarks,
			    "this profile has no stacks, so only a function's "
			    "own time goes with it, not that of its callees");
	if (filter->states & ~(UINT32_C(1) << STATE_RUNNING) &&
	    !event_is_wall(prof, event))
		remarks_add(remarks, "this profile sees only running time; "
				     "'profkit record' also sees waiting");
}

static struct error *check_critical_path(const struct profile *prof,
					 const struct remarks *remarks)
{
	const uint32_t event = events_choose(prof, EVENT_WALL);
	bool has_holders = false;

	if (!event || !event_is_wall(prof, event))
		return error_add_line(
			error_new(
				"--critical-path needs elapsed time, and this "
				"profile sees only running time"),
			"'profkit record' also sees waiting, and who is waited "
			"for.");
	vec_each (row, &prof->rows)
		has_holders |= row_label(prof, row, LABEL_HOLDER) != 0;
	if (!has_holders)
		remarks_add(remarks,
			    "no wait in this profile has a known holder, so "
			    "the critical path is the first thread alone");
	return NULL;
}

static void remark_on_no_match(const struct filter_test *test,
			       const struct remarks *remarks)
{
	const char *key = test->key ?: key_table[KEY_MODULE].name;

	if (test->kind < FILTER_MODULE)
		remarks_add(remarks,
			    "%s matches no function; 'profkit flat --total' "
			    "lists them",
			    test->words);
	else if (!test->key || filter_test_key(test) != KEY_LABEL)
		remarks_add(
			remarks,
			"%s matches no %s; 'profkit flat --by %s' lists them",
			test->words, key, key);
	else if (key_named(span_of(key)) != KEY_LABEL)
		remarks_add(remarks,
			    "%s matches nothing: %s is no label; --focus, "
			    "--module and --from choose by code and by time",
			    test->words, key);
	else
		remarks_add(remarks,
			    "%s matches no label; 'profkit flat "
			    "--by " LABEL_KEY_PREFIX "%s' lists its values",
			    test->words, key);
}

static void remark_on_mine(const struct mine_outcome *mine,
			   const struct remarks *remarks)
{
	if (mine->foreign >= REMARKED_SHARE && !mine->has_stacks)
		remarks_add(
			remarks,
			"%s is " NOT_MINE_NAME
			": without stacks, a library's time cannot go to the "
			"function that called it; 'profkit record' takes them",
			PERCENT(mine->foreign));
	else if (mine->cut >= REMARKED_SHARE)
		remarks_add(remarks,
			    "%s is " NOT_MINE_NAME
			    " in stacks that are cut, and so may be yours "
			    "after all",
			    PERCENT(mine->cut));
	else if (mine->foreign >= 0.5 && mine->by_default)
		remarks_add(remarks,
			    "%s is " NOT_MINE_NAME
			    ": no function of yours is in its stacks, as in a "
			    "library's own threads; "
			    "--mine=WHAT says which code is yours",
			    PERCENT(mine->foreign));
	if (mine->spinning >= REMARKED_SHARE)
		remarks_add(remarks,
			    "%s is OpenMP's or MPI's runtime spinning while it "
			    "waits, which --mine counts for the function that "
			    "waits",
			    PERCENT(mine->spinning));
}

static void mine_outcome_clear(struct mine_outcome *mine)
{
	groups_clear(&mine->groups);
}

struct error *select_samples(const struct selection *selection,
			     const struct loaded *loaded,
			     const struct query *query,
			     const struct remarks *remarks,
			     struct profile **view_out)
{
	const struct profile *prof = loaded->prof;
	const struct filter *filter = &selection->filter;
	SCOPED(mine_outcome_clear) struct mine_outcome mine = { 0 };

	if (filter_is_timed(filter))
		TRY(check_times(filter, prof, remarks));
	if (selection->words)
		remark_on_limits(selection, prof, remarks);
	if (selection->critical_path && !prof->is_critical_path)
		TRY(check_critical_path(prof, remarks));
	TRY(error_prefix(selection_apply(selection, loaded, &mine, view_out),
			 "--mine"));
	vec_each (test, &filter->tests)
		TRY(pattern_check(test->pattern));
	vec_each (test, &filter->tests)
		if (!pattern_ever_matched(test->pattern))
			remark_on_no_match(test, remarks);
	groups_remark(*view_out, remarks, &mine.groups, NULL);
	remark_on_mine(&mine, remarks);
	selection_set_steps(query, view_out);
	if (keying_has(&query->by, KEY_TIME))
		remark_on_fine_step(prof, query->detail.time_step_ns, remarks);
	return NULL;
}
