# shellcheck shell=bash
# profkit diff over sets of runs, and profkit compare.

# runs SIDE COUNT SEED FUNCTION=MILLISECONDS...: writes SIDE.1 and so on. A run's
# speed varies by 10%, and a function's by 2% more. The dice are our own, so that
# every awk gives the same files.
runs() {
	rm -f "$1".*
	awk -v side="$1" -v count="$2" -v state="$3" -v costs="${*:4}" '
		function roll(i, sum) {
			for (i = 0; i < 12; i++) sum += (state = state * 16807 % 2147483647) / 2147483647
			return sum - 6 }
		BEGIN { roll(); n = split(costs, cost, /[ =]/)
			for (run = 1; run <= count; run++) {
				speed = exp(0.1 * roll())
				for (i = 1; i < n; i += 2) {
					ms = int(cost[i + 1] * speed * exp(0.02 * roll()))
					leaf = cost[i]; sub(/.*;/, "", leaf)
					print ms, ms "000000 0 cpu,ns - - - -", leaf, "app - main;" cost[i] >(side "." run) }
				close(side "." run) } }'
}

# moved ARGUMENT...: the rows that are not noise, as "up,a down,b".
moved() {
	profkit diff -q -H --format csv --columns cost_change,function --sort function "$@" \
		--old old.* --new new.* | sed '/^noise/d' | paste -sd ' '
}

gate() {
	exits "$1" profkit diff --fail-on-regression "${@:2}" --old old.* --new new.*
}

# waits FILE THREAD,STATE,FUNCTION,MILLISECONDS...
waits() {
	local file=$1 row thread state name ms
	shift
	for row; do
		IFS=, read -r thread state name ms <<<"$row"
		echo "$ms ${ms}000000 0 wall,ns $state - $thread - $name app - $name"
	done >"$file"
}

USUAL=(a=3000 b=2500 c=2000 d=1500 e=700)

test_one_slower_function_is_seen_through_the_machines_speed() {
	runs old 8 1 "${USUAL[@]}"
	runs new 8 2 a=3000 b=2500 c=2300 d=1500 e=700
	same "$(moved)" up,c
	gate 1 -q
	has err 'regression: c in app rose by'
	lacks err 'the total'
	gate 0 --threshold 5
	local low high
	read -r low high < <(profkit diff -q -H -n 1 --columns cost_low,cost_high --old old.* --new new.*)
	# The truth is 300 in 9700.
	between "$low" 2 3.09
	between "$high" 3.09 5.5
}

test_an_unchanged_program_seldom_fails_however_few_the_runs() {
	local sizes seed alarms=0
	for sizes in '2 2' '3 3' '1 6' '9 2' '8 8'; do
		for seed in {1..12}; do
			runs old "${sizes% *}" "$seed${sizes// /}1" "${USUAL[@]}" rare=1
			runs new "${sizes#* }" "$seed${sizes// /}7" "${USUAL[@]}" rare=1
			profkit diff -q --fail-on-regression --old old.* --new new.* >out 2>err || alarms=$((alarms + 1))
			[ -s out ] || die "no comparison: $(cat err)"
		done
	done
	between $alarms 0 3
}

test_slower_everywhere_is_a_regression_in_sets_of_any_size() {
	runs old 9 1 "${USUAL[@]}"
	runs new 4 2 a=6000 b=5000 c=4000 d=3000 e=1400
	same "$(moved)" 'up,a up,b up,c up,d up,e'
	gate 1
	has err 'the total rose'
	has out '9 runs of CPU time'
	has out '4 runs of CPU time'
	profkit cat old.* -o before
	profkit cat new.* -o after
	exits 0 profkit diff before after
	has err '9 runs in 1 file and the new 4 in 1'
	has err '--old and --new'
}

