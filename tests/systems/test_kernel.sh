# shellcheck shell=bash
# The recorder on Debian's own kernel. `kernel` builds the programs, and runs
# these in an emulated machine, which is slow and may be held up at any moment.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

setting() {
	cat "/proc/sys/kernel/$1"
}

# roughly FUNCTION SECONDS [OPTION...]: within a fifth of a second and a quarter.
roughly() {
	local got
	got=$(elapsed_in "$1" "${@:3}")
	awk "BEGIN { exit !($got >= $2 * 0.75 - 0.2 && $got <= $2 * 1.25 + 0.2) }" && return
	echo "$1 got $got s, not roughly $2"
	profkit flat --by state,unwind,function profkit.samples
	return 1
}

# agrees CHECK ARGUMENT...: records, and runs the check. A recording during
# which the emulator was held up may miss, but three in a row may not.
agrees() {
	for _ in 1 2 3; do
		exits 0 profkit record -q "${@:2}"
		! "$1" || return 0
	done
	die 'three recordings disagree with the program'
}

times_of_elapsed() {
	local function
	same "$(truth eintr)" 0
	for function in compute wait_timer wait_event backoff; do
		roughly $function "$(truth $function)" || return
	done
	roughly main "$(truth wall)"
}

test_elapsed_time_agrees_with_the_programs_clock() {
	agrees times_of_elapsed -- elapsed 15
	if (($(setting perf_event_paranoid) > 2)); then
		has profkit.samples timer_tick
	else
		lacks profkit.samples timer_tick
	fi
}

times_of_threads() {
	roughly heavy 1.0 --state running && roughly light 0.5 --state running
}

test_masked_threads_are_sampled_through_fork_and_exec() {
	agrees times_of_threads -- sh -c 'threads_select masked; true'
}

times_in_kernel() {
	roughly copy "$(truth copy)" --state running && roughly compute "$(truth compute)" --state running
}

test_timers_place_time_in_the_kernel() {
	agrees times_in_kernel --method timer -- in_kernel
}

test_no_call_is_interrupted() {
	exits 0 profkit record -q -F 1000 -- disturb 1000 100
}

stack_of_waiter() {
	same "$(elapsed_in decoy --state blocked)" 0
	profkit export -q --to folded --state blocked profkit.samples | tee stacks
	grep -qE 'main;outer;middle;(vla_)?waiter;' stacks
}

test_blocked_stacks_reach_main_past_stale_frames() {
	agrees stack_of_waiter -- sh -c 'for _ in 1 2; do blocked_stack-O0 twice; done'
	agrees stack_of_waiter -- sh -c 'for _ in 1 2; do blocked_stack-O2 vla; done'
}

# waits THREAD OBJECT HOLDER: its longest wait is that, below its own function.
waits() {
	local filter=(--state blocked --thread "^$1:" --focus "^on_$1\$")
	same "$1 $(leader waits_on "${filter[@]}")" "$1 $2"
	[ $# = 2 ] || table flat holder "${filter[@]}" profkit.samples | grep "^$3:" >/dev/null ||
		die "$3 does not hold what $1 waits for"
}

test_waits_have_their_callers_objects_and_holders() {
	local thread
	profkit record -q -- stuck >ports &
	trap finish EXIT
	for thread in condition semaphore tcp epoll timer; do
		await "	$thread:.*waits_on=" profkit.samples
	done
	for thread in mutex rwlock flock pipe child join; do
		await "	$thread:.*holder_stack=" profkit.samples
	done
	touch 'done'
	wait $!
	waits mutex table_lock stuck
	waits rwlock index_lock stuck
	waits flock "$PWD/spool" helper
	waits pipe pipe helper
	waits child child helper
	waits join thread timer
	waits condition has_work
	waits semaphore free_slots
	waits tcp "127.0.0.1:$(head -n 1 ports)"
	waits epoll "datagrams to 127.0.0.1:$(tail -n 1 ports)"
	waits timer timer
}

# Yama lets only an ancestor read a stack.
test_orphan_keeps_its_stacks() {
	profkit record -q -- sh -c '(sh -c "sleep 1; exec idle_pool 0 2000" &) | cat'
	has profkit.samples await_reply
}

test_running_process_is_watched_where_yama_allows() {
	idle_pool 1 600000 >ready &
	trap 'kill $!' EXIT
	await ready ready
	if [ "$(setting yama/ptrace_scope)" = 0 ]; then
		exits 0 profkit record -q --pid $! --duration 2
		has profkit.samples await_reply
	elif (($(setting perf_event_paranoid) <= 2)); then
		# Perf events time the waits, and only their stacks are refused.
		exits 0 profkit record -q --pid $! --duration 2
		profkit audit profkit.samples >out || true
		has out ptrace_scope
	else
		exits 2 profkit record -q --pid $! --duration 2
		said ptrace_scope
	fi
}

test_streams_and_status_pass_through() {
	echo hello | exits 7 profkit record -q -- sh -c 'cat; echo there >&2; exit 7'
	same "$(cat out) $(cat err)" 'hello there'
}

test_calls_are_counted_exactly() {
	for hooks in pg hooks; do
		exits 0 profkit record -q --calls -- /programs/many_ends-$hooks
		counts_agree
	done
}

test_wrapped_calls_behave_as_alone() {
	for binding in lazy now; do
		awkward_calls-$binding | grep -v '^calls step' >alone
		exits 0 profkit record -q --calls=. -- awkward_calls-$binding
		grep -v '^calls step' out | same_bytes - alone
		counts_agree
		same "$(timed_calls_of relay)" 3530
	done
	exits 0 profkit record -q --calls=. -- throws
	throws | same_bytes - out
	same "$(calls_of qsort) $(timed_calls_of qsort)" '5 2'
}

times_of_calls() {
	same "$(timed_calls_of handle) $(timed_calls_of poll)" '500 500'
	between "$(cell call_max function=poll profkit.samples)" 0.119 "$(awk "BEGIN { print $(truth slowest) + 0.002 }")"
	roughly handle "$(truth handle)"
}

test_single_calls_are_timed_and_keep_their_callers() {
	agrees times_of_calls --calls='^(handle|poll)$' -- slow_calls 1000
}
