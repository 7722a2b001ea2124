# shellcheck shell=bash
# profkit filter.

stacks() {
	printf '%s\n' 'main;load;parse 600' 'main;load;read 100' 'main;draw;parse 200' 'main;draw 100' >in
}

# kept OPTION...: what remains of the file `in`.
kept() {
	profkit filter -q "$@" in | rows weight,function
}

waits() {
	cat >in <<-END
		1 10 0 wall,ns running r1 ui:1 0 draw app - main;draw -
		2 20 0 wall,ns runnable r1 ui:1 100000000 draw app - main;draw -
		4 40 0 wall,ns blocked r1 net:2 200000000 recv libc.so.6 - main;recv - - - recvfrom
		8 80 0 wall,ns blocked r2 net:2 300000000 poll libc.so.6 - main;poll - - - poll
	END
}

test_focus_and_ignore_look_at_the_whole_stack() {
	stacks
	same "$(kept --focus '^load$')" '600,parse 100,read'
	same "$(kept --ignore '^load$')" '200,parse 100,draw'
	same "$(kept --focus read --focus '(?i)^DRAW')" '200,parse 100,draw 100,read'
	same "$(kept --focus parse --ignore draw)" '600,parse'
}

test_hiding_gives_the_time_to_callers_and_loses_none() {
	stacks
	same "$(kept --hide parse)" '600,load 300,draw 100,read'
	same "$(kept --hide 'main|draw|parse')" '600,load 300,[hidden] 100,read'
	same "$(kept --focus load --hide 'load|read')" '600,parse 100,main'
}

test_later_commands_say_what_share_remains() {
	stacks
	profkit filter --focus load in | profkit filter --ignore read | profkit flat >out
	has out '60.00% of the whole'
	profkit filter --focus nowhere in 2>err | profkit flat >out
	has err "--focus 'nowhere' matches no function"
	has out '0 samples'
}

test_threads_modules_states_calls_and_runs_are_picked() {
	waits
	same "$(kept --thread '^ui:')" '30,draw'
	same "$(kept --module libc)" '80,poll 40,recv'
	same "$(kept --state running,blocked --run 1)" '40,recv 10,draw'
	same "$(kept --syscall recv)" '40,recv'
	exits 2 profkit filter --state asleep in
	has err "no state 'asleep'"
}

test_cpu_samples_count_as_running() {
	stacks
	same "$(kept --state running)" '800,parse 100,draw 100,read'
	exits 0 profkit filter --state blocked in
	has err 'sees only running time'
}

test_time_is_cut_to_the_millisecond_and_the_end_is_excluded() {
	cp "$DATA/stack-text/plain.perf" in
	same "$(kept --from 3ms --until 5ms)" '1000000,grind_corn 1000000,sieve'
	same "$(kept --from 0 --until 1ms)" '1000000,grind_corn'
	exits 2 profkit filter --from 2 --until 1 in
	has err 'leaves no time'
}

test_missing_or_coarse_timestamps_are_said() {
	stacks
	exits 2 profkit filter --from 1 in
	has err 'need timestamps'
	waits
	exits 0 profkit filter --from 150ms in
	has err 'steps of 100 ms'
}

test_calls_go_with_the_function_that_was_called() {
	cat >in <<-END
		5 50 0 cpu,ns - r - - leaf app - leaf -
		3 30 0 cpu,ns - r - - middle app - middle -
		0 0 7 cpu,ns - r - - leaf app - middle;leaf -
		0 0 1 cpu,ns - r - - middle app - main;middle -
	END
	same "$(profkit filter --focus leaf in 2>err | rows samples,calls,function)" '5,7,leaf'
	has err 'has no stacks'
	same "$(profkit filter -q --hide middle in | rows samples,calls,function)" '5,7,leaf 3,-,[hidden]'
	profkit filter -q --ignore middle in | grep -v ^# >out
	lacks out middle
	same "$(rows samples,calls,function out)" '5,7,leaf'
}

test_an_inlined_frame_can_be_hidden() {
	build rebuilt -O1 -g -pg
	./rebuilt
	between "$(cell percent function=spin --inline gmon.out)" 1 100
	profkit filter -q --inline --hide '^(spin|burn|clock_s|cpu_s)$' gmon.out >hidden
	same "$(cell samples function=spin hidden)" 0
	same "$(cell samples function=spin --inline hidden)" 0
	same "$(profkit symbolize --inline --packed hidden | cell samples function=spin)" 0
	profkit export -q --to svg hidden >out.svg
	lacks out.svg '>spin<'
	same "$(cell samples function=parse hidden)" "$(cell samples function=parse gmon.out)"
}

test_the_critical_path_of_a_critical_path_is_the_same() {
	cat >in <<-END
		20 100000000 0 wall,ns blocked r app:1 0 join - - join - - - - - holder=worker:2
		20 100000000 0 wall,ns running r worker:2 0 work - - work
	END
	same "$(rows seconds,function --critical-path in)" 0.100,work
	same "$(profkit filter --critical-path in | rows seconds,function --critical-path)" 0.100,work
}

test_a_bad_pattern_is_marked_at_its_fault() {
	stacks
	exits 2 profkit filter --hide 'é[z-a]x' in
	same "$(sed -n 2,3p err)" $'      é[z-a]x\n          ^'
	exits 2 profkit filter --focus '*alloc' in
	has err 'not a shell pattern'
}

test_a_runaway_pattern_is_an_error_and_odd_bytes_are_not() {
	printf 'main;%s! 1\nmain;caf\xe9 2\n' "$(printf 'a%.0s' {1..60})" >in
	exits 2 profkit filter --focus '^(a+)+$' in
	has err 'match limit'
	same "$(profkit filter --focus '^caf' in | rows weight)" 2
}

test_cpp_name_matches_as_copied_and_without_its_parameters() {
	printf '%s\n' 'main;receive(int, void (*)()) const 5' 'main;receive_all(int) 3' >in
	same "$(profkit filter --focus '^receive$' in | rows weight)" 5
	same "$(profkit filter --focus 'receive_all(int)' in | rows weight)" 3
}
