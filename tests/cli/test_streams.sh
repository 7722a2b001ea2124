# shellcheck shell=bash
# cat and symbolize, and the sample format in pipelines.

# A real gmon.out, with its program, of 0.3 s.
profile_short() {
	build short -O1 -g -pg
	./short 300 2>/dev/null
}

test_stream_needs_no_binary_and_survives_the_usual_tools() {
	profile_short
	local columns=samples,weight,low,high,calls,total_percent,symbol truth tool
	truth=$(rows $columns gmon.out)
	profkit cat gmon.out >run
	rm short gmon.out
	# shellcheck disable=SC2016 # awk's own variable
	for tool in cat sort tac gzip 'profkit cat' "grep -v '^#'" "sed 's/\$/\r/'" 'awk "{ \$1 = \$1; print }"'; do
		same "$(eval "$tool" <run | rows $columns)" "$truth"
	done
}

test_stream_is_named_later_and_keeps_names_without_a_binary() {
	profile_short
	local truth
	truth=$(rows samples,calls,function gmon.out)
	# The search for a binary does not enter hidden folders.
	mkdir .away
	mv short .away/
	profkit cat gmon.out >raw
	same "$(rows function raw)" '[unknown]'
	profkit symbolize --binary .away/short <raw >named
	rm -r .away
	same "$(rows samples,calls,function named)" "$truth"
	same "$(profkit symbolize named | rows samples,calls,function)" "$truth"
}

test_merging_in_parts_gives_the_same_bytes() {
	build short -O1 -g -pg
	local i
	for i in 1 2 3 4; do
		./short 60 2>/dev/null
		mv gmon.out "rank$i"
	done
	cp "$DATA/stack-text/plain.perf" "$DATA/stack-text/spaces.folded" .
	profkit cat rank1 rank2 rank3 rank4 plain.perf spaces.folded >at-once
	profkit cat rank1 rank2 >left
	profkit cat rank3 rank4 plain.perf >right
	profkit cat right spaces.folded | profkit cat left - | same_bytes - at-once
}

test_perf_files_of_different_ages_merge_in_parts_to_the_same_bytes() {
	need perf
	perf record -q -N -e cpu-clock:u -o probe true || skip 'perf cannot record here'
	build short -O1 -g
	local i
	for i in 1 2 3; do
		perf record -q -N -e cpu-clock:u -o $i.data ./short 60 2>/dev/null
	done
	profkit cat 2.data 3.data 1.data >at-once
	has at-once recorded_ns=
	profkit cat 2.data >left
	profkit cat 3.data 1.data | profkit cat left - | cmp - at-once
}

test_files_loaded_ahead_are_taken_as_if_one_at_a_time() {
	build short -O1 -g -pg
	local i file files=()
	for i in $(seq 10 29); do
		./short $((i * 2)) 2>/dev/null
		mv gmon.out "rank$i"
		files+=("rank$i")
	done
	truncate -s -3 rank13
	gzip <rank14 | head -c -9 >packed
	mv packed rank14
	echo 'f 5' >rank17
	for file in "${files[@]}"; do
		profkit cat "$file" >"$file.samples"
	done
	same "$(profkit cat "${files[@]}" | grep -c truncated_at)" 2
	same "$(rows calls,run,function "${files[@]}")" "$(rows calls,run,function ./*.samples)"
	same "$(rows samples,run "${files[@]}")" "$(rows samples,run ./*.samples)"

	printf 'gmon\11\0\0\0%020d' 0 | tee rank21 >rank22
	exits 2 profkit flat "${files[@]}"
	has err 'rank21: at byte 4'
	lacks err rank22
}

test_stream_stores_the_times_of_one_run() {
	echo 'f 5' >in
	exits 0 profkit cat --wall 2 --cpu 1.5 --threads 3 in
	has out wall_ns=2000000000
	has out cpu_ns=1500000000
	has out threads=3
	exits 2 profkit cat --wall 2 in in
	has err '2 runs'
}