test_faster_code_makes_no_other_a_regression() {
	runs old 8 1 hot=9000 b=500 c=500
	runs new 8 2 hot=8000 b=500 c=500
	same "$(moved)" down,hot
	runs old 8 1 a=5000 b=5000
	runs new 8 2 a=4500 b=5000
	gate 0
	runs old 8 1 "${USUAL[@]}"
	runs new 8 2 a=1500 b=1250 c=1000 d=750 e=700
	same "$(moved)" 'down,a down,b down,c down,d'
}

test_a_wild_run_is_named_and_neither_hides_nor_makes_a_change() {
	runs wild 1 3 a=3000 b=2500 c=40000 d=1500 e=700
	runs old 8 1 "${USUAL[@]}"
	runs new 8 2 "${USUAL[@]}"
	cp wild.1 new.1
	gate 0
	has err 'new.1 is unlike the other runs'
	runs new 8 2 a=3000 b=2500 c=2800 d=1500 e=700
	cp wild.1 old.1
	same "$(moved)" up,c
}

test_a_function_counts_as_zero_in_a_run_that_lacks_it() {
	runs old 6 1 "${USUAL[@]}"
	runs new 6 2 "${USUAL[@]}" fresh=200
	echo '600 600000000 0 cpu,ns - - - - once app - main;once' >>new.3
	same "$(moved)" up,fresh
	table diff new_seconds,new_samples,old_runs,function --old old.* --new new.* >out
	has out $'0.1000\t100.0\t6\tonce'
}

test_totals_name_the_caller_that_got_slower() {
	runs old 8 1 'load;read=2000' 'save;write=2000' c=2000 d=1500 e=700
	runs new 8 2 'load;read=2400' 'save;write=2000' c=2000 d=1500 e=700
	same "$(moved --total)" 'up,load up,read'
}

test_what_could_have_hidden_is_found_by_the_runs_that_are_advised() {
	local hidden count seed found=0
	runs old 6 1 all=5000
	runs new 6 2 all=5000
	gate 0
	read -r hidden count < <(tr -d '#\n' <out |
		sed -E 's/.*No change was found. A rise of up to ([0-9]+)[^;]*; ([0-9]+) runs.*/\1 \2\n/')
	between "$hidden" 5 40
	between "$count" 6 30
	for seed in {1..20}; do
		runs old "$count" "${seed}1" all=5000
		runs new "$count" "${seed}7" all=$((5000 + 50 * (hidden + 1)))
		[ "$(moved)" != up,all ] || found=$((found + 1))
	done
	between $found 12 20
}

test_repetitions_need_no_sample_counts() {
	local run
	for run in 1 2 3 4; do
		printf 'a 2.%s\nb 1.%s\n' $run $run >old.$run
		printf 'a 2.%s\nb 3.%s\n' $run $run >new.$run
	done
	same "$(moved)" up,b
}

test_each_gmon_file_is_a_repetition() {
	local run
	build rebuilt -O1 -pg
	for run in 1 2 3; do
		plant rebuilt "$(at rebuilt parse 20):8${run}0" "$(at rebuilt emit 20):20$run"
		mv gmon.out old.$run
		plant rebuilt "$(at rebuilt parse 20):8${run}5" "$(at rebuilt emit 20):40$run"
		mv gmon.out new.$run
	done
	same "$(moved ./rebuilt)" up,emit
}

test_waiting_for_a_cpu_is_never_a_regression() {
	waits old app:1,running,work,5000 app:1,runnable,work,20
	waits new app:1,running,work,5010 app:1,runnable,work,4900
	exits 0 profkit diff --fail-on-regression old new
	has out 'Waiting for a CPU is left out: 20 ms'
	exits 0 profkit diff --fail-on-regression -H --format csv --columns new_seconds,cost_change,state old new
	same "$(sort out | paste -sd ' ')" '4.900,-,runnable 5.010,noise,running'
}

