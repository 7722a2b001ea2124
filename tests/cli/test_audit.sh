# shellcheck shell=bash

REPORTS=$DATA/gprof-text

test_saved_reports_draw_their_findings_and_no_other_alarm() {
	local file options findings code
	while IFS=$'\t' read -r file _ _ options findings _; do
		[ "$options" != - ] || options=
		# shellcheck disable=SC2086 # the options are several words
		profkit audit "$REPORTS/$file" $options -H --format tsv --columns severity,code --fail-on never |
			awk '$1 != "ok" && $1 != "skipped"' >found
		for code in ${findings//,/ }; do
			[ "$code" = - ] || has found "$code"
		done
		same "$file: $(awk -v known="$findings" '$1 != "note" && !index(known, $2)' found)" "$file: "
	done < <(tail -n +2 "$REPORTS/EXPECTED.tsv")
}

test_the_suggested_rate_cures_an_inflated_total() {
	cp "$REPORTS/reflowed.txt" "it's old.txt"
	exits 1 profkit audit --wall 7.9 "it's old.txt"
	head -n 1 out >verdict
	has verdict '# Verdict: Shares can be trusted.'
	has verdict "Totals may mislead: they add up to 10 times what the run had time for (inflated-total)."
	bash -c "$(grep -o 'profkit flat .*' out) -H --columns seconds" >seconds
	between "$(awk '{ n += $1 } END { print n }' seconds)" 7.89 7.91
	exits 0 profkit audit --wall 7.9 --rate 1000 "it's old.txt"
}

test_fail_on_and_allow_set_the_status() {
	local few=$REPORTS/few-samples.txt
	exits 1 profkit audit "$few"
	exits 0 profkit audit --fail-on error "$few"
	exits 0 profkit audit --allow blocked-time,few-samples "$few"
	has out "(few-samples)"
	exits 1 profkit audit --fail-on error "$REPORTS/no-time.txt"
	exits 0 profkit audit --fail-on never "$REPORTS/no-time.txt"
	exits 0 profkit audit "$REPORTS/no-calls.txt"
	exits 1 profkit audit --fail-on note "$REPORTS/no-calls.txt"
	exits 0 profkit audit --fail-on note --allow no-call-counts "$REPORTS/no-calls.txt"
	exits 2 profkit audit --fail-on sometimes "$few"
	exits 2 profkit audit --allow few-sample "$few"
	has err "no code 'few-sample'"
}

test_every_code_has_its_entry_in_the_manual() {
	local code
	exits 2 profkit audit --explain nothing
	sed -n 's/.*the codes are: //p' err | tr ' ' '\n' >codes
	same "$(cat codes)" "$(sed -n 's/^### //p' "$ROOT/writers/audit/codes.md")"
	while read -r code; do
		exits 0 profkit audit --explain "$code"
		same "$(head -n 1 out)" "$code"
		same "$code $(grep -c '^- When: ' out)" "$code 1"
		same "$(awk 'length > 80' out)" ''
	done <codes
}

test_each_goes_on_past_an_unreadable_file() {
	mkdir old
	cp "$REPORTS"/{brief,few-samples}.txt old
	cp "$REPORTS/few-samples.txt" old/more.txt
	: >old/gmon.out
	exits 1 profkit audit --each old
	has out "Files: 4, of which 3 with"
	has out "2 warning few-samples"
	exits 1 profkit audit --each old/* --format tsv --columns severity,code,file
	same "$(awk '$1 == "error" || $1 == "warning" { print $2, $3 }' out | paste -sd ,)" \
		"few-samples old/few-samples.txt,unreadable old/gmon.out,few-samples old/more.txt"
	has err "1 error   unreadable"
	exits 2 profkit audit --each old --times absent
}

test_each_finds_the_profiles_below_a_folder_and_gives_their_verdicts() {
	mkdir -p runs/job runs/.git
	printf 'main;a 600\nmain;b 300\n' | tee runs/.git/hidden >runs/good
	printf 'main;a 2\nmain;b 1\n' >runs/job/few
	echo 'int main(void) { return 0; }' >runs/main.c
	: >runs/job/empty
	printf 'width 640\nheight 480\n' >runs/settings
	exits 1 profkit audit --each runs/
	has out 'Files: 2, of which 1 with'
	has out '3 other files'
	same "$(table audit file,shares,callers,totals --each --fail-on never runs | uniq | tr '\t' , | paste -sd ' ')" \
		'runs/good,trusted,unchecked,- runs/job/few,misleading,-,-'
	exits 1 profkit audit --each runs --format json
	has out 'Shares may mislead: there are too few samples (few-samples).'
	same "$(severity unreadable --each runs/main.c)" error
}

test_times_come_from_the_shell() {
	{ time sleep 0.2; } 2>time.txt
	same "$(severity inflated-total --times time.txt "$REPORTS/brief.txt")" error
	same "$(severity inflated-total --times time.txt --cpu 13 "$REPORTS/brief.txt")" ok
	cat time.txt time.txt >two.txt
	exits 2 profkit audit --times two.txt "$REPORTS/brief.txt"
	has err "holds 2 timings"
	exits 1 profkit audit --times two.txt "$REPORTS"/{brief,cycle}.txt
}

test_tables_remark_on_standard_error() {
	exits 0 profkit flat "$REPORTS/few-samples.txt"
	has err "warning: few-samples: With only 4 samples"
	lacks out "few-samples:"
	exits 0 profkit flat -q "$REPORTS/few-samples.txt"
	same "$(cat err)" ""
	exits 0 profkit flat "$REPORTS/brief.txt"
	same "$(cat err)" ""
	exits 0 profkit flat "$DATA/stack-text/plain.folded"
	has err assumed-counts
}

test_inspect_ends_with_findings_that_are_not_rows() {
	cp "$REPORTS/frame-dummy.txt" report
	exits 0 gmon-inspect report report --wall 1
	has out "# Verdict: Shares and totals cannot be trusted: samples are counted twice"
	has out "gmon-inspect PROGRAM gmon.out"
	same "$(sed -n '/Verdict/,$p' out | awk '!/^#/ || length > 80')" ""
	between "$(wc -l <out)" 10 40
}

test_names_in_findings_stay_text() {
	local name=$'a\e[2J\nerror b'
	cp "$REPORTS/top-rows-only.txt" "$name"
	profkit audit --fail-on never "$name" >all
	{ profkit audit --fail-on never --each "$name" && gmon-inspect "$name" && profkit flat "$name"; } >>all 2>&1
	has all 'a\x1b[2J'
	lacks all $'\e'
	same "$(grep -c '^error' all || true)" 0
}

test_a_lone_forked_child_repeats_its_parent() {
	build fork -O1 -pg
	GMON_OUT_PREFIX=g ./fork &
	wait $!
	mv "g.$!" parent
	set -- g.*
	same "$(severity duplicate-samples fork parent "$1")" warning
}

test_moved_and_edited_sources_are_noted() {
	mkdir src
	cp "$DATA"/workloads/{short.c,burn.h} src
	gcc -w -O1 -g -pg src/short.c -o short
	./short 200
	same "$(severity source-missing short gmon.out)$(severity source-changed short gmon.out)" ""
	mv src moved
	same "$(severity source-missing short gmon.out)" note
	touch -d '+1 hour' moved/*
	same "$(severity source-changed short gmon.out --source-path moved)" note
}

test_runs_at_different_rates_are_summed_each_at_its_own() {
	cat >in <<-END
		# run slow format=gmon rate_millihz=100000
		# run fast format=gmon rate_millihz=1000000
		100 - 0 cpu,ns,10000000 - slow - - f
		1000 - 0 cpu,ns,1000000 - fast - - g
	END
	same "$(rows percent,function in)" '50.00,g 50.00,f'
	same "$(severity bad-rate in)" note
	exits 0 profkit audit --format tsv in
	has out 'from 100 to 1000 Hz'
}

test_cpu_time_that_user_samples_lack_is_put_down_to_the_kernel() {
	cat >in <<-END
		# run r format=perf.data kernel_excluded=1
		1000 - 0 cpu-clock:u,ns,1000000 - r - - f
	END
	exits 1 profkit audit --cpu 4 --format tsv in
	has out 'spent in the kernel, which was not sampled'
}

test_rate_gives_seconds_to_what_a_filter_took_out() {
	printf 'kept 300\ndropped 100\n' | profkit filter --focus kept | profkit cat --rate 100 >out
	has out 'filtered_samples=100 filtered_weight=1000000000'
}

# births FORMAT EVENT THREADS WALL_SECONDS: 5 s of CPU, sampled every 5 ms.
births() {
	echo "# run r format=$1 cpu_ns=5000000000 wall_ns=${4}000000000 sampled_births=$3"
	echo "1000 5000000000 0 $2,ns running r - - f"
}

test_many_short_threads_are_a_bias_unless_waiting_dwarfs_them() {
	same "$(births perf.data cpu-clock 101 5 | severity short-runs)" warning
	same "$(births perf.data cpu-clock 99 5 | severity short-runs)" ''
	same "$(births recording wall 200 30 | severity short-runs)" ''
	births recording wall 200 5 | exits 1 profkit audit
	has out 'Totals can be trusted. Shares may mislead: the runs or threads are too short'
	has out 'up to 20% of'
	has out 'profkit record -F 2000 -- PROGRAM'
}

test_time_with_no_counted_caller_is_pointed_out() {
	cat >in <<-END
		# run r format=gmon
		0 0 1 cpu,ns - r - - - - - start;main
		0 0 1 cpu,ns - r - - - - - main;work
		200 - 0 cpu,ns,10000000 - r - - work
	END
	exits 0 profkit flat --total in
	lacks err 'no counted caller'
	echo '800 - 0 cpu,ns,10000000 - r - - memcpy' >>in
	exits 0 profkit flat --total in
	has err 'no counted caller'
	exits 0 profkit audit --format tsv in
	has out '80% of the time is in or under functions with no counted caller, such as memcpy'
}

test_advice_can_be_typed_as_it_stands() {
	cp "$REPORTS/reflowed.txt" ./-old.txt
	exits 1 profkit audit --wall 7.9 --cpu 7.5+400ms -- -old.txt
	has out 'profkit flat --rate 1000 ./-old.txt'
	exits 2 profkit audit --cpu 7.5+ ./-old.txt
	has err 'is not a time'
}
