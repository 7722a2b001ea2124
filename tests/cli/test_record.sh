# shellcheck shell=bash
# A busy machine only lengthens waits, so times are compared with the program's
# own clock, or with a floor.

# truth NAME: a figure that the workload printed into the file err.
truth() {
	awk -v name="$1" '/^truth:/ { for (i = 2; i < NF; i++) if ($i == name) print $(i + 1) }' err
}

# about GOT WANTED: within a tenth of a second and 10%.
about() {
	between "$1" "$(awk "BEGIN { print ($2) * 0.9 - 0.1 }")" "$(awk "BEGIN { print ($2) * 1.1 + 0.1 }")"
}

elapsed_in() {
	cell total_seconds "function=$1" profkit.samples
}

# await TEXT FILE
await() {
	for _ in $(seq 600); do
		! grep -qs -- "$1" "$2" || return 0
		sleep 0.05
	done
	die "no '$1' came in $2"
}

# The recorder is refused something in many containers.
need_full_access() {
	profkit record -q -o probe.samples -- sleep 0.1
	! grep -q _refused=1 probe.samples || skip "the recorder is restricted here"
}

refusing() {
	build refuse
	./refuse "$1" true || skip "seccomp filters are not allowed here"
	exits 0 ./refuse "$@"
}

test_waits_go_to_the_functions_that_made_them() {
	need_full_access
	build elapsed -O2
	exits 0 profkit record -- ./elapsed 4
	same "$(truth eintr)" 0
	about "$(elapsed_in wait_timer)" "$(truth wait_timer)"
	about "$(elapsed_in wait_event)" "$(truth wait_event)"
	about "$(elapsed_in main)" "$(truth wall)"
	about "$(cell seconds syscall=clock_nanosleep profkit.samples)" "$(truth wait_timer) + $(truth backoff)"
	grep -q 'wait_timer.*clock_nanosleep' err || die "the summary does not say who waited: $(cat err)"
}

test_blocked_stack_holds_no_stale_frame() {
	need_full_access
	build blocked_stack -O0
	profkit record -q -- ./blocked_stack twice
	between "$(elapsed_in decoy)" 0 0.1
	between "$(elapsed_in outer)" 0.9 60
}

test_no_wait_is_interrupted() {
	build disturb -O2 -pthread
	exits 0 profkit record -F 1000 -- ./disturb 1000 100
}

test_streams_and_status_pass_through() {
	echo hello | exits 7 profkit record -q -- sh -c 'cat; echo there >&2; exit 7'
	same "$(cat out) $(cat err)" "hello there"
}

test_command_inherits_no_descriptor_or_signal_setting() {
	local show='ls /proc/$$/fd; ulimit -n; exec grep -E "^Sig(Blk|Ign)" /proc/self/status'
	sh -c "$show" >alone
	profkit record -q -- sh -c "$show" >recorded
	cmp alone recorded
}

test_crash_leaves_a_profile_and_the_shells_status() {
	ulimit -c 0
	exits 139 profkit record -- sh -c 'sleep 0.3; kill -SEGV $$'
	has err "signal 11"
	between "$(cell seconds state=blocked profkit.samples)" 0.3 60
}

test_signal_to_the_recorder_reaches_the_command() {
	local status=0
	profkit record -q -- sh -c 'trap "exit 9" TERM; echo ready; while :; do sleep 0.05; done' >out &
	await ready out
	kill -TERM $!
	wait $! || status=$?
	same "$status" 9
	lacks profkit.samples unfinished
}

test_killed_recorder_leaves_a_readable_file() {
	need_full_access
	build idle_pool -O2 -pthread
	profkit record -q -- sh -c 'echo $$ >pid; exec ./idle_pool 1 60000' >out &
	await poll profkit.samples
	kill -KILL $!
	kill "$(cat pid)"
	between "$(elapsed_in await_reply)" 0.001 60
	same "$(severity truncated-file profkit.samples)" warning
}

test_children_are_followed_and_read_without_their_binaries() {
	need_full_access
	build elapsed -O2
	exits 0 profkit record -q -- sh -c './elapsed 2 | cat'
	rm elapsed
	about "$(elapsed_in wait_timer)" "$(truth wait_timer)"
}

