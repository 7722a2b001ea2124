# shellcheck shell=bash
# profkit tree, graph --function and --collapse-recursion.

stacks() {
	printf '_start;__libc_start_main;%s\n' 'main;load;parse 600' 'main;load;read_all 100' \
		'main;draw;parse 200' 'main;draw 95' 'main;greet 5' >in
}

# branches ARGUMENT...: the tree on one line, as "depth,total_samples,name".
branches() {
	table tree depth,total_samples,name "$@" | tr '\t' , | paste -sd ' '
}

test_tree_goes_from_main_with_the_heaviest_branch_first() {
	stacks
	same "$(branches in)" '0,1000,main 1,700,load 2,600,parse 2,100,read_all 1,295,draw 2,200,parse 1,5,greet'
	same "$(branches --inverted --min 9 in)" \
		'0,800,parse 1,600,load 2,600,main 1,200,draw 2,200,main 0,100,read_all 1,100,load 2,100,main 0,95,draw 1,95,main 0,5,[other]'
}

test_small_branches_are_gathered_and_roots_are_picked() {
	stacks
	same "$(branches --min 25 in)" '0,1000,main 1,700,load 2,600,parse 2,100,[other] 1,295,draw 2,200,[other] 1,5,[other]'
	same "$(branches --function '^(draw|greet)$' in)" '0,295,draw 1,200,parse 0,5,greet'
	same "$(branches --function '^_start$' --min 90 in | cut -d' ' -f1,2)" '0,1000,_start 1,1000,main'
	exits 2 profkit tree --min many in
	has err 'a percentage from 0 to 100'
}

test_startup_frames_are_left_out_unless_they_were_sampled() {
	printf '%s\n' 'clone3;start_thread;work 7' '[unknown];__libc_start_main;main 5' '_start;__libc_start_call_main 2' >in
	same "$(branches in)" '0,7,work 0,5,main 0,2,__libc_start_call_main'
}

test_a_start_that_holds_the_threads_function_stays() {
	printf 'start_thread;std::thread::_State_impl<F>::_M_run();%s\n' 'std::sort 7' 'work 5' >in
	same "$(branches in)" '0,12,std::thread::_State_impl::_M_run 1,7,std::sort 1,5,work'
}

test_a_screen_of_totals_does_not_open_with_startup_frames() {
	need script
	stacks
	script -qec 'profkit flat -q --total in' /dev/null >out </dev/null
	same "$(awk '!/^#/ { print $NF; exit }' out | tr -d '\r')" main
	has out 'and 2 rows of start-up code'
	same "$(cell total_samples function=_start in)" 1000
}

test_a_large_tree_fits_a_screen_and_says_so() {
	seq 500 | awk '{ print "main;part" $1 % 20 ";step" $1, $1 }' >in
	exits 0 profkit tree in
	between "$(wc -l <out)" 30 60
	has out 'are left out'
	same "$(table tree name in | wc -l)" 521
}

test_a_deep_tree_of_own_code_still_reaches_its_hot_functions() {
	local path
	path="main;$(seq -f 'layer%g' -s ';' 40)"
	printf '%s\n' "$path;parse 600" "$path;draw 400" >in
	exits 0 profkit tree in
	has out '[+39] layer40'
	same "$(awk '$NF == "parse" { print $(NF - 1) }' out)" 60.00
}

test_marks_and_indents_outlast_the_shortening_of_names() {
	need script
	local scope=std::a_rather_long_scope::and_another_of_them
	{
		echo "main;std::sort<int>(int*);std::step(int);$scope::partition<int>(int*) 900"
		seq -f 'main;small%g 1' 40
	} >in
	script -qec 'stty cols 84; profkit tree -q -n 3 in' /dev/null </dev/null | tr -d '\r' >out
	same "$(sed -n '4,5s/^.\{41\}//p' out | paste -sd '|')" '  std::sort|    [+1] …::and_another_of_them::partition'
}

test_a_tree_of_counted_calls_is_marked_as_an_estimate() {
	printf '%s\n' '80 - 0 cpu,ns,1000000 - - - - leaf' '0 0 1 cpu,ns - - - - - - - main;a' '0 0 1 cpu,ns - - - - - - - main;b' \
		'0 0 3 cpu,ns - - - - - - - a;leaf' '0 0 1 cpu,ns - - - - - - - b;leaf' \
		'0 0 1 cpu,ns - - - - - - - __libc_start_call_main;main' >in
	same "$(branches in)" '0,80,main 1,60,a 2,60,leaf 1,20,b 2,20,leaf'
	exits 0 profkit tree in
	has out 'totals are estimates'
	same "$(grep -c ' estimated ' out)" 5
}

