# shellcheck shell=bash
# Flame graphs, perf reports, and the files of callgrind, cProfile, V8, speedscope and samply.

KEPT=$DATA/other-profiles/mill

folded() {
	profkit export -q --to folded "$@" | LC_ALL=C sort | paste -sd ,
}

# refused FILE WORDS
refused() {
	exits 2 profkit flat "$1"
	has err "$1"
	has err "$2"
}

test_callgrind_has_exact_counts_and_measured_totals() {
	same "$(rows weight,low,high,calls,total_weight,basis,module,function "$KEPT.callgrind")" \
		"550,55.00,55.00,4,650,measured,mill,grind 280,28.00,28.00,9,300,measured,mill,sift \
120,12.00,12.00,10,120,measured,libc.so.6,memcpy 50,5.00,5.00,-,1000,measured,mill,main"
	same "$(rows total_weight:Ir,total_weight:Dr,function --event Ir --event Dr -n 1 "$KEPT.callgrind")" 650,60,grind
	same "$(cell weight line=/src/sieve.h:3 --by line "$KEPT.callgrind")" 80
	exits 0 profkit inspect "$KEPT.callgrind"
	has out 'hares can be trusted'
	same "$(severity unattributed --hide '^grind$' "$KEPT.callgrind")" ok
}

test_a_stated_total_above_the_whole_is_in_doubt() {
	printf '%s\n' 'creator: callgrind-3.19.0' 'events: Ir' fn=main '1 60' cfn=walk 'calls=3 1' '1 250' \
		fn=walk '1 30' cfn=leaf 'calls=1 1' '1 10' fn=leaf '1 10' >inflated
	table flat total_percent,total_low,total_high,function inflated | tr '\t' , >totals
	has totals 100.00,60.00,100.00,main
	has totals 40.00,40.00,40.00,walk
}

test_a_recursive_total_above_the_whole_is_what_its_callers_spent() {
	printf '%s\n' 'events: ns' fn=main '1 20' cfn=load 'calls=1 1' '1 80' fn=load '1 10' cfn=run 'calls=2 1' '1 70' \
		fn=run '1 10' cfn=load 'calls=1 1' '1 65' cfn=read 'calls=2 1' '1 60' fn=read '1 60' >in
	same "$(cell total_weight function=run in)" 70
	printf '%s\n' 'events: ns' fn=exec '1 1' cfn=main 'calls=1 1' '1 99' cfn=module 'calls=1 1' '1 60' \
		fn=main '1 39' cfn=exec 'calls=1 1' '1 60' fn=module '1 60' >in
	between "$(cell total_weight function=exec in)" 99 100
}

test_callgrinds_functions_of_one_name_stay_apart() {
	printf '%s\n' 'events: Ir' 'fl=(1) a.c' 'fn=(1) main' '1 1' 'cfn=(2) step' 'calls=3 1' '1 70' \
		'cfi=(2) b.c' 'cfn=(2)' 'calls=5 1' '1 20' 'fn=(2)' '1 60' 'fi=(3) inline.h' '1 10' 'fl=(2)' 'fn=(2)' '1 20' >in
	same "$(rows weight,total_weight,calls,function -n 2 in)" '70,70,3,step 20,20,5,step'
	# Cachegrind lists a function's inlined code under the header.
	printf '%s\n' 'events: Ir' fl=a.c fn=step '1 60' fl=inline.h fn=step '1 10' >in
	same "$(rows weight,function in)" 70,step
}

test_yappis_built_in_functions_count_for_their_callers() {
	printf '%s\n' 'creator: yappi' 'events: Ticks' fn=main '1 5' cfn=sign 'calls=1 0' '0 95' \
		fn=sign '1 5' cfn=power 'calls=1 0' '0 80' fn=power '1 2' >in
	same "$(rows weight,total_weight,function in)" '80,80,power 15,95,sign 5,100,main'
	# What a built-in calls back is there already.
	printf '%s\n' fn=callback '1 88' >>in
	same "$(rows weight,total_weight,function in)" '88,88,callback 5,95,sign 5,100,main 2,80,power'
}