test_library_that_is_loaded_later_is_named() {
	need_full_access
	echo 'int plug(void) { return usleep(500000) + 1; }' >plug.c
	echo '#include <dlfcn.h>
		int main(void) { usleep(100000); return ((int (*)(void))dlsym(dlopen("./plug.so", RTLD_NOW), "plug"))() - 1; }' >host.c
	gcc -w -shared -fPIC plug.c -o plug.so
	gcc -w host.c -o host -ldl
	profkit record -q -- ./host
	between "$(elapsed_in plug)" 0.4 60
	refusing perf profkit record -q -- ./host
	between "$(elapsed_in plug)" 0.4 60
}

test_user_without_privileges_gets_the_waits() {
	need setpriv
	need_full_access
	[ "$(id -u)" = 0 ] || skip "the other tests already run without root"
	cp "$BUILD/profkit" .
	chmod 755 .
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	exits 0 "${nobody[@]}" ./profkit record -q -o - -- sleep 0.5
	between "$(cell seconds syscall=clock_nanosleep out)" 0.4 60
	exits 2 "${nobody[@]}" ./profkit record -o - --pid $$ --duration 1
	has err "not permitted"
}

test_idle_pool_does_not_bury_the_main_thread() {
	need_full_access
	build idle_pool -O2 -pthread
	exits 0 profkit record -- ./idle_pool 20 2000
	has err "thread-seconds"
	has err "await_reply"
	exits 0 profkit flat profkit.samples
	has err "thread-seconds"
	profkit filter --busy profkit.samples >busy.samples
	lacks busy.samples await_work
	between "$(cell total_seconds function=await_reply busy.samples)" 1.8 60
}

test_running_process_is_watched_for_the_time_given() {
	need_full_access
	build idle_pool -O2 -pthread
	./idle_pool 3 60000 >ready &
	await ready ready
	profkit record -q --pid $! --duration 500ms || { kill $! && die "record failed"; }
	kill $!
	between "$(elapsed_in await_reply)" 0.4 10
	about "$(elapsed_in await_work)" "3 * $(elapsed_in await_reply)"
}

test_watching_ends_with_the_process() {
	sleep 2 &
	profkit record -q --pid $!
	between "$(cell seconds state=blocked profkit.samples)" 0.01 60
}

test_command_outlives_the_duration() {
	exits 3 profkit record -q --duration 100ms -- sh -c 'sleep 2; exit 3'
	between "$(cell seconds event=wall profkit.samples)" 0.09 3
}

test_without_memory_access_waits_keep_their_system_call() {
	need_full_access
	build elapsed -O2
	refusing memory profkit record -q -- ./elapsed 2
	about "$(cell seconds syscall=clock_nanosleep profkit.samples)" "$(truth wait_timer) + $(truth backoff)"
	between "$(elapsed_in wait_timer)" 0 0.1
	exits 1 profkit audit profkit.samples
	has out refused
	has out ptrace
}

test_failure_to_start_keeps_the_old_profile() {
	echo old >profkit.samples
	exits 2 profkit record -- ./absent
	has err "cannot run ./absent: No such file"
	same "$(cat profkit.samples)" old
	exits 2 profkit record -o new.samples -- ./absent
	[ ! -e new.samples ] || die "an empty file was left"
	exits 2 profkit record -o absent/file -- touch ran
	[ ! -e ran ] || die "the command ran with nowhere to record to"
}

test_contradictory_options_are_refused() {
	exits 2 profkit record
	has err "needs a command"
	exits 2 profkit record --pid $$ -- true
	has err "not both"
	exits 2 profkit record -F 1000000 -- true
	has err "-F must be"
	exits 2 profkit record --gmon --duration 1 -- true
	has err "leave out"
	exits 2 profkit record --pid 2147483647
	has err "there is no process"
}

test_profile_can_go_to_a_pipe() {
	profkit record -q -o - -- sleep 0.2 >piped
	between "$(cell seconds event=wall piped)" 0.2 60
}

test_gmon_run_carries_its_times_and_names() {
	build fast_tick -O2 -pg
	profkit record -q --gmon -- ./fast_tick
	[ ! -e gmon.out ] || die "gmon.out was left"
	has profkit.samples "$(readelf -n fast_tick | awk '/Build ID/ { print $3 }')"
	rm fast_tick
	same "$(severity inflated-total profkit.samples)" error
	same "$(cell calls function=major profkit.samples)" 1
}

