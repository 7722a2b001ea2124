# shellcheck shell=bash
# Under timers, a program behaves as it does alone.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# unharmed MODE [FLAG...]: a mode of delicate.c, as the child of a shell.
unharmed() {
	need_timers
	build delicate -O2 -pthread "${@:2}"
	./delicate "$1" || skip "this machine does not allow $1"
	exits 0 profkit record --method timer -- sh -c "./delicate $1; exit"
	has profkit.samples delicate
}

work_is_sampled() {
	between "$(elapsed_in work --state running)" 0.05 100
}

# unsampled REASON: most running time has that reason for having no stack.
unsampled() {
	same "$(leader label:unsampled --state running)" "$1"
}

test_program_with_a_seccomp_filter_lives_and_its_time_is_explained() {
	unharmed filter
	unsampled seccomp
	said 'uses a seccomp filter'
	unharmed filter-all-threads
}

test_filter_that_is_set_without_the_c_library_is_foreseen() {
	unharmed filter -DBARE
	unsampled seccomp
}

test_child_under_an_inherited_filter_is_left_alone() {
	need_timers
	build big_frame -O2
	refusing perf true
	profkit record -q --method timer -- ./refuse memory ./big_frame
	unsampled seccomp
}

test_tiny_coroutine_below_a_guard_page_is_sampled() {
	unharmed coroutine
	work_is_sampled
}

test_all_memory_can_still_be_locked() {
	unharmed locked
}

test_program_sees_only_its_own_signal_stack() {
	unharmed signal-stack
	work_is_sampled
}

test_handler_on_a_tight_signal_stack_gets_no_second_signal() {
	unharmed tight-stack
	unsampled unsafe
}

test_program_may_reset_every_signal() {
	unharmed reset-signals
	unsampled unsafe
}

test_tracer_sees_no_signal() {
	unharmed traced
	unsampled traced
}

test_io_uring_waits_are_not_cut_short() {
	unharmed ring
	work_is_sampled
	unharmed ring -DBARE -DONLY_RING
	work_is_sampled
}

test_go_program_without_the_c_library_is_left_alone() {
	need_timers
	need go
	cp "$DATA/programs/spin.go" .
	CGO_ENABLED=0 go build -buildmode=pie -o spin spin.go
	exits 0 profkit record --method timer -- ./spin
	unsampled bare-thread
}

test_program_under_valgrind_is_left_alone() {
	need_timers
	need valgrind
	gcc -w -O2 -pthread "$DATA/programs/delicate.c" -o delicate
	exits 0 profkit record --method timer -- sh -c 'valgrind -q --tool=none ./delicate reset-signals; exit'
	unsampled emulated
	exits 0 profkit record --method timer -- valgrind -q --tool=none true
	said 'under an emulator'
}

test_loader_of_another_processor_does_not_complain() {
	need_timers
	need qemu-arm arm-linux-gnueabihf-gcc
	echo 'int main(void) { return 0; }' >prog.c
	arm-linux-gnueabihf-gcc prog.c -o prog
	exits 0 profkit record -q --method timer -- sh -c 'qemu-arm -L /usr/arm-linux-gnueabihf ./prog; exit'
	same "$(cat err)" ''
	has profkit.samples wall
}

test_loader_of_a_32_bit_child_does_not_complain() {
	need_timers
	[ -e /lib/ld-linux.so.2 ] || skip "there is no 32-bit x86 loader"
	# shellcheck disable=SC2016 # assembler
	printf '.globl _start\n_start: movl $1, %%eax; xorl %%ebx, %%ebx; int $0x80\n' >prog.s
	as --32 prog.s -o prog.o
	ld -m elf_i386 -pie --dynamic-linker /lib/ld-linux.so.2 prog.o -o prog
	./prog || skip "this kernel runs no 32-bit x86 programs"
	printf '#!%s\n' "$PWD/prog" >script
	chmod +x script
	# shellcheck disable=SC2016 # expanded by the inner shell
	exits 0 profkit record -q --method timer -- sh -c './prog && ./script && PATH=$PATH:. env prog'
	same "$(cat err)" ''
	has profkit.samples wall
}

test_loader_does_not_complain_where_the_library_is_out_of_sight() {
	need_timers
	unshare -rm true || skip "only root may have a mount namespace here"
	mkdir tmp
	cat >prog.c <<-END
		#include <stdlib.h>
		#include <sys/mount.h>
		int main(void) { return mount("none", "tmp", "tmpfs", 0, 0) || system("env"); }
	END
	gcc prog.c -o prog
	export TMPDIR=$PWD/tmp
	LD_PRELOAD=libm.so.6 exits 0 profkit record -q --method timer -- unshare -rm sh -c 'mount -t tmpfs none tmp; env'
	same "$(cat err)" ''
	same "$(grep ^LD_PRELOAD out)" LD_PRELOAD=libm.so.6
	exits 0 profkit record -q --method timer -- unshare -rm ./prog
	same "$(cat err)" ''
}

test_timers_of_threads_that_have_exited_are_taken_back() {
	need_timers
	cat >prog.c <<-END
		#include <pthread.h>
		#include <stdlib.h>
		void *nothing(void *arg) { return arg; }
		int main(void) {
			pthread_t t;
			for (int i = 0; i < 2000; i++) pthread_create(&t, 0, nothing, 0), pthread_join(t, 0);
			return system("grep -c ^ID /proc/\$PPID/timers");
		}
	END
	"${TEST_CC:-gcc}" -pthread prog.c -o prog
	exits 0 profkit record -q --method timer -- ./prog
	between "$(cat out)" 1 100
}

test_short_processes_get_the_cpu_time_that_the_kernel_counts() {
	need_timers
	# shellcheck disable=SC2016 # expanded by the inner shell
	exits 0 profkit record --method timer -- bash -c 'for _ in $(seq 500); do /bin/true; done; times'
	about "$(cell seconds state=running profkit.samples)" "$(tr ' ' '\n' <out | awk -F '[ms]' '{ n += 60 * $1 + $2 } END { print n }')"
}

test_recorder_that_is_held_up_still_places_threads_that_came_and_went() {
	need_timers
	cat >prog.c <<-END
		#include <pthread.h>
		#include <signal.h>
		#include "burn.h"
		KEEP void *work(void *arg) { burn(0.3); return arg; }
		int main(void) {
			pthread_t t;
			burn(0.1);
			kill(getppid(), SIGSTOP);
			pthread_create(&t, 0, work, 0), pthread_join(t, 0);
			kill(getppid(), SIGCONT);
			usleep(200000);
		}
	END
	"${TEST_CC:-gcc}" -w -pthread -I "$DATA/workloads" prog.c -o prog
	profkit record -q --method timer -- ./prog
	about "$(elapsed_in work --state running)" 0.3
}