test_pprofs_callgrind_files_count_no_calls() {
	printf '%s\n' 'positions: instr line' 'events: cpu(ms)' fn=main '0x10 0 10' cfn=f 'calls=90 0x20 0' '* * 90' fn=f '0x20 0 90' >in
	same "$(rows calls,total_percent,function in)" '-,90.00,f -,100.00,main'
}

test_the_frames_of_pprof_rs_itself_are_taken_off() {
	local own='<pprof::backtrace::backtrace_rs::Trace as pprof::backtrace::Trace>::trace;backtrace::trace_unsynchronized'
	printf '%s\n' "main;parse;$own 70" "main;$own 30" | profkit export -q --to pprof -o in.pb
	same "$(rows samples,function in.pb)" '70,parse 30,main'
}

test_a_function_and_its_split_part_are_not_both_in_its_total() {
	printf '%s\n' '# Children      Self  Symbol' '50.00%  50.00%  [.] other' '31.00%  1.00%  [.] f' '30.00%  30.00%  [.] f.part.0' \
		'12.00%  12.00%  [.] g.isra.0' '7.00%  7.00%  [.] g' >in
	same "$(rows total_percent,function in)" '50.00,other 31.00,f 19.00,g'
}

test_folded_stacks_whose_names_look_like_a_heading_are_folded_stacks() {
	echo 'top (p/a.py:9);f (p/a.py:3);f (p/a.py:3);f (p/a.py:3);f (p/a.py:3);f (p/a.py:3);f (p/a.py:2) 40' >in
	echo 'top (p/a.py:9);wait seconds seconds long 2' >>in
	same "$(rows samples in)" '40 2'
}

test_folded_durations_on_many_lines_are_not_samples() {
	{ printf 'main;step 5000\n%.0s' {1..2000} && echo 'main 900000'; } >in
	same "$(rows samples,weight,function in)" '-,10000000,step -,900000,main'
}

test_own_callgrind_export_keeps_the_totals_of_a_cycle() {
	printf 'main;even 60\nmain;even;odd;even 20\nmain;even;odd;even;odd;leaf 20\n' >in
	profkit export -q --to callgrind in >exported
	same "$(cell total_weight function=odd exported) $(cell total_weight function=even exported)" '40 100'
}

test_relative_chains_give_a_cycle_no_more_than_it_has() {
	cat >in <<-'END'
		# Samples: 100 of event 'cycles'
		# Overhead  Command  Symbol
		    60.00%  k  [.] leaf
		            |
		            ---main
		               |
		               |--90.00%--a
		               |          leaf
		               |
		                --10.00%--leaf
		    40.00%  k  [.] even
		            |
		            ---main
		               even
		               |
		                --100.00%--odd
		                          even
	END
	same "$(cell total_samples function=a in) $(cell total_samples function=odd in)" '54 0'
	same "$(severity broken-stacks in)" warning
}

test_a_verbose_perf_report_is_read() {
	printf '%s\n' '# Overhead  Command  Shared Object  Symbol' '60.00%  k  /bin/k  0x1241     d [.] rec' '40.00%  k  /bin/k  0x1155     B [.] leaf' >in
	same "$(rows percent,module,function in)" '60.00,k,rec 40.00,k,leaf'
}

test_a_callees_cost_is_split_as_measured_and_not_by_calls() {
	table graph total_weight,calls,basis,caller,callee "$KEPT.callgrind" | tr '\t' , >arcs
	has arcs 100,1,measured,grind,memcpy
	has arcs 20,9,measured,sift,memcpy
	profkit export -q --to gprof "$KEPT.callgrind" >report
	has report 9/10
	has arcs 550,3,measured,grind,grind
	same "$(table tree total_weight,basis "$KEPT.callgrind" | tr '\t' , | paste -sd ' ')" \
		'1000,estimated 650,estimated 100,estimated 300,estimated 20,estimated'
}

test_measured_totals_hold_when_frames_are_hidden_but_not_when_rows_are_left_out() {
	same "$(cell total_weight function=memcpy --hide grind "$KEPT.callgrind")" 120
	same "$(cell total_weight function=main --mine "$KEPT.callgrind")" 1000
	same "$(rows total_weight,basis,function --total -n 1 --ignore memcpy "$KEPT.callgrind")" 880,estimated,main
}