# The reader takes a row's callers from the row before, as far as they agree.
test_row_means_the_same_after_any_other() {
	local stack addresses frames
	while read -r stack addresses frames; do
		echo "1 - 0 cpu,ns,1000 - run - 0 ${stack##*;} - - $stack $addresses - - - $frames"
	done >rows <<-END
		main;f;g file,a,-@10;20;30 1,a.c;2,b.c;3
		main;f;g file,a,-@10;20;^ 1,a.c;2,b.c;3
		main;f;g file,a,-@10;20;30 1,a.c;2,c.c;3
		main;f;g;h file,a,-@10;20;30;40 1,a.c;2,b.c;3;4
		main;ff;g file,a,-@10;200;30 1,a.c;22;3
		main;f file,a,-@10;20 1,a.c;2,b.c
		main;f;g file,b,-@10;20;30 1,a.c;2,b.c;3
		main;f;g - -
	END
	local first second
	while read -r first; do
		while read -r second; do
			[ "$first" != "$second" ] || continue
			same_bytes <(printf '%s\n' "$first" "$second" | profkit cat | grep -v '^#' | sort) \
				<( (profkit cat <<<"$first" && profkit cat <<<"$second") | grep -v '^#' | sort)
		done <rows
	done < <(cat rows)
}

test_rows_of_one_weight_go_by_stack_and_then_by_time() {
	for time in 3 1 2; do
		for stack in 'main;a;x' 'main;b;x' 'main;a;y' 'main;b;y'; do
			echo "1 - 0 cpu,ns,1000 - run - ${time}000000000 ${stack##*;} - - $stack"
		done
	done | profkit cat | grep -v '^#' >out
	same "$(cut -f 12 out | uniq | wc -l) $(cut -f 12 out | cut -d';' -f 2 | uniq | wc -l)" '4 2'
	same "$(cut -f 8 out | cut -c 1 | paste -sd '')" 123123123123
}

test_event_option_keeps_one_event() {
	printf '%s\n' '1 1 0 a - - - - f' '9 9 0 b - - - - f' >in
	same "$(profkit cat in | rows samples,event)" '9,b 1,a'
	same "$(profkit cat --event a in | rows samples,event)" 1,a
}

test_raw_dump_adds_up_to_the_table() {
	profile_short
	gmon-inspect --raw gmon.out >raw
	same "$(awk '$2 == "bin" { s += $1 } $2 == "arc" { c += $1 } END { print s "," c }' raw)" "$(rows samples,calls --by event gmon.out)"
	echo 'main;f 5' | gmon-inspect --raw | awk '!/^#/ { print $1, $12 }' >out
	same "$(cat out)" '5 main;f'
}

# The file and its table never change: see docs/sample-format.md.
test_frozen_file_of_version_1_opens_whole() {
	local frozen=$DATA/frozen/version-1
	local keys=event,run,thread,state,syscall,unwind,reason,module,object,line,symbol,function
	profkit flat -q --format tsv --columns "samples,weight,calls,total_samples,$keys" "$frozen.samples" | cmp - "$frozen.tsv"
	same "$(profkit cat "$frozen.samples" | grep -vc '^#')" "$(grep -vc '^#' "$frozen.samples")"
	profkit cat "$frozen.samples" >again
	lacks again missing_
	lacks again bad_lines
}

test_frozen_files_of_version_2_open_whole() {
	local frozen=$DATA/frozen/version-2 form
	local keys=event,run,thread,state,syscall,unwind,reason,module,object,line,symbol,function
	keys+=,process,command,waits_on,holder,holder_function,label:tenant
	for form in samples packed; do
		profkit flat -q --format tsv --columns "samples,weight,calls,total_samples,$keys" "$frozen.$form" | cmp - "$frozen.tsv"
		profkit cat "$frozen.$form" >again
		same "$(grep -v '^#' again | cut -f 1-20 | sed -E 's/,+(kernel|generated)\t/\t/' | sort)" "$(grep -v '^#' "$frozen.samples" | sort)"
		lacks again missing_
		lacks again bad_
	done
}

# Every kind of frame, calls on whole stacks, and each key that the version adds.
test_frozen_files_of_version_3_open_whole() {
	local frozen=$DATA/frozen/version-3 form
	local keys=event,run,thread,state,syscall,unwind,reason,module,object,line,symbol,function
	keys+=,process,command,waits_on,holder,holder_function,label:tenant
	for form in samples packed; do
		profkit flat -q --format tsv --columns "samples,weight,calls,total_samples,$keys" "$frozen.$form" | cmp - "$frozen.tsv"
		profkit cat -q "$frozen.$form" >again
		same "$(grep -v '^#' again | cut -f 1-20 | sort)" "$(grep -v '^#' "$frozen.samples" | sort)"
		for word in measures=waiting method=estimated method=exact critical_path=1 \
			"$(grep -o 'format=some-tool declares=[^ ]*' "$frozen.samples")"; do
			has again "$word"
		done
		same "$(cell calls function=get --event kinds --focus draw "$frozen.$form")" 55
		lacks again missing_
		lacks again bad_
	done
}

