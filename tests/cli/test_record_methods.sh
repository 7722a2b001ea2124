# shellcheck shell=bash
# How running code is sampled, and what is said where it cannot be.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

samples_masked_threads_through_fork_and_exec() {
	build threads_select -O2 -pthread
	profkit record -q --method "$1" -- sh -c './threads_select masked; true' 2>err
	about "$(elapsed_in heavy --state running)" 1.0
	about "$(elapsed_in light --state running)" 0.5
}

test_perf_events_sample_masked_threads() {
	need_perf_events
	samples_masked_threads_through_fork_and_exec perf
}

test_timers_sample_masked_threads() {
	need_timers
	samples_masked_threads_through_fork_and_exec timer
}

test_perf_events_are_used_where_they_are_allowed() {
	need_perf_events
	profkit record -q -- true
	lacks profkit.samples timer_tick
	lacks profkit.samples obstacle
}

test_timers_take_over_and_the_cause_is_told() {
	need_timers
	build big_frame -O2
	refusing perf profkit record -- ./big_frame
	said 'because a seccomp filter'
	lacks err paranoid
	about "$(elapsed_in solver --state running)" 0.4
	table audit message --fail-on never profkit.samples >err
	said "kernel's tick"
	exits 2 ./refuse perf profkit record --method perf -- touch ran
	said 'cannot use perf events, because a seccomp filter'
	[ ! -e ran ] || die 'the command ran all the same'
}

test_perf_events_keep_the_callers_of_a_large_frame() {
	need_perf_events
	build big_frame -O2
	profkit record -q --method perf -- ./big_frame
	about "$(elapsed_in solver --state running)" 0.4
}

test_no_call_is_interrupted_or_cut_short() {
	need_timers
	build disturb -O2 -pthread
	build short_write -O2 -pthread
	for method in auto timer; do
		exits 0 profkit record --method $method -F 1000 -- ./disturb 1000 100
		has profkit.samples disturb
		exits 0 profkit record --method $method -F 1000 -- ./short_write
	done
}

test_thread_can_be_cancelled_under_timers() {
	need_timers
	cat >prog.c <<-END
		#include <pthread.h>
		#include "burn.h"
		void *rest(void *arg) { pause(); return arg; }
		KEEP void after(void) { burn(0.3); }
		int main(void) {
			pthread_t t;
			void *result;
			pthread_create(&t, 0, rest, 0);
			burn(0.05);
			pthread_cancel(t), pthread_join(t, &result);
			after();
			return result != PTHREAD_CANCELED;
		}
	END
	"${TEST_CC:-gcc}" -w -pthread -I "$DATA/workloads" prog.c -o prog
	profkit record -q --method timer -- ./prog
	about "$(elapsed_in after --state running)" 0.3
}

test_polls_find_a_thread_that_takes_the_place_of_another() {
	need_timers
	cat >prog.c <<-END
		#include <pthread.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void *work(void *name) {
			prctl(PR_SET_NAME, name);
			while (access(name, F_OK) && access("done", F_OK)) usleep(300000);
		}
		int main(int argc, char **argv) {
			pthread_t t;
			while (*++argv) pthread_create(&t, 0, work, *argv), pthread_join(t, 0);
		}
	END
	"${TEST_CC:-gcc}" -w -pthread prog.c -o prog
	profkit record -q --method timer -- ./prog first second third &
	trap finish EXIT
	for name in first second third; do
		await "	$name:" profkit.samples
		touch $name
	done
	wait $!
}

test_timers_leave_no_file_behind() {
	need_timers
	mkdir tmp
	TMPDIR=$PWD/tmp profkit record -q --method timer -- sh -c 'ls tmp' >out
	has out profkit-
	same "$(ls tmp)" ''
}

test_static_program_is_measured_but_not_placed() {
	need_timers
	build big_frame -O2 -static
	exits 2 profkit record --method timer -- ./big_frame
	said 'linked statically'
	refusing perf profkit record -- ./big_frame
	said 'linked statically'
	about "$(cell seconds state=running profkit.samples)" 1.2
	same "$(severity unplaced-time profkit.samples)" warning
	same "$(severity unplaced-time --mine profkit.samples)" warning
	same "$(severity unplaced-time --allow unplaced-time profkit.samples)" note
}

test_timers_cannot_enter_a_running_process() {
	exits 2 profkit record --method timer --pid $$ --duration 1
	said 'already running'
}

test_timers_place_time_in_the_kernel() {
	need_timers
	need setpriv
	build in_kernel -O2
	exits 0 as_user record --method timer -- ./in_kernel
	about "$(elapsed_in copy --state running)" "$(truth copy)"
	# On a busy machine a reading of the CPU clock ends the turn. The next turn
	# begins at a tick, so the brief work after the reading is often missed.
	between "$(elapsed_in compute --state running)" 0.02 0.8
}