test_measured_totals_survive_streams_and_add_up() {
	local file form columns=weight,low,high,calls,total_weight,function
	for file in "$KEPT".{callgrind,cprofile,report}; do
		for form in --packed -q; do
			same "$(profkit cat "$form" "$file" | rows $columns)" "$(rows $columns "$file")"
		done
	done
	same "$(cell total_weight function=grind "$KEPT.callgrind" "$KEPT.callgrind")" 1300
}

test_a_callgrind_file_that_was_cut_or_thinned_says_so() {
	head -c -25 "$KEPT.callgrind" >short
	same "$(severity truncated-file short)" warning
	grep -v '^0x1200 20 450' "$KEPT.callgrind" >thin
	same "$(severity partial-profile thin)" warning
	printf 'events: Ir\nfn=f\n1 -20\nsummary: -20\n' >difference
	refused difference 'difference of two'
}

test_an_exact_counts_advice_asks_for_no_recording() {
	printf 'events: Ir\nfl=<string>\nfn=0x0000000000109320\n1 20\nfn=f\n1 80\n' >in
	profkit audit in >out || true
	has out 'Profile binaries that have their symbols'
	lacks out 'the recording'
	lacks out source-missing
}

test_valgrinds_own_files_add_up_to_their_totals() {
	need valgrind
	local tool
	for tool in callgrind cachegrind; do
		valgrind -q --tool=$tool --$tool-out-file=in true 2>log
		same "$(rows weight --event Ir --by event in)" "$(awk '/^summary:/ { print $2 }' in)"
		exits 0 profkit audit --allow unattributed,startup-only in
	done
}

test_only_valgrinds_counts_are_taken_for_exact() {
	printf 'main;grind 300\nmain 100\n' | profkit export -q --to callgrind >in
	same "$(rows weight,low,calls,total_weight,function in)" '300,-,-,300,grind 100,-,-,400,main'
	printf 'events: Ticks\nfn=f\n1 20\n' >in
	same "$(rows weight,low in)" 20,-
	profkit export -q --to callgrind "$KEPT.callgrind" >in
	same "$(severity truncated-file in)" ''
}

test_cprofile_has_exact_calls_and_its_own_totals() {
	same "$(rows seconds,calls,total_seconds,module,function "$KEPT.cprofile")" \
		"5.000,4,6.000,mill.py,grind 2.000,1,2.000,mill.py,__init__:21 \
1.500,15000000,1.500,<built-in>,<built-in method builtins.len> 1.000,1,10.000,mill.py,<module> \
0.500,2,1.000,mill.py,__init__:11"
	same "$(cell seconds 'function=[not mine]' --mine "$KEPT.cprofile")" 1.5
}

# A call costs 100 ns inside and 200 outside: 1.5 s of len's, 2 of grind's, and 0.5.
test_cprofiles_overhead_widens_the_intervals() {
	same "$(rows percent,low,high -n 2 "$KEPT.cprofile")" '50.00,30.00,83.33 20.00,20.00,33.33'
	same "$(severity profiler-overhead "$KEPT.cprofile")" warning
}

test_yappis_pstats_have_their_two_counts_swapped() {
	need python3
	python3 -c "import marshal; marshal.dump({('a.py', 1, 'fib'): (177, 1, 1.0, 1.0, {})}, open('in', 'wb'))"
	same "$(cell calls function=fib in)" 177
}

test_pythons_own_files_are_read() {
	need python3
	local module
	for module in cProfile profile; do
		python3 -c "import $module
def f(n): return n and f(n - 1)
$module.run('f(40)', 'in')"
		same "$(cell calls function=f in)" 41
		head -c -9 in >short
		refused short 'ends inside'
	done
}

test_v8s_samples_are_put_in_order_and_last_until_the_next() {
	same "$(rows samples,seconds,function "$KEPT.cpuprofile")" \
		'2,0.005,read 1,0.003,(idle) 1,0.001,(garbage collector) 1,0.001,readSync'
	same "$(rows function --state blocked "$KEPT.cpuprofile")" '(idle)'
	same "$(cell seconds 'function=(anonymous):1' --mine "$KEPT.cpuprofile")" 0.001
}