test_nor_is_waiting_for_a_thread_that_waits_for_a_cpu() {
	waits old app:1,blocked,join,5000 app:2,running,work,5000
	waits new app:1,blocked,join,9900 app:2,running,work,5000 app:2,runnable,work,4900
	exits 0 profkit diff --fail-on-regression old new
	waits new app:1,blocked,join,15000 app:2,running,work,5000 app:2,runnable,work,4900
	exits 1 profkit diff --fail-on-regression old new
	waits old app:1,blocked,nap,1000 app:1,running,work,5000
	waits new app:1,blocked,nap,1900 app:1,running,work,5000 app:1,runnable,work,4900
	exits 1 profkit diff --fail-on-regression old new
	has err 'nap in app rose'
}

# unplaced FILE STATE MILLISECONDS: adds time that has no stack.
unplaced() {
	echo "$3 ${3}000000 0 wall,ns $2 - app:1 - [unknown] - - [unknown] - no-stack" >>"$1"
}

test_time_without_a_place_blunts_a_test_only_where_the_sides_differ_in_it() {
	local run
	for run in 1 2 3 4; do
		waits old.$run app:1,running,a,100$run app:1,running,b,300$run
		waits new.$run app:1,running,a,120$run app:1,running,b,300$run
		unplaced old.$run runnable 900
		unplaced old.$run running 400
		unplaced new.$run running 400
	done
	same "$(moved)" up,a
	sed -i '/no-stack/d' new.*
	same "$(moved)" 'down,[unknown]'
}

test_a_name_that_is_ambiguous_on_one_side_only_is_no_regression() {
	local run row='0 cpu,ns - - - - a app - a - - - -'
	for run in 1 2 3 4; do
		echo "100$run 100$run $row" >old.$run
		echo "200$run 200$run $row -,-,-,-,-,-,-,b" >new.$run
	done
	same "$(moved)" ''
	sed -i 's/$/ -,-,-,-,-,-,-,b/' old.*
	same "$(moved)" up,a
}

test_a_slower_side_that_was_also_busier_gets_a_warning() {
	waits old app:1,running,work,5000
	waits new app:1,running,work,7000 app:1,runnable,work,4900
	exits 1 profkit diff --fail-on-regression old new
	has err 'the new side waited more for a CPU'
}

test_a_shells_wait_does_not_count_its_command_twice() {
	local run
	for run in 1 2 3; do
		waits old.$run sh:1,blocked,wait4,10$run app:2,running,work,10$run
		waits new.$run sh:1,blocked,wait4,20$run app:2,running,work,20$run
	done
	same "$(moved)" up,work
	gate 1
	has out 'mean 202 ms'
}

test_on_the_critical_path_a_shells_wait_for_no_known_child_counts() {
	local run
	for run in 1 2 3; do
		waits old.$run sh:1,blocked,wait4,10$run app:2,running,work,10$run
		waits new.$run sh:1,blocked,wait4,20$run app:2,running,work,20$run
	done
	gate 1 --critical-path
	has out 'mean 202 ms'
}

test_each_sides_remarks_say_whose_they_are() {
	echo 'main;load 10' >old
	echo 'main;draw 10' >new
	exits 0 profkit diff --ignore load old new
	has err "new: --ignore 'load' matches no function"
	lacks err "old: --ignore"
	same "$(grep -c 'says what to do' err)" 1
	exits 2 profkit compare old new
	has err "use 'profkit diff'"
}

test_one_run_a_side_says_what_was_tested() {
	runs old 1 1 a=1000
	runs new 1 2 a=2000
	gate 1 -q
	has out 'only sampling error was tested'
	has err 'with one run a side'
	exits 0 profkit diff --format tsv old.1 new.1
	has err 'only sampling error was tested'
}

test_processes_match_whatever_their_ids() {
	local row='10 10 0 cpu,ns - - t:1 - f app - f - - - - -'
	printf "$row process=%s\n" cc:11 cc:12 ld:13 >old
	printf "$row process=%s\n" cc:21 ld:22 >new
	same "$(table diff old_samples,new_samples,process --sort process old new | paste -sd ' ')" $'20\t10\tcc 10\t10\tld'
}

