# shellcheck shell=bash
# What the intervals allow for besides sampling error. With a million samples
# that error is under 0.1 points.

# stack SAMPLES FRAMES UNWIND [THREAD [REASON]]: a row of the sample format.
stack() {
	local leaf=${2##*;}
	printf '%s\t-\t0\tcpu,ns,1000\t-\tr\t%s\t-\t%s\tapp\t-\t%s\t-\t%s\t%s\n' \
		"$1" "${4:--}" "$leaf" "$2" "${5:--}" "$3"
}

# bounds LOW HIGH KEY=VALUE ARGUMENT...: the two columns, to whole points.
bounds() {
	printf '%.0f %.0f' "$(cell "$1" "${@:3}")" "$(cell "$2" "${@:3}")"
}

totals() {
	bounds total_low total_high "$@"
}

test_a_cut_stack_may_lack_any_caller_that_it_does_not_show() {
	{
		stack 600000 'main;load' whole
		stack 280000 'main;solve;step' whole
		stack 120000 'solve;step' cut:stack-copy
	} >in
	same "$(totals function=main in)" '88 100'
	same "$(totals function=load in)" '60 72'
	same "$(totals function=solve in)" '40 40'
	same "$(bounds low high function=load in)" '60 60'
}

test_a_cut_stack_widens_only_its_own_threads_rows() {
	{
		stack 500000 'main;load' whole a:1
		stack 300000 'start_thread;solve' whole b:2
		stack 200000 'step' cut:no-cfi b:2
	} >in
	same "$(totals function=main --by thread,function in)" '50 50'
	same "$(totals function=solve --by thread,function in)" '30 50'
	same "$(totals thread=b:2 --by thread in)" '50 50'
}

test_time_without_a_place_could_be_any_functions() {
	{
		stack 700000 'main;load' whole
		stack 300000 '[unknown]' - - no-stack
	} >in
	same "$(bounds low high function=load in)" '70 100'
	same "$(totals function=main in)" '70 100'
	same "$(bounds low high function=main --total in)" '0 30'
	same "$(bounds low high 'function=[unknown]' in)" '30 30'
}

test_lost_and_unsampled_time_widens_every_share() {
	{
		stack 500000 'main;load' whole
		stack 500000 'main;solve' whole
	} >rows
	{ echo '# run r format=perf.data lost=250000' && cat rows; } >lost
	same "$(bounds low high function=load rows)" '50 50'
	same "$(bounds low high function=load lost)" '40 60'
	same "$(totals function=main lost)" '80 100'
	same "$(bounds low high function=load --cpu 2 rows)" '25 75'
}

test_an_estimated_total_has_none_or_all_of_a_shared_callee() {
	cat >in <<-END
		# run r format=gmon
		0 0 1 cpu,ns - r - - cheap - - main;cheap
		0 0 1 cpu,ns - r - - costly - - main;costly
		0 0 1 cpu,ns - r - - own - - costly;own
		0 0 9 cpu,ns - r - - work - - cheap;work
		0 0 1 cpu,ns - r - - work - - costly;work
		800000 - 0 cpu,ns,1000 - r - - work
		200000 - 0 cpu,ns,1000 - r - - own
	END
	same "$(cell total_percent function=cheap in)" 72
	same "$(totals function=cheap in)" '0 80'
	same "$(totals function=costly in)" '20 100'
	same "$(totals function=work in)" '80 80'
}