test_v8s_row_for_native_time_is_explained() {
	sed 's/(garbage collector)/(program)/' "$KEPT.cpuprofile" >in
	profkit audit in >out || true
	has out "10% of the profile is in (program), V8's row"
	lacks out 'could not name'
}

test_the_total_of_a_known_thread_needs_only_the_wall_time() {
	sed 's/(idle)/wait/' "$KEPT.cpuprofile" >in
	profkit audit in >out || true
	lacks out --threads
	printf '{"nodes":[{"id":1,"callFrame":{"functionName":"f"}}],"startTime":0,"endTime":%s,
		"samples":[1,1],"timeDeltas":[0,1000000]}' 500000 >in
	same "$(severity inflated-total in)" error
	profkit audit "$KEPT.cprofile" >out || true
	has out "wall time is not known"
	lacks out --threads
}

test_a_scripts_own_functions_are_shown_with_their_files() {
	sed 's/\[0,1\]/[0,3]/g; s/\[0,2\]/[0,3]/g' "$KEPT.speedscope" >in
	exits 0 profkit inspect in
	has out '<module> in mill.py'
}

test_v8s_older_forms_are_read() {
	echo '{"head":{"functionName":"(root)","id":1,"hitCount":0,"children":[{"functionName":"f","url":"/a.js",
		"lineNumber":3,"id":2,"hitCount":4,"children":[]}]},"startTime":7,"endTime":9}' >in
	same "$(rows samples,seconds,line in --by line)" 4,2.000,/a.js:3
	sed 's|node:fs|fs.js|; s|file:///src/||' "$KEPT.cpuprofile" >in
	same "$(cell seconds 'function=(anonymous):1' --mine in)" 0.001
}

test_nodes_own_profile_has_all_its_samples() {
	need node
	node --cpu-prof --cpu-prof-name=in -e 'for (let i = 0; i < 1e7; i++);'
	same "$(rows samples --by event in)" "$(node -p 'JSON.parse(fs.readFileSync("in")).samples.length')"
}

test_speedscope_is_read_sampled_and_evented() {
	same "$(rows samples,seconds,module,function "$KEPT.speedscope")" '3,0.030,mill.py,grind 1,0.010,__init__.py,loads'
	same "$(cell samples 'function=<module>' --mine "$KEPT.speedscope")" 1
	same "$(rows samples,weight,function --event bytes "$KEPT.speedscope")" '-,60,grind -,40,<module>'
}

test_json_numbers_are_read_in_every_spelling() {
	echo '{"shared":{"frames":[{"name":"a"},{"name":"b"},{"name":"c"}]},"profiles":[{"type":"sampled","unit":"seconds",
		"samples":[[0,1,2],[0,1],[0,2,2],[1,2],[0,1,2.0]],"weights":[12,0.25,2.5E-1,1.0000000010000000000001,3e0]}]}' >in
	same "$(rows weight,total_weight,function in)" '16250000001,16250000001,c 250000000,16250000001,b 0,15500000000,a'
}

test_pyinstruments_frame_for_own_time_is_its_function() {
	sed 's/"grind","file":"mill.py","line":3/"[self]"/' "$KEPT.speedscope" >in
	same "$(rows weight,function --event bytes in)" '100,<module>'
}

test_speedscopes_threads_are_said_to_be_summed() {
	local rest='"type":"sampled","unit":"seconds","samples":[[0]],"weights":[2]}'
	echo '{"shared":{"frames":[{"name":"f"}]},"profiles":[{"name":"a",'"$rest"',{"name":"b",'"$rest"']}' >in
	exits 0 profkit inspect in
	has out 'summed over 2 threads, and come to 4 s'
}

test_our_speedscope_counts_each_thread_once() {
	printf '3 3 0 samples - - a:1 - f\n5 5 0 samples - - b:2 - g\n' | profkit export -q --to speedscope >in
	same "$(rows samples,thread,function --by thread,function in)" '5,b:2,g 3,a:1,f'
}

