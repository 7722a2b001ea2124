# shellcheck shell=bash
# The corners of formats: what their own definitions and their tools allow.

# record FIELD BYTES: a field of a protocol buffer, for printf's %b.
record() {
	printf '\\x%02x\\x%02x%s' $(($1 << 3 | 2)) "$(printf %b "$2" | wc -c)" "$2"
}

# heap_profile DROP KEEP: main;load;malloc;grow has 70 bytes, main;keeper;grow 20
# and malloc;main 10. malloc is inlined into load.
heap_profile() {
	local n text=
	text+=$(record 1 '\x08\x06\x10\x07')
	text+=$(record 2 '\x08\x04\x08\x06\x08\x01\x10\x46')$(record 2 '\x08\x04\x08\x05\x08\x01\x10\x14')
	text+=$(record 2 '\x08\x01\x08\x03\x10\x0a')
	for n in 1 2 3 4 5; do
		text+=$(record 4 "\\x08\\x0$n$(record 4 "\\x08\\x0$n")")$(record 5 "\\x08\\x0$n\\x10\\x0$n")
	done
	text+=$(record 4 "\\x08\\x06$(record 4 '\x08\x03')$(record 4 '\x08\x02')")
	for n in '' main load 'malloc(int)' grow keeper space bytes "$1" "$2"; do
		text+=$(record 6 "$n")
	done
	printf %b "$text\\x38\\x08\\x40\\x09"
}

test_pprofs_frames_are_dropped_with_their_callees() {
	heap_profile 'malloc|kee.*|oad' '' >in
	same "$(rows weight,function in)" '70,load 30,main'
	same "$(rows weight,function --inline in)" '70,load 30,main'
	same "$(profkit export -q --to folded in | sort | paste -sd ,)" 'main 20,main;load 70,malloc(int);main 10'
	heap_profile 'malloc|kee.*' keeper >in
	same "$(rows weight,function in)" '70,load 20,grow 10,main'
	heap_profile '(' '' >in
	exits 2 profkit flat in
	has err drop_frames
}

test_padding_and_skippable_frames_are_passed_over() {
	echo 'main;f 7' >plain
	{ gzip <plain && head -c 512 /dev/zero && gzip <plain && head -c 3 /dev/zero; } >in
	same "$(rows samples in)" 14
	profkit audit --fail-on never in >out
	lacks out truncated-file
	{ printf '\136\052\115\030\004\0\0\0abcd' && zstd -q <plain; } >in
	same "$(rows samples in)" 7
}

test_joined_perf_data_files_are_refused() {
	need perf
	perf record -N -q -e cpu-clock:u -o file.data true 2>/dev/null || skip 'perf cannot record here'
	perf record -N -q -e cpu-clock:u -o - true >pipe.data
	local file
	for file in file.data pipe.data; do
		cat $file $file >in
		exits 2 profkit flat in
		has err "at byte $(wc -c <$file): another perf.data begins here"
	done
}

test_call_graph_may_count_its_entries_from_zero() {
	cat >in <<-END
		index % time    self  children    called     name
		                0.750    0.000    40/40       outer [1]
		[0]    75.00    0.750    0.000    40     inner [0]
		-----------------------------------------------
		[1]    25.00    0.250    0.750     1     outer [1]
		                0.750    0.000    40/40       inner [0]
		-----------------------------------------------
	END
	same "$(cell percent function=inner in) $(cell calls function=inner in)" '75 40'
}

test_empty_file_among_others_is_left_out_with_a_remark() {
	echo 'main;f 7' >a
	touch b c
	exits 0 profkit flat b a
	has err 'b is empty, and is left out'
	same "$(rows samples b a c)" 7
	exits 2 profkit flat b c
	has err 'b: it is empty'
	exits 2 profkit diff --old a b --new a
}

test_diff_takes_folded_stacks_with_two_counts() {
	printf 'main;grew 500 900\nmain;step 2 500 500\nmain;new 0 40\n' >both
	printf 'main;grew 500\nmain;step 2 500\n' >old
	printf 'main;grew 900\nmain;step 2 500\nmain;new 40\n' >new
	profkit diff -q --format tsv old new >wanted
	profkit diff -q --format tsv both | same_bytes - wanted
	gzip <both | profkit diff -q --format tsv - | same_bytes - wanted
	exits 2 profkit diff old
	has err 'needs two profiles'
}

test_files_that_are_not_read_are_named_with_a_way_in() {
	local text way
	while IFS='|' read -r text way; do
		printf %b "$text" >in
		exits 2 profkit flat in
		has err "$way"
	done <<-'END'
		v 10400 3\nX ./g\nI 1000 5e26b8\n|heaptrack_print
		Ftrace!\0\4\0\0\0|uftrace dump
		  Total time   Self time       Calls  Function\n|uftrace dump
		Type: cpu\n      flat  flat%   sum%        cum   cum%\n|pprof -top
		 Percent \x7c\tSource code & Disassembly of g for cpu-clock\n|profkit annotate
		\n Performance counter stats for './g':\n|--times
	END
	mkdir uftrace.data && touch uftrace.data/task.txt
	exits 2 profkit flat uftrace.data
	has err 'uftrace dump'
}