# Kish's number is 4 s squared over (200 of 10 ms, squared, and 8000 of 0.25 ms).
test_interval_follows_single_samples_through_a_stream() {
	cat >in <<-END
		60 - 0 cpu,ns,10000000 - - - - parse
		140 - 0 cpu,ns,10000000 - - - - emit
		2400 - 0 cpu,ns,250000 - - - - parse
		5600 - 0 cpu,ns,250000 - - - - emit
	END
	same "$(rows low,high,function in)" '66.69,73.11,emit 26.89,33.31,parse'
	awk '{ print $1, $1 * substr($4, 8), 0, "cpu,ns - - - -", $9 }' in | profkit cat >merged
	same "$(grep -vc '^#' merged)" 2
	same "$(rows low,high,function merged)" '66.69,73.11,emit 26.89,33.31,parse'
}

test_labels_survive_cat_and_pprof_and_are_keys() {
	cat >in <<-END
		3 - 0 cpu,ns,1000 - - - - f - - - - - - - - route=/a%20b,process=cc1:40
		2 - 0 cpu,ns,1000 - - - - f - - - - - - read - process=cc1:41,a%3Db=c%2Cd
		1 - 0 cpu,ns,1000 - - - - f
	END
	profkit cat in >text
	profkit export --to pprof in -o pprof
	for file in in text pprof; do
		same "$(rows samples,label:route,label:a=b,syscall $file)" '3,/a b,-,- 2,-,c,d,read 1,-,-,-'
		same "$(rows samples,process $file)" '3,cc1:40 2,cc1:41 1,-'
		same "$(rows samples,program $file)" '5,cc1 1,-'
	done
	exits 2 profkit flat --by "$(seq -f label:%g -s , 7)" in
	has err 'at most 6 labels'
}

test_process_is_named_after_its_first_thread_however_late_it_is_sampled() {
	printf '%s %s 1.00%s: 1000 cpu-clock: 401000 f (/app)\n' gc 40/41 1 java 40/40 2 gc 40/41 3 lone 50/51 4 >in
	same "$(rows samples,process in)" '3,java:40 1,lone:50'
}

test_table_by_time_is_in_order_and_sorts_by_several_columns() {
	printf '%s - 0 cpu,ns,1000 - - - %s %s\n' 1 0 b 2 400000000 a 9 1000000000 b 5 10000000000 a >in
	same "$(rows time,samples --time-step 1s in)" '0.000,3 1.000,9 10.000,5'
	same "$(rows function,time --time-step 1s --sort function,time in)" 'a,0.000 a,10.000 b,0.000 b,1.000'
	same "$(rows function,samples,time --sort function,samples in)" 'a,5,10.000 a,2,0.400 b,9,1.000 b,1,0.000'
}

test_function_is_one_row_across_formats_unless_it_has_a_twin() {
	echo 'static int one(int x) { return x * x; } static int twin(int x) { return x * x; } int a(void) { return one(twin(1)); }' >a.c
	echo 'static int twin(int x) { return x * x; } int main(void) { return twin(0); }' >b.c
	gcc -pg a.c b.c -o prog
	plant prog "$(at prog one 8):50" "$(at prog twin 8 1):7" "$(at prog twin 8 2):3"
	cat >named <<-END
		# run text format=gprof-report
		40 - 0 cpu,ns,10000000 - text - - one
		5 - 0 cpu,ns,10000000 - text - - twin
	END
	local wanted='90,one,prog 7,twin,prog 5,twin,- 3,twin,prog'
	same "$(rows samples,function,module gmon.out named)" "$wanted"
	same "$(profkit cat named gmon.out | rows samples,function,module)" "$wanted"
}

test_gmon_files_joined_end_to_end_are_refused_with_the_cause() {
	profile_short
	cat gmon.out gmon.out | exits 2 profkit flat
	has err 'another gmon.out begins here'
}

