# shellcheck shell=bash
# Saved gprof reports, perf script output, folded stacks and pprof.

# each_fixture FOLDER FUNCTION: calls it with each row of the folder's table.
each_fixture() {
	local row
	while IFS=$'\t' read -r -a row; do
		echo "checking ${row[0]}"
		"$2" "$DATA/$1/${row[0]}" "${row[@]:1}"
	done < <(tail -n +2 "$DATA/$1/EXPECTED.tsv")
}

sum_of() {
	profkit flat -q -H --format tsv --columns "$1" "$2" | awk '{ n += $1 } END { printf "%.15g\n", n }'
}

is_hottest() {
	[ "$2" = - ] || same "$(profkit flat -q -H -n 1 --format tsv --columns function "$1")" "$2"
}

# finds FILE CODE,CODE OPTION...
finds() {
	local file=$1 code codes=${2#-}
	shift 2
	for code in ${codes//,/ }; do
		[[ $(severity "$code" "$file" "$@") =~ error|warning|note ]] || die "no $code"
	done
}

check_report() {
	local options=()
	[ "$4" = - ] || read -r -a options <<<"$4"
	[ "$2" = - ] || between "$(awk "BEGIN { print $(sum_of seconds "$1") - $2 }")" -0.011 0.011
	is_hottest "$1" "$3"
	finds "$1" "$5" "${options[@]}"
	[ "$5" != - ] || exits 0 profkit audit "$1"
}

check_stacks() {
	if [ "$2" = refused ]; then
		exits 2 profkit flat "$1"
		has err "$1"
		return
	fi
	[ "$2" = - ] || same "$(sum_of weight "$1")" "$2"
	is_hottest "$1" "$3"
	finds "$1" "$4"
}

test_saved_reports_give_their_known_answers() {
	each_fixture gprof-text check_report
}

test_saved_stacks_give_their_known_answers() {
	each_fixture stack-text check_stacks
}

test_each_layout_of_gprof_gives_the_calls_of_its_gmon_out() {
	need gprof
	build equalcost -pg -g -O1
	./equalcost >/dev/null
	local options wanted
	wanted=$(cell calls function=work equalcost gmon.out)
	between "$wanted" 100 100
	for options in -b -p -q -T -z -l --inline-file-names; do
		gprof "$options" equalcost gmon.out >report
		same "$(cell calls function=work report)" "$wanted"
	done
}

test_perf_script_in_any_fields_agrees_with_its_perf_data() {
	need perf
	build rebuilt -O1 -fno-omit-frame-pointer
	perf record -N -q -e cpu-clock:u -F 499 -g ./rebuilt >/dev/null || skip "perf cannot record here"
	local fields wanted
	wanted=$(rows samples,function -n 1 perf.data)
	for fields in +pid +misc ip,sym comm,ip,sym,dso tid,period,event,ip,sym; do
		same "$(perf script --header -F "$fields" | rows samples,function -n 1)" "$wanted"
		same "$(perf script -G -F "$fields" | rows samples,function -n 1)" "$wanted"
	done
}

test_a_profile_from_go_agrees_with_pprof() {
	need go
	cp "$DATA/programs/spin.go" .
	GOCACHE=$BUILD/go-cache go run spin.go
	go tool pprof -top -sample_index=samples cpu.pb.gz >top
	same "$(cell samples function=main.spin cpu.pb.gz)" "$(awk '$6 == "main.spin" { print $1 }' top)"
}

test_line_ends_titles_and_blank_lines_change_nothing() {
	local file wanted columns=samples,weight,calls,total_samples,function
	for file in gprof-text/cycle.txt stack-text/{plain.perf,srcline.perf,plain.folded}; do
		file=$DATA/$file
		wanted=$(rows $columns "$file")
		same "$(tr '\n' '\r' <"$file" | rows $columns)" "$wanted"
		same "$(sed G "$file" | rows $columns)" "$wanted"
		same "$(expand "$file" | sed 's/$/  /' | rows $columns)" "$wanted"
		same "$(iconv -t UTF-16 "$file" | gzip | rows $columns)" "$wanted"
		(echo "Le café d'hier, mesuré:" && sed G "$file") >saved
		same "$(rows $columns saved)" "$wanted"
		[[ $(severity partial-profile saved) != warning ]] || die "$file: lines were unreadable"
	done
}

test_joined_files_may_each_have_a_byte_order_mark() {
	printf '\xef\xbb\xbfmain;f 3\r\nmain;g 1\r\n' >part
	same "$(cat part part | rows total_samples,function --total)" '8,main 6,f 2,g'
}

test_our_gprof_export_reads_back_exactly() {
	awk 'BEGIN { print "main;hot 2000"; for (i = 0; i < 1900; i++) print "main;f" i, 1 + i % 3 }' >stacks
	local rate columns=samples,weight,function
	for rate in 100 997 1000 1024 4000 99999.9; do
		profkit export --to gprof --rate $rate stacks -o report
		same "$(rows $columns report)" "$(rows $columns --rate $rate stacks)"
	done
	# Measured time has no period.
	printf '%s 0 wall,ns - - - - %s\n' '3 1234567891' f '1 7' g >measured
	same "$(profkit export --to gprof measured | rows weight,function)" '1234567891,f 7,g'
}

test_compression_changes_nothing() {
	local tool file=$DATA/stack-text/plain.perf
	for tool in gzip zstd xz; do
		need $tool
		$tool <"$file" >small
		same "$(rows weight,function small)" "$(rows weight,function "$file")"
		same "$(cat small small | rows weight,function)" "$(cat "$file" "$file" | rows weight,function)"
		head -c -3 small | cat small - >short
		[[ $(severity truncated-file short) =~ error|warning|note ]] || die "$tool: the cut is not reported"
		echo 'and some more text' >>small
		if [ $tool = gzip ]; then
			same "$(rows weight,function small)" "$(rows weight,function "$file")"
			exits 0 profkit flat small
			has err 'Other data follows'
		else
			exits 2 profkit flat small
			has err "the $tool data is damaged"
		fi
	done
}

test_a_hybrid_processors_cores_are_one_event() {
	printf 'mill 42 1.00000%s: %s %s:\n\t1140 %s (/bin/mill)\n\n' \
		1 30 cpu_atom/cycles:ppu/ sift 2 60 cpu_core/cycles/uppp grind \
		3 7 cpu_core/instructions/u grind >text
	profkit cat text >stream
	local input
	for input in text stream; do
		same "$(rows weight,function $input)" '60,grind 30,sift'
		same "$(rows weight,function --event cycles $input)" '60,grind 30,sift'
		same "$(profkit cat --event cycles $input | rows weight,function)" '60,grind 30,sift'
		same "$(rows weight,function --event cpu_atom/cycles:ppu/ $input)" 30,sift
		same "$(cell weight event=cpu_core/cycles/uppp --by event $input)" 60
	done
}

test_an_inlined_call_without_its_host_is_the_same_function() {
	printf 'mill 42 1.00000%s: 5 cycles:\n\t%s\n\t11c0 main (/bin/mill)\n\n' \
		1 '1140 grind (inlined)' 2 '1280 grind (/bin/mill)' >text
	same "$(rows weight,module,function -n 1 text)" 10,mill,grind
	same "$(profkit cat text | rows weight,module,function -n 1)" 10,mill,grind
}

test_a_few_large_counts_are_not_taken_for_samples() {
	printf 'main;grind 61234567\nmain;sift 2812345\nstart;a 433\nstart;b 1\nstart;c 1\n' >in
	same "$(rows samples,weight,function -n 1 in)" '-,61234567,grind'
}

test_utf16_of_either_order_keeps_every_character() {
	for order in LE BE; do
		printf '\xef\xbb\xbfmain;größe_𝒳 3\n' | iconv -f UTF-8 -t UTF-16$order >stacks
		same "$(rows samples,function stacks)" 3,größe_𝒳
	done
	printf '\xff\xfem\0 \0001\0\n\0\0\xdcm\0 \0001\0\n\0' >stacks
	exits 2 profkit flat stacks
	has err 'not valid UTF-16'
}
