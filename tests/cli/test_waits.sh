# shellcheck shell=bash
# The critical path, idle threads and a busy machine, on made-up recordings.

# span THREAD FROM_MS UNTIL_MS STATE FUNCTION [LABELS]
span() {
	local ns=$((($3 - $2) * 1000000))
	echo "$((ns / 5000000)) $ns 0 wall,ns $4 r $1 $(($2 * 1000000)) $5 app - main;$5 - - whole - - ${6:--} $ns"
}

# heading WALL_MS [FACT...]
heading() {
	echo "# run r format=live first_thread=1 wall_ns=$(($1 * 1000000)) ${*:2}"
}

test_critical_path_goes_through_holders_of_holders() {
	{
		heading 1000
		span main:1 0 200 running parse
		span main:1 200 1000 blocked update wait_kind=lock,waits_on=a,holder=b:2
		span b:2 0 500 running rebuild
		span b:2 500 1000 blocked flush wait_kind=lock,waits_on=b,holder=c:3
		span c:3 0 1000 blocked save wait_kind=file
		span d:4 0 1000 running aside
	} >in
	same "$(rows seconds,function --critical-path in)" '0.500,save 0.300,rebuild 0.200,parse'
	exits 0 profkit flat --critical-path in
	lacks err 'summed over'
}

test_deadlock_and_unknown_holder_keep_their_time() {
	{
		heading 1000
		span main:1 0 300 blocked first wait_kind=lock,waits_on=a,holder=gone:9
		span main:1 300 1000 blocked second wait_kind=lock,waits_on=a,holder=b:2
		span b:2 0 1000 blocked third wait_kind=lock,waits_on=b,holder=main:1
	} >in
	same "$(rows seconds,function --critical-path in)" '0.700,second 0.300,first'
}

# Job a ends first, and c takes its place and ends last: b never mattered.
test_critical_path_of_parallel_jobs_is_the_chain_that_ends_last() {
	{
		heading 1500
		span make:1 0 500 blocked reap wait_kind=child,holder=cc:2
		span make:1 500 900 blocked reap wait_kind=child,holder=cc:3
		span make:1 900 1500 blocked reap wait_kind=child,holder=cc:4
		span cc:2 0 500 running compile command=cc%20a
		span cc:3 0 900 running compile command=cc%20b
		span cc:4 500 1500 running compile command=cc%20c,started_after=cc:2
	} >in
	same "$(rows seconds,command --critical-path in)" '1.000,cc c 0.500,cc a'
}

# Job a ends 0.1 s into a step of 0.4 s, over which that time is spread.
test_chain_holds_where_a_long_recording_has_longer_steps() {
	{
		heading 1500
		span make:1 0 500 blocked reap wait_kind=child,holder=cc:2
		span make:1 500 900 blocked reap wait_kind=child,holder=cc:3
		span make:1 900 1500 blocked reap wait_kind=child,holder=cc:4
		span cc:2 0 400 running compile command=a
		span cc:2 400 500 running compile command=a | sed 's/100000000$/400000000/'
		span cc:3 0 900 running compile command=b
		span cc:4 500 1500 running compile command=c,started_after=cc:2
	} >in
	same "$(rows seconds,command --critical-path in)" '1.000,c 0.500,a'
}

test_queue_for_a_lock_is_busy_and_waiting_for_work_is_idle() {
	{
		heading 1000
		span main:1 0 1000 blocked sleep wait_kind=timer
		span mutex:2 0 1000 blocked request wait_kind=lock,waits_on=db_lock
		span semaphore:3 0 900 blocked request wait_kind=condition,waits_on=turn
		span semaphore:3 900 1000 blocked work wait_kind=timer
		span client:4 0 1000 blocked ask wait_kind=peer
		span pool:5 0 1000 blocked await wait_kind=condition,waits_on=queue
		span listener:6 0 1000 blocked accept wait_kind=client
		span brief:7 0 10 blocked await wait_kind=condition,waits_on=queue
	} >in
	exits 0 profkit flat in
	has err '33% is in idle'
	same "$(rows thread --busy --sort thread in)" 'brief:7 client:4 main:1 mutex:2 semaphore:3'
	exits 0 profkit flat --busy in
	lacks err 'leaves that out'
	{
		heading 1000
		span main:1 0 1000 running work
		span pool:2 0 500 running work
		span pool:2 500 1000 blocked await wait_kind=parked
	} >in
	exits 0 profkit flat in
	has err '25% is in idle'
	same "$(cell seconds function=await --busy in)" 0
}

