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
	echo '# run shop format=recording samples=1840 lost=60'
	spend helper:12 running 0 900 'render;memcpy@libc.so.6' unwind=cut:stack-copy samples=30
	spend helper:12 running 900 700 'main;merged' twin=other samples=170
	spend helper:12 running 1600 600 'main;serve;[unknown]@-' reason=no-mapping
	spend helper:12 blocked 2200 1000 '[unknown]@-' reason=no-stack unwind=-
	spend helper:12 runnable 3200 800 '[unknown]@-' reason=no-stack unwind=-
	spend copier:13 running 0 1100 '[kernel]@[kernel]' unwind=-
	spend copier:13 running 1100 400 'start_thread@libc.so.6;[kernel]@[kernel]'
	spend copier:13 running 1500 500 'memcpy@libc.so.6' unwind=cut:stack-copy
}

# So long that the page's steps are coarser than the waits' own, and cut them.
long_run() {
	local thread start length states=(running runnable blocked)
	RANDOM=28
	for thread in 10 11 12; do
		for ((start = 0; start < 90000; start += length)); do
			length=$((100 + RANDOM % 200 * 100))
			spend "worker:$thread" "${states[RANDOM % 3]}" "$start" "$length" "main;task$((RANDOM % 4))" samples=$((1 + RANDOM % 40))
		done
	done
}

# named NAME ARGUMENT...: makes NAME.html, for the check `figures`.
named() {
	printf '%s\n' "${@:2}" >"$1.inputs"
	profkit export -q --to html "${@:2}" -o "$1.html"
}

# First one thread holds the lock, and then another.
two_holders() {
	local wait=,wait_kind=lock,waits_on=cache_lock
	spend early:11 running 0 2000 'main;rebuild'
	spend late:12 running 2000 1000 'main;compact'
	spend worker:10 blocked 0 2000 'main;serve' syscall=futex labels=$wait,holder=early:11,holder_function=rebuild
	spend worker:10 blocked 2000 1000 'main;serve' syscall=futex labels=$wait,holder=late:12,holder_function=compact
}

a_build() {
	spend make:30 running 0 200 main process=make:30 labels=,command=make%20all
	spend make:30 blocked 200 2000 'main;wait4@libc.so.6' process=make:30 labels=,command=make%20all,wait_kind=child,holder=gcc:31
	spend gcc:31 running 200 100 main process=gcc:31 labels=,command=gcc%20-c%20src/parse.c,parent=make:30
	spend cc1:32 running 300 1900 main process=cc1:32 labels=,command=/lib/cc1%20-quiet%20src/parse.c,parent=gcc:31
	spend sleep:33 blocked 200 500 main process=sleep:33 labels=,command=sleep%201,parent=make:30
	spend sleep:34 blocked 700 500 main process=sleep:34 labels=,command=sleep%201,parent=make:30
}

# counted EVENT FUNCTION SAMPLES THREAD START_MS: text of `perf script`.
counted() {
	awk -v event="$1" -v name="$2" -v count="$3" -v tid="$4" -v ms="$5" 'BEGIN {
		for (i = 0; i < count; i++)
			printf "mill 7/%d %.6f: 1000 %s:\n\t1200 %s (/opt/mill)\n\t1100 main (/opt/mill)\n\n", tid, 5 + (ms + i) / 1000, event, name
	}'
}

