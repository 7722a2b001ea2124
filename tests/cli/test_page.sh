# shellcheck shell=bash
# The page, in a browser: see page_checks.js and figure_checks.js in tests/browser.

WAITING=$DATA/samples/waiting.samples

page() {
	profkit export -q --to html "$@" -o out.html
}

# spend THREAD STATE START_MS LENGTH_MS STACK [NAME=VALUE...]: a row of the
# sample format, with a sample every 10 ms. A frame is FUNCTION[@MODULE].
spend() {
	local thread=$1 state=$2 start=$3 length=$4 frame module stack='' frames=''
	local process=shop:10 samples=$(($4 / 10)) reason=- unwind=whole syscall=- labels='' twin=''
	[ $# = 5 ] || local "${@:6}"
	for frame in ${5//;/ }; do
		module=shop
		[[ $frame != *@* ]] || module=${frame#*@}
		stack+=";${frame%@*}" frames+=";0,,,$module"
	done
	echo "$samples ${length}000000 0 wall,ns $state shop $thread $((start * 1000000)) ${stack##*;} $module -" \
		"${stack#;} - $reason $unwind $syscall ${frames#;}${twin:+,,,,$twin} process=$process$labels ${length}000000"
}

# Two processes for four seconds. For the first two, worker waits for rebuilder.
shop() {
	local futex=__futex_abstimed_wait_common@libc.so.6
	spend worker:10 blocked 0 2000 "main;serve;update_cache;$futex" syscall=futex \
		labels=,wait_kind=lock,waits_on=cache_lock,holder=rebuilder:11,holder_function=rebuild_cache
	spend worker:10 running 2000 1300 'main;serve;render;render;memcpy@libc.so.6'
	spend worker:10 running 3300 700 'main;serve;render'
	spend rebuilder:11 running 0 2000 'start_thread@libc.so.6;rebuild_cache'
	spend rebuilder:11 runnable 2000 300 'start_thread@libc.so.6;compact'
	spend rebuilder:11 running 2300 500 'start_thread@libc.so.6;compact;copy_page@[kernel]'
	spend rebuilder:11 blocked 2800 1200 "start_thread@libc.so.6;$futex" syscall=futex
	spend mailer:20 running 0 1500 'main;send_mail' process=mailer:20
	spend mailer:20 blocked 1500 2500 'main;send_mail;write@libc.so.6' process=mailer:20 syscall=write
}

# Rows of every kind that widens an interval, and samples of uneven weight.
doubts() {
	echo '# run shop format=recording samples=1640 lost=60'
	spend helper:12 running 0 900 'render;memcpy@libc.so.6' unwind=cut:stack-copy samples=30
	spend helper:12 running 900 700 'main;merged' twin=other samples=170
	spend helper:12 running 1600 600 'main;serve;[unknown]@-' reason=no-mapping
	spend helper:12 blocked 2200 1000 '[unknown]@-' reason=no-stack unwind=-
	spend helper:12 runnable 3200 800 '[unknown]@-' reason=no-stack unwind=-
}

# agrees BROWSER INPUT...: for each line of standard input, which is an address
# and the options that mean the same.
agrees() {
	cat >choices
	echo "${@:2}" >inputs
	page "${@:2}"
	"in_$1" figures out.html
}

agrees_on_the_shop() {
	{ shop && doubts; } >in
	agrees "$1" in <<-END
		#
		#code=own --mine
		#state=running --state running
		#state=waiting&code=own --state runnable,blocked --mine
		#threads=0 --thread worker
		#threads=0.1&state=running --thread worker|helper --state running
		#from=1.2&until=2.5 --from 1.2 --until 2.5
		#from=0.3&threads=1&code=own --from 0.3 --thread helper --mine
	END
}

test_the_figures_are_those_of_the_command_line() {
	agrees_on_the_shop chromium
}

test_the_figures_are_those_of_the_command_line_in_firefox() {
	agrees_on_the_shop firefox
}

# A recording has slivers of time that no sample fell in, and waits with one.
test_the_intervals_of_waits_with_few_samples_are_those_of_the_command_line() {
	{
		spend main:10 running 0 900 'main;work'
		spend main:10 blocked 913 187 'main;nap' samples=1
		spend main:10 blocked 1100 9 'main;doze' samples=0
		spend main:10 blocked 1109 191 'main;doze' samples=3
		spend main:10 blocked 1300 700 'main;rest' samples=20
	} >in
	agrees chromium in <<-END
		#
		#state=waiting --state runnable,blocked
		#from=0.5&until=1.5 --from 0.5 --until 1.5
	END
}

test_the_figures_of_a_real_recording_are_those_of_the_command_line() {
	build elapsed -O2 -g
	profkit record -q -- ./elapsed 4 2>truth
	agrees chromium profkit.samples <<-END
		#
		#code=own --mine
		#state=waiting --state runnable,blocked
		#from=0.2&until=0.9 --from 0.2 --until 0.9
	END
}

test_the_figures_of_counted_calls_are_those_of_the_command_line() {
	cp "$DATA/gprof-text/cycle.txt" in
	agrees chromium in --cpu 20 <<<'#'
}

test_inlined_code_counts_for_the_function_that_flat_names() {
	cat >hot.c <<-END
		static volatile long sum;
		static inline void spin(long n) { while (n--) sum += n; }
		__attribute__((noinline)) void parse(void) { spin(250000000); }
		__attribute__((noinline)) void draw(void) { spin(15000000); }
		int main(void) { for (int i = 0; i < 3; i++) { parse(); draw(); } return 0; }
	END
	gcc -O2 -g -pg hot.c -o hot
	./hot
	same "$(rows function -n 1 hot gmon.out)" parse
	agrees chromium hot gmon.out <<<'#'
	grep -A1 'Scripts are off' out.html | head -1 >first
	has first '%  parse'
	profkit record -q -- ./hot
	agrees chromium profkit.samples <<<$'#\n#code=own --mine'
	agrees chromium profkit.samples --inline <<<'#'
}

test_threads_state_code_and_time_can_be_chosen() {
	shop >in
	page in
	in_chromium choose_threads,choose_state_and_code,choose_a_span out.html
}

test_the_choice_lives_in_the_address() {
	shop >in
	page in
	in_chromium back_and_links out.html
}

test_the_first_screen_says_what_ran_and_what_waited() {
	shop >in
	page in
	in_chromium sentences,details,contrast,narrow_window out.html
}

test_the_page_works_in_firefox() {
	shop >in
	page in
	in_firefox sentences,details,choose_threads,choose_state_and_code,choose_a_span,back_and_links out.html
}

test_the_table_sorts_filters_and_draws_intervals() {
	printf '%s\n' 'main;load;parse 600' 'main;load;[kernel] 100' 'main;draw;parse 200' 'main;draw 100' >in
	page in
	in_chromium table out.html
}

test_long_names_stay_distinct_and_a_cut_is_marked() {
	local common kind count=900
	common=$(printf 'std::pair<long, std::allocator<char> >, %.0s' {1..14})
	for kind in Apple Pear Plum; do
		echo "main;void store::Shelf<$common$kind>::insert(int) $((count -= 100))"
		echo "main;void store::Shelf<$common$kind>::insert(long) $((count -= 100))"
	done >in
	page in
	in_chromium long_names,narrow_window out.html
}

test_a_narrow_table_keeps_its_waiting_column() {
	page "$WAITING"
	in_chromium narrow_waiting out.html
}

test_counted_calls_are_shown_as_callers_and_callees() {
	page "$DATA/gprof-text/cycle.txt"
	in_chromium counted_calls out.html
}

test_single_calls_and_waits_are_shown_beside_stacks() {
	page "$DATA/samples/timed.samples"
	in_chromium single_calls out.html
}

test_the_bar_accounts_for_the_whole_run() {
	# The report holds 13.35 s.
	page "$DATA/gprof-text/cycle.txt" --cpu 26.7 --wall 53.4
	has out.html 'class="verdict warning"'
	in_chromium whole_run out.html
}

test_one_threads_page_names_it_and_shows_its_own_waiting() {
	page --thread loader "$WAITING"
	mv out.html direct.html
	profkit filter --thread loader "$WAITING" | page
	in_chromium one_thread direct.html out.html
}

test_an_inflated_report_is_corrected_without_the_senders_folders() {
	cp "$DATA/gprof-text/reflowed.txt" report.txt
	page --wall 7.9 "$PWD/report.txt"
	lacks out.html "$PWD"
	in_chromium inflated out.html
}

test_a_function_shows_its_source_as_text_or_says_why_not() {
	mkdir src
	cp "$DATA"/workloads/{rebuilt.c,burn.h} src
	sed -i 's|x = x \* 5 + 1;|& /* <img src=x> */|' src/burn.h
	gcc -w -O1 -g -pg src/rebuilt.c -o rebuilt
	./rebuilt
	mv src moved
	page rebuilt gmon.out
	in_chromium no_source out.html
	page rebuilt gmon.out --source-path moved
	in_chromium source out.html
}

test_a_caller_lost_to_a_tail_call_is_named() {
	[ "$(uname -m)" = x86_64 ] || skip 'gcc makes this tail call with -pg on x86'
	build callers -O2 -g -pg
	./callers >/dev/null
	page callers gmon.out
	in_chromium tail_call out.html
}