# starved RUNNABLE_MS: one busy thread among sleepers.
starved() {
	heading 1000 cpus=2
	span main:1 0 "$1" runnable work
	span main:1 "$1" 1000 running work
	for thread in 2 3 4 5 6 7 8 9; do
		span pool:$thread 0 1000 blocked await
	done
}

test_sleepers_do_not_hide_a_starved_thread() {
	starved 600 >in
	same "$(table audit code,severity,value --fail-on never in | grep cpu-starved)" $'cpu-starved\twarning\t60.00'
	sed 's/cpus=2/perf_refused=1/' in | exits 1 profkit audit
	has out 'Totals may mislead: threads had to wait for a CPU'
	has out 'only a guess'
	same "$(starved 100 | severity cpu-starved)" note
	same "$(starved 10 | severity cpu-starved)" ok
}

test_long_delays_count_as_few_samples_and_long_waits_as_many() {
	for state in runnable blocked; do
		{
			heading 1000
			for i in $(seq 0 9); do
				span main:1 $((i * 100)) $((i * 100 + 100)) $state "f$i" | sed 's/$/ 10000000000000000/'
			done
		} >in
		profkit audit --fail-on never in >$state.out
	done
	has runnable.out 'with 200 samples, so uneven that they count as 10.'
	has blocked.out 'good to 6.9 points, with 200 samples.'
}

test_many_short_delays_are_no_starving() {
	{
		heading 1000
		for thread in $(seq 100); do
			span "t:$thread" 0 10 runnable serve
			span "t:$thread" 10 20 running serve
			span "t:$thread" 20 1000 blocked serve
		done
	} >in
	same "$(severity cpu-starved in)" ok
}

test_too_many_threads_are_told_from_a_busy_machine() {
	{
		heading 1000 cpus=2
		for thread in 1 2 3 4; do
			span "t:$thread" 0 500 runnable work
			span "t:$thread" 500 1000 running work
		done
	} >in
	table audit message --fail-on never in >out
	has out "more busy threads than the machine's 2 CPUs"
	starved 600 | table audit message --fail-on never >out
	has out 'Other programs'
}

# timed_wait STEP MILLISECONDS STATE THREAD FUNCTION [LABELS]: in steps of 100 ms.
timed_wait() {
	echo "$2 ${2}000000 0 wall,ns $3 r $4 $(($1 * 100000000)) $5 app - $5 - - - - - ${6:--}"
}

test_a_wait_for_an_idle_server_stays_with_the_client() {
	local step
	for step in 0 1 2; do
		timed_wait $step 20 running client:1 prepare
		timed_wait $step 80 blocked client:1 await_reply wait_kind=peer,holder=server:2
		timed_wait $step 30 running server:2 serve
		timed_wait $step 70 blocked server:2 await_request wait_kind=client
	done >in
	same "$(rows samples,function --critical-path in)" '150,await_reply 90,serve 60,prepare'
	sed -i 's/wait_kind=client/wait_kind=timer/' in
	same "$(cell samples function=await_reply --critical-path in)" 0
}

# Job a lives within the first step, beside b or before it.
test_brief_job_beside_a_long_one_is_off_the_critical_path() {
	local step lives
	for lives in 100:0.300,b '60:0.260,b 0.040,a'; do
		{
			timed_wait 0 40 blocked make:1 reap wait_kind=child,holder=cc:2
			timed_wait 0 60 blocked make:1 reap wait_kind=child,holder=cc:3
			timed_wait 0 40 running cc:2 a
			timed_wait 0 "${lives%%:*}" running cc:3 b
			for step in 1 2; do
				timed_wait $step 100 blocked make:1 reap wait_kind=child,holder=cc:3
				timed_wait $step 100 running cc:3 b
			done
		} >in
		same "$(rows seconds,function --critical-path in)" "${lives#*:}"
	done
}

test_a_time_may_count_back_from_the_end() {
	local step
	for step in 0 1 2 3 4; do
		timed_wait $step 100 running app:1 "step$step"
	done >in
	same "$(rows function --from -200ms in)" 'step3 step4'
	same "$(rows function --from 0.1 --until -0.2 in)" 'step1 step2'
	same "$(rows function --from -0.4 --until -0.3 in)" step1
	same "$(rows function --from -0.2 --ignore step4 in)" step3
	same "$(cell samples state=running --from -1h in)" 500
	exits 2 profkit flat --from -1 --until -2 in
}
