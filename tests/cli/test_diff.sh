# shellcheck shell=bash
# profkit diff.

# changes COLUMNS ARGUMENT...: the rows by their last column, as "a,b c,d".
changes() {
	local columns=$1
	shift
	profkit diff -q -H --format csv --columns "$columns" --sort "${columns##*,}" "$@" | paste -sd ' '
}

# ticks MODULE FUNCTION=SAMPLES...: a stream of a 100 Hz clock.
ticks() {
	local module=$1 entry
	shift
	for entry; do
		echo "${entry#*=} ${entry#*=}0000000 0 cpu,ns - r - - ${entry%=*} $module - ${entry%=*} -"
	done
}

test_change_is_told_from_noise() {
	printf 'same 3000\ngrew 1000\nshrank 6000\ngone 40\n' >old
	printf 'same 3030\ngrew 2000\nshrank 4970\nfresh 40\n' >new
	same "$(changes change,function old new)" 'up,fresh down,gone up,grew noise,same down,shrank'
	exits 1 profkit diff --fail-on-regression old new
	has err 'regression: grew rose by 9.96 points'
	exits 1 profkit diff --fail-on-regression --threshold 9.9% old new
	exits 0 profkit diff --fail-on-regression --threshold 10 old new
	exits 0 profkit diff --fail-on-regression old old
	exits 0 profkit diff old new
}

test_the_number_of_rows_is_allowed_for() {
	printf 'f 100\nrest 9900\n' >old
	printf 'f 145\nrest 9855\n' >new
	same "$(changes change,function -n 1 old new)" up,f
	printf 'g%s 50\n' {1..198} | tee -a old >>new
	sed -i 's/rest 9900/rest 45/; /rest 9855/d' old new
	same "$(changes change,function -n 1 old new)" noise,f
}

# 200 pairs of draws from one profile of 300 functions. The bound is 5%.
test_false_alarms_stay_within_the_stated_rate() {
	local alarms=0
	awk 'BEGIN { srand(1); for (run = 0; run < 400; run++) {
		split("", n)
		for (i = 0; i < (run % 2 ? 3000 : 1000); i++) n[int(exp(rand() * log(301)))]++
		for (f in n) print "f" f, n[f] >("run" run)
		close("run" run) } }'
	for ((run = 0; run < 400; run += 2)); do
		changes change "run$run" "run$((run + 1))" >out
		grep -q . out || die "no rows for run$run"
		! grep -qE 'up|down' out || alarms=$((alarms + 1))
	done
	between $alarms 0 10
}

test_making_one_function_faster_is_no_regression() {
	ticks app slow=800 steady=200 >old
	ticks app slow=200 steady=200 >new
	same "$(changes change,cost_change,function old new)" 'down,down,slow up,noise,steady'
	exits 0 profkit diff --fail-on-regression old new
	exits 1 profkit diff --fail-on-regression --judge share old new
}

test_slowing_everything_alike_is_one() {
	ticks app a=800 b=200 >old
	ticks app a=1600 b=400 >new
	same "$(changes change,old_seconds,new_seconds,function old new)" 'noise,8.000,16.000,a noise,2.000,4.000,b'
	exits 1 profkit diff --fail-on-regression --threshold 90 old new
	has err 'the total rose by 100.00%'
	exits 0 profkit diff --fail-on-regression --judge share old new
}

test_a_renamed_program_matches_and_another_librarys_namesake_does_not() {
	{ ticks app-1.0 work=50 copy=10 && ticks libc.so.6 read=20 lock=5; } >old
	{ ticks app-1.1 work=50 copy=10 lock=5 && ticks libc.so.6 read=20; } >new
	same "$(changes old_samples,new_samples,function old new)" '10,10,copy 0,5,lock 5,0,lock 20,20,read 50,50,work'
	same "$(changes old_samples,new_samples,module old new)" '60,65,app-1.1 25,20,libc.so.6'
}

test_threads_match_by_name_whatever_their_ids() {
	printf '%s 1 0 cpu,ns - r %s - work v1\n' 10 v1:1 20 pool:2 30 pool:3 >old
	printf '%s 1 0 cpu,ns - r %s - work v2\n' 11 v2:7 25 pool:8 26 pool:9 >new
	same "$(changes old_samples,new_samples,thread old new)" '50,51,pool 10,11,v2'
}

test_each_side_gets_its_own_build() {
	local truth='20,70,emit 80,30,parse'
	mkdir old
	(cd old && build rebuilt -O1 -pg -fno-toplevel-reorder -DSWAPPED && mv rebuilt v1 &&
		plant v1 "$(at v1 parse 20):80" "$(at v1 emit 20):20")
	build rebuilt -O1 -pg -fno-toplevel-reorder
	plant rebuilt "$(at rebuilt parse 20):30" "$(at rebuilt emit 20):70"
	same "$(changes old_samples,new_samples,function old/gmon.out gmon.out)" "$truth"
	mv old/gmon.out before
	same "$(changes old_samples,new_samples,function old/v1 before rebuilt gmon.out)" "$truth"
	same "$(changes old_samples,new_samples,function before old/v1 gmon.out rebuilt)" "$truth"
	same "$(changes old_samples,new_samples,function --old-binary old/v1 --new-binary rebuilt before - <gmon.out)" "$truth"
}