test_the_figures_of_made_profiles_are_those_of_the_command_line() {
	{ shop && doubts; } >in
	named shop in
	# A recording has slivers of time that no sample fell in, and waits with one.
	{
		spend main:10 running 0 900 'main;work'
		spend main:10 blocked 913 187 'main;nap' samples=1
		spend main:10 blocked 1100 9 'main;doze' samples=0
		spend main:10 blocked 1109 191 'main;doze' samples=3
		spend main:10 blocked 1300 700 'main;rest' samples=20
	} >slivers
	named slivers slivers
	two_holders >holders
	named holders holders
	a_build >build
	named build build
	{ counted cycles fast 100 7 0 && counted instructions fast 300 7 0 && counted cycles slow 400 8 100; } >script
	{ counted instructions slow 290 8 100 && counted instructions rare 10 8 400; } >>script
	named events --event instructions --event cycles script
	{ counted cpu-clock fast 100 7 0 && counted cpu-clock slow 300 8 50; } | sed 's/ 1000 / 1000000 /' >clock
	named unsampled --cpu 0.8 clock
	named report "$DATA/gprof-text/cycle.txt" --cpu 20
	named folded "$DATA/stack-text/recursion-no-newline.folded"
	{ cat "$DATA/samples/timed.samples" && sed '/^#/d; s/shop:10/other:11/; s|/1000000:90/|/1500000:90/|' "$DATA/samples/timed.samples"; } >timed
	named timed timed
	named frozen "$DATA/frozen/version-3.samples"
	long_run >long
	named long long
	in_chromium figures ./*.html
}

test_the_figures_of_other_tools_profiles_are_those_of_the_command_line() {
	local file
	for file in "$DATA"/other-profiles/mill.*; do
		named "${file##*.}" "$file"
	done
	shop | profkit export -q --to pprof -o shop.pb.gz
	named pprof shop.pb.gz
	in_chromium figures ./*.html
}

test_the_figures_are_those_of_the_command_line_in_firefox() {
	{ shop && doubts; } >in
	named shop in
	in_firefox figures shop.html
}

test_the_figures_of_real_programs_are_those_of_the_command_line() {
	cat >hot.c <<-END
		static volatile long sum;
		static inline void spin(long n)
		{
			while (n--) sum += n;
		}
		__attribute__((noinline)) void parse(void) { spin(150000000); }
		__attribute__((noinline)) void draw(void) { spin(3000000); }
		int main(void) { for (int i = 0; i < 3; i++) { parse(); draw(); } return 0; }
	END
	gcc -O2 -g -pg hot.c -o hot
	./hot
	mv gmon.out first.out
	named gmon hot first.out
	grep -A1 'Scripts are off' gmon.html | head -1 >plain
	has plain '%  parse'
	build elapsed -O2 -g
	profkit record -q -- sh -c './hot & ./elapsed 4; wait' 2>truth
	named recording profkit.samples
	named inlined --inline profkit.samples
	build slow_calls -O2 -g -pthread -finstrument-functions
	profkit record -q --calls='lookup|handle' -o calls.samples -- ./slow_calls 1000 2>truth
	named calls calls.samples
	in_chromium hottest_of_a_gmon=gmon.html,live_figures ./*.html
}

test_a_perf_data_is_headed_by_its_program_and_has_the_figures_of_the_command_line() {
	need perf
	perf record -q -N -e cpu-clock:u -o probe true 2>/dev/null || skip 'perf may not record here'
	build threads -O2 -g -pthread
	perf record -q -N -g -e cpu-clock:u -- ./threads cpu >/dev/null
	named perf perf.data
	has perf.html '<h1>threads (perf.data) '
	in_chromium figures perf.html
}

test_the_figures_of_a_gperftools_run_are_those_of_the_command_line() {
	build rebuilt -O1 -Wl,--no-as-needed -lprofiler 2>/dev/null || skip 'libprofiler is not installed'
	CPUPROFILE=cpu.prof ./rebuilt 2>log
	named gperftools cpu.prof
	in_chromium figures gperftools.html
}

test_sentences_follow_the_choice_and_the_pointer() {
	two_holders >in
	page in
	in_chromium later_holder,pointing,typing_a_span out.html
}

test_what_the_reader_works_with_stays_in_sight() {
	shop >in
	page in
	in_chromium controls_stay_put,next_panel_on_a_phone,focus_in_sight out.html
}

test_the_page_shows_processes_inferred_frames_and_ratios() {
	a_build >build
	named build build
	{ counted cycles fast 100 7 0 && counted instructions fast 300 7 0; } >script
	{ counted cycles slow 400 8 100 && counted instructions slow 300 8 100; } >>script
	named pair --event instructions --event cycles script
	named usual script
	{
		spend main:10 running 0 600 'main;relay;target' | sed 's/;0,,,shop;0,,,shop /;0,,,,,,,,,put-back;0,,,,,,,,,- /'
		spend main:10 running 600 400 'main;other;relay'
	} >jumps
	named tail jumps
	in_chromium processes=build.html,ratio_of_a_pair=pair.html,ratio_of_a_pair=usual.html,inferred_frames=tail.html
	exits 2 profkit export --to svg --event cycles --event instructions script
	has err 'are for html'
}

# repetitions SIDE SEED MS: eight runs, in which rebuild spends MS below index.
repetitions() {
	local run
	mkdir "$1"
	RANDOM=$2
	for run in {1..8}; do
		{
			spend main:10 running 0 $(($3 * 7 / 10 + RANDOM % 30)) 'main;rebuild;index;memcmp@libc.so.6'
			spend main:10 running 0 $(($3 * 3 / 10 + RANDOM % 30)) 'main;rebuild;index;std::_Rb_tree_increment@libstdc++.so.6'
			spend main:10 running 0 $((500 + RANDOM % 30)) 'main;lookup;index'
			spend main:10 running 0 $((3000 + RANDOM % 90)) 'main;render'
		} >"$1/$run"
	done
}

test_a_comparison_leads_to_the_function_that_grew_and_says_what_it_could_have_missed() {
	repetitions old 1 1000
	repetitions new 2 2000
	repetitions again 3 1000
	printf '%s\n' --old old/* --new new/* >doubled.inputs
	profkit diff -q --to html --old old/* --new new/* -o doubled.html
	profkit diff -q --to html --old old/* --new again/* -o same.html
	printf '%s\n' 'main;rebuild;index 4000' 'main;lookup;index 1000' >before
	printf '%s\n' 'main;rebuild;index 1000' 'main;lookup;index 4000' >after
	profkit diff -q --to html before after -o moved.html
	in_chromium own_code_first,callers_that_grew,one_figure_with_its_interval,changes,what_was_missed=same.html,only_paths_changed=moved.html doubled.html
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
	in_chromium sentences,sentences_without_scripts,bar_follows_the_table,details,contrast,narrow_window out.html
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
	sed 's/16.46 79.00 13.00 2 6.50 6.50 parse_mesh/10.13 74.00 8.00 2 4.00 4.00 parse_mesh 3.80 77.00 3.00 mprotect 2.53 79.00 2.00 socket/' \
		"$DATA/gprof-text/reflowed.txt" >report.txt
	page --wall 7.4 "$PWD/report.txt"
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