test_damaged_json_is_refused_with_the_cause() {
	head -c 300 "$KEPT.speedscope" >in
	refused in 'cut short'
	cat "$KEPT.cpuprofile" "$KEPT.cpuprofile" >in
	refused in 'trailing garbage'
	sed 's/\[0,3\]/[0,4]/' "$KEPT.speedscope" >in
	refused in 'not among the 4'
	sed 's/"C","at":70,"frame":1/"C","at":70,"frame":0/' "$KEPT.speedscope" >in
	refused in 'innermost'
	sed 's/"samples":\[3/"samples":[9/' "$KEPT.cpuprofile" >in
	refused in 'sample 1'
	sed 's/\[0,1,2\]}}/[0,1,0]}}/; s/"frame":\[0/"frame":[7/' "$KEPT.firefox" >in
	refused in 'stack 0'
}

test_samplys_waits_are_told_by_their_cpu_time() {
	same "$(rows samples,seconds,thread,state,function --by thread,state,function "$KEPT.firefox")" \
		'5,0.010,idler:8,blocked,main 2,0.004,mill:7,running,grind 1,0.002,mill:7,running,[unknown]'
	same "$(cell total_samples function=main "$KEPT.firefox")" 8
	sed 's/"0x1a40"/"0xffffffff81001a40"/; s/"resource":\[0,0,0/"resource":[0,0,-1/' "$KEPT.firefox" >in
	same "$(cell samples 'module=[kernel]' in)" 1
}

# Its addresses count from the first segment, and are no offsets in the file.
test_samplys_addresses_are_named_from_the_binary() {
	build rebuilt -O1 -no-pie -Wl,--build-id=0x0a0b0c0d0a0b0c0d0a0b0c0d0a0b0c0d -Wl,--section-start=.text=0x500040
	local base
	base=$(readelf -lW rebuilt | awk '$1 == "LOAD" { print $3; exit }')
	sed "s|/src/mill|$PWD/rebuilt|; s/macOS/Linux/; s/0A0B/0a0b0c0d0a0b0c0d0a0b0c0d0a0b0c0d/
		s/6720/$(($(at rebuilt parse 1) - base))/" "$KEPT.firefox" >in
	same "$(cell samples function=parse in)" 1
	mkdir .hidden && mv rebuilt .hidden/elsewhere
	profkit cat in >stream
	same "$(cell samples function=parse stream)" 0
	same "$(cell samples function=parse --binary .hidden/elsewhere stream)" 1
}

# samply_ns SYSTEM STEPS: of three samples that claim 2 ms each.
samply_ns() {
	sed "s/macOS/$1/; s/\[100,2,2\]/[100,$2]/" "$KEPT.firefox" >in
	cell weight thread=mill:7 --by thread in
}

test_samplys_interval_gives_way_to_its_times() {
	same "$(samply_ns macOS 2,4)" 9000000
	same "$(samply_ns macOS 2,2.1)" 6000000
	same "$(samply_ns Linux 0.5,0.5)" 1500000
	# There, a thread has no samples while it waits.
	same "$(samply_ns Linux 2,400)" 6000000
}

test_dtraces_names_hide_neither_the_root_nor_the_standard_library() {
	# shellcheck disable=SC2016 # a part of the names
	printf '%s\n' 'libdyld.dylib`start;mill`grind;mill`<std::io::Stdout as std::io::Write>::write 500' \
		'dyld`start;mill`sift 300' 'dyld`start;mill`main 200' >in
	same "$(rows samples,function --mine -n 1 in)" '500,mill`grind'
	exits 0 profkit audit in
	has out 'Every stack reaches its root'
}

test_a_flame_graphs_undrawn_frames_are_not_its_callers_own_time() {
	local stacks='main 1000,main;[unknown] 1000,main;grind 2999,main;grind;copy 3001,main;sift<int>(char) 2000'
	same "$(folded "$KEPT.flame")" "$stacks"
	exits 1 profkit audit --fail-on warning "$KEPT.flame"
	has out 'too small to show'
	sed 's/y="81"/y="1"/; s/y="65"/y="17"/; s/y="33"/y="50"/' "$KEPT.flame" >icicle
	same "$(folded icicle)" "$stacks"
}

