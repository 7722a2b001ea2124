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
	table annotate samples,number,text "$@" | tr '\t' , | paste -sd '|'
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
	has out "$PWD/src/prog.c,"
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

test_time_in_no_function_is_not_blamed_on_the_build() {
	program -g
	exits 0 profkit annotate --mine=re:nothing
	has out 'The selection left none'
	lacks out 'without -g'
	echo '5 5000000 0 wall,ns blocked r app:1 0 [unknown] - - [unknown] - no-stack' >in
	exits 0 profkit annotate in
	has out 'no sample says where it went'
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

test_code_from_a_header_counts_for_the_line_that_calls_it() {
	need g++
	cat >sum.cc <<-'END'
		#include <numeric>
		extern "C" __attribute__((noinline)) double sum(double *at, long n) {
		    return std::accumulate(at, at + n, 0.0);
		}
		int main() { return sum(0, 0); }
	END
	g++ -O2 -g -pg sum.cc -o sum
	local add
	add=0x$(objdump -d --disassemble=sum sum | awk '/addsd/ { print $1; exit }' | tr -d :)
	plant sum "$((add + 1)):50"
	rows line ./sum gmon.out >out
	has out stl_numeric.h
	same "$(table annotate samples,line --context 0 ./sum gmon.out)" "50	$PWD/sum.cc:3"
}

# listing OBJDUMP PROGRAM FUNCTION: the addresses of its instructions.
listing() {
	"$1" -d --no-show-raw-insn --disassemble="$3" "$2" | awk -F: '/:\t/ { gsub(" ", "", $1); print "0x" $1 }'
}

# looping_program COMPILER ASSEMBLY
looping_program() {
	cat >loop.c <<-'END'
		int other(int x) { return x + 1; }
		int hot(int n) {
		    int sum = 0;
		    while (n--)
		        sum += other(n);
		    __asm__(STRANGE);
		    return sum;
		}
		int main(void) { return hot(0); }
	END
	touch -d '1 minute ago' loop.c
	"$1" -g -pg -DSTRANGE="\"$2\"" loop.c -o loop
}

test_instructions_are_objdumps_with_lines_and_targets() {
	looping_program gcc 'vpcmpeqb (%rax), %zmm1, %k1; kmovd %k1, %eax; call *8(%rax)'
	plant loop "$(at loop hot 40):70" "$(at loop other 12):30"
	same "$(table annotate address --asm --function '^hot$' | grep -vx -- -)" "$(listing objdump loop hot)"
	same "$(table annotate samples --asm | awk '{ n += $1 } END { print n }')" 100
	same "$(table annotate samples,address --asm | awk '$1' | tr '\t' , | paste -sd ' ')" "$(rows samples,address)"
	exits 0 profkit annotate --asm --function '^hot$'
	has out 'loop.c:5  sum += other(n);'
	has out "call $(printf %#x "$(at loop other)") <other>"
	has out 'vpcmpeqb (%rax), %zmm1, %k1'
	has out 'call *0x8(%rax)'
	has out 'bins can span several'
	has out 'may land just after'

	local target
	target=$(awk '$4 == "jne" { print $5 }' out)
	grep -Eq " $target +> " out || die "$target is not marked as a target"
}

test_unknown_bytes_are_shown_as_bytes() {
	looping_program gcc '.byte 0x06'
	plant loop "$(at loop hot 40):70"
	table annotate text --asm --function hot >out
	has out '.byte 0x06'
	same "$(tail -n 1 out)" ret
}

test_aarch64_instructions_are_objdumps() {
	need aarch64-linux-gnu-gcc
	looping_program aarch64-linux-gnu-gcc '.inst 0xffffffff'
	plant loop "$(at loop hot 40):70"
	same "$(table annotate address --asm --function '^hot$' | grep -vx -- -)" "$(listing aarch64-linux-gnu-objdump loop hot)"
	table annotate text --asm --function hot >out
	has out '<other>'
	has out '.byte 0xff, 0xff, 0xff, 0xff'
}

test_names_alone_have_no_instructions() {
	echo 'main;work 7' >in.folded
	exits 0 profkit annotate --asm in.folded
	has out 'No instructions are shown'
	same "$(table annotate samples --asm in.folded)" 7
}

test_an_edit_is_told_though_the_program_was_built_anew() {
	echo 'volatile long x; int main(void) { while (x < 1e8) x++; }' >prog.c
	gcc -O1 -g prog.c -o prog
	profkit record -q -F 997 -- ./prog
	exits 0 profkit annotate
	lacks out 'is newer'
	sed -i '1i // A new line.' prog.c
	touch -d '1 minute' prog.c
	gcc -O1 -g prog.c -o prog
	touch -d '2 minutes' prog
	exits 0 profkit annotate
	has out 'is newer'
}
