# shellcheck shell=bash
# Finding and proving binaries, and naming their code. The profiles are written
# with chosen samples, so that every count is exact.

# A program whose gmon.out has 80 samples in parse and 20 in emit.
plant_rebuilt() {
	build rebuilt -O1 -pg -fno-toplevel-reorder "$@"
	plant rebuilt "$(at rebuilt parse 20):80" "$(at rebuilt emit 20):20"
}

test_clones_fold_into_their_function_and_keep_their_symbol() {
	build clones -O2 -pg
	plant clones "$(at clones rarely 8):1" "$(at clones rarely.cold 4):2" \
		"$(at clones by_value.isra.0 8):4"
	same "$(rows samples,function clones gmon.out)" "4,by_value 3,rarely"
	same "$(rows samples,symbol --by symbol clones gmon.out)" "4,by_value.isra.0 2,rarely.cold 1,rarely"
}

test_static_twins_are_two_rows_even_from_files_of_one_name() {
	mkdir a b
	echo 'static int twin(int x) { return x * x; } int a(void) { return twin(1); }' >a/util.c
	echo 'static int twin(int x) { return x * x; } int main(void) { return twin(0); }' >b/util.c
	gcc -pg a/util.c b/util.c -o twins
	plant twins "$(at twins twin 8 1):7" "$(at twins twin 8 2):3"
	same "$(rows samples twins gmon.out)" "7 3"
}

test_cxx_names_are_demangled_unless_that_is_declined() {
	echo 'namespace n { int f(int x) { return x * x; } } int main() { return n::f(0); }' >a.cc
	g++ -pg a.cc -o cxx
	plant cxx "$(at cxx _ZN1n1fEi 8):5"
	same "$(rows function cxx gmon.out)" "n::f(int)"
	same "$(rows function --no-demangle cxx gmon.out)" _ZN1n1fEi
}

test_static_c_library_goes_by_its_public_names() {
	build rebuilt -pg -static
	plant rebuilt "$(at rebuilt __libc_malloc 8):2" "$(at rebuilt __libc_read 8):1"
	same "$(rows function rebuilt gmon.out)" "malloc read"
}

test_plt_stub_is_named_after_its_function() {
	local flags
	for flags in -Wl,-z,lazy -Wl,-z,now -Wl,-z,ibtplt; do
		build rebuilt -pg $flags
		stub=$(objdump -d rebuilt | sed -n 's/^0*\([0-9a-f]*\) <clock_gettime@plt>:/0x\1/p')
		plant rebuilt "$((stub + 4)):3"
		same "$(rows function rebuilt gmon.out)" clock_gettime@plt
	done
}

test_stripped_function_is_not_given_to_its_neighbour() {
	build stripped -O1 -pg -fno-toplevel-reorder
	plant stripped "$(at stripped hidden 20):9"
	strip -x stripped
	same "$(rows samples,function,reason stripped gmon.out)" "9,[unknown],no-symbol"
	strip stripped
	same "$(rows samples,function,reason stripped gmon.out)" "9,[unknown],no-symbol"
}

test_binary_that_does_not_fit_is_used_only_by_force() {
	plant_rebuilt
	build rebuilt -O1 -pg -fno-toplevel-reorder -DGROWN
	same "$(rows samples,reason --by reason rebuilt gmon.out)" 100,binary-mismatch
	same "$(cell samples function=added --force rebuilt gmon.out)" 100
	same "$(rows samples,reason --by reason gmon.out)" 100,binary-missing
	profkit inspect gmon.out >out 2>&1
	has out 'rebuilt was built with -pg but does not fit'
}

test_edit_that_keeps_the_range_is_told_by_the_calls() {
	[ "$(uname -m)" = x86_64 ] || skip "the padding is x86's"
	for before in 1 4; do
		cat >edit.c <<-END
			void f(void) { __asm__(".skip $before, 0x90"); }
			void g(void) { f(); __asm__(".skip 5 - $before, 0x90"); }
			int main(void) { g(); return 0; }
		END
		gcc -pg edit.c -o "edit$before"
	done
	./edit1
	same "$(at edit1 etext)" "$(at edit4 etext)"
	same "$(cell calls function=g gmon.out)" 1
	same "$(severity wrong-binary edit4 gmon.out)" error
}

test_lone_gmon_finds_its_binary_unless_two_builds_fit() {
	plant_rebuilt
	mkdir run
	mv rebuilt gmon.out run
	cp run/rebuilt run/copy
	same "$(cell samples function=parse run/gmon.out)" 80
	build rebuilt -O1 -pg -fno-toplevel-reorder -DSWAPPED
	same "$(rows samples,function run/gmon.out)" "100,[unknown]"
	profkit inspect run/gmon.out >out 2>&1
	has out run/copy
}

