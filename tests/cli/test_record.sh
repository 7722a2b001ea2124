# shellcheck shell=bash
# The recorder follows a command, and leaves it as it would be alone.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

test_waits_go_to_the_functions_that_made_them() {
	need_stacks
	build elapsed -O2
	exits 0 profkit record -- ./elapsed 4
	same "$(truth eintr)" 0
	about "$(elapsed_in wait_timer)" "$(truth wait_timer)"
	about "$(elapsed_in wait_event)" "$(truth wait_event)"
	about "$(elapsed_in main)" "$(truth wall)"
	about "$(cell seconds "syscall=$(sleep_call)" profkit.samples)" "$(truth wait_timer) + $(truth backoff)"
	said "wait_timer, waiting for a timer in $(sleep_call)"
}

test_blocked_stack_holds_no_stale_frame() {
	need_stacks
	build blocked_stack -O0
	profkit record -q -- ./blocked_stack twice
	same "$(elapsed_in decoy --state blocked)" 0
	same "$(leader syscall --focus '^outer$')" "$(leader syscall)"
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
	same "$(rows run profkit.samples)" sh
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

test_children_are_followed_and_read_without_their_binaries() {
	need_stacks
	build elapsed -O2
	exits 0 profkit record -q -- sh -c './elapsed 2 | cat'
	rm elapsed
	about "$(elapsed_in wait_timer)" "$(truth wait_timer)"
}

test_library_that_is_loaded_later_is_named() {
	need_stacks
	echo 'int plug(void) { return usleep(500000) + 1; }' >plug.c
	echo '#include <dlfcn.h>
		int main(void) { usleep(100000); return ((int (*)(void))dlsym(dlopen("./plug.so", RTLD_NOW), "plug"))() - 1; }' >host.c
	"${TEST_CC:-gcc}" -w -shared -fPIC plug.c -o plug.so
	"${TEST_CC:-gcc}" -w host.c -o host -ldl
	profkit record -q -- ./host
	same "$(leader syscall --state blocked --focus '^plug$')" "$(sleep_call)"
	refusing perf profkit record -q -- ./host
	same "$(leader syscall --state blocked --focus '^plug$')" "$(sleep_call)"
}

test_user_without_privileges_gets_the_waits() {
	need setpriv
	need_stacks
	[ "$(id -u)" = 0 ] || skip "the other tests already run without root"
	exits 0 as_user record -q -- sleep 1
	same "$(leader syscall --state blocked)" clock_nanosleep
	exits 2 as_user record --pid $$ --duration 1
	has err "not permitted"
}

test_running_process_is_watched_for_the_time_given() {
	need_to_attach
	build idle_pool -O2 -pthread
	./idle_pool 3 60000 >ready &
	await ready ready
	profkit record -q --pid $! --duration 500ms || { kill $! && die "record failed"; }
	kill $!
	has profkit.samples await_reply
	same "$(table flat thread --focus '^await_work$' profkit.samples | wc -l)" 3
}

test_watching_ends_with_the_process() {
	need_to_attach
	sleep 600 &
	local sleeper=$!
	profkit record -q --pid $sleeper &
	await nanosleep profkit.samples
	kill $sleeper
	wait $!
	lacks profkit.samples unfinished
}

test_command_outlives_the_duration() {
	exits 3 profkit record -q --duration 100ms -- sh -c '
		until grep -q wall_ns profkit.samples; do sleep 0.1; done
		sleep 1
		exec timeout 9 sh -c "exit 3"'
	has profkit.samples sh:
	lacks profkit.samples timeout:
}

test_without_memory_access_waits_keep_their_system_call() {
	need_stacks
	build elapsed -O2
	refusing memory profkit record -q -- ./elapsed 2
	about "$(cell seconds "syscall=$(sleep_call)" profkit.samples)" "$(truth wait_timer) + $(truth backoff)"
	same "$(elapsed_in wait_timer --state blocked)" 0
	exits 1 profkit audit profkit.samples
	has out refused
	has out ptrace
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

test_gmon_run_carries_its_times_and_names() {
	need_gmon
	# glibc 2.28 counts no calls from code that lies before _start.
	build fast_tick -O2 -pg -fno-reorder-functions
	profkit record -q --gmon -- ./fast_tick
	[ ! -e gmon.out ] || die "gmon.out was left"
	has profkit.samples "$(readelf -n fast_tick | awk '/Build ID/ { print $3 }')"
	rm fast_tick
	same "$(severity inflated-total profkit.samples)" error
	same "$(cell calls function=major profkit.samples)" 1
}

test_gmon_files_of_all_processes_are_gathered() {
	need_gmon
	echo 'void work(void) {} int main(void) { work(); chdir("/"); }' >prog.c
	"${TEST_CC:-gcc}" -w -pg prog.c -o prog
	profkit record -q --gmon -- sh -c './prog; ./prog; ./prog'
	same "$(cell calls function=work profkit.samples)" 3
}

test_missing_gmon_file_is_explained() {
	need_gmon
	echo 'int main(int n) { if (n > 1) raise(9); _exit(0); }' >prog.c
	"${TEST_CC:-gcc}" -w prog.c -o plain
	"${TEST_CC:-gcc}" -w -pg -c prog.c
	"${TEST_CC:-gcc}" prog.o -o compiled
	"${TEST_CC:-gcc}" -pg prog.o -o linked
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
	need_perf_events
	cat >prog.c <<-END
		#include <stdio.h>
		#include <unistd.h>
		void rest(void) { while (access("done", F_OK)) sleep(1); }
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
			while (access("held", F_OK)) poll(0, 0, 1);
			for (int i = 0; i < 100000; i++) write(there[1], &c, 1), read(back[0], &c, 1);
			fputs("flooded\\n", stderr);
			while (access("freed", F_OK)) poll(0, 0, 1);
			rest();
		}
	END
	"${TEST_CC:-gcc}" -w prog.c -o prog
	# The kernel tells of a loss only with its next record on the same CPU.
	local cpu
	cpu=$(awk -F '[^0-9]+' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
	profkit record -q --method perf -- taskset -c "$cpu" ./prog 2>err &
	await ready err
	kill -STOP $!
	touch held
	await flooded err
	kill -CONT $!
	touch freed
	await 'blocked.*nanosleep' profkit.samples
	touch 'done'
	wait $!
	[[ $(severity lost-samples profkit.samples) =~ note|warning|error ]] || die 'the loss went unsaid'
	same "$(leader syscall --state blocked --focus '^rest$')" "$(sleep_call)"
}

test_thread_is_followed_through_a_new_name_and_its_own_exec() {
	need_stacks
	cat >prog.c <<-END
		#include <pthread.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void *work(void *arg) {
			prctl(PR_SET_NAME, "renamed");
			sleep(1);
			execlp("sleep", "sleep", "1", NULL);
		}
		int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pause(); }
	END
	"${TEST_CC:-gcc}" -w -pthread prog.c -o prog
	profkit record -q -- ./prog
	same "$(leader syscall --state blocked --thread ^renamed:)" "$(sleep_call)"
	same "$(leader syscall --state blocked --thread ^sleep:)" clock_nanosleep
}

test_program_in_this_folder_needs_its_path() {
	cp "$(type -P true)" only-here
	exits 2 profkit record only-here
	has err 'write ./only-here'
}