test_gmon_files_of_all_processes_are_gathered() {
	echo 'void work(void) {} int main(void) { work(); chdir("/"); }' >prog.c
	gcc -w -pg prog.c -o prog
	profkit record -q --gmon -- sh -c './prog; ./prog; ./prog'
	same "$(cell calls function=work profkit.samples)" 3
}

test_missing_gmon_file_is_explained() {
	echo 'int main(int n) { if (n > 1) raise(9); _exit(0); }' >prog.c
	gcc -w prog.c -o plain
	gcc -w -pg -c prog.c
	gcc prog.o -o compiled
	gcc -pg prog.o -o linked
	exits 2 profkit record --gmon -- ./plain
	has err "is not linked with -pg"
	exits 2 profkit record --gmon -- ./compiled
	has err "compiled with -pg, but not linked"
	exits 2 profkit record --gmon -- ./linked
	has err "_exit()"
	exits 2 profkit record --gmon -- ./linked die
	has err "signal 9"
}

test_records_lost_while_the_recorder_is_held_up_are_reported() {
	need_full_access
	cat >prog.c <<-END
		#include <stdio.h>
		#include <unistd.h>
		void rest(void) { sleep(3); }
		int main(void) {
			int there[2], back[2];
			char c = 0;
			pipe(there), pipe(back);
			if (!fork()) {
				close(there[1]);
				while (read(there[0], &c, 1) == 1) write(back[1], &c, 1);
				return 0;
			}
			fputs("ready\\n", stderr);
			while (access("held", F_OK)) usleep(1000);
			for (int i = 0; i < 100000; i++) write(there[1], &c, 1), read(back[0], &c, 1);
			fputs("flooded\\n", stderr);
			while (access("freed", F_OK)) usleep(1000);
			rest();
		}
	END
	gcc -w prog.c -o prog
	profkit record -q -- ./prog 2>err &
	await ready err
	kill -STOP $!
	touch held
	await flooded err
	kill -CONT $!
	touch freed
	wait $!
	[[ $(severity lost-samples profkit.samples) =~ note|warning|error ]] || die 'the loss went unsaid'
	# It may spend some of the wait on the records that had piled up.
	between "$(elapsed_in rest)" 0.5 60
}

test_thread_is_followed_through_a_new_name_and_its_own_exec() {
	need_full_access
	cat >prog.c <<-END
		#include <pthread.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void *work(void *arg) {
			prctl(PR_SET_NAME, "renamed");
			usleep(400000);
			execlp("sleep", "sleep", "0.4", NULL);
		}
		int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pause(); }
	END
	gcc -w -pthread prog.c -o prog
	profkit record -q -- ./prog
	profkit flat -q -H --format tsv --by thread,syscall --columns seconds,thread,syscall profkit.samples >out
	between "$(awk '/\trenamed:.*nanosleep/ { print $1 }' out)" 0.3 60
	between "$(awk '/\tsleep:.*nanosleep/ { print $1 }' out)" 0.3 60
}

test_threads_too_short_for_the_rate_are_warned_of() {
	need_full_access
	cat >prog.c <<-END
		#include <pthread.h>
		#include "burn.h"
		void *work(void *arg) { burn(0.012); return arg; }
		int main(void) {
			pthread_t t;
			for (int i = 0; i < 40; i++) pthread_create(&t, 0, work, 0), pthread_join(t, 0);
		}
	END
	gcc -w -pthread -I "$DATA/workloads" prog.c -o prog
	exits 0 profkit record -- ./prog
	has err 'too short for this sampling rate'
	exits 0 profkit record -F 3000 -- ./prog
	lacks err 'too short'
	need perf
	perf record -N -q -e cpu-clock:u -F 200 ./prog 2>/dev/null || skip "perf cannot record here"
	same "$(severity short-runs perf.data)" warning
}

test_brief_threads_are_no_idle_pool() {
	local thread
	echo '80 400000000 0 wall,ns running r t:9 - work' | tee brief >long
	for thread in 1 2 3 4 5; do
		echo "1 4000000 0 wall,ns blocked r t:$thread - wait" >>brief
		echo "80 400000000 0 wall,ns blocked r t:$thread - wait" >>long
	done
	exits 0 profkit flat long
	has err idle
	exits 0 profkit flat brief
	lacks err idle
}

test_program_in_this_folder_needs_its_path() {
	cp "$(type -P true)" only-here
	exits 2 profkit record only-here
	has err 'write ./only-here'
}
