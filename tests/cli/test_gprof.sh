# shellcheck shell=bash
# profkit gprof, beside GNU gprof.

# 0.6 s in leaf, which left calls 30 times and right 10 times; 0.2 s in right.
program() {
	mkdir src
	cat >src/prog.c <<-'END'
		int leaf(int x) { return x * 3; }
		int never(int x) { return x; }
		int only(int x) { return x - 1; }
		static int left(int x) { return leaf(only(x)); }
		int right(int x) { return leaf(x) + 1; }
		int main(void) {
		    for (int i = 0; i < 30; i++) left(i);
		    for (int i = 0; i < 10; i++) right(i);
		}
	END
	touch -d '1 minute ago' src/prog.c
	gcc -g -pg src/prog.c
	plant a.out "$(at a.out leaf 20):60" "$(at a.out right 20):20" "$(arc main left):30" "$(arc main right):10" \
		"$(arc left leaf):30" "$(arc left only):30" "$(arc right leaf):10"
}

# arc CALLER CALLEE: the call's return address, and a place in the callee.
arc() {
	echo "0x$(objdump -d --disassemble="$1" a.out | grep -A1 "call.*<$2>" | awk -F '[ :]+' 'NR == 2 { print $2 }'):$(at a.out "$2" 14)"
}

# The functions of the flat profile with their calls, and the graph's entries.
outline() {
	awk '/^\[/ { print "entry", $(NF - 1) } NF == 7 && $4 ~ /^[0-9]+$/ { print "row", $7, $4 }' | sort | paste -sd ' '
}

test_flags_choose_what_they_do_in_gprof() {
	program
	local flags
	for flags in '' -p -q -P -Q -pleaf -Pleaf -qleft -Qleft '-pleaf -ponly' '-p -qright' -pprog.c:left -pnone \
		--flat-profile --graph=right --no-graph --no-flat-profile=only \
		--flat --gr=right '-p -P' '-P -p' '-q -Q' '-Q -q' '-p -q -P' '-Pleaf -P'; do
		# shellcheck disable=SC2086 # several words
		same "$flags: $(profkit gprof -b $flags | outline)" "$flags: $(gprof -b $flags | outline)"
	done
	same "$(profkit gprof -bqleft a.out | outline)" 'entry leaf entry left entry only'
}

test_report_has_times_per_call_and_reads_back() {
	program
	profkit gprof a.out gmon.out >report.txt
	same "$(awk '$NF == "right" && NF == 7' report.txt | xargs)" '25.00 0.80 0.20 10 20.00 35.00 right'
	has report.txt ms/call
	has report.txt 'the time in its own code'
	same "$(rows samples,calls,function report.txt)" "$(rows samples,calls,function a.out gmon.out)"
	profkit gprof --brief >brief.txt
	lacks brief.txt 'the time in its own code'
}

test_flat_has_columns_for_time_per_call() {
	program
	same "$(rows seconds_per_call,total_seconds_per_call,function -n 2 a.out gmon.out)" '0.0150,0.0150,leaf 0.0200,0.0350,right'
	echo 'main;work 7' >in.folded
	same "$(rows seconds_per_call,function in.folded)" -,work
}

test_unused_functions_and_lines() {
	program
	profkit gprof -bp >out
	lacks out never
	profkit gprof -bzp >out
	same "$(grep -c ' never$' out) $(grep -c ' leaf$' out)" '1 1'
	profkit gprof -blp >out
	grep -Eq '^ 75.00 .* leaf \(prog.c:1 @ [0-9a-f]+\)$' out || die "$(cat out)"
}

test_annotated_source_is_found_by_its_folder() {
	program
	same "$(profkit gprof -A | grep -- '->')" "$(gprof -A | grep -- '->')"
	mv src moved
	exits 0 profkit gprof -A
	has err '-I DIR'
	exits 0 profkit gprof -Aleaf -I nowhere:moved
	same "$(grep -- '->' out | xargs)" '40 -> int leaf(int x) { return x * 3; }'
}

test_every_other_flag_of_gprofs_is_refused_with_advice() {
	local flag
	for flag in -{a,c,D,i,L,r,s,T,v,w,x,y,B,C,e,E,f,F,J,n,N,O,R,S,t,Z,d,k,m} \
		$(gprof --help | sed 's/--\[no-\]\([a-z-]*\)/--\1 --no-\1/g' | grep -oE -- '--[a-z-]+' |
			grep -vE -- '--(help|brief|line|no-demangle|annotated-source|directory-path|display-unused-functions|(no-)?(graph|flat-profile))$'); do
		exits 2 profkit gprof "$flag"
		has err "That is gprof's"
	done
	exits 2 profkit gprof --sum
	has err 'profkit cat'
	exits 2 gmon-inspect -bp gmon.out
	has err "'profkit gprof' takes it"
}

test_a_name_that_fits_nothing_is_remarked_on() {
	program
	exits 0 profkit gprof -b -pnone
	has err "no function or file 'none'"
}