test_kernel_time_goes_to_no_bystander_without_root() {
	need_perf_events
	need setpriv
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip 'perf events do not hide the kernel here'
	build in_kernel -O2
	exits 0 as_user record -- ./in_kernel
	about "$(elapsed_in compute --state running)" "$(truth compute)"
	said '--method timer'
	same "$(severity unplaced-time profkit.samples)" warning
	same "$(severity unplaced-time --mine profkit.samples)" warning
	same "$(severity unplaced-time --hide kernel profkit.samples)" warning
	profkit filter -q --focus main profkit.samples >part
	table audit shares --fail-on never part >out
	lacks out trusted
	between "$(cell total_high function=main --total profkit.samples)" 99 100
	between "$(cell high function=compute --mine profkit.samples)" 99 100
}

test_thread_that_keeps_starting_others_is_still_sampled() {
	need_perf_events
	need setpriv taskset
	cat >prog.c <<-END
		#include <pthread.h>
		#include <sys/wait.h>
		#include <unistd.h>
		#include "burn.h"
		void *idle(void *arg) { return arg; }
		KEEP void work(void) { spin(2000000); }
		void *start_many(void *by_fork) {
			double worked = 0;
			for (pthread_t t; worked < 1;) {
				worked -= cpu_s(), work(), worked += cpu_s();
				if (!by_fork) pthread_create(&t, 0, idle, 0), pthread_join(t, 0);
				else if (fork()) wait(0);
				else _exit(0);
			}
			return 0;
		}
		int main(void) {
			pthread_t t;
			pthread_create(&t, 0, start_many, &t), pthread_join(t, 0);
			start_many(0);
		}
	END
	gcc -O2 -pthread -I "$ROOT/testdata/workloads" prog.c -o prog
	exits 0 as_user record -- taskset -c "$(awk -F '[^0-9]+' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" ./prog
	between "$(elapsed_in work --state running)" 1.6 2.4
}

test_callers_beyond_a_large_frame_are_not_those_of_a_later_moment() {
	need_perf_events
	need_timers
	cat >prog.c <<-END
		#include <stdlib.h>
		#include "burn.h"
		KEEP void leaf(long n) { spin(n); }
		KEEP void big(long n) { volatile char room[200000]; room[0] = 0, leaf(n), room[0] = 1; }
		KEEP void with_room(void) { big(1000000 + rand() % 2000000); __asm__ volatile(""); }
		KEEP void without(void) { leaf(500000 + rand() % 1000000); __asm__ volatile(""); }
		int main(void) { for (int i = 0; i % 32 || cpu_s() < 2; i++) with_room(), without(); }
	END
	gcc -O2 -fomit-frame-pointer -I "$ROOT/testdata/workloads" prog.c -o prog
	for method in perf timer; do
		exits 0 profkit record --method $method -- ./prog
		between "$(cell total_percent function=without --state running profkit.samples)" 22 44
	done
}

test_go_keeps_its_callers_on_its_second_stack() {
	need_perf_events
	need go
	cat >clock.go <<-END
		package main
		import "time"
		//go:noinline
		func watch() { for start := time.Now(); time.Now().Sub(start) < time.Second; {} }
		func main() { watch(); time.Sleep(time.Second / 4) }
	END
	GOCACHE=$BUILD/go-cache go build -o clock clock.go
	exits 0 profkit record -- ./clock
	between "$(cell total_percent function=main.watch --state running profkit.samples)" 85 100
	[ "$(severity broken-stacks profkit.samples)" != warning ] || die "$(profkit audit profkit.samples)"
}

# A timer's first sample comes at the kernel's next tick, and has no such bias.
test_threads_too_short_for_the_rate_are_warned_of() {
	need_perf_events
	cat >prog.c <<-END
		#include <pthread.h>
		#include "burn.h"
		void *work(void *arg) { burn(0.012); return arg; }
		int main(void) {
			pthread_t t;
			for (int i = 0; i < 40; i++) pthread_create(&t, 0, work, 0), pthread_join(t, 0);
		}
	END
	"${TEST_CC:-gcc}" -w -pthread -I "$DATA/workloads" prog.c -o prog
	profkit record -q --method perf -- ./prog
	# A recorder that is kept waiting loses some of the 41.
	between "$(sed -n 's/^# run.*sampled_births=\([0-9]*\).*/\1/p' profkit.samples)" 5 41
	need perf
	perf record -N -q -e cpu-clock:u -F 200 ./prog 2>/dev/null || skip "perf cannot record here"
	same "$(severity short-runs perf.data)" warning
}

test_replaced_binary_of_a_running_process_is_named() {
	need_to_attach
	build idle_pool -O2 -pthread
	./idle_pool 0 600000 >ready &
	trap 'kill $!' EXIT
	await ready ready
	cp "$(type -P true)" other
	mv other idle_pool
	profkit record -q --pid $! --duration 500ms
	has profkit.samples await_reply
}
