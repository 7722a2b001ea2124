# shellcheck shell=bash
# Several events side by side, and their ratio.

BOTH=(--event instructions --event cycles)

# count EVENT SAMPLES STACK [LINE] [UNWIND]: a row whose samples weigh 1000 each.
count() {
	echo "$2 ${2}000 0 $1,count - - - - ${3##*;} app ${4:--} $3 - - ${5:-whole}"
}

# parse runs 2 instructions a cycle and compress 0.5. Only cycles has stall.
counters() {
	{
		count instructions:u 2000 'main;parse'
		count cycles:u 1000 'main;parse'
		count instructions:u 2000 'main;pack;compress'
		count cycles:u 4000 'main;pack;compress'
		count cycles:u 5000 'main;pack;stall'
	} >in
}

test_a_row_has_each_event_and_their_ratio() {
	counters
	same "$(rows percent,percent:cycles,samples:cycles:u,ratio,function "${BOTH[@]}" in)" \
		'50.00,40.00,4000,0.500,compress 50.00,10.00,1000,2.000,parse 0.00,50.00,5000,0.000,stall'
	same "$(rows function --sort percent:cycles "${BOTH[@]}" in)" 'stall compress parse'
	same "$(cell total_ratio function=pack "${BOTH[@]}" in)" 0.222
	same "$(profkit flat -q --format tsv "${BOTH[@]}" in | head -1 | tr '\t' ' ')" \
		'percent:instructions percent:cycles ratio ratio_low ratio_high module function'
}

# For 2000 samples over 1000, 2 * exp(1.96 * sqrt(1/2000 + 1/1000)) is 2.158.
test_the_ratio_has_an_interval() {
	counters
	same "$(rows ratio_low,ratio_high,function "${BOTH[@]}" in | cut -d' ' -f2)" 1.854,2.158,parse
	same "$(rows ratio,ratio_low,ratio_high,function --event cycles --event instructions -n 1 in | cut -d, -f1,3,4)" -,-,stall
}

test_time_without_a_place_widens_the_ratio() {
	counters
	echo '1000 1000000 0 cycles:u,count - - - - [unknown] - - [unknown] - no-mapping' >>in
	between "$(cell ratio_low function=parse "${BOTH[@]}" in)" 0.9 1
}

test_a_tree_keeps_a_branch_that_only_the_second_event_has() {
	counters
	same "$(table tree total_samples,total_samples:cycles,total_ratio,name --min 45 "${BOTH[@]}" in | tr '\t' , | paste -sd ' ')" \
		'4000,10000,0.400,main 2000,9000,0.222,pack 2000,4000,0.500,compress 0,5000,0.000,stall 2000,1000,2.000,parse'
	same "$(table tree total_samples:cycles,name --min 60 "${BOTH[@]}" in | tr '\t' , | paste -sd ' ')" \
		'10000,main 9000,pack 9000,[other] 1000,[other]'
}

test_a_cut_stack_may_belong_to_any_branch() {
	{ count cycles 8000 'main;parse' && count cycles 2000 compress - cut; } >in
	same "$(table tree total_percent,total_low,total_high,name in | tr '\t' , | paste -sd ' ' | cut -d' ' -f2,3)" \
		'80.00,79.20,100.00,parse 20.00,0.00,20.80,compress'
}

test_lines_have_each_event() {
	printf '%s\n' 'load();' 'add();' >a.c
	{
		count instructions 100 parse a.c:1 && count cycles 400 parse a.c:1
		count instructions 300 parse a.c:2 && count cycles 100 parse a.c:2
	} >in
	same "$(table annotate number,ratio,of_function:cycles "${BOTH[@]}" in | tr '\t' , | paste -sd ' ')" '1,0.250,80.00 2,3.000,20.00'
}

test_inspect_divides_the_pairs_that_it_knows() {
	counters
	{ count branches:u 1000 main && count branch-misses:u 50 main && count cache-misses:k 5 main && count cache-references:u 9 main; } >>in
	profkit inspect in >out
	has out '0.40 (0.39 to 0.41) instructions per cycle'
	has out '2.00 (1.85 to 2.16)'
	has out '5.00% (3.77 to 6.64) of branches miss'
	lacks out 'of cache-references miss'
}

test_a_stream_keeps_the_events_that_are_named() {
	counters
	count branches 7 main >>in
	profkit cat "${BOTH[@]}" in >kept
	same "$(rows measures,event kept)" 'count,cycles:u count,instructions:u'
}

test_what_needs_other_events_says_so() {
	counters
	exits 2 profkit flat --columns ratio in
	has err 'needs two events'
	exits 2 profkit flat --columns percent:branches "${BOTH[@]}" in
	has err 'needs --event branches'
	exits 2 profkit flat --event cycles --event cycles:u in
	has err 'named twice'
	exits 2 profkit graph "${BOTH[@]}" in
	has err 'side by side'
}
