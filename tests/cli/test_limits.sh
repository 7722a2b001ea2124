# shellcheck shell=bash
# Input past a limit is refused by the limit's name. Where the input is endless,
# the refusal also shows that reading stops there.

# refused LIMIT COMMAND...: the command's output is past that limit.
refused() {
	local limit=$1
	shift
	exits 2 profkit flat < <("$@")
	has err "past the $limit limit"
	has err "standard input"
}

# endless START TEXT: the start, then the text over and over.
endless() {
	printf '%b' "$1"
	yes "$2" | tr -d '\n'
}

# repeated START TEXT COUNT END
repeated() {
	printf '%b' "$1"
	awk -v text="$2" -v count="$3" 'BEGIN { while (count--) printf "%s", text }'
	printf '%b' "$4"
}

SAMPLE='mill 42 1.5: 7 cycles:\n'
COLUMNS_OF_GPROF='time seconds seconds calls s/call s/call name\n'
ROW='7 7 0 samples - - - -'
KIB=$(printf '%01024d' 0 | tr 0 x)

test_an_endless_line_meets_the_line_limit() {
	refused 'line length' cat /dev/zero
	refused 'line length' endless '' 'main;'
	refused 'line length' endless "$SAMPLE$SAMPLE" "$KIB"
	refused 'line length' endless "$COLUMNS_OF_GPROF" "$KIB"
	refused 'line length' endless "$(profkit cat "$DATA/stack-text/plain.folded")\n" "$KIB"
}

test_a_name_may_fill_the_name_limit_but_not_pass_it() {
	same "$(repeated 'main;' "$KIB" 1024 ' 7\n' | rows samples)" 7
	refused 'name length' repeated 'main;' "$KIB" 1024 'x 7\n'
	refused 'name length' repeated "$SAMPLE$SAMPLE\t1140 " "$KIB" 1024 'x (mill)\n'
	refused 'name length' repeated "${COLUMNS_OF_GPROF}100.00 1.00 1.00 " "$KIB" 1024 'x\n'
	refused 'name length' repeated "$ROW f\n$ROW " "$KIB" 1024 'x\n'
}

test_a_stack_may_fill_the_depth_limit_but_not_pass_it() {
	repeated '' 'f;' 99999 'g 7\n' >deep
	same "$(rows samples,total_samples,function deep)" '7,7,g 0,7,f'
	same "$(profkit cat deep | rows samples)" 7
	refused 'stack depth' repeated '' 'f;' 100000 'g 7\n'
	refused 'stack depth' repeated "$SAMPLE" '\t1140 f (mill)\n' 100001 ''
	refused 'stack depth' repeated "$ROW g - - " 'f;' 100000 'g\n'
}

test_a_format_that_is_read_whole_meets_the_size_limit() {
	refused 'file size' endless 'gmon\01\0\0\0' "$KIB"
}

test_counts_meet_the_total_limit_before_they_wrap() {
	refused 'total count' printf 'main;f 9223372036854775807\nmain;g 1\n'
	refused 'total count' printf 'main;f 18446744073709551615\nmain;f 9\n'
}

blank_lines() {
	printf '%b' "$1"
	yes ''
}

test_compressed_data_meets_the_expansion_limit() {
	local tool
	for tool in gzip zstd xz; do
		need $tool
		# A few hundred kilobytes hold a gigabyte.
		printf '#%4000000s\n' x | $tool >comment
		printf 'main;f 1\nmain;g 2\n' | $tool >bomb
		for _ in {1..250}; do cat comment; done >>bomb
		refused expansion cat bomb
	done
}

test_a_report_meets_the_record_count_limit() {
	refused 'record count' blank_lines "${COLUMNS_OF_GPROF}100.00 1.00 1.00 f\n"
}
