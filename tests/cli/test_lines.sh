# shellcheck shell=bash
# Lines and inlined calls, on the snapshot of testdata/programs/inlines.c.

# compile COMPILER FLAG...: builds the program from two units, and runs it.
compile() {
	local compiler=$1
	shift
	need "$compiler"
	cp "$DATA"/programs/{inlines*,snapshots.h} .
	"$compiler" -w -O2 "$@" -c inlines_main.c inlines.c
	"$compiler" -w "$@" inlines_main.o inlines.o -o program
	./program
}

# marked FILE NAME: the row of the function NAME, at the line marked with it.
marked() {
	echo "$3,$1:$(grep -n "// $2\$" "$1" | cut -d: -f1)"
}

frames() {
	rows function,line --total --by function,line "$@" all.data | tr ' ' '\n' |
		sed 's|,.*/|,|' | grep ',inlines\.' | sort | paste -sd ' '
}

has_inlines() {
	same "$(frames --inline)" "$(marked inlines.c host host) $(marked inlines.h header in_header) \
$(marked inlines.h inner inner) $(marked inlines.c outer outer)"
}

has_only_lines() {
	same "$(frames "$@")" "$(marked inlines.h inner host) $(marked inlines.h header in_header)"
}

# libdwarf 20210528 would put in_header in inlines.c.
test_gcc_dwarf_5() {
	compile gcc -gdwarf-5
	has_inlines
	has_only_lines
}

test_gcc_older_dwarf() {
	compile gcc -gdwarf-4
	has_inlines
	compile gcc -gdwarf-2
	has_inlines
}

test_64_bit_dwarf() {
	compile gcc -gdwarf-5 -gdwarf64
	has_inlines
}

test_link_time_optimization() {
	compile gcc -g -O2 -flto -fno-inline-functions-called-once -fno-inline-small-functions -fno-inline-functions
	has_inlines
}

test_clang_needs_no_aranges() {
	compile clang -gdwarf-5 -ffunction-sections
	has_inlines
	compile clang -gdwarf-4
	has_inlines
}

test_compressed_sections() {
	compile gcc -g -gz=zlib
	has_inlines
	objcopy --compress-debug-sections=zstd program 2>/dev/null || skip "objcopy has no zstd"
	./program
	has_inlines
}

test_split_dwarf() {
	local version
	for version in 4 5; do
		compile gcc -gdwarf-$version -gsplit-dwarf
		has_inlines
	done
}

test_split_dwarf_package() {
	need llvm-dwp
	local version
	for version in 4 5; do
		compile clang -gdwarf-$version -gsplit-dwarf -ffunction-sections
		llvm-dwp inlines_main.dwo inlines.dwo -o program.dwp
		rm ./*.dwo
		has_inlines
	done
}

test_stale_dwo_is_not_used() {
	compile gcc -g -gsplit-dwarf
	sed 's/outer/other/' inlines.c | gcc -O2 -g -gsplit-dwarf -xc -c - -o inlines.o
	has_only_lines --inline
}

test_dwz_shared_file() {
	need dwz
	local form
	for form in --no-odr --dwarf-5; do
		compile gcc -g
		cp program twin
		dwz "$form" -m shared program twin
		./program
		has_inlines
	done
}

test_dropped_code_covers_nothing() {
	# At address 0, where the linker leaves it, this would span the program.
	echo 'void unused(void) { __asm__(".skip 100000"); }' >unused.h
	compile gcc -g -ffunction-sections
	gcc -g -ffunction-sections -xc -c unused.h -o unused.o
	gcc -Wl,--gc-sections unused.o inlines_main.o inlines.o -o program
	./program
	has_inlines
	rows function,line --total --by function,line all.data >out
	lacks out unused.h
}

test_damaged_debug_data_loses_no_sample() {
	compile gcc -g
	mv program sound
	local section size
	for section in info abbrev line rnglists str line_str; do
		objcopy --dump-section ".debug_$section=whole" sound
		size=$(wc -c <whole)
		for keep in 3 30 $((size / 2)) $((size - 9)); do
			{ head -c "$keep" whole && head -c 99 /dev/zero | tr '\0' '\377'; } >damaged
			objcopy --update-section ".debug_$section=damaged" sound program
			./program
			same "$(rows samples,function --inline all.data)" 1,stop
		done
	done
}

# Each address gives "ADDRESS FRAMES FILE:LINE", with the file's last name.
test_c_library_agrees_with_llvm() {
	need llvm-symbolizer
	local libc start size offset
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	read -r size start offset < <(objdump -h "$libc" | awk '$2 == ".text" { print $3, $4, $6 }')
	[ $((0x$start)) = $((0x$offset)) ] || skip "the C library's addresses are not its offsets"
	seq $((0x$start)) 71 $((0x$start + 0x$size - 1)) | xargs printf '0x%x\n' >addresses
	llvm-symbolizer --addresses --basenames --functions=none -e "$libc" <addresses |
		awk -v RS= '$2 !~ /:0:0$/ { sub(/:[0-9]+$/, "", $2); print $1, NF - 1, $2 }' | sort >theirs
	[ -s theirs ] || skip "the C library has no debug file (libc6-dbg)"
	awk -v libc="$libc" '{ print "1 1 0 samples,count,1 - -", $1, "- - - - - file," libc ",-@" substr($1, 3) }' addresses |
		profkit symbolize -q --inline - |
		awk '!/^#/ && $11 != "-" { sub(/.*\//, "", $11); print $7, split($12, frames, ";"), $11 }' | sort >ours
	between "$(wc -l <theirs)" 5000 100000
	same "$(comm -23 theirs ours | head -n 5)" ""
}

test_bin_at_a_loops_end_is_not_given_to_the_inlined_call_after_it() {
	[ "$(uname -m)" = x86_64 ] || skip 'the loop is x86 code'
	cat >loop.c <<-'END'
		static inline void hot(void) { __asm__ volatile(".p2align 2; 1: dec %ecx; nop; nop; jne 1b"); }
		static inline void cold(void) { __asm__ volatile("nop; nop; nop"); }
		int main(void) { hot(); cold(); }
	END
	gcc -O1 -g -pg loop.c -o loop
	plant loop "$((0x$(objdump -d loop | awk '/<main>:/ { seen = 1 } seen && /jne/ && !n++ { print $1 }' | tr -d :))):50"
	same "$(rows samples,function --inline gmon.out)" 50,hot
}