test_a_frame_without_width_is_placed_only_where_its_caller_is_certain() {
	sed '$i <g><title>edge (1 samples, 0%)</title><rect x="810.0" y="17" width="0"/></g>
		$i <g><title>edge (1 samples, 0%)</title><rect x="810.0" y="33" width="0"/></g>
		$i <g><title>inner (1 samples, 0%)</title><rect x="900.0" y="33" width="0"/></g>
		s/x="110.0" y="49" width="600.0"/x="110.0" y="49" width="700.0"/' "$KEPT.flame" >in
	same "$(rows weight --by event in)" 10000
	folded in >stacks
	has stacks 'sift<int>(char);inner 1'
	lacks stacks edge
}

test_infernos_places_and_units_are_read() {
	echo '<svg><g><title>all (30 ms, 100%)</title><rect x="0%" y="9" width="100%" fg:x="0" fg:w="30"/></g>
		<g><title>f (1 ms, 3.33%)</title><rect x="0%" y="5" width="0%" fg:x="0" fg:w="1"/></g>
		<g><title>g (29 ms, 96.67%)</title><rect x="0%" y="5" width="0%" fg:x="1" fg:w="29"/></g>
		<g><title>h (9 ms, 30.00%)</title><rect x="0%" y="1" width="0%" fg:x="21" fg:w="9"/></g></svg>' >in
	same "$(rows seconds,total_seconds,function in)" '0.020,0.029,g 0.009,0.009,h 0.001,0.001,f'
}

test_our_flame_graph_gives_back_even_what_it_does_not_draw() {
	printf 'main;a<b>;c 9000\nmain;d 1\nmain 7\n' >in
	same "$(folded "$DATA/other-profiles/first-release.svg")" "$(folded in)"
	profkit export -q --to svg in -o in.svg
	same "$(folded in.svg)" "$(folded in)"
	profkit export -q --to svg --inverted in -o in.svg
	same "$(folded in.svg)" "$(folded in)"
	printf '1 30 0 wall,ns blocked - - - read libc.so.6 - main;read\n1 10 0 wall,ns running - - - main a.out\n' >in
	profkit export -q --to svg in -o in.svg
	same "$(rows weight,state,module,function --by state,module,function in.svg)" '30,blocked,libc.so.6,read 10,running,a.out,main'
	echo 'main 5' >old
	profkit diff -q --to svg old old -o in.svg
	refused in.svg 'difference of two'
}

test_a_flame_graphs_names_may_be_in_any_script() {
	sed 's/>grind /> mahlen_größe_磨 /' "$KEPT.flame" >in
	same "$(cell samples function=mahlen_größe_磨 in)" 2999
	sed '1s/?>/ encoding="UTF-16"?>/; 1s/ standalone="no"//' in | iconv -f UTF-8 -t UTF-16 >wide
	same "$(folded wide)" "$(folded in)"
}

test_an_svg_that_is_no_whole_flame_graph_is_refused() {
	echo '<svg><rect x="1" y="1" width="5"/></svg>' >in
	refused in 'no flame graph'
	head -n 7 "$KEPT.flame" >in
	refused in 'cut short'
	sed 's/\.dtd">/.dtd" [<!ENTITY name "text">]>/' "$KEPT.flame" >in
	refused in entities
}

test_a_perf_report_gives_samples_totals_and_stacks() {
	same "$(rows samples,percent,total_percent,module,function --total -n 5 "$KEPT.report")" \
		"739,10.00,100.00,mill,main 0,0.00,100.00,-,_start 2956,40.00,60.00,mill,grind \
3695,50.00,50.00,libsack.so,copy(char*, int) 0,0.00,30.00,mill,sift"
	same "$(folded "$KEPT.report")" \
		'_start;main 739,_start;main;grind 2956,_start;main;grind;copy(char*, int) 1478,_start;main;sift;copy(char*, int) 2217'
	grep -v -e '|' -e '--' -e '^ \{12\}' "$KEPT.report" >in
	same "$(rows total_percent,function --total in)" '100.00,main 60.00,grind 50.00,copy(char*, int) 30.00,sift'
}

test_the_rows_cut_from_a_perf_report_keep_their_share() {
	head -n 33 "$KEPT.report" >in
	same "$(rows percent,function in)" '50.00,[unknown] 40.00,grind 10.00,main'
	between "$(cell high function=main in)" 60 62
	grep -v '^#' "$KEPT.report" >in
	same "$(rows samples,percent,function -n 1 in)" '-,50.00,copy(char*, int)'
}

