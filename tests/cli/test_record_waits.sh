# shellcheck shell=bash
# What live programs wait for, and who keeps them waiting.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# wait_of THREAD: its longest wait, as "OBJECT by HOLDER".
wait_of() {
	table flat seconds,waits_on,holder --state blocked --thread "^$1:" profkit.samples |
		sort -gr | awk -F '\t' 'NR == 1 { sub(/:.*/, "", $3); print $2, "by", $3 }'
}

names_every_wait() {
	local thread tcp udp here
	here=$(pwd -P)
	build stuck -O2 -pthread
	profkit record --method "$1" -- ./stuck >ports 2>err &
	trap finish EXIT
	for thread in condition semaphore tcp udp unix poll select epoll timer worker; do
		await "	$thread:.*waits_on=" profkit.samples
	done
	for thread in mutex rwlock flock pipe child join; do
		await "	$thread:.*holder_stack=" profkit.samples
	done
	sleep 1
	touch 'done'
	wait $!
	{ read -r tcp && read -r udp; } <ports
	same "$(wait_of mutex)" 'table_lock by stuck'
	same "$(wait_of rwlock)" 'index_lock by stuck'
	same "$(wait_of condition)" 'has_work by -'
	same "$(wait_of semaphore)" 'free_slots by -'
	same "$(wait_of flock)" "$here/spool by helper"
	same "$(wait_of pipe)" 'pipe by helper'
	same "$(wait_of tcp)" "127.0.0.1:$tcp by -"
	same "$(wait_of udp)" "datagrams to 127.0.0.1:$udp by -"
	same "$(wait_of unix)" 'connections to door by -'
	same "$(wait_of poll)" "$here/orders by -"
	same "$(wait_of select)" "127.0.0.1:$tcp by -"
	same "$(wait_of epoll)" "datagrams to 127.0.0.1:$udp by -"
	same "$(wait_of child)" 'child by helper'
	same "$(wait_of timer)" 'timer by -'
	same "$(wait_of join)" 'thread by timer'
	same "$(wait_of worker)" 'pipe, eventfd by -'
	same "$(leader holder_function --thread ^mutex: --label holder_function=.)" keep_locks
	profkit inspect profkit.samples >out
}

test_every_wait_is_named_with_perf_events() {
	need_perf_events
	names_every_wait perf
}

test_every_wait_is_named_with_timers() {
	need_timers
	names_every_wait timer
}

test_summary_names_the_lock_and_its_holder() {
	need_stacks
	cat >prog.c <<-END
		#include <pthread.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
		void *update_cache(void *arg) { prctl(PR_SET_NAME, "client"); pthread_mutex_lock(&cache_lock); return arg; }
		void rebuild_cache(void) { while (access("done", F_OK)) sleep(2); }
		int main(void) {
			pthread_t t;
			pthread_mutex_lock(&cache_lock);
			pthread_create(&t, 0, update_cache, 0);
			rebuild_cache();
		}
	END
	"${TEST_CC:-gcc}" -w -pthread prog.c -o rebuilder
	profkit record -- ./rebuilder 2>err &
	trap finish EXIT
	await holder_stack= profkit.samples
	touch 'done'
	wait $!
	tr -s ' \n' ' ' <err | grep -qE 'update_cache, waiting for cache_lock, (mostly )?held by rebuilder(, mostly)? in rebuild_cache' ||
		die "$(cat err)"
}

test_script_is_summed_up_by_its_commands() {
	need_stacks
	exits 0 profkit record -- sh -c 'sleep 3 & sleep 0.1; wait; true'
	said 'On the critical path: sleep'
	same "$(leader command --critical-path)" 'sleep 3'
}

# xz polls its input beside a pipe that its signal handler writes to.
test_critical_path_passes_a_filter_that_watches_its_own_pipe() {
	need xz
	profkit record -q -- sh -c '(sleep 2; echo text) | xz -1 >/dev/null'
	same "$(leader command --critical-path)" 'sleep 2'
}

test_unchanged_wait_is_a_few_rows_at_any_time_step() {
	need_stacks
	profkit record -q --time-step 1ms -- sleep 1
	between "$(grep -c 'blocked.*nanosleep' profkit.samples)" 1 12
	between "$(table flat seconds,time --time-step 1ms profkit.samples | wc -l)" 900 600000
}

test_idle_pool_does_not_bury_the_main_thread() {
	need_stacks
	build idle_pool -O2 -pthread
	exits 0 profkit record -- ./idle_pool 20 2000
	said 'idle threads'
	said await_reply
	profkit filter --busy profkit.samples >busy.samples
	lacks busy.samples await_work
	has busy.samples await_reply
}
