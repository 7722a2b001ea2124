# shellcheck shell=bash
# profkit browse, driven through a real terminal.

# shellcheck source=tests/cli/terminal_lib.sh
. "$ROOT/tests/cli/terminal_lib.sh"

# row SAMPLES STATE THREAD MODULE LINE STACK
row() {
	echo "$1 ${1}000000 0 wall,ns $2 r $3 - ${6##*;} $4 app.c:$5 $6"
}

open_browser() {
	seq -f 'source of line %g' 50 >app.c
	{
		row 600 running app:1 app 20 'main;its_caller;hottest'
		row 300 blocked helper:2 app 30 'main;other_caller;napping'
		for step in {1..60}; do
			row 1 running app:1 app 40 "main;step_$step"
		done
	} >in
	open_terminal 100 30
	start "${1:-profkit browse in}"
	see hottest
}

# after TITLE KEY...: the keys lead to the view of that command.
after() {
	press "${@:2}"
	see "profkit $1"
	while grep -qF Working... screen; do see "profkit $1"; done
}

leave_with() {
	press q
	see 'ended with 0'
	same "$(grep -B1 '^ended with' screen | head -n 1)" "$1"
}

terminal_is_as_before() {
	same "$(in_tmux display -p '#{alternate_on} #{cursor_flag}')" '0 1'
	stty -a -F "$(in_tmux display -p '#{pane_tty}')" >modes
	has modes ' icanon'
	has modes ' echo '
}

test_keys_lead_from_the_table_to_callers_and_source_and_back() {
	open_browser
	see Verdict:
	after "graph --function '^hottest\$' in" Enter
	has screen its_caller
	after 'annotate --function' a
	has screen 'source of line 20'
	after "graph --function '^hottest\$' in" Escape
	after "graph --function '^its_caller\$' in" Up Enter
	has screen main
	press '?'
	see search
	leave_with "profkit graph --function '^its_caller\$' in"
}

test_each_view_has_the_rows_of_the_command_that_it_names() {
	local view
	open_browser
	for view in 't tree' 'r tree --inverted' 'F tree --flame' 'l flat' 's flat --total' 'v audit'; do
		after "${view#* } in" "${view%% *}"
		# shellcheck disable=SC2086 # several words
		profkit ${view#* } -q in >piped || true
		[[ $view != F* ]] || has screen '|hottest_'
		[[ $view == [Fs]* ]] || has screen "$(grep -m 1 'hottest\|^[nosw]' piped | cut -c 1-30)"
	done
}

test_choices_add_up_and_each_can_be_undone() {
	open_browser
	after "flat --ignore '^hottest\$' in" i
	lacks screen ' hottest'
	after "flat --ignore '^hottest\$' --hide '^napping\$' in" h
	has screen other_caller
	after "tree --ignore '^hottest\$' in" t u
	has screen napping
	after 'tree in' u
	after 'flat --by state in' S
	after 'tree --state blocked in' Down Enter
	lacks screen hottest
	after 'flat --by thread --state blocked in' T
	after "tree --state blocked --thread '^helper:2\$' --mine in" Enter m
	after 'tree in' BSpace BSpace BSpace
	after "tree --focus '^its_caller\$' in" / i t s _ Enter f
	leave_with "profkit tree --focus '^its_caller\$' in"
}

test_search_and_keys_reach_rows_below_the_screen() {
	open_browser
	lacks screen step_59
	press / S T E P _ 5 9 Enter
	see step_59
	has screen '# samples'
	after "graph --function '^step_59\$' in" Enter
	after "graph --function '^step_9\$' in" BSpace End Enter
	press / z z Enter
	see 'Not found'
}

test_a_profile_may_come_through_a_pipe_with_options() {
	open_browser 'cat in | profkit browse --state running --source-path .'
	after 'annotate --function' a
	has screen 'source of line 20'
	after 'flat --source-path . -' l u
	has screen napping
}

test_it_follows_the_terminal_down_to_any_size() {
	local size
	open_browser
	for size in '40 10' '5 2' '1 1'; do
		in_tmux resize-window -x "${size% *}" -y "${size#* }"
		press F Down t End l
	done
	in_tmux resize-window -x 120 -y 50
	see step_40
	leave_with 'profkit flat in'
}

test_the_terminal_is_given_back_however_it_ends() {
	open_browser
	OUTLASTS_COMMAND=1
	press C-z
	see Stopped
	press -l 'cat >/dev/null; fg; echo gone with $?'
	press Enter
	until stty -a -F "$(in_tmux display -p '#{pane_tty}')" | grep -q ' icanon'; do sleep 0.05; done
	terminal_is_as_before
	press C-d
	see hottest
	after 'tree in' t
	press q
	see 'gone with 0'
	# The shell's own line editor would hide what the browser left.
	start "sh -c 'trap : QUIT; ulimit -c 0; profkit browse in; echo quit with \$?; read line'"
	see hottest
	press "C-\\"
	see 'quit with 131'
	terminal_is_as_before
}

test_names_stay_text() {
	# shellcheck disable=SC2016 # a name
	printf '%s 0 cpu,ns - - - - - app - main;%s\n' '9 9' '%1b]0%3bowned%07%1b[2J$(touch%20x)%27'"$(printf 'w%.0s' {1..300})" \
		'5 5' '%ff%fe中文%e2%80%ae' '1 1' hottest >odd
	open_browser 'profkit browse odd'
	has screen '\xff\xfe中文'
	after 'graph --function' Enter
	has screen main
	after 'graph --function' BSpace Down Enter
	see '=       \xff\xfe中文'
	in_tmux display -p '#{pane_title}' >title
	lacks title owned
	press q
	see 'ended with 0'
	eval "$(grep -B1 '^ended with' screen | head -n 1)" >out
	has out main
}

test_a_dumb_terminal_or_a_pipe_gets_the_table() {
	open_browser 'TERM=dumb profkit browse in'
	see 'ended with 0'
	exits 0 profkit browse in
	same "$(cat out)" "$(profkit flat -q in)"
	start 'TERM=unheard-of profkit browse in'
	see 'q leave'
}
