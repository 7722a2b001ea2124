// The recorder on made-up events and made-up text of /proc. Times are in
// milliseconds, and no process can have these ids.
#include <errno.h>

#include "record/waits/holders.h"
#include "record/waits/sockets.h"
#include "tests/support/check.h"

#define MS(n) ((uint64_t)(n)*NS_PER_MS)

static const struct task_id shell = { 5000001, 5000001 };
static const struct task_id helper = { 5000001, 5000002 };
static const struct task_id child = { 5000003, 5000003 };

static void tracker_free_all(struct tracker *tracker)
{
	tracker_clear(tracker);
	profile_free(tracker->run.prof);
}

// It has one thread, `shell`, which runs from time zero.
static void start(struct tracker *tracker)
{
	struct profile *prof = profile_new(FULL_DETAIL);
	struct live_process process = { 0 };
	const struct live_thread parent = { .process = &process,
					    .account.thread = profile_thread(
						    prof, span_of("sh"), 1) };

	prof->detail.time_step_ns = MS(100);
	*tracker = (struct tracker){
		.code.prof = prof,
		.run = { .prof = prof,
			 .run = profile_add_run(prof, "r", &recorder_producer),
			 .period_ns = MS(5),
			 .poll_ns = MS(5),
			 .sampling = SAMPLING_PERF }
	};
	tracker_fork(tracker, &parent, shell, 0);
	account_switch(&tracker->threads.at[0]->account, 0, STATE_RUNNING);
}

#define HAPPEN(what, at, who, ...)                                       \
	tracker_apply(&tracker, &(struct live_event){ .kind = (what),    \
						      .time_ns = MS(at), \
						      .id = (who),       \
						      __VA_ARGS__ })

// With a key, only the rows whose label has that value.
static uint64_t ns_of(const struct tracker *tracker, const char *thread,
		      enum state state, const char *key, const char *value)
{
	const struct profile *prof = tracker->run.prof;
	uint64_t ns = 0;

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);

		if (!strcmp(profile_text(prof, context->thread), thread) &&
		    context->state == state &&
		    (!key || !strcmp(context_label(prof, context, key), value)))
			ns += row->cost.weight;
	}
	return ns;
}

static void see_wait(struct tracker *tracker, struct task_id id,
		     struct observation seen)
{
	account_wait_seen(&tracker_thread(tracker, id.tid)->account, seen);
}

TEST(child_is_followed_from_fork_to_exit_and_ends_its_parents_wait)
{
	SCOPED(tracker_free_all) struct tracker tracker;

	start(&tracker);
	HAPPEN(LIVE_FORK, 10, child, .parent = shell);
	HAPPEN(LIVE_SWITCH, 12, shell, .state = STATE_BLOCKED);
	see_wait(&tracker, shell, (struct observation){ .awaits_child = true });
	HAPPEN(LIVE_SWITCH, 12, child, .state = STATE_RUNNING);
	HAPPEN(LIVE_EXEC, 14, child, .name = span_of("sleep"));
	HAPPEN(LIVE_SWITCH, 15, child, .state = STATE_BLOCKED);
	HAPPEN(LIVE_SWITCH, 3015, child, .state = STATE_RUNNING);
	HAPPEN(LIVE_EXIT, 3016, child);
	HAPPEN(LIVE_SWITCH, 3016, shell, .state = STATE_RUNNING);
	tracker_close(&tracker, MS(3020));
	assert_int_equal(ns_of(&tracker, "sleep:5000003", STATE_BLOCKED,
			       LABEL_COMMAND, "sleep"),
			 MS(3000));
	assert_int_equal(ns_of(&tracker, "sh:5000001", STATE_BLOCKED,
			       LABEL_HOLDER, "sleep:5000003"),
			 MS(3004));
	assert_int_equal(tracker.run.prof->total.weight, MS(3020 + 3006));
}

TEST(child_knows_whose_exit_it_followed)
{
	SCOPED(tracker_free_all) struct tracker tracker;
	const struct task_id next = { 5000004, 5000004 };

	start(&tracker);
	HAPPEN(LIVE_FORK, 0, child, .parent = shell);
	HAPPEN(LIVE_EXIT, 50, child);
	HAPPEN(LIVE_FORK, 51, next, .parent = shell);
	tracker_close(&tracker, MS(60));
	assert_int_equal(ns_of(&tracker, "sh:5000004", STATE_RUNNABLE,
			       LABEL_STARTED_AFTER, "sh:5000003"),
			 MS(9));
}

TEST(exec_ends_the_other_threads)
{
	SCOPED(tracker_free_all) struct tracker tracker;

	start(&tracker);
	HAPPEN(LIVE_FORK, 0, helper, .parent = shell);
	HAPPEN(LIVE_RENAME, 0, helper, .name = span_of("helper"));
	HAPPEN(LIVE_SWITCH, 0, helper, .state = STATE_BLOCKED);
	HAPPEN(LIVE_EXEC, 400, shell, .name = span_of("next"));
	tracker_close(&tracker, MS(1000));
	assert_int_equal(
		ns_of(&tracker, "helper:5000002", STATE_BLOCKED, NULL, NULL),
		MS(400));
	assert_int_equal(tracker.run.prof->total.weight, MS(1400));
}

