# shellcheck shell=bash
# Verdicts on profiles in the shapes that other tools and other people's runs give.

verdict() {
	profkit audit --fail-on never "$@" | sed -n '1s/^# Verdict: //p'
}

# message CODE ARGUMENT...: what the audit says under that code, with the fix.
message() {
	table audit code,message,fix --fail-on never "${@:2}" | awk -F '\t' -v code="$1" '$1 == code'
}

# script HEAD COUNT FRAME...: perf script's text, with the leaf first.
script() {
	local n
	for ((n = 0; n < $2; n++)); do
		printf 'app 7 10.%03d000: %s:\n' "$n" "$1"
		printf '\t 11a0 %s (/opt/app)\n' "${@:3}"
		echo
	done
}

test_a_module_in_place_of_a_name_is_unnamed() {
	local name
	for name in '[libfoo.so]' 0x7f3a1c '???' /usr/lib/libz.so.1 'libfoo.so`0x1c'; do
		printf 'app;main;%s 900\napp;main;f 100\n' "$name" >in
		same "$name $(severity unattributed in)" "$name warning"
	done
	printf 'main;operator[] 900\nmain;[OpenMP-spin-wait] 100\nmain;-[View draw] 100\n' >in
	same "$(severity unattributed in)" ok
}

test_a_thread_under_an_unnamed_library_is_whole() {
	printf 'app;_start;main;a 100\napp;[libstdc++.so.6];work 900\n' >in
	same "$(severity broken-stacks in)" ok
}

test_a_folded_stack_of_the_kernel_alone_is_whole() {
	printf '_start;main;a 800\n[kernel] 200\n' >in
	same "$(severity broken-stacks in)" ok
}

test_cut_folded_stacks_stop_at_a_function_not_at_their_process() {
	printf 'app;[unknown];grind 900\napp;sift 100\n' >in
	message broken-stacks in >out
	has out '90% of the stacks stop short, most often at grind.'
}

test_a_runtimes_own_stacks_are_not_cut_for_want_of_main() {
	printf 'start_thread;compile 300\njava.lang.Thread.run;App.work 700\n' >in
	same "$(severity broken-stacks in)" ok
	printf 'start_thread;compile 300\nApp.main;App.work 700\n' >in
	same "$(severity broken-stacks in)" skipped
	verdict in >out
	has out 'Callers are unchecked'
}

test_text_stacks_as_deep_as_perfs_limit_are_cut_there() {
	# shellcheck disable=SC2046 # one frame a word
	script '1000000 cpu-clock' 100 $(seq -f f%g 127) >in
	message broken-stacks in >out
	has out "deeper than the recorder's limit"
}

test_a_table_of_another_profiler_is_no_perf_script() {
	local n
	for n in 1 2 3 4; do
		printf '  parseLine    Parser    Parser.hs:57:1-43 %22d 1 0.0 35.0\n' "$n"
	done >in
	exits 2 profkit flat in
	has err 'not a profile'
}

test_a_pause_of_unknown_length_is_no_minor_flaw() {
	{ script '1000000 cpu-clock' 200 f main && echo 'app 7 10.200000: PERF_RECORD_THROTTLE'; } >in
	exits 0 profkit inspect in
	has out 'note throttled'
}

test_only_a_clocks_ticks_wait_for_interrupts() {
	script '1000000 cpu-clock' 200 finish_task_switch main >in
	same "$(severity signal-masked in)" warning
	script '1000000 cycles' 200 finish_task_switch main >in
	same "$(severity signal-masked in)" ''
}

test_a_clock_without_periods_is_told_to_print_them() {
	script cpu-clock 200 f main >in
	message unsampled-cpu in >out
	has out 'perf script -F +period'
}

# ticks FORMAT PERIOD_MS SECONDS: 1,000 ticks in a file that states its duration.
ticks() {
	echo "# run r format=$1 cpu_ns=${2}000000000 cpu_is_sampled=1 wall_ns=${3}000000000"
	echo "1000 - 0 cpu,ns,${2}000000 - r - - f"
}

