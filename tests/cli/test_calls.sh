# shellcheck shell=bash
# The figures of counted and timed calls, in a stored profile.

TIMED=$DATA/samples/timed.samples
SINGLE=calls,call_min,call_median,call_p99,call_max,slowest_at,longest_wait

# figures ARGUMENT...: those of lookup.
figures() {
	table flat "$SINGLE,function" "$@" | awk '$NF == "lookup" { NF--; print }'
}

# counts OPTION...: of the functions whose calls are known.
counts() {
	table flat function,calls "$TIMED" "$@" | awk '$2 != "-" { print $1 "=" $2 }' | sort | paste -sd ' '
}

test_single_figures_survive_every_form() {
	local wanted='100 0.000900 0.00100 0.00200 0.121 0.250 0.120'
	same "$(figures "$TIMED")" "$wanted"
	same "$(profkit cat "$TIMED" | sort | figures)" "$wanted"
	same "$(profkit cat --packed --time-step 1s "$TIMED" | figures)" "$wanted"
}

test_merged_runs_share_their_quantiles_and_keep_the_extremes() {
	sed 's|lengths=[^ ]*|lengths=5000000/500000000/1500000000/5000000:99/500000000:1|; s/ 120000000$/ 90000000/' "$TIMED" >other
	same "$(profkit cat "$TIMED" other | figures)" '200 0.000900 0.00500 0.00500 0.500 1.500 0.120'
}

test_a_label_that_makes_no_sense_leaves_the_count() {
	sed 's|/2000000:9|/x:9|' "$TIMED" >broken
	same "$(figures broken)" '100 - - - - - 0.120'
}

test_callers_have_their_callees_longest_wait_only_as_a_total() {
	same "$(cell longest_wait function=handle "$TIMED" --total)" 0.12
	same "$(cell longest_wait function=handle "$TIMED")" 0
}

test_a_part_of_a_wait_tells_its_whole_length_and_no_counts() {
	same "$(figures "$TIMED" --from 0.1 --until 0.2)" '- - - - - - 0.120'
	same "$(counts --state running)" ''
	same "$(counts --state blocked)" ''
	same "$(counts --syscall poll)" ''
}

# trim is called both under parse and elsewhere, so skip's calls could be either.
test_focus_and_ignore_divide_the_counts_that_they_can() {
	same "$(counts --thread shop)" 'handle=100 lookup=100 main=1 note=5 parse=7 skip=9 trim=320'
	same "$(counts --focus handle)" 'handle=100 lookup=100 trim=300'
	same "$(counts --focus parse)" 'note=5 parse=7 trim=20'
	same "$(counts --ignore handle)" 'main=1 note=5 parse=7 trim=20'
	same "$(counts --focus trim)" 'skip=9 trim=320'
}

test_diff_tells_a_change_in_calls_from_one_run_a_side() {
	sed 's/^0 0 300 /0 0 310 /; s|/121000000/|/240000000/|' "$TIMED" >new
	same "$(table diff calls_growth,function "$TIMED" new | grep trim)" '3.13	trim'
	same "$(table diff old_call_max,new_call_max,new_longest_wait,function "$TIMED" new | grep lookup)" '0.121	0.240	0.120	lookup'
	exits 0 profkit diff "$TIMED" new
	has out 'trim in shop is called 3.1% more often'
	has out calls_growth
}

test_gprof_has_the_counts_and_the_measured_times() {
	exits 0 profkit gprof -b "$TIMED"
	grep -qE '^ +0\.300? +0\.000? +100/100 +handle' out || die "$(cat out)"
	grep -qE ' 300/320 +lookup' out
	lacks out 'No calls were counted'
}