TEST(wait_goes_on_through_lost_records_and_they_are_counted)
{
	SCOPED(tracker_free_all) struct tracker tracker;

	start(&tracker);
	HAPPEN(LIVE_SWITCH, 0, shell, .state = STATE_BLOCKED);
	HAPPEN(LIVE_LOSS, 100, shell, .lost = 7);
	// What led to this one may be among the lost.
	HAPPEN(LIVE_SWITCH, 200, shell, .state = STATE_RUNNABLE);
	tracker_close(&tracker, MS(3000));
	assert_int_equal(fact_get(tracker_facts(&tracker), FACT_LOST), 7);
	assert_int_equal(
		ns_of(&tracker, "sh:5000001", STATE_BLOCKED, NULL, NULL),
		MS(3000));
}

TEST(paranoid_is_blamed_only_where_it_is_the_cause)
{
	assert_int_equal(perf_obstacle(EACCES, 3), OBSTACLE_PARANOID);
	assert_int_equal(perf_obstacle(EACCES, 2), OBSTACLE_NOT_PERMITTED);
	assert_int_equal(perf_obstacle(EPERM, 3), OBSTACLE_FILTER);
	assert_int_equal(perf_obstacle(EINVAL, 3), OBSTACLE_BAD_ATTRIBUTE);
	assert_int_equal(perf_obstacle(EMFILE, 3), OBSTACLE_DESCRIPTORS);
}

TEST(file_lock_is_held_by_the_one_that_the_waiter_is_queued_behind)
{
	const struct span locks =
		span_of("1: FLOCK  ADVISORY  WRITE 400 00:2a:11 0 EOF\n"
			"2: FLOCK  ADVISORY  WRITE 420 fd:01:11 0 EOF\n"
			"2: -> FLOCK  ADVISORY  WRITE 421 fd:01:11 0 EOF\n"
			"2:  -> FLOCK  ADVISORY  WRITE 422 fd:01:11 0 EOF\n"
			"3: POSIX  ADVISORY  WRITE 430 fd:01:12 0 0\n"
			"4: POSIX  ADVISORY  WRITE 431 fd:01:12 1 1\n"
			"4: -> OFDLCK ADVISORY  WRITE -1 fd:01:12 1 1\n"
			"5: OFDLCK ADVISORY  WRITE -1 fd:01:13 0 EOF\n"
			"5: -> POSIX  ADVISORY  WRITE 421 fd:01:13 0 EOF\n"
			"6: FLOCK  ADVISORY  WRITE 440 00:2a:14 0 EOF\n");

	assert_int_equal(file_lock_holder(locks, 11, 421), 420);
	assert_int_equal(file_lock_holder(locks, 11, 422), 420);
	assert_int_equal(file_lock_holder(locks, 11, 420), 0);
	assert_int_equal(file_lock_holder(locks, 12, 421), 431);
	assert_int_equal(file_lock_holder(locks, 13, 421), 0);
	assert_int_equal(file_lock_holder(locks, 14, 421), 0);
}

TEST(connection_is_matched_across_ip_versions)
{
	SCOPED(tracker_free_all) struct tracker tracker;

	start(&tracker);
	sockets_learn_inet(
		&tracker.waits, tracker.run.prof,
		span_of(" sl local_address rem_address st tx_queue\n"
			"0: 0100007F:C000 0100007F:1538 01 0:0 0:0 0 0 0 71\n"
			"0: 00000000000000000000000000000000:1538 "
			"00000000000000000000000000000000:0000 0A 0:0 0:0 0 0 "
			"0 72\n"
			"1: 0000000000000000FFFF00000100007F:1538 "
			"0000000000000000FFFF00000100007F:C000 01 0:0 0:0 0 0 "
			"0 73\n"),
		true);

	const struct known_socket client =
		socket_describe(&tracker, shell, "", 71);
	const struct known_socket accepted =
		socket_describe(&tracker, shell, "", 73);

	assert_string_equal(profile_text(tracker.run.prof, client.name),
			    "127.0.0.1:5432");
	assert_int_equal(client.kind, WAIT_PEER);
	assert_int_equal(client.peer_inode, 73);
	assert_string_equal(
		profile_text(tracker.run.prof, accepted.name_in_set),
		"clients of *:5432");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			child_is_followed_from_fork_to_exit_and_ends_its_parents_wait),
		cmocka_unit_test(child_knows_whose_exit_it_followed),
		cmocka_unit_test(exec_ends_the_other_threads),
		cmocka_unit_test(
			wait_goes_on_through_lost_records_and_they_are_counted),
		cmocka_unit_test(paranoid_is_blamed_only_where_it_is_the_cause),
		cmocka_unit_test(
			file_lock_is_held_by_the_one_that_the_waiter_is_queued_behind),
		cmocka_unit_test(connection_is_matched_across_ip_versions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