test_too_few_signals_are_not_blamed_on_waiting() {
	ticks pprof 1 4 >in
	same "$(severity slow-tick in) $(severity blocked-time in)" 'warning skipped'
	ticks gperftools 1 0 >in
	same "$(severity slow-tick in --cpu 4)" error
	ticks pprof 10 100 >in
	same "$(severity slow-tick in),$(severity blocked-time in)" ,warning
}

test_a_few_busy_threads_are_no_inflation() {
	same "$(ticks pprof 10 3 | severity inflated-total)" ok
	same "$(ticks pprof 100 1 | severity inflated-total)" warning
}

test_gos_goroutines_are_whole_until_its_limit() {
	need go
	GOCACHE=$BUILD/go-cache go build -o goroutines "$DATA/programs/goroutines.go"
	./goroutines 100 10 2>/dev/null
	same "$(severity broken-stacks cpu.pb.gz)" ok
	./goroutines 100 200 2>/dev/null
	message broken-stacks cpu.pb.gz >out
	has out "deeper than the recorder's limit"
}

test_millions_of_calls_were_no_short_run() {
	printf '# run r format=gmon\n0 0 12000000 cpu,ns - r - - - - - main;f\n' | message no-samples >out
	has out 'the run was long enough'
	printf '# run r format=gmon\n0 0 12 cpu,ns - r - - - - - main;f\n' | message no-samples >out
	has out 'less than one sampling period'
}

test_a_hardware_trace_is_said_to_be_left_out() {
	printf '# run r format=perf.data has_trace=1\n200 - 0 cycles,count - r - - f\n' >in
	exits 0 profkit flat in
	has err 'hardware trace'
}

test_callers_from_ppc64_are_unchecked() {
	echo '500 - 0 cpu,ns,1000000 - r - - f prog - main;f - - whole' >in
	exits 0 profkit audit in
	has out 'callers can be trusted'
	echo '# run r format=perf.data spare_caller=1' >>in
	exits 0 profkit audit in
	has out 'Callers are unchecked: a caller may be stale'
}

test_a_program_that_forks_omits_its_children() {
	build fork -O1 -pg -no-pie
	plant fork "$(at fork setup 16):500"
	verdict fork gmon.out >out
	has out 'omit shared libraries and child processes'
}

test_exit_may_call_fini_once() {
	local calls
	for calls in 1 2; do
		printf '# run r format=gprof-report\n0 0 %d cpu,ns - r - - - - - exit;_fini\n' "$calls" >"$calls"
	done
	same "$(severity suspect-symbol 1),$(severity suspect-symbol 2)" ,error
}

test_an_effect_is_told_with_its_cause() {
	cat >in <<-END
		# run r format=perf.data
		20 - 0 cpu-clock,ns,1000000 - r - - f
	END
	exits 0 profkit inspect in --cpu 0.02 --wall 9
	has out 'Also: few-samples (from blocked-time)'
	lacks out 'warning few-samples'
}

test_a_bin_at_the_end_of_a_loop_goes_to_the_loops_line() {
	[ "$(uname -m)" = x86_64 ] || skip "the loop is in x86 assembly"
	cat >loop.s <<-END
		.file 1 "loop.c"
		.globl main
		.type main, @function
		.balign 16
		main: .loc 1 1
		sub \$1, %rdi
		jne main
		.loc 1 2
		mov \$0, %eax
		ret
		.size main, . - main
		.section .note.GNU-stack, ""
	END
	gcc -g -pg -no-pie loop.s -o loop
	plant loop "$(at loop main 4):300" "$(at loop main 8):100"
	profkit cat loop gmon.out >text
	profkit cat --packed loop gmon.out >packed
	for input in 'loop gmon.out' '--inline loop gmon.out' text packed; do
		# shellcheck disable=SC2086 # several words
		same "$input: $(table flat samples,line --by line $input | sed 's/\t.*:/ /' | paste -sd ,)" "$input: 300 1,100 2"
	done
}

