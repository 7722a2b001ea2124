# shellcheck shell=bash
# The exports, each read by the tool that it is for.

WAITING=$DATA/samples/waiting.samples
CYCLE=$DATA/gprof-text/cycle.txt

stacks() {
	printf '%s\n' 'main;load;parse 600' 'main;load;read 100' 'main;draw;parse 200' 'main;draw 100' >in.folded
}

# to FORMAT ARGUMENT...
to() {
	profkit export -q --to "$@"
}

# The shares in callgrind_annotate's list of functions, as "name=share ...".
annotated() {
	callgrind_annotate --auto=no --threshold=100 "$@" |
		sed -n 's/^ *[0-9,]* ( *\([0-9.]*\)%).*???:\([^ ]*\).*/\2=\1/p' | sort | paste -sd ' '
}

test_a_missing_or_unknown_format_is_answered_with_the_list() {
	stacks
	exits 2 profkit export in.folded
	has err 'html, svg, folded, pprof'
	exits 2 profkit export --to png in.folded
	has err "no format 'png'"
}

test_binary_output_to_a_terminal_is_refused() {
	need script
	stacks
	exits 2 script -qec 'profkit export --to pprof in.folded' /dev/null
	has out '-o FILE'
}

test_a_full_disk_fails_every_format() {
	stacks
	for format in folded pprof speedscope callgrind dot gprof svg html; do
		exits 2 profkit export --to $format in.folded -o /dev/full
		has err 'No space left'
	done
}

test_every_format_takes_every_kind_of_input() {
	for input in "$DATA"/gprof-text/{cycle,no-calls,no-time,top-rows-only}.txt "$WAITING" \
		"$DATA"/stack-text/{{bad-utf8,empty-stack,inlined,tracepoint,two-events}.perf,{fractional,huge}.folded}; do
		weight=$(profkit flat -q -H --format tsv --columns weight "$input" | awk '{ n += $1 } END { printf "%.0f", n }')
		for format in folded pprof speedscope callgrind dot gprof svg html; do
			to $format "$input" -o "out.$format"
		done
		same "$(sed -n 's/^summary: \([0-9]*\).*/\1/p' out.callgrind)" "$weight"
		has out.speedscope "\"endValue\":$weight,"
		[ "$weight" = 0 ] || same "$(cell weight reason=- out.pprof)" "$(cell weight reason=- "$input")"
	done
}

test_folded_merges_stacks_by_name_and_sorts_them() {
	printf '%s\n' 'b;x 1' 'a;f.isra.0;g 2' 'a 4' 'a;f;g 8' >in.folded
	same "$(to folded in.folded | paste -sd ,)" 'a 4,a;f;g 10,b;x 1'
}

test_folded_counts_samples_unless_their_weights_differ() {
	exits 0 profkit export --to folded "$DATA/stack-text/plain.perf"
	same "$(awk '{ n += $NF } END { print n }' out)" 7
	lacks err 'not numbers of samples'
	exits 0 profkit export --to folded "$DATA/stack-text/uneven-period.perf"
	same "$(awk '{ n += $NF } END { print n }' out)" 5800006
	has err 'not numbers of samples'
}

test_folded_keeps_a_name_with_a_semicolon_whole() {
	to folded "$DATA/stack-text/semicolons.perf" >out
	has out ';<[u8: 16] as mill::Grain>::crush '
}

test_folded_marks_waiting_at_the_root() {
	to folded "$WAITING" >out
	has out '[blocked];main;load;recv 500'
	has out '[runnable];main;grind 100'
	grep -qx 'main;grind 300' out
}

test_what_an_export_leaves_out_is_said() {
	exits 0 profkit export --to folded "$CYCLE"
	has err 'no stacks'
	exits 0 profkit export --to dot "$DATA/stack-text/two-events.perf"
	has err '--event'
}

test_flamegraph_pl_reads_folded() {
	local tool=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	[ -e $tool ] || skip "libdevel-nytprof-perl is not installed"
	to folded "$WAITING" | perl $tool >out.svg
	has out.svg 'recv (500 samples, 50.00%)'
}

test_pprof_reads_back_with_threads_states_and_system_calls() {
	local columns=samples,weight,total_percent,thread,state,syscall,function
	to pprof "$WAITING" -o out.pb.gz
	same "$(rows $columns out.pb.gz)" "$(rows $columns "$WAITING")"
}

test_go_reads_pprof() {
	need go
	to pprof "$WAITING" -o out.pb.gz
	go tool pprof -top -unit=s out.pb.gz >top
	grep -qE '^ +5s 50\.00% .* recv$' top
	grep -qE ' 10s +100% +main$' top
	go tool pprof -tags out.pb.gz >tags
	grep -qE '50\.00%\): blocked' tags
	has tags recvfrom
	to pprof "$DATA/stack-text/cxx.perf" -o cxx.pb.gz
	go tool pprof -top cxx.pb.gz >top
	has top '(anonymous namespace)::Vane<(Wind)2>::operator()'
}

test_two_static_functions_of_one_name_stay_apart() {
	gcc -w -O2 -g -pg "$DATA"/workloads/ranks_{app,lib}.c -o ranks
	./ranks
	to pprof ranks gmon.out -o out.pb.gz
	profkit flat -q out.pb.gz >out.pprof
	for format in speedscope callgrind dot gprof svg; do
		to $format ranks gmon.out -o out.$format
	done
	for file in out.{pprof,speedscope,callgrind,dot,gprof,svg}; do
		has "$file" 'kernel (ranks_app.c)'
		has "$file" 'kernel (ranks_lib.c)'
	done
}

