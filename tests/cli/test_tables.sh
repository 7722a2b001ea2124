# shellcheck shell=bash
# flat, graph and inspect, on streams whose answers are known.

write_stream() {
	cat >in <<-'END'
		60 - 0 cpu,ns,10000000 - one t:1 - parse app a.c:3 main;parse
		30 - 0 cpu,ns,10000000 - two t:2 - emit(int,%20char) app a.c:9 main;emit(int,%20char)
		10 - 0 cpu,ns,10000000 - two t:2 - parse app a.c:4 main;parse
		7 700 0 misses - two t:2 - parse app a.c:4 main;parse
	END
}

test_flat_sums_by_function_with_intervals() {
	write_stream
	same "$(rows samples,seconds,percent,low,high,function in)" \
		'70,0.700,70.00,60.42,78.11,parse 30,0.300,30.00,21.89,39.58,emit(int, char)'
}

test_text_rows_suit_sort_and_awk() {
	write_stream
	same "$(profkit flat -q in | grep -v '^#' | sort -nr | awk 'NR == 1 { print $1, $NF }')" '70 parse'
	same "$(profkit flat -q -H --columns function,samples in | awk '{ print NF }' | sort -u)" 2
}

test_keys_come_from_by_and_from_columns() {
	write_stream
	same "$(rows samples,line in)" '60,a.c:3 30,a.c:9 10,a.c:4'
	same "$(rows samples --by run in)" '60 40'
	same "$(profkit flat -q --by function,thread --format tsv in | head -n 1 | cut -f 7-)" $'thread\tmodule\tfunction'
}

test_events_are_never_added() {
	write_stream
	same "$(rows samples,seconds,percent,event in)" '100,1.000,100.00,cpu 7,-,100.00,misses'
	same "$(rows weight,function --event misses in)" 700,parse
	exits 2 profkit flat --event cycles in
	has err 'it has cpu, misses'
}

test_total_puts_callers_first() {
	write_stream
	same "$(rows total_percent,basis,function --total -n 2 in)" '100.00,measured,main 70.00,measured,parse'
}

test_totals_without_stacks_are_unknown() {
	echo '5 5 0 - - - - - f' >in
	exits 0 profkit flat -H --format tsv --columns total_percent in
	same "$(cat out)" -
	has err 'no stacks'
}

test_sort_goes_by_any_column() {
	write_stream
	same "$(rows line --sort line in)" 'a.c:3 a.c:4 a.c:9'
	same "$(rows line --sort samples in)" 'a.c:3 a.c:9 a.c:4'
}

test_json_has_numbers_names_and_nulls() {
	write_stream
	exits 0 profkit flat -n 1 --format json --columns samples,seconds,calls,function in
	same "$(tr -d '\n' <out)" '[{"samples": 70, "seconds": 0.7, "calls": null, "function": "parse"}]'
}

test_names_stay_text_in_every_format() {
	echo '5 5 0 - - - - - =A1%1B[2J%09,x' >in
	for format in text tsv csv; do
		exits 0 profkit flat --format $format in
		has out 'A1\x1b[2J\x09'
	done
	has out "\"'=A1"
	exits 0 profkit flat --format json in
	has out '"=A1\u001B[2J\t,x"'
	profkit cat in >out
	lacks out $'\033'
}

test_name_with_a_hash_is_no_comment() {
	echo '5 5 0 - - - - - #1' >in
	same "$(profkit flat -q --columns function in | grep -vc '^#')" 1
}

test_rate_replaces_the_period() {
	write_stream
	same "$(cell seconds function=parse --rate 1000 in)" 0.07
	echo '7 700 0 misses - - - - f' >other
	exits 2 profkit flat --rate 1000 other
	has err 'no count of clock ticks'
}

test_graph_has_a_block_for_each_function() {
	write_stream
	same "$(profkit graph -q -n 2 in | awk '!/^#/ { print $3, $5, $6 }' | paste -sd ,)" \
		'100.00 = main,70.00 callee parse,30.00 callee emit(int,,70.00 caller main,70.00 = parse'
}

test_graph_marks_estimates_and_cycles() {
	printf '%s\n' '8 - 0 cpu,ns,1000000 - - - - b' '0 0 1 cpu,ns - - - - - - - main;a' \
		'0 0 5 cpu,ns - - - - - - - a;b' '0 0 4 cpu,ns - - - - - - - b;a' >in
	exits 0 profkit graph in
	has out 'totals are estimates'
	has out '# in cycle 1'
	same "$(profkit graph -q -H --format csv --columns caller,callee,calls,total_seconds,cycle,basis in | paste -sd ' ')" \
		'main,a,1,0.008,-,estimated a,b,5,-,1,estimated b,a,4,-,1,estimated'
}

test_inspect_fits_a_screen_and_accounts_for_the_rest() {
	seq 100 | awk '{ print "main;f" $1, 1000 }' >in
	exits 0 gmon-inspect in
	same "$(grep -vc '^#' out)" 10
	has out '90 more, with 90.00%'
	between "$(wc -l <out)" 12 40
}

test_caller_in_a_hand_written_row_is_one_function() {
	printf '%s\n' '5 5 0 - - - - - memcpy libc - main;memcpy' '3 3 0 - - - - - main app - main' \
		'2 2 0 - - - - - parse app - main;parse' >in
	same "$(rows total_samples,module,function --total in)" '10,app,main 5,libc,memcpy 2,app,parse'
}

test_file_of_another_event_is_not_left_out_in_silence() {
	echo '5 5 0 a - - - - f' >one
	echo '1 1 0 b - - - - f' >other
	exits 0 profkit flat one other
	has err mixed-events
}

test_static_functions_of_one_name_are_pointed_out() {
	printf '%s\n' '200 200 0 - - - - - f - - f - - - - 0,,,,a.c' '199 199 0 - - - - - f - - f - - - - 0,,,,b.c' >in
	exits 0 gmon-inspect in
	has err 'several functions are called f'
	has out 'f in a.c (50%) and f in b.c'
}

test_measured_time_keeps_the_count_of_samples_through_pprof() {
	printf '%s\n' '5 50 0 wall,ns running - - - f' '0 30 0 wall,ns runnable - - - g' >in
	same "$(profkit export --to pprof in | rows samples,weight)" '5,50 0,30'
}

test_remarks_in_the_same_file_split_no_row() {
	{ seq -f 'function%g 1' 500 && echo '[unknown] 500'; } >in
	exits 0 profkit flat in
	has err 'profkit: '
	profkit flat in >both 2>&1
	cat out err | cmp - both
}

test_long_table_is_aligned_throughout() {
	{ seq -f '9 - 0 cpu,ns,1 - r - - f%g m' 3000 && echo '1 - 0 cpu,ns,1 - r - - last a-longer-module'; } >in
	exits 0 profkit flat -q -H --columns samples,module,function in
	same "$(awk '{ print length($0) - length($3) }' out | uniq -c | xargs)" '3001 20'
	same "$(awk '{ print $3 }' out | sort -u | wc -l)" 3001
}

test_column_under_a_very_long_heading_is_padded_with_blanks() {
	local key
	key=$(printf 'k%.0s' {1..300})
	printf '7 7 0 e - r t - f m - f - - - - - %s=v\n' "$key" >in
	profkit flat -q --columns "samples,label:$key,function" in >out
	same "$(tail -n 1 out)" "$(printf '%9s  %-306s  f' 7 v)"
}

test_wide_letters_keep_the_columns_in_line() {
	printf '作業者 30\nworker 11\n' >in
	same "$(profkit flat -q -H --columns function,samples in | paste -sd '|')" '作業者  30|worker  11'
}
