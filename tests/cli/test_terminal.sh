# shellcheck shell=bash
# Answers at a terminal.

# shellcheck source=tests/cli/terminal_lib.sh
. "$ROOT/tests/cli/terminal_lib.sh"

many_functions() {
	{
		echo 'main;its_caller;hottest 5000'
		seq 200 | awk '{ printf "main;part%d;a_scope::with_a_very_long_name%0100d::step(int) %d\n", $1 % 20, $1, $1 }'
	} >in
}

test_each_table_fits_a_screen_of_any_size() {
	local size command
	many_functions
	open_terminal 100 30
	for size in '100 30' '60 14'; do
		in_tmux resize-window -x "${size% *}" -y "${size#* }"
		for command in flat 'flat --total' tree 'tree --inverted' 'tree --flame' graph; do
			fits "profkit $command in"
			[[ $command == graph && $size != '100 30' ]] || has out hottest
			[[ $command == *flame ]] || has out --all
		done
		fits 'profkit inspect in'
		fits 'profkit audit --fail-on never in'
		has out Verdict
	done
}

test_the_line_for_the_rest_makes_up_the_total() {
	many_functions
	open_terminal 100 30
	fits 'profkit flat -q in'
	between "$(awk '/^# and/ { n += $3; sum += $6 } !/^#/ { n++; sum += $3 } END { print n == 201 ? sum : "" }' out)" 99.8 100.2
}

test_all_goes_through_the_pager_and_a_limit_is_obeyed() {
	many_functions
	open_terminal 100 30
	shown "PAGER='tee paged' profkit flat -q --all in"
	same "$(grep -vc '^#' paged)" 201
	shown 'PAGER=no-such-pager profkit flat -q --all in'
	same "$(grep -vc '^#' out)" 201
	shown 'profkit flat -q -n 50 in'
	same "$(grep -vc '^#' out)" 50
	shown 'profkit flat -q in | cat'
	same "$(grep -c 'app\|  -  ' out)" 201
}

test_the_hottest_lines_of_a_long_function_are_kept() {
	local line
	{
		echo 'volatile int x; int main(void) {'
		seq -f 'x += %g; // and a comment that goes on and on, far past the edge of any screen of a hundred columns' 2 200
		echo '}'
	} >long.c
	for line in {2..200}; do
		echo "$((line == 150 ? 900 : 1)) - 0 cpu,ns,1000000 - - - - main app long.c:$line"
	done >in
	open_terminal 100 30
	fits 'profkit annotate in'
	has out 'x += 150;'
	has out 'x += 149;'
	lacks out 'x += 100;'
	has out 'on other lines'
}

test_colour_is_left_out_on_request() {
	many_functions
	open_terminal 100 30
	shown 'profkit flat in'
	in_tmux capture-pane -p -e >out
	has out $'\033[1m'
	shown 'NO_COLOR=1 profkit flat in'
	in_tmux capture-pane -p -e >out
	lacks out $'\033['
}

test_short_help_fits_a_small_screen() {
	local command count=0
	between "$(profkit -h | wc -l)" 15 24
	for command in $(profkit -h | awk 'NR > 1 && !NF { exit } NR > 1 { print $1 }'); do
		profkit "$command" -h >out
		has out "Usage: profkit $command"
		between "$(wc -l <out)" 8 24
		between "$(wc -L <out)" 40 100
		count=$((count + 1))
	done
	between $count 14 100
}

test_a_doubt_is_told_only_beside_an_answer_that_it_bears_on() {
	printf '%s\n' '500 - 0 cpu,ns,1000000 - - a:1 - [unknown] app - [unknown] - no-symbol' \
		'500 - 0 cpu,ns,1000000 - - a:1 - f app - f' >in
	open_terminal 100 30
	fits 'profkit flat in'
	has out unattributed
	fits 'profkit flat --by thread in'
	lacks out unattributed
}

test_a_comparison_folds_its_noise_and_ends_with_the_conclusion() {
	local run
	for run in 1 2 3; do
		seq -f "main;steady%g 10$run" 100 | tee new.$run >old.$run
		echo "main;grown 100$run" >>old.$run
		echo "main;grown 500$run" >>new.$run
	done
	open_terminal 100 30
	fits 'profkit diff --old old.* --new new.*'
	same "$(awk '!/^#|^profkit:|^  [a-z]/ { print $NF }' out)" grown
	has out 'and 100 more within noise'
	tail -n 2 out >end
	has end 'Result: the new side takes 35.7% more'
	has end 'grown rose from 1002 to 5002.'
}