test_files_that_are_no_repetitions_are_refused() {
	runs old 2 1 a=100
	runs new 2 2 a=100
	exits 2 profkit diff --old old.*
	has err 'the new side has no profile'
	exits 2 profkit diff --old --new new.*
	has err '--old needs a value'
	exits 2 profkit diff old.1 --old old.2 --new new.*
	has err 'old.1 is on neither side'
	exits 2 profkit diff --old old.1 old.1 --new new.*
	has err 'named twice'
	exits 2 profkit diff --run 1 --old old.* --new new.*
	has err 'leaves nothing of old.2'
	echo 'a 5' >new.3
	gate 2
	has err "new.3 has no samples of 'cpu'"
}

# shellcheck disable=SC2016 # Markdown's code spans
test_names_stay_text_in_markdown() {
	need cmark-gfm
	printf '%s\n' 'operator| 50' '<b>x</b> 40' '`a``b 30' '__init__ 20' '[a](b) @me 10' 'a\|b 5' >'a|*b*'
	sed 's/ 50/ 500/' 'a|*b*' >new
	exits 0 profkit flat --format markdown --columns function -n 5 'a|*b*'
	same "$(cmark-gfm -e table out | sed -n 's/^<td>\(.*\)<.td>$/\1/p; /^<p>/p')" '<code>operator|</code>
<code>&lt;b&gt;x&lt;/b&gt;</code>
<code>`a``b</code>
<code>__init__</code>
<code>[a](b) @me</code>
<p>and 1 more</p>'
	exits 1 profkit diff --fail-on-regression --format markdown 'a|*b*' new
	cmark-gfm -e table out >page
	has page '<li>old: <code>a|*b*</code>'
	has page '<strong>regression: <code>operator|</code> rose'
	has page '<td><code>a\x5c|b</code></td>'
	same "$(grep -c '<tr>' page)" 7
}

test_commands_take_turns_after_a_warm_up() {
	mkdir tmp
	TMPDIR=$PWD/tmp exits 0 profkit compare --arguments --runs 3 'echo old | tee -a order; cat >>order' 'echo new >>order; echo noise >&2' <<<input
	same "$(paste - - <order | sed 's/new.old/old\tnew/' | uniq -c | xargs)" '4 old new'
	has err 'round 3 of 3'
	has out 'new: echo new >>order; echo noise >&2: 3 runs'
	same "$(grep -cx 'old\|noise' out err | xargs)" 'out:0 err:0'
	same "$(ls -A tmp)" ''
}

test_kept_recordings_give_the_same_table_by_either_method() {
	local method
	for method in auto timer; do
		exits 0 profkit compare -q -H --runs 2 --method $method --keep $method --by waits_on 'sleep 0.01' 'sleep 0.05'
		same "$(cat err)" ''
		same "$(cd $method && echo *)" 'new.1.samples new.2.samples old.1.samples old.2.samples'
		same "$(profkit diff -q -H --by waits_on --old $method/old.* --new $method/new.*)" "$(cat out)"
	done
	exits 2 profkit compare --keep auto true true
	has err 'an earlier comparison'
}

test_a_failing_command_stops_the_comparison_with_its_own_error() {
	mkdir tmp
	TMPDIR=$PWD/tmp exits 2 profkit compare -q 'echo >>count' 'echo no such input >&2; exit 3'
	has err 'the new command failed with status 3'
	has err 'no such input'
	same "$(wc -l <count) $(cat out) $(ls -A tmp)" '1  '
	exits 2 profkit compare -q ./absent true
	has err 'not found'
	exits 2 profkit compare -q --method guess true true
	has err 'could not be recorded'
}

test_wrong_options_are_refused_before_anything_runs() {
	local options
	for options in '--runs 1' '--by run' '--focus (' '--threshold 5' '--across run' 'third'; do
		# shellcheck disable=SC2086 # several words
		exits 2 profkit compare $options 'touch ran' 'touch ran'
	done
	[ ! -e ran ] || die 'a command ran'
}

test_an_interrupted_comparison_leaves_nothing_behind() {
	local pid status=0
	mkdir tmp
	mkfifo started
	TMPDIR=$PWD/tmp profkit compare -q -o table 'echo >started; exec sleep 100' true &
	pid=$!
	read -r <started
	kill $pid
	wait $pid || status=$?
	same "$status $(ls -A tmp) $(find . -name table -o -name '.profkit*')" '143  '
}

test_the_last_runs_answer_another_question() {
	exits 2 profkit compare --last
	has err 'no comparison has been kept'
	exits 0 profkit compare --runs 2 'echo >>count; sleep 0.01' 'sleep 0.02'
	has err ': profkit compare --last'
	mv out first
	exits 0 profkit compare --last
	same_bytes out first
	exits 0 profkit compare --last --by waits_on
	has out timer
	same "$(wc -l <count)" 3
	exits 0 profkit compare -q --runs 2 true 'sleep 0.01'
	same "$(find .cache -name '*.samples' | wc -l)" 4
	exits 2 profkit compare --last true true
	HOME=/dev/null exits 0 profkit compare --runs 2 true true
	lacks err --last
}

test_prepare_runs_before_each_run_and_is_not_timed() {
	table compare old_seconds,program --runs 2 --prepare 'echo p >>order; sleep 0.01' 'echo r >>order' 'echo r >>order' >out
	same "$(paste -sd '' order)" prprprprprpr
	lacks out sleep
	exits 2 profkit compare --prepare 'echo no input >&2; exit 4' true true
	has err 'the --prepare command failed with status 4'
	has err 'no input'
}

# shellcheck disable=SC2016 # the inner shell's
test_other_output_is_told_unless_it_varies_by_itself() {
	exits 0 profkit compare --runs 2 'echo $$; echo same; echo right' 'echo $$; echo same; echo wrong'
	has err 'different output, first in line 3'
	exits 0 profkit compare --last --format markdown
	has out 'different output'
	exits 0 profkit compare --runs 2 'echo $$; echo same' 'echo $$; echo same'
	lacks err output
	exits 0 profkit compare --runs 2 'seq 100000' 'seq 100001'
	has err 'first in line 100001'
}

test_the_shell_of_a_comparison_is_no_flaw() {
	local run
	for run in old.1 old.2 new.1 new.2; do
		waits $run app:2,running,work,1000
		printf '%s 0 wall,ns %s - sh:1 - [unknown] dash - [unknown] - no-symbol\n' \
			'1000 1000000000' blocked '300 300000000' running >>$run
	done
	exits 0 profkit diff --mine --old old.* --new new.*
	lacks err unattributed
	has out 'mean 1.3 s'
}

test_a_library_that_grew_is_traced_to_the_users_function() {
	local run row='0 cpu,ns - - - - __memmove libc.so.6 -'
	for run in 1 2 3; do
		printf "%s $row main;%s;__memmove\n" "300$run 300${run}000000" load "100$run 100${run}000000" save >old.$run
		printf "%s $row main;%s;__memmove\n" "300$run 300${run}000000" load "200$run 200${run}000000" save >new.$run
	done
	gate 1
	has err ', mostly in calls from save'
	has out '__memmove in libc.so.6 rose from 4 s to 5 s, mostly in calls from save.'
}

test_a_wait_for_a_slower_thread_is_no_second_regression() {
	local run side ms
	for run in 1 2 3; do
		for side in old=100 new=200; do
			ms=${side#*=}$run
			waits "${side%=*}.$run" "app:2,running,work,$ms"
			echo "$ms ${ms}000000 0 wall,ns blocked - app:1 - join app - join - - - - - wait_kind=thread" >>"${side%=*}.$run"
		done
	done
	same "$(moved)" 'follows,join up,work'
	gate 1
	lacks err 'regression: join'
	# Where no work grew, the wait is all there is to see.
	sed -i '/work/s/^2\(...\) 2/1\1 1/' new.*
	same "$(moved)" up,join
}