test_old_pie_profile_with_run_time_addresses_is_shifted() {
	plant_rebuilt -pie -fPIE
	base=0x555555554000
	.tools/write_gmon $base "$(at rebuilt etext $base)" "$(at rebuilt emit $((base + 20))):6" >gmon.out
	same "$(rows samples,function gmon.out)" 6,emit
}

test_debuglink_is_followed_only_if_its_checksum_fits() {
	plant_rebuilt -g -Wl,--build-id=none
	mkdir .debug
	objcopy --only-keep-debug rebuilt .debug/link
	objcopy --strip-all --add-gnu-debuglink=.debug/link rebuilt
	same "$(rows samples,function rebuilt gmon.out)" "80,parse 20,emit"
	echo >>.debug/link
	same "$(rows samples,function rebuilt gmon.out)" "100,[unknown]"
}

test_debug_file_is_found_by_build_id_wherever_it_may_lie() {
	plant_rebuilt -g -Wl,--build-id=0xabcdef01
	mkdir -p deep/er
	objcopy --only-keep-debug rebuilt deep/er/any-name
	strip rebuilt
	same "$(cell samples function=parse rebuilt gmon.out)" 0
	same "$(cell samples function=parse --symbol-path deep rebuilt gmon.out)" 80
	install -D deep/er/any-name root/usr/lib/debug/.build-id/ab/cdef01.debug
	same "$(cell samples function=parse --sysroot root rebuilt gmon.out)" 80
	install -D deep/er/any-name .debug/.build-id/ab/cdef01/debug
	same "$(cell samples function=parse rebuilt gmon.out)" 80
}

test_shared_bin_is_split_the_same_however_it_is_read() {
	[ "$(uname -m)" = x86_64 ] || skip "the program is x86 assembly"
	build straddle -O1 -pg
	for n in 1 2 3 4 5 6 7 8; do
		plant straddle "$(at straddle hot):$n"
		mv gmon.out "run$n"
	done
	wanted="27,0.00,never_called 9,0.00,hot"
	same "$(rows samples,low,function straddle run?)" "$wanted"
	profkit cat straddle run? | tac >stream
	same "$(rows samples,low,function stream)" "$wanted"
	profkit symbolize --binary straddle <stream >again
	same "$(rows samples,low,function again)" "$wanted"
}

# entry PROGRAM FUNCTION: the address after the function's first call.
entry() {
	objdump -d --no-show-raw-insn --disassemble="$2" "$1" |
		awk 'called && !done++ { print "0x" substr($1, 1, length($1) - 1) } $2 == "call" { called = 1 }'
}

test_function_that_counted_no_call_gets_none_of_a_shared_bin() {
	[ "$(uname -m)" = x86_64 ] || skip "calls are decoded as x86's"
	build callsite -Os -pg -mfentry -fno-toplevel-reorder
	for n in 1 2 3 4 5 6 7 8; do
		(($(at callsite "caller_$n") % 4 == 0)) || break
	done
	plant callsite "$(at callsite "caller_$n"):40" \
		"$(entry callsite main):$(entry callsite "caller_$n"):1"
	same "$(cell samples "function=caller_$n" callsite gmon.out)" 40
	same "$(cell low "function=caller_$n" callsite gmon.out)" 0
}

test_caller_is_the_function_that_makes_the_call() {
	[ "$(uname -m)" = x86_64 ] || skip "-mfentry is x86's"
	build callsite -Os -pg -mfentry -fno-toplevel-reorder -fno-optimize-sibling-calls
	./callsite
	gprof -s callsite gmon.out
	for file in gmon.out gmon.sum; do
		profkit graph -q -H --format tsv --columns caller,callee,calls callsite $file | sort >$file.arcs
		lacks $file.arcs '[unknown]'
	done
	same "$(grep -cP '^caller_\d\tleaf\t1$' gmon.out.arcs)" 8
	same "$(grep -cP '^main\tcaller_\d\t1$' gmon.sum.arcs)" 8
}

test_foreign_elf_has_no_thumb_bit_or_mapping_symbols() {
	for target in arm-linux-gnueabihf aarch64-linux-gnu powerpc-linux-gnu s390x-linux-gnu; do
		need "$target-gcc"
		export NM=$target-nm
		"$target-gcc" -O1 -pg -falign-functions=8 -I "$DATA/workloads" "$DATA/workloads/cross.c" -o cross
		plant cross "$(at cross heavy):75" "$(at cross light):25"
		same "$(rows samples,low,function cross gmon.out)" "75,65.70,heavy 25,17.55,light"
	done
}

