# shellcheck shell=bash
# Selections in every command, the keys of a sample, --mine and --across.

# Three processes of two programs. cc1:12 never optimizes.
job() {
	cat >in <<-END
		60 - 0 cpu,ns,10000000 - r cc1:11 0 optimize - - main;optimize - - - - - process=cc1:11,phase=late
		20 - 0 cpu,ns,10000000 - r cc1:11 1200000000 parse - - main;parse - - - - - process=cc1:11,phase=early
		10 - 0 cpu,ns,10000000 - r cc1:12 1400000000 parse - - main;parse - - - - - process=cc1:12,phase=early
		30 - 0 cpu,ns,10000000 - r as:13 2000000000 optimize - - main;optimize - - - - - process=as:13
	END
}

library_calls() {
	printf '_start;main;%s\n' 'load;std::sort<int>(int*);__memmove_avx 50' 'load;std::sort<int>(int*);by_price 20' \
		'save;_IO_file_write 25' >in
	echo 'clone3;start_thread;__nanosleep 5' >>in
}

VIEWS=(flat 'flat --total' inspect graph tree annotate 'export --to '{folded,callgrind,dot,gprof,speedscope,svg,html})

test_every_view_names_its_selection() {
	job
	local view
	for view in "${VIEWS[@]}" 'diff in'; do
		# shellcheck disable=SC2086 # several words
		exits 0 profkit $view in --focus parse --label phase=early
		[ "$view" = 'export --to folded' ] || has out '--focus parse --label'
		lacks out optimize
	done
	profkit filter --focus parse in | profkit flat --thread :12 >out
	has out 'with --focus parse, then --thread :12'
	{ profkit filter --focus parse in && profkit filter --ignore parse in; } | profkit flat >out
	has out 'with several selections'
	profkit audit --fail-on never --focus parse in >out
	has out '--focus parse'
}

test_samples_are_summed_by_process_program_time_and_label() {
	job
	same "$(rows samples,process in)" '80,cc1:11 30,as:13 10,cc1:12'
	same "$(rows samples,program in)" '90,cc1 30,as'
	same "$(rows time,samples --time-step 1s --sort time in)" '0.000,60 1.000,30 2.000,30'
	same "$(profkit cat in | profkit export -q --to pprof | rows samples,label:phase --label phase=.)" '60,late 30,early'
	same "$(rows function,process --sort function,samples in)" 'optimize,cc1:11 optimize,as:13 parse,cc1:11 parse,cc1:12'
}

test_an_empty_selection_is_blamed_on_the_selection() {
	job
	exits 0 profkit flat --total --from 100s in
	has err 'all were filtered out'
	lacks err 'no stacks'
	exits 0 profkit flat --label phase=never in
	has err "matches no label; 'profkit flat --by label:phase'"
	exits 0 profkit flat --label function=parse in
	has err 'function is no label; --focus'
	profkit cat in | grep '^#' | profkit inspect >out
	lacks out 'filtered out'
	mkdir src
	exits 2 profkit flat --mine src in
	has err 'write --mine=src'
}

test_only_a_terminal_gets_blanks_in_any_column() {
	need script
	echo '5 5000000 0 wall,ns blocked r app:1 0 poll - - poll - - - - - waits_on=socket%20pair' >in
	script -qec 'profkit flat -q --by waits_on,function in' /dev/null >out </dev/null
	has out 'socket pair'
	exits 0 profkit flat --by waits_on,function in
	has out 'socket\x20pair'
}

test_thread_seconds_are_explained_unless_the_rows_are_threads() {
	printf '5 5000000 0 wall,ns running r app:%d 0 work - - work\n' 1 2 >in
	exits 0 profkit flat in
	has err 'summed over'
	exits 0 profkit flat --by thread,state in
	lacks err 'summed over'
}

test_a_key_that_no_row_has_is_remarked_on() {
	library_calls
	local key
	for key in process program time thread address waits_on label:phase; do
		exits 0 profkit flat --by "$key" in
		has err "no $key is known: that takes"
	done
	job
	exits 0 profkit flat --by label:phase in
	lacks err 'is known'
}

test_mine_gives_each_sample_to_the_innermost_own_function() {
	library_calls
	same "$(rows samples,function --mine in)" '50,load 25,save 20,by_price 5,[not mine]'
	same "$(rows samples,function --mine='re:^(main|save)$' in)" '70,main 25,save 5,[not mine]'
	same "$(profkit filter -q --mine in | rows samples,function)" "$(rows samples,function --mine in)"
}

test_the_name_of_a_process_is_no_own_function() {
	printf '%s\n' 'server;start_thread;__nanosleep 5' 'zip;_start;main;zip;__memmove_avx 3' >in
	same "$(rows samples,function --mine in)" '5,[not mine] 3,zip'
}

test_mine_holds_in_every_view() {
	library_calls
	local view
	for view in "${VIEWS[@]}" 'diff in' cat; do
		# shellcheck disable=SC2086 # several words
		exits 0 profkit $view in --mine
		has out by_price
		lacks out memmove
	done
}

test_inspect_adds_own_functions_only_below_a_librarys() {
	library_calls
	exits 0 profkit inspect in
	same "$(grep -A3 'your own functions' out | tail -n 3 | xargs)" '# 50.00% load # 25.00% save # 20.00% by_price'
	job
	exits 0 profkit inspect in
	lacks out 'your own functions'
}

SPREAD=min_seconds,mean_seconds,max_seconds,imbalance,max_at,function

test_across_counts_an_absent_row_as_zero() {
	job
	same "$(rows $SPREAD --across process in)" '0.000,0.300,0.600,2.00,cc1:11,optimize 0.000,0.100,0.200,2.00,cc1:11,parse'
	same "$(rows $SPREAD --across process --focus optimize in)" 0.000,0.300,0.600,2.00,cc1:11,optimize
	same "$(rows $SPREAD --across process --label program=cc1 --focus parse in)" 0.100,0.150,0.200,1.33,cc1:11,parse
	exits 2 profkit flat --columns min_seconds in
	has err --across
}

test_audit_notices_uneven_processes() {
	job
	same "$(sed 's/^60 /120 /' in | severity uneven-threads)" note
	same "$(sed 's/^60 /31 /' in | severity uneven-threads)" ok
}

test_recordings_of_one_command_are_named_after_their_files() {
	profkit record -q -o rank.0 -- sleep 0.1
	profkit record -q -o rank.1 -- sleep 0.1
	same "$(rows run --sort run rank.0 rank.1)" 'rank.0 rank.1'
}
