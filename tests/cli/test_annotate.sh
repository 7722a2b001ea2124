# shellcheck shell=bash
# profkit annotate.

# A program with 90 samples on line 3 of src/prog.c and 10 on line 13.
program() {
	mkdir -p src
	{
		printf '// first\n\nint hot(int x) { return x * 3; }\n'
		printf '// filler %s\n' {4..12}
		printf 'int cool(int x)\t{ return x + 1; }\nint main(void) { return hot(cool(-1)); }\n'
	} >src/prog.c
	touch -d '1 minute ago' src/prog.c
	gcc -pg "$@" src/prog.c -o prog
	plant prog "$(at prog hot 12):90" "$(at prog cool 12):10"
}

lines() {
	profkit annotate -q -H --format tsv --columns samples,number,text "$@" | tr '\t' , | paste -sd '|'
}

test_samples_stand_beside_their_lines() {
	program -g
	same "$(lines --context 0)" '90,3,int hot(int x) { return x * 3; }|10,13,int cool(int x) { return x + 1; }'
	same "$(lines -n 1 --context 2 | sed 's/int hot[^|]*//')" '0,1,// first|90,3,|0,4,// filler 4|0,5,// filler 5'
	same "$(lines --function cool --context 0 | cut -d, -f1,2)" 10,13
	exits 0 profkit annotate -n 1
	has out '# 90.00% hot'
	has out "#   in $PWD/src/prog.c"
	has out 'and 10.00% in 1 more function'
	lacks out 'newer'
}

test_small_functions_share_a_row_so_that_all_adds_up() {
	program -g
	plant prog "$(at prog hot 12):995" "$(at prog cool 12):5"
	same "$(profkit annotate -H --format csv --columns samples,function --context 0 | paste -sd ' ')" '995,hot 5,[other]'
}

test_moved_sources_are_named_and_found_again() {
	program -g
	mkdir -p moved/deep
	mv src moved/deep
	exits 0 profkit annotate
	has out 'The source has moved'
	has out "$PWD/src/prog.c."
	same "$(lines)" '90,3,-|10,13,-'
	lines --source-path moved >out
	has out 'x * 3'
	lines --source-map "$PWD=moved/deep" >out
	has out 'x * 3'
	cp -rp moved/deep moved/twin
	exits 0 profkit annotate --source-path moved --format tsv
	has err 'moved/twin/src/prog.c fits'
}

test_edited_sources_are_shown_with_a_warning() {
	program -g
	touch -d '1 minute' src/prog.c
	exits 0 profkit annotate --format tsv
	has err 'is newer than the binary'
	has out 'x * 3'
	sed -i '5,$d' src/prog.c
	exits 0 profkit annotate --format tsv
	has err 'was edited since the build: it has 4 lines'
}

test_each_lack_of_lines_gets_its_own_cause() {
	program
	exits 0 profkit annotate
	has out 'built without -g'
	strip prog
	exits 0 profkit annotate prog gmon.out
	has out 'is stripped'
	rm prog
	exits 0 profkit annotate
	has out 'No binary could be used'
	exits 0 profkit annotate "$DATA/stack-text/plain.folded"
	has out 'names alone'
}

test_source_saved_on_windows_reads_the_same_and_stays_text() {
	program -g
	local clean
	clean=$(lines)
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' src/prog.c
	same "$(lines)" "$clean"
	sed -i '3s/^/\x1b[2J/' src/prog.c
	profkit annotate >out
	has out '\x1b[2Jint hot'
	printf '\0' >>src/prog.c
	profkit annotate --format tsv >out 2>&1
	has out 'not text'
}

test_a_stream_is_annotated_without_its_binary() {
	program -g
	local direct
	direct=$(lines)
	profkit cat gmon.out -o run.samples
	rm prog gmon.out
	same "$(lines run.samples)" "$direct"
}

test_total_puts_callees_on_the_calling_line() {
	printf 'one\ntwo\nthree\n' >a.c
	printf '%s\n' '7 7 0 - - - - - recv - - main;f;recv - - - - 1,a.c;2;9,b.c' '1 1 0 - - - - - f - - main;f - - - - 1,a.c;3' >in
	same "$(lines in --function '^f$' --total --context 0)" '0,1,one|7,2,two|1,3,three'
	exits 0 profkit annotate in --function main
	has err '--total adds'
}

test_every_column_holds_its_value() {
	program -g
	same "$(profkit annotate -q -H -n 1 --context 0 --format csv --columns seconds,percent,module,function | head -n 1)" \
		0.900,90.00,prog,hot
	exits 2 profkit annotate --context some
	has err "needs a number of lines, not 'some'"
	exits 2 profkit annotate --total
	has err 'needs --function'
}

test_output_never_replaces_a_source_that_was_read() {
	program -g
	cp src/prog.c before
	exits 2 profkit annotate -o src/prog.c
	has err 'this is an input'
	exits 2 profkit export --to html -o src/prog.c
	exits 2 profkit audit -o src/prog.c
	cmp before src/prog.c
}

test_table_by_line_says_when_there_are_no_lines() {
	program
	exits 0 profkit flat --by line
	has err 'built with -g'
	program -g
	exits 0 profkit flat --by line
	lacks err 'built with -g'
}