test_graph_shows_only_the_functions_asked_for() {
	stacks
	same "$(profkit graph -q --function '^load$' in | awk '!/^#/ { print $2, $5, $6 }' | paste -sd ,)" \
		'700 caller main,700 = load,600 callee parse,100 callee read_all'
	same "$(table graph caller,callee --function parse in | xargs)" 'load parse draw parse'
	exits 0 profkit graph --function nowhere in
	has err "--function 'nowhere' matches no function"
}

test_graph_tells_static_functions_of_one_name_apart() {
	local file
	for file in a b; do
		echo "static void kernel(void) {} void $file(void) { kernel(); }" >$file.c
	done
	echo 'int main(void) {}' >main.c
	gcc -g -pg a.c b.c main.c -o prog
	plant prog "$(at prog kernel 4 1):60" "$(at prog kernel 4 2):40"
	same "$(profkit graph -q prog gmon.out | sed -n 's/.* = *//p' | paste -sd ,)" 'kernel (a.c),kernel (b.c)'
}

test_only_direct_recursion_is_collapsed() {
	printf '%s\n' 'main;walk;walk;walk;visit 6' 'main;walk;visit 3' 'main;walk;visit;walk 1' >in
	same "$(branches --collapse-recursion in)" '0,10,main 1,10,walk 2,10,visit 3,1,walk'
}

# process_row MILLISECONDS STATE NAME:PID COMMAND [LABELS]
process_row() {
	echo "$1 ${1}000000 0 wall,ns $2 r $3 0 f app - main;f - - - - - process=$3,command=${4// /%20}${5:+,$5}"
}

test_processes_stand_below_their_parents_with_counts() {
	{
		process_row 10 running sh:1 'sh all.sh'
		process_row 900 blocked sh:1 'sh all.sh' wait_kind=child,holder=sh:2
		process_row 800 blocked sh:2 'sh one.sh' wait_kind=child
		process_row 50 running sh:3 'sh one.sh' parent=sh:2
		process_row 20 blocked sleep:3 'sleep 1' parent=sh:2
		process_row 200 blocked sleep:4 'sleep 1' parent=sh:2
		process_row 500 running cc1:5 '/usr/lib/cc1 -I inc -MD a.d src/a.c -dumpbase a.c -O2' parent=sh:2
		process_row 100 blocked sleep:6 'sleep 1' parent=sh:1
	} >in
	same "$(table tree depth,total_samples,count,name --by command in | tr '\t' , | paste -sd '|')" \
		'0,880,1,sh all.sh|1,770,1,sh one.sh|2,500,1,cc1 src/a.c|2,270,2,sleep 1|1,100,1,sleep 1'
	same "$(table tree command --by command --function cc1 in)" '/usr/lib/cc1 -I inc -MD a.d src/a.c -dumpbase a.c -O2'
	same "$(table tree depth,program --by program --thread ^cc1 in | xargs)" '0 sh 1 sh 2 cc1'
}

test_parents_that_form_a_circle_still_give_every_sample() {
	{
		process_row 10 running a:1 a parent=b:2
		process_row 20 running b:2 b parent=a:1
	} >in
	same "$(table tree depth,total_samples --by command in | head -n 1 | xargs)" '0 30'
}

test_a_recorded_script_knows_each_parent() {
	printf 'sleep 0.1\nsleep 0.1\ntrue\n' >inner.sh
	printf 'sh inner.sh\ntrue\n' >outer.sh
	profkit record -q -- sh outer.sh
	same "$(table tree depth,count,program --by program | xargs)" '0 1 sh 1 1 sh 2 2 sleep'
}

test_each_key_makes_a_level() {
	printf '%s 0 wall,ns %s r %s 0 %s app - %s\n' '5 5000000' running a:1 f 'main;f' '3 3000000' blocked a:1 g 'main;g' \
		'2 2000000' running b:2 f 'work;f' >in
	same "$(branches --by thread,state in)" '0,8,a:1 1,5,running 1,3,blocked 0,2,b:2 1,2,running'
	same "$(branches --by state,function in)" '0,7,running 1,5,main 2,5,f 1,2,work 2,2,f 0,3,blocked 1,3,main 2,3,g'
	exits 2 profkit tree --by nothing in
}

test_a_flame_of_text_gives_each_function_its_share_of_the_line() {
	printf 'main;parse;read 50\nmain;parse 25\nmain;draw 25\n' >in
	exits 0 profkit tree -q --flame in
	same "$(awk '!/^#/ { print length($0), index($0, "|draw") }' out | xargs)" '120 0 120 91 60 0'
}

test_amounts_without_samples_show_their_totals_in_text() {
	printf 'main;keep 3000001\nmain;load 1000000\n' >bytes
	same "$(profkit tree -qH bytes | awk '$NF == "main" { print $1 }')" 4000001
	same "$(profkit flat -qH --total bytes | awk '$NF == "main" { print $7 }')" 4000001
}