test_a_function_whose_last_instruction_starts_earlier_shares_no_bin() {
	[ "$(uname -m)" = x86_64 ] || skip "the code is in x86 assembly"
	cat >two.s <<-END
		.globl main
		.type first, @function
		.type main, @function
		.balign 16
		first: nop
		jmp puts
		.size first, . - first
		main: ret
		.size main, . - main
		.section .note.GNU-stack, ""
	END
	gcc -pg -no-pie two.s -o two
	plant two "$(at two main):300"
	same "$(rows samples,function two gmon.out) $(severity shared-bins two gmon.out)" '300,main '
}

test_a_program_newer_than_its_gmon_out_is_not_cleared() {
	build rebuilt -O1 -pg -no-pie
	plant rebuilt "$(at rebuilt parse 32):500"
	verdict rebuilt gmon.out >out
	has out 'Shares can be trusted'
	touch -d '+1 minute' rebuilt
	profkit cat rebuilt gmon.out | verdict >out
	has out 'Shares are unchecked: the binary may have changed'
}

test_calls_are_not_given_to_what_was_inlined_first() {
	build rebuilt -O1 -g -pg
	./rebuilt
	same "$(cell calls function=parse --inline rebuilt gmon.out)" 1
}

test_a_linkers_stub_is_not_told_to_add_g() {
	echo 'int puts(const char *); int main(void) { return puts(""); }' >prog.c
	gcc -g -pg -no-pie prog.c -o prog
	plant prog "0x$(objdump -d prog | sed -n 's/ <puts@plt>:$//p'):300"
	exits 0 profkit annotate prog gmon.out
	has out "the linker's stub"
	lacks out 'Add -g'
}

test_a_long_name_in_a_finding_is_its_plain_name() {
	local arguments='(std::vector<int, std::allocator<int> >&, std::vector<long, std::allocator<long> >&)'
	printf 'main;void mill::grind%s 500\nmain;sift 490\n' "$arguments" | message close-ranking >out
	has out 'mill::grind (51%) and sift'
}

test_a_stripped_go_programs_recorded_stacks_reach_their_roots() {
	need go perf
	perf record -N -e cpu-clock:u -o probe.data true >/dev/null 2>&1 || skip "perf cannot record here"
	GOCACHE=$BUILD/go-cache go build -ldflags '-s -w' -o goroutines "$DATA/programs/goroutines.go"
	profkit record -q -o recorded -- ./goroutines 100 3 2>/dev/null
	between "$(cell percent unwind=cut --state running recorded)" 0 20
}

test_small_flaws_that_add_up_to_a_warning_say_their_sum() {
	printf '%s\n' '970 - 0 cpu,ns,1000000 - r - - work' '30 - 0 cpu,ns,1000000 - r - - [unknown]' >in
	exits 0 profkit flat in
	lacks err warning
	echo '# run r format=perf.data samples=1000 lost=30' >>in
	exits 0 profkit flat in
	has err 'With smaller flaws, 5.9% of the profile is in doubt.'
}

test_a_profilers_mark_for_lost_samples_could_be_any_function() {
	printf 'main;work 800\nruntime/pprof.lostProfileEvent 200\n' >in
	profkit cat -q in >stream
	local input
	for input in in stream; do
		same "$(severity lost-samples $input),$(severity unattributed $input)" warning,
		between "$(cell high function=work $input)" 99 100
	done
}

test_an_impossible_period_in_text_is_replaced() {
	{ script '3000 cycles' 150 hot main && script '10000000000000 cycles' 1 cold main; } >in
	same "$(rows weight,function in)" '450000,hot 3000,cold'
	same "$(severity period-mismatch in)" warning
}

test_a_sample_that_outweighs_the_rest_is_named() {
	{ script '10000000000 cycles' 1 cold main && script '3000 cycles' 150 hot main; } >in
	message few-samples in >out
	has out 'in cold, have periods'
	lacks out 'times as long'
}