test_formats_compare_with_each_other_by_share() {
	profkit export -q --to folded "$DATA/stack-text/plain.perf" | sed 's/^mill;//' >text
	same "$(changes points,cost_points,function text "$DATA/stack-text/plain.perf")" '0.00,-,grind_corn 0.00,-,load_hopper 0.00,-,sieve'
}

test_totals_are_compared_where_there_are_stacks() {
	printf 'a;leaf 900\nb;leaf 100\n' >old
	printf 'a;leaf 100\nb;leaf 900\n' >new
	same "$(changes change,function old new)" noise,leaf
	same "$(changes change,function --total old new)" 'down,a up,b noise,leaf'
	ticks app a=1 >old
	exits 2 profkit diff --total old new
	has err 'old has no stacks'
}

test_a_gate_that_cannot_judge_does_not_pass() {
	printf 'a 0.5\nb 1.5\n' >old
	printf 'a 1.5\nb 0.5\n' >new
	same "$(changes change,function old new)" '-,a -,b'
	exits 2 profkit diff --fail-on-regression old new
	exits 1 profkit diff --fail-on-regression --threshold 10 old new
	profkit filter -q --focus nothing old >empty
	exits 2 profkit diff --fail-on-regression --threshold 10 old empty
	has err 'empty has no samples'
}

test_wrong_uses_are_explained() {
	echo 'a 1' >old
	exits 2 profkit diff old
	has err 'needs two profiles'
	exits 2 profkit diff --threshold 5 old old
	has err 'give that too'
	exits 2 profkit diff --fail-on-regression --threshold lots old old
	exits 2 profkit diff --by run old old
	exits 2 profkit diff --old-binary old old old
}

test_one_program_serves_both_sides() {
	build rebuilt -O1 -pg
	mkdir away
	plant rebuilt "$(at rebuilt parse 20):800" "$(at rebuilt emit 20):200"
	mv gmon.out old
	plant rebuilt "$(at rebuilt parse 20):200" "$(at rebuilt emit 20):800"
	mv rebuilt away
	same "$(changes change,function away/rebuilt old gmon.out)" 'up,emit down,parse'
}

test_comparison_that_cannot_be_made_is_refused() {
	echo 'f 5' >counts
	ticks prog f=5 >seconds
	exits 2 profkit diff - - <counts
	has err 'only one side'
	exits 2 profkit diff --judge time counts counts
	has err 'use share or cost'
	exits 2 profkit diff --judge cost counts seconds
	has err 'do not weigh the same'
}

test_a_few_heavy_samples_make_no_change_certain() {
	local row='0 faults - - - - f - - - - - - - - - -'
	echo "505 5500 $row 5000500" >old
	echo "508 8500 $row 8000500" >new
	same "$(table diff cost_change old new)" noise
	cut -d ' ' -f 1-9 old >even_old
	cut -d ' ' -f 1-9 new >even_new
	same "$(table diff cost_change even_old even_new)" up
}

test_a_function_that_is_gone_has_lost_all_its_cost() {
	local i counts=(0 1 0 2 0 1 0 3 0 1)
	for i in "${!counts[@]}"; do
		ticks app "work=$((300 + i))" "gone=${counts[i]}" >"old.$i"
		ticks app "work=$((309 - i))" >"new.$i"
	done
	same "$(changes growth,function --old old.* --new new.*)" '-100.0,gone 0.0,work'
}

# agreement A B: what the audit and diff say of two runs with A and B samples in f.
agreement() {
	printf 'main;f %s\nmain;g %s\n' "$1" "$3" >a
	printf 'main;f %s\nmain;g %s\n' "$2" "$3" >b
	table audit code,message a b | grep ^uneven-runs >said
	changes change,function a b >changed
}

test_the_audit_says_that_runs_agree_only_where_diff_does() {
	agreement 49 99 103
	has changed up,f
	has said 'differ by more than sampling error: '
	agreement 49 62 103
	has changed noise,f
	has said 'agree within sampling error'
	agreement 200 330 9000
	has changed up,f
	has said 'only slightly'
}

test_no_cost_falls_by_more_than_all_of_it() {
	local run=0 samples
	for samples in 10 900 1000 1100 1200 1300; do
		run=$((run + 1))
		ticks app slow=$samples >old.$run
		ticks app slow=2 >new.$run
	done
	same "$(changes cost_points,cost_low,function --old old.* --new new.*)" '-100.00,-100.00,slow'
}

test_functions_that_an_edit_moved_are_no_regression() {
	printf 'main;run:3 3000\nmain;run:7 1000\nmain;f (a.py:9) 500\nmain;g:1 400\nmain;g:2 100\n' >old
	printf 'main;run:7 3000\nmain;run:11 1000\nmain;f (a.py:13) 500\nmain;g:1 400\nmain;g:2 100\n' >new
	exits 0 profkit diff --fail-on-regression old new
	same "$(changes change,function old new)" 'noise,f (a.py) noise,g:1 noise,g:2 noise,run'
}

test_totals_that_an_input_states_are_compared() {
	local run cost
	for run in old{1..4}:100 new{1..4}:500; do
		cost=$((${run#*:} + ${run:3:1}))
		printf '%s\n' 'events: ns' fn=main '1 200' cfn=parse 'calls=1 1' "1 $((cost + 1))" \
			fn=parse '1 1' cfn=scan 'calls=1 1' "1 $cost" fn=scan "1 $cost" >"${run%:*}"
	done
	exits 1 profkit diff --total --fail-on-regression --old old? --new new?
	same "$(changes cost_change,function --total --old old? --new new?)" 'up,main up,parse up,scan'
}