calls_on_stacks() {
	cat >in <<-END
		30 - 0 cpu,ns,1000000 - - a:1 - get - - main;load;find;get
		10 - 0 cpu,ns,1000000 - - b:2 - get - - main;draw;find;get
		0 0 700 cpu,ns - - a:1 - get - - main;load;find;get
		0 0 50 cpu,ns - - b:2 - get - - main;draw;find;get
		0 0 7 cpu,ns - - a:1 - find - - main;load;find
		0 0 5 cpu,ns - - b:2 - find - - main;draw;find
	END
}

test_calls_keep_their_whole_stack_and_thread() {
	calls_on_stacks
	profkit cat in >text
	profkit cat --packed in >packed
	same "$(awk '$3 == 700 { print $7, $12 }' text)" 'a:1 main;load;find;get'
	for file in in text packed; do
		same "$(cell calls function=get $file)" 750
		same "$(cell calls function=get --focus draw $file)" 50
		same "$(cell calls function=get --ignore draw $file)" 700
		same "$(cell calls function=find --thread a:1 $file)" 7
	done
	profkit filter --hide find in | awk '$3 && !/^#/ { print $3, $12 }' | sort >out
	same "$(paste -sd , out)" '50 main;draw;get,700 main;load;get'
}

test_calls_on_stacks_stand_beside_measured_time_in_graphs_and_exports() {
	calls_on_stacks
	profkit export -q --to dot in >out.dot
	has out.dot 750
	profkit export -q --to callgrind in >out.cg
	lacks out.cg 'not counted'
	same "$(awk '/^calls=/ { calls = $1; getline; print calls, $2 }' out.cg | sort | paste -sd ,)" \
		'calls=1 10000000,calls=1 30000000,calls=5 10000000,calls=7 30000000,calls=750 40000000'
	profkit export -q --to pprof in -o pprof
	same "$(cell weight function=get --event calls --focus load pprof)" 700
	same "$(cell samples function=get pprof)" 40
	same "$(profkit export -q --to folded in | paste -sd ,)" 'main;draw;find;get 10,main;load;find;get 30'
}

# kinds FILE: each leaf with the kind that its row gives it.
kinds() {
	profkit cat "$1" | awk '!/^#/ { kind = "-"; n = split($17, items, ";")
		for (i = 1; i <= n; i++) if (split(items[i], parts, ",") > 9) kind = parts[10]
		print $9 "=" kind }' | sort | paste -sd ' '
}

test_frames_keep_their_kind_and_names_imply_one() {
	cat >in <<-END
		1 - 0 cpu - - - - a - - main;a - - - - 0;0,,,,,,,,,interpreted
		1 - 0 cpu - - - - b - - main;b - - - - 0;0,,,,,,,,,put-back
		1 - 0 cpu - - - - c [kernel]
		1 - 0 cpu - - - - d ext4 - d kernel-module,ext4,-@10
		1 - 0 cpu - - - - e prog
	END
	profkit cat --packed in >packed
	for file in in packed; do
		same "$(kinds $file)" 'a=interpreted b=put-back c=kernel d=kernel e=-'
	done
	profkit filter --hide '^e$' in >hidden
	kinds hidden >out
	has out '[hidden]=marker:hidden'
	printf 'main;read_[k] 1\nmain;App.run_[j] 2\n' >folded
	same "$(kinds folded)" 'App.run=generated read_[k]=kernel'
}

test_only_a_critical_path_is_taken_for_one() {
	cat >rows <<-END
		# run r format=recording first_thread=1
		10 100000000 0 wall,ns running r main:1 0 work - - - - - - - - - 100000000
		10 100000000 0 wall,ns running r aside:2 0 other - - - - - - - - - 100000000
	END
	profkit filter -q --ignore=--critical-path rows >filtered
	same "$(rows function --critical-path filtered)" work
	profkit filter -q --critical-path rows >path
	has path critical_path=1
	# Version 2 had only the options, with ./ before a value that starts with a dash.
	sed 's/ critical_path=.//; s,%20--,%20./--,' filtered | profkit cat >out
	has out critical_path=0
	sed 's/ critical_path=.//' path | profkit cat >out
	has out critical_path=1
}
