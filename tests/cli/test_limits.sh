# shellcheck shell=bash
# Input past a limit is refused by the limit's name. Where the input is endless,
# the refusal also shows that reading stops there.

# capped ARGUMENT...: profkit with MEGABYTES of memory, or 300, and a minute of
# CPU. ASan cannot start under a cap on memory.
capped() (
	grep -q __asan_init "$(command -v profkit)" || ulimit -d $((${MEGABYTES:-300} * 1024))
	ulimit -t 60
	exec profkit "$@"
)

# refused LIMIT COMMAND...: the command's output is past that limit.
refused() {
	local limit=$1
	shift
	exits 2 capped flat < <("$@")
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

test_the_limits_hold_in_other_profilers_files() {
	local frames='{"shared":{"frames":[{"name":"' sampled='"}]},"profiles":[{"type":"sampled","weights":[1],"samples":[['
	refused 'name length' repeated "$frames" "$KIB" 1025 "${sampled}0]]}]}"
	refused 'stack depth' repeated "${frames}f$sampled" '0,' 100000 '0]]}]}'
	refused 'name length' repeated 'events: A\nfn=' "$KIB" 1025 '\n1 1\n'
	refused event repeated 'fn=f\nevents:' ' A' 101 '\n'
	refused 'total count' printf 'events: A\nfn=f\n1 18446744073709551615\n2 9\n'
	refused 'name length' repeated '# Overhead  Symbol\n 9.00%  [.] ' "$KIB" 1025 '\n'
	refused 'name length' repeated '<svg><title>' "$KIB" 1025 ' (1 samples, 1%)</title><rect x="0" y="0" width="9"/></svg>'
	refused 'stack depth' echo '{"nodes":[{"id":1,"callFrame":{"functionName":"f"},"children":[1],"hitCount":1}]}'
}

test_the_limits_hold_in_the_files_of_samply_v8_and_cprofile() {
	local names='{"meta":{"interval":1,"preprocessedProfileVersion":66},"threads":[{"samples":{"stack":[0]},
		"funcTable":{"name":[0]},"stringArray":["' frames='"],"frameTable":{"func":[0'
	refused 'name length' repeated "$names" "$KIB" 1025 "$frames"']},"stackTable":{"frame":[0],"prefix":[null]}}]}'
	refused 'stack depth' repeated "${names}f$frames"']},"stackTable":{"frame":['"$(repeated '' 0, 100000 0)"'],
		"prefixOffset":[0' ,1 100000 ']}}]}'
	refused 'name length' repeated '{"nodes":[{"id":1,"callFrame":{"functionName":"' "$KIB" 1025 '"}}]}'
	local one='i\01\0\0\0'
	# A name of 1025 KiB, five figures and no callers.
	refused 'name length' repeated '{)\03z\01fi\01\0\0\0a\0\04\020\0' "$KIB" 1025 \
		")\05$one$one$one$one{00"
}

tall_flame_graph() {
	echo '<svg>'
	seq -f '<g><title>f (1 samples, 100%%)</title><rect x="0" y="%g" width="9"/></g>' 100002
	echo '</svg>'
}

test_a_flame_graph_meets_the_depth_limit() {
	refused 'stack depth' tall_flame_graph
}

test_a_format_that_is_read_whole_meets_the_size_limit() {
	MEGABYTES=1200 refused 'file size' endless 'gmon\01\0\0\0' "$KIB"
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

test_compressed_data_meets_the_window_limit() {
	need zstd xz
	printf 'main;f 1\nmain;g 2\n' >small
	same "$(zstd --long=27 <<<"$(cat small)" | rows samples)" '2 1'
	refused 'compression window' zstd --long=28 <<<"$(cat small)"
	refused 'compression window' xz --lzma2=dict=192MiB,mf=hc3 -c small
}

# A perf.data for a pipe, whose compressed records each hold 64 MiB of records
# that end a round.
endless_rounds() {
	local size
	printf '\x44\0\0\0\0\0\x08\0' >rounds
	for _ in {1..23}; do
		cat rounds rounds >twice
		mv twice rounds
	done
	zstd -q rounds
	size=$(($(stat -c %s rounds.zst) + 8))
	printf 'PERFILE2\x10\0\0\0\0\0\0\0'
	while printf '\x51\0\0\0\0\0%b' "$(printf '\\x%02x' $((size % 256)) $((size / 256)))"; do
		cat rounds.zst
	done
}

test_perfs_compressed_records_meet_the_expansion_limit() {
	need zstd
	refused expansion endless_rounds
}

test_a_sample_may_fill_the_label_limit_but_not_pass_it() {
	local row="$ROW f - - - - - - - -"
	same "$(echo "$row $(seq -s , -f 'k%g=v' 100)" | rows samples)" 7
	refused label echo "$row $(seq -s , -f 'k%g=v' 101)"
}

# A 32-bit profile of gperftools without samples, and so many maps.
gperftools_maps() {
	printf '%b\0\0\0' '\0' '\03' '\0' '\0144' '\0' '\0' '\01' '\0'
	awk -v n="$1" 'BEGIN { for (i = 1; i <= n; i++)
		printf "%x000-%x000 r-xp 00000000 00:00 7 /absent\n", i, i + 1 }'
}

test_a_process_meets_the_map_limit() {
	refused map gperftools_maps 65537
}

test_a_long_wait_meets_the_limit_on_time_steps() {
	echo '1 1000 0 wall,ns blocked - t:1 0 f m - f - - - - - - 2000000000000000' >long
	exits 2 capped flat --by time long
	has err 'give a longer --time-step'
}

# A cost that grew with the square of their number would meet the cap.
test_many_runs_in_one_file_are_read() {
	seq -f '1 - 0 cpu,ns,1000000 - run%g - - f' 200000 >runs
	exits 0 capped flat -H --columns samples runs
	same "$(xargs <out)" 200000
}

test_a_report_meets_the_record_count_limit() {
	refused 'record count' blank_lines "${COLUMNS_OF_GPROF}100.00 1.00 1.00 f\n"
}

test_a_small_input_fits_a_small_limit_on_memory() {
	echo 'main;work 7' >in
	same "$(rows samples,function in)" 7,work
	# AddressSanitizer reserves terabytes.
	! grep -q __asan_init "$(command -v profkit)" || return 0
	same "$(ulimit -d 10000 && rows samples,function in)" 7,work
	same "$(ulimit -v 40000 && rows samples,function in)" 7,work
}

# Each stack starts with a name of its own, so all its frames are new.
test_compressed_stacks_meet_the_limit_on_distinct_frames() {
	awk 'BEGIN { for (s = "a"; length(s) < 100000;) s = s ";" s; for (i = 0; i < 400; i++) print "f" i ";" s, 1 }' |
		xz -1 >stacks.xz
	exits 2 capped flat --total stacks.xz
	has err 'past the distinct frame limit'
	same "$(xz -dc stacks.xz | head -n 10 | xz -1 | rows samples --total --by event)" 10
}

test_idle_threads_cost_no_memory_for_each_step() {
	awk 'BEGIN { for (i = 1; i <= 200; i++)
		print "1 3600000000000 0 wall,ns blocked - t:" i " 0 f - - main;f - - whole futex - - 3600000000000" }' >idle
	MEGABYTES=100 capped flat -H --by time --columns seconds idle >out 2>err
	same "$(wc -l <out) $(awk '{ print $1 + 0 }' out | sort -u)" '36000 20'
	has err '200 threads'
}