test_speedscope_has_all_threads_and_then_each() {
	need node
	to speedscope "$WAITING" -o out.json
	node -e '
		const { shared, profiles } = require("./out.json");
		for (const p of profiles) {
			console.log(p.name, p.unit, p.endValue, p.samples.length, p.weights.length);
			p.samples.forEach((s, i) => console.log(p.name, s.map((f) => shared.frames[f].name).join(), p.weights[i]));
		}' >out
	same "$(grep nanoseconds out | paste -sd ,)" \
		'wall nanoseconds 10000000000 5 5,loader:11 nanoseconds 5500000000 2 2,mill:10 nanoseconds 4500000000 3 3'
	has out 'loader:11 [blocked],main,load,recv 5000000000'
	has out 'wall main,grind 3000000000'
}

test_callgrind_annotate_reads_self_and_total_shares() {
	need callgrind_annotate
	stacks
	to callgrind in.folded -o out
	same "$(annotated out)" 'draw=10.00 parse=80.00 read=10.00'
	same "$(annotated --inclusive=yes out)" 'draw=30.00 load=70.00 main=100.0 parse=80.00 read=10.00'
	to callgrind "$WAITING" -o out
	same "$(annotated --show=blocked_ns --sort=blocked_ns out)" 'recv=100.0'
}

test_callgrind_has_lines_and_counted_calls() {
	need callgrind_annotate
	build rebuilt -O1 -g -pg
	./rebuilt
	to callgrind rebuilt gmon.out -o out
	callgrind_annotate out >report 2>warnings
	same "$(cat warnings)" ''
	has report 'estimated from call counts'
	grep -qE '[0-9]%\) .*burn\(0.8\)' report
	same "$(grep -A2 '^cfn=.* parse$' out | cut -d' ' -f1 | tail -n 2 | paste -sd ' ')" \
		"calls=1 $(grep -n 'parse();' "$DATA/workloads/rebuilt.c" | cut -d: -f1)"
}

test_callgrind_annotate_lists_a_function_once_in_its_own_folder() {
	need callgrind_annotate
	cat >in <<-END
		6 - 0 cpu,ns,1000 - - - - parse app $PWD/parse.c:3 main;parse - - - - 9,$PWD/main.c;3,$PWD/parse.c
		4 - 0 cpu,ns,1000 - - - - parse app /usr/include/ctype.h:7 main;parse - - - - 9,$PWD/main.c;7,/usr/include/ctype.h
	END
	to callgrind in -o out
	same "$(callgrind_annotate --inclusive=yes --auto=no --threshold=100 out | grep -o '[a-z.]*:parse')" parse.c:parse
}

test_graphviz_draws_arcs_with_their_shares() {
	need dot
	to dot "$CYCLE" | dot -Tsvg >out.svg
	has out.svg '~92.88%'
	has out.svg '11883001 calls'
	has out.svg 'estimated from call counts'
}

test_graphviz_takes_names_as_text() {
	need dot
	printf '%s\n' 'main;a"]\N&lt\ 5' "main;$(printf 'x%.0s' {1..20000}) 5" >in.folded
	to dot in.folded | dot -Tsvg >out.svg 2>warnings
	has out.svg '>a&quot;]\N&amp;lt\<'
	same "$(cat warnings)" ''
}

test_a_large_graph_is_cut_down_but_keeps_its_hottest_function() {
	echo "$(seq -f 'level%.0f' -s ';' 500);work 9" >in.folded
	to dot in.folded >out
	has out 'Drawn: 80 of 501 functions'
	has out 'work\nself 100.00%'
}

test_gprof_text_reads_back_with_its_cycle() {
	local columns=samples,calls,total_percent,function
	to gprof "$CYCLE" >out
	has out '3+1797    <cycle 1 as a whole> [2]'
	same "$(rows $columns out)" "$(rows $columns "$CYCLE")"
	same "$(sed -n 6,9p out)" "$(sed -n 6,9p "$CYCLE")"
}

test_gprof_text_keeps_short_times_and_other_units() {
	for input in "$DATA"/stack-text/plain.{perf,folded}; do
		to gprof "$input" >out
		has out 'No calls were counted'
		same "$(cell calls function=grind_corn out)" 0
		same "$(cell weight function=grind_corn out)" "$(cell weight function=grind_corn "$input")"
	done
}

test_one_sample_of_two_periods_does_not_turn_counts_into_nanoseconds() {
	awk 'BEGIN {
		for (i = 0; i < 200; i++)
			printf "mill 7 1.%06d: %d cpu-clock:u:\n\t1140 %s+0x1 (/bin/mill)\n\n", i, i ? 1000 : 2000, i ? "grind" : "late"
	}' >in.perf
	same "$(to folded in.perf | paste -sd ,)" 'grind 199,late 2'
}

test_stacks_can_be_inverted_and_given_roots() {
	stacks
	same "$(to folded --inverted in.folded | paste -sd ,)" \
		'draw;main 100,parse;draw;main 200,parse;load;main 600,read;load;main 100'
	to folded --root thread --inverted "$WAITING" >out
	has out 'loader:11;[blocked];recv;load;main 500'
	has out 'mill:10;grind;main 300'
	to svg --root thread "$WAITING" >out.svg
	has out.svg '<title>loader:11: 55.00%'
	exits 2 profkit export --to folded --root function "$WAITING"
	has err 'thread, process'
	exits 2 profkit export --to dot --inverted "$WAITING"
}

test_speedscope_is_in_time_order_when_given_a_step() {
	need node
	printf '1 - 0 cpu,ns,1000 - r t:1 %s %s\n' 200000000 work 0 work 100000000 rest >in
	to speedscope --time-step 100ms in -o out.json
	same "$(node -p 'const { shared, profiles } = require("./out.json");
		profiles.at(-1).samples.map(([frame]) => shared.frames[frame].name).join()')" work,rest,work
}