test_text_whose_every_stack_stops_short_says_so() {
	script '1000000 cpu-clock' 200 leaf >in
	same "$(severity broken-stacks in)" warning
}

test_samples_that_fill_the_run_leave_no_room_for_losses() {
	script '1000000 cpu-clock:u' 200 f main >in
	verdict in >out
	has out 'totals can be trusted'
	lacks out omit
}

test_a_count_of_cycles_raises_no_question_of_totals() {
	script '1000000 cycles' 200 f main | verdict >out
	has out 'Shares can be trusted'
	lacks out otals
}

test_kernel_rows_of_a_user_event_are_explained() {
	script '1000 cycles:u' 200 f main | sed '1,80s|11a0 f .*|ffffffff81200010 [unknown] ([unknown])|' >in
	message kernel-excluded in >out
	has out "in no row. The 10% at the kernel's addresses"
}

test_text_is_not_told_to_give_kallsyms() {
	script '1000000 cpu-clock' 200 f main | sed 's|11a0 f .*|ffffffff81200010 [unknown] ([unknown])|' >in
	message unattributed in >out
	has out 'the recording that the file was made from'
	lacks out kallsyms
}

test_unnamed_modules_can_still_be_compared() {
	script '1000000 cycles' 400 '[unknown]' main | sed '1,800s|/opt/app|/opt/libz.so|' | verdict >out
	has out 'Shares by module can be trusted'
	has out 'Shares by function may mislead'
}

test_a_short_whole_report_is_not_cut() {
	cat >in <<-END
		Each sample counts as 0.01 seconds.
		  %   cumulative   self              self     total
		 time   seconds   seconds    calls  ms/call  ms/call  name
		 50.03      0.04     0.04       10     4.00     4.00  grind
		 43.78      0.08     0.04       10     3.50     3.50  sift
		  0.00      0.08     0.00        1     0.00     0.00  setup
	END
	exits 0 profkit inspect in
	has out 'a sample stands for 10 ms'
	lacks out partial-profile
}

test_an_inlined_call_of_mcount_is_no_call_of_its_host() {
	need clang ld.lld
	echo 'int odd(int x) { return x * 2654435761u >> 31; }' >odd.c
	echo 'int odd(int); volatile int s;
		__attribute__((noinline)) void tally(void) { for (int i = 0; i < 5000; i++) s += odd(i); }
		int main(void) { tally(); return 0; }' >main.c
	clang -O2 -pg -flto -fuse-ld=lld odd.c main.c -o prog
	./prog
	same "$(cell calls function=tally prog gmon.out)" 1
}

test_calls_into_a_library_explain_what_is_missing() {
	echo 'void part(void) {}' >part.c
	echo 'void part(void); int main(void) { part(); return 0; }' >prog.c
	gcc -pg -shared -fPIC part.c -o libpart.so
	gcc -pg prog.c -L. -lpart -Wl,-rpath,"$PWD" -o prog
	./prog
	message unsampled-cpu prog gmon.out --cpu 2 >out
	has out 'calls go into such a library'
}

test_c_code_under_go_leaves_its_callers_usable() {
	printf '%s\n' '# run r format=pprof' '900 - 0 cpu,ns,10000000 - r - - runtime.cgocall - - main.f;runtime.cgocall - - whole' >in
	verdict in >out
	has out 'Callers can be trusted. Shares may mislead: C code'
}

test_the_recorders_kernel_is_no_missing_name_in_an_export() {
	printf 'main;work 700\nmain;[kernel] 300\n' >in
	same "$(severity unattributed in)" ok
}

test_elapsed_time_is_not_bound_to_the_kernels_tick() {
	printf '%s\n' '# run r format=pprof wall_ns=1000000000' '1000 - 0 EVENT,ns,250000 - r - - f' >in
	sed s/EVENT/cpu/ in >cpu
	sed s/EVENT/wall/ in >wall
	same "$(severity slow-tick cpu)" warning
	same "$(severity slow-tick wall)" ''
}