test_each_row_of_a_perf_report_has_a_sample() {
	printf '%s\n' "# Samples: 10 of event 'cycles'" '# Event count (approx.): 10000' '# Overhead  Symbol' \
		'97.00%  [.] f' '2.00%  [.] g' '1.00%  [.] h' >in
	same "$(rows samples,weight,function in)" '8,9700,f 1,200,g 1,100,h'
}

test_a_perf_reports_kernel_is_known_by_address_and_cannot_be_named() {
	printf '%s\n' '# Overhead  Shared Object  Symbol' '60.00%  [unknown]  [k] 0xffffffff81000010' \
		'40.00%  [unknown]  [.] 0xffffffff81000020' >in
	same "$(rows percent,module in)" '100.00,[kernel]'
	profkit audit in >out || true
	has out 'Give profkit the recording'
	lacks out kallsyms
}

test_a_chain_is_its_rows_though_it_ends_in_a_clone_or_an_interrupt() {
	cat >in <<-'END'
		# Samples: 10 of event 'cycles'
		# Event count (approx.): 1000
		# Children      Self  Symbol
		    60.00%    60.00%  [.] find(int) [clone .isra.0]
		            |
		            ---_start
		               find(int) (inlined)
		    40.00%    40.00%  [.] sift
		            |
		            ---_start
		               sift
		               |
		                --10.00%--asm_exc_page_fault
	END
	same "$(folded in)" '_start;find(int) 6,_start;sift 4'
}

test_long_names_in_one_sentence_are_told_apart() {
	local long
	long=$(printf '%090d' 0 | tr 0 x)
	printf 'main;void f<%s, %s>() 500\n' "$long" red "$long" blue >in
	exits 0 profkit audit in
	has out 'f(…red…)'
	has out 'f(…blue…)'
}

test_a_perf_report_may_have_several_events() {
	cat >in <<-'END'
		# Samples: 13K of event 'cycles'
		# Event count (approx.): 5000
		# Overhead  Symbol  Shared Object
		   100.00%  [.] f   mill
		# Samples: 2K of events 'anon group { branches, branch-misses }'
		# Event count (approx.): 9000
		#         Overhead               Samples  Symbol
		    75.00%  10.00%          1500      40  [.] f
		    25.00%  90.00%           500     360  [k] g
	END
	same "$(rows samples,weight,module in)" 13000,5000,mill
	same "$(rows samples,percent,function --event branch-misses in)" '360,90.00,g 40,10.00,f'
}

test_each_layout_of_perf_report_agrees_with_its_recording() {
	need perf
	build rebuilt -O0 -fno-omit-frame-pointer
	perf record -q -N -e cpu-clock:u -F 997 -g ./rebuilt >log 2>&1 || skip 'perf cannot record here'
	local options own total
	own=$(cell samples function=parse perf.data) total=$(cell total_samples function=main perf.data)
	for options in '' '--no-children -G' '--no-children -g fractal,0,callee' '-s sym -n' '--no-children -s sym,pid' \
		'-t ; -g none' '--stdio-color always --header' '--hierarchy -g none' '-g folded'; do
		echo "with $options"
		# shellcheck disable=SC2086 # several words
		perf report --stdio $options >in 2>log
		same "$(cell samples function=parse in)" "$own"
		[[ $options == *hierarchy* ]] || between "$(cell total_samples function=main in)" $((total * 97 / 100)) "$total"
	done
}

test_a_file_of_which_next_to_nothing_is_understood_is_refused() {
	local start
	for start in 'main;f 3' 'mill 42 1.5: 7 cycles:\n\t1140 f (mill)\n' 'events: A\nfn=f\n1 2' '7 7 0 samples - - - - f'; do
		{ for _ in {1..200}; do printf '%b\n' "$start"; done && seq -f 'No %g?' 20000; } >in
		refused in 'lines can be read'
	done
	{ seq -f 'No %g?' 150 && echo 'main;f 3'; } >in
	refused in 'lines can be read'
	printf '# Total Lost Samples: 0\n# Overhead  Symbol\n' >in
	refused in 'no row'
}
