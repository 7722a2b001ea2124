# shellcheck shell=bash
# What live programs wait for, and who keeps them waiting.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# wait_of THREAD: its longest wait, as "OBJECT by HOLDER".
wait_of() {
	table flat seconds,waits_on,holder --state blocked --thread "^$1:" profkit.samples |
		sort -gr | awk -F '\t' 'NR == 1 { sub(/:.*/, "", $3); print $2, "by", $3 }'
}

# longest KEY THREAD: the key's value in its longest wait, less any thread id.
longest() {
	leader "$1" --state blocked --thread "^$2:" | sed 's/:[0-9]*$//'
}

# The holder of a plain mutex or a rwlock: musl's keep no owner.
if_glibc() {
	if (($(glibc_minor))); then
		echo "$1"
	else
		echo "${2:--}"
	fi
}

# record_until THREAD COMMAND...: ends a while after that thread's wait is seen.
record_until() {
	rm -f 'done' profkit.samples
	profkit record -q -- "${@:2}" >out &
	trap finish EXIT
	await "	$1:.*waits_on=" profkit.samples
	sleep 1
	touch 'done'
	wait $!
}

names_every_wait() {
	local thread tcp udp here
	here=$(pwd -P)
	build stuck -O2 -pthread
	profkit record --method "$1" -- ./stuck >ports 2>err &
	trap finish EXIT
	for thread in mutex rwlock condition semaphore tcp udp unix poll select epoll timer worker; do
		await "	$thread:.*waits_on=" profkit.samples
	done
	for thread in $(if_glibc 'mutex rwlock' join) flock pipe child join; do
		await "	$thread:.*holder_stack=" profkit.samples
	done
	sleep 1
	touch 'done'
	wait $!
	{ read -r tcp && read -r udp; } <ports
	same "$(wait_of mutex)" "table_lock by $(if_glibc stuck)"
	same "$(wait_of rwlock)" "index_lock by $(if_glibc stuck)"
	same "$(wait_of condition)" "$(if_glibc has_work "$(longest waits_on condition | grep '^condition variable in ')") by -"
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
	[ "$(if_glibc yes)" != yes ] ||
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

# is_wait THREAD KIND HOLDER
is_wait() {
	same "$1 $(longest label:wait_kind "$1") $(longest holder "$1")" "$*"
}

# What the memory shows, with no help from names.
knows_locks_by_layout() {
	local thread
	for thread in mutex timedmutex retaker; do
		is_wait $thread lock "$(if_glibc lock_kinds)"
	done
	is_wait inheriting lock lock_kinds
	is_wait joiner thread mutex
	is_wait number - -
}

knows_every_lock() {
	local thread
	record_until joiner "$@" ./lock_kinds
	knows_locks_by_layout
	is_wait recursive lock lock_kinds
	is_wait robust lock lock_kinds
	is_wait reader lock "$(if_glibc lock_kinds)"
	is_wait writer lock "$(if_glibc lock_kinds)"
	is_wait once lock -
	is_wait lookalike - -
	for thread in idle timedidle semaphore timedsem barrier; do
		is_wait $thread condition -
	done
	same "$(longest waits_on retaker)" retaken
	same "$(longest waits_on writer)" rwlock
	# These wrappers end in a tail call.
	for thread in joiner semaphore once robust; do
		[ "$(longest function $thread)" != '[unknown]' ] || die "$thread has no leaf"
	done
}

test_kind_and_holder_of_every_lock() {
	need_stacks
	build lock_kinds -O2 -pthread
	knows_every_lock
}

test_kind_and_holder_of_every_lock_in_a_container() {
	need_stacks
	unshare -rpf true 2>/dev/null || skip 'PID namespaces are not allowed here'
	build lock_kinds -O2 -pthread
	knows_every_lock unshare -rpf
}

# lld does not align segments to pages in the file.
test_lock_is_named_in_a_program_from_lld() {
	need_stacks
	build lock_kinds -O2 -pthread -fuse-ld=lld 2>/dev/null || skip 'lld cannot link here'
	record_until joiner ./lock_kinds
	same "$(longest waits_on mutex)" plain
}

need_static() {
	touch 'done'
	{ build lock_kinds -O2 -pthread -static "$@" 2>/dev/null && ./lock_kinds; } ||
		skip 'this C library cannot be linked statically'
}

test_kind_and_holder_of_every_lock_in_a_static_program() {
	need_stacks
	need_static
	knows_every_lock
}

test_kind_is_unknown_without_evidence() {
	local thread
	need_stacks
	need_static -s
	record_until joiner ./lock_kinds
	knows_locks_by_layout
	for thread in idle timedidle semaphore barrier reader writer once; do
		is_wait $thread - -
	done
}

test_rare_and_resumed_calls_are_named() {
	need_stacks
	build rare_waits -O2 -pthread
	record_until futex ./rare_waits
	grep -qx mptcp out || same "$(longest waits_on mptcp)" 'connections to 127.0.0.1'
	grep -qx waitv out || same "$(wait_of waitv)" 'listed_word by -'
	grep -qx wait out || same "$(wait_of wait)" 'single_word by -'
	grep -qx message out || same "$(wait_of message)" 'System V message queue by -'
	grep -qx aio out || same "$(wait_of aio)" 'asynchronous I/O by -'
	is_wait range lock owner
	is_wait sleep timer -
	is_wait poll event -
	same "$(wait_of futex)" 'timed_word by -'
	same "$(longest syscall futex)" futex
	same "$(longest function read)" read
	same "$(longest function poll)" poll
	longest function sleep | grep -q 'nanosleep$' || die "the leaf is $(longest function sleep)"
	same "$(leader function --mine --state blocked --thread ^read:)" as_read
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
			pthread_mutexattr_t checked;
			pthread_mutexattr_init(&checked);
			pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
			pthread_mutex_init(&cache_lock, &checked);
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
	grep -qE '^ +[0-9.]+ s    sleep 3$' err || die "$(cat err)"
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