test_windows_program_is_found_and_named() {
	need x86_64-w64-mingw32-gcc
	cat >w.c <<-END
		static int light(int x) { return x * x; }
		int heavy(int x) { return x * x * x; }
		int main(void) { return light(0) + heavy(0); }
	END
	x86_64-w64-mingw32-gcc -g -pg w.c -o w.exe
	export GMON_BSD=1 NM=x86_64-w64-mingw32-nm
	START=__eprol plant w.exe "$(at w.exe heavy 8):75" "$(at w.exe light 8):25"
	same "$(rows samples,function,module gmon.out)" "75,heavy,w.exe 25,light,w.exe"
	moved=0x7ff500000000
	.tools/write_gmon "$(at w.exe __eprol $moved)" "$(at w.exe etext $moved)" \
		"$(at w.exe light $((moved + 8))):4" >gmon.out
	same "$(rows samples,function gmon.out)" 4,light
}

# damage FROM TO: a copy that is cut short or has some bytes replaced.
damage() {
	local size patches=('\377\377\377\377\377\377\377\377' '\0\0\0\0' '\377\377\377\177' '\1')
	size=$(stat -c %s "$1")
	cp "$1" "$2"
	# The headers at both ends get more than their share.
	local places=($((RANDOM % size)) $((RANDOM % 800)) $((size - 1 - RANDOM % 4000)))
	local place=${places[RANDOM % 3]} patch=${patches[RANDOM % 4]}
	if ((RANDOM % 8)); then
		printf '%b' "${patch//\\/\\0}" | dd of="$2" bs=1 seek="$place" conv=notrunc status=none
	else
		truncate -s "$place" "$2"
	fi
}

test_damaged_binary_or_debug_file_loses_no_samples() {
	plant_rebuilt -g
	mkdir .whole debug
	objcopy --only-keep-debug rebuilt .whole/debug
	strip -o .whole/stripped rebuilt
	mv rebuilt .whole/full
	RANDOM=${DAMAGE_SEED:-1}
	for ((i = 0; i < ${DAMAGE_ROUNDS:-40}; i++)); do
		if ((i % 2)); then
			damage .whole/full rebuilt
		else
			cp .whole/stripped rebuilt
			damage .whole/debug debug/file
		fi
		exits 0 profkit flat -q -H --columns samples --inline --by function,line,object --symbol-path debug gmon.out
		same "$(awk '{ n += $1 } END { print n }' out)" 100
	done
}

test_option_that_names_nothing_usable_is_refused() {
	plant_rebuilt
	echo words >notes
	exits 2 profkit flat --binary notes gmon.out
	has err notes
	exits 2 profkit flat --binary nowhere gmon.out
	has err nowhere
	exits 2 profkit flat --symbol-path rebuilt gmon.out
	has err 'not a folder'
	exits 2 profkit flat --kallsyms nowhere gmon.out
	has err nowhere
}

test_calls_into_a_library_built_with_pg_do_not_discredit_the_program() {
	echo 'int theirs(int x) { return x + 1; }' >lib.c
	echo 'int theirs(int); int mine(void) { return theirs(-1); } int main(void) { return mine(); }' >prog.c
	gcc -pg -fPIC -shared lib.c -o libw.so
	gcc -pg prog.c -L. -lw -Wl,-rpath,"$PWD" -o prog
	./prog
	same "$(cell calls function=mine prog gmon.out)" 1
	same "$(cell calls reason=no-mapping prog gmon.out)" 1
	[ "$(severity wrong-binary prog gmon.out)" != error ] || die 'the program was refused'
	exits 0 profkit flat prog gmon.out --group lib=libw.so
	has err 'no samples from shared libraries'
}

test_verdict_says_when_shares_omit_libraries() {
	echo 'int main(void) { return 0; }' >prog.c
	gcc -pg prog.c -o prog
	plant prog "$(at prog main 8):500"
	exits 0 profkit audit prog gmon.out
	has out 'Shares can be trusted. But they omit shared libraries.'
	exits 0 profkit audit prog gmon.out --wall 5 --cpu 5
	has out 'Shares can be trusted; totals can be trusted.'
	lacks out 'But they'
	exits 1 profkit audit prog gmon.out --wall 20 --cpu 5
	has out 'But they omit shared libraries.'
	echo 'main 0.25' | exits 0 profkit audit
	has out 'Shares are unchecked: the samples behind the figures are unknown (unknown-weights).'
}

test_named_binary_that_is_cut_gives_unnamed_samples_and_the_cause() {
	plant_rebuilt
	head -c 3000 rebuilt >short
	rm rebuilt
	same "$(rows samples,reason short gmon.out)" 100,binary-missing
	exits 1 profkit audit --format tsv --binary short gmon.out
	has out 'cut short'
}
