# shellcheck shell=bash
# gmon files that are not a plain run's: the loader's, another processor's, one
# with a range of its own, and one that was stored with its build id.

test_loaders_profile_is_named_from_its_library() {
	# The loader profiles only a library that has a PLT.
	echo 'int getpid(void); int theirs(int x) { return x + !!getpid(); }' >lib.c
	echo 'int theirs(int); int main(void) { return theirs(theirs(theirs(-3))); }' >prog.c
	# The search nearby does not enter a hidden folder.
	mkdir -p .root/usr/lib run
	gcc -fPIC -shared -Wl,-soname,libw.so lib.c -o .root/usr/lib/libw.so
	gcc prog.c .root/usr/lib/libw.so -Wl,-z,lazy -Wl,-rpath,"$PWD/.root/usr/lib" -o prog
	LD_PROFILE=libw.so LD_PROFILE_OUTPUT=$PWD/run ./prog
	same "$(cell calls function=theirs .root/usr/lib/libw.so run/libw.so.profile)" 3
	same "$(cell calls function=theirs --sysroot .root run/libw.so.profile)" 3
	same "$(cell calls reason=binary-missing run/libw.so.profile)" 3
}

test_range_that_the_program_chose_is_used_but_called_unproved() {
	build rebuilt -O1 -pg -fno-toplevel-reorder
	plant rebuilt
	.tools/write_gmon "$(at rebuilt parse)" "$(at rebuilt parse 32)" "$(at rebuilt parse 20):200" >gmon.out
	same "$(rows samples,function rebuilt gmon.out)" 200,parse
	same "$(severity unverified-binary rebuilt gmon.out)" note
	same "$(rows samples,function gmon.out)" '200,[unknown]'
}

test_stored_build_id_finds_the_build_that_ran_and_refuses_another() {
	echo 'void f(void) {} int main(void) { f(); return 0; }' >prog.c
	gcc -pg prog.c -Wl,--build-id=0xabcdef01 -o prog
	profkit record --gmon -- ./prog 2>/dev/null
	mkdir -p kept/away
	mv prog kept/away/old
	gcc -pg -Df=renamed prog.c -Wl,--build-id=0xabcdef02 -o prog
	same "$(profkit symbolize --binary prog profkit.samples | cell calls function=f)" 1
	profkit symbolize --symbol-path kept profkit.samples >found
	has found 'status=proved binary=kept/away/old'
	same "$(cell calls function=f found)" 1
}

test_aarch64_caller_is_the_function_whose_call_it_is() {
	need aarch64-linux-gnu-gcc
	export NM=aarch64-linux-gnu-nm
	cat >a.s <<-END
		.macro function name
		.globl \\name; .type \\name, %function; .size \\name, 8; \\name:
		.endm
		.balign 16
		function direct; bl leaf; ret
		function idle; nop; ret
		function unused; nop; ret
		function indirect; blr x1; ret
		function leaf; bl _mcount; ret
		function main; nop; ret
	END
	aarch64-linux-gnu-gcc -pg a.s -o prog
	plant prog "$(at prog direct 4):$(at prog leaf 4):5" "$(at prog indirect 4):$(at prog leaf 4):2"
	profkit graph -q -H --format csv --columns caller,callee,calls prog gmon.out | sort -u >arcs
	has arcs direct,leaf,5
	has arcs indirect,leaf,2
}

test_bin_across_a_stripped_functions_edge_is_shared_with_no_name() {
	cat >a.s <<-END
		.balign 16
		.globl main; .type main, %function; .size main, 18
		main: .skip 18
		hidden: .skip 64
		.globl last; .type last, %function; .size last, 14
		last: .skip 14
		.section .note.GNU-stack, "", %progbits
	END
	gcc -pg a.s -o prog
	plant prog "$(at prog hidden):40" "$(at prog last):20"
	strip -x prog
	same "$(rows samples,function prog gmon.out)" '30,[unknown] 20,main 10,last'
}

test_calls_of_many_files_add_up_whatever_their_order_and_form() {
	build rebuilt -O1 -pg -fno-toplevel-reorder
	local site first second
	site=$(($(at rebuilt main 31) / 16 * 16))
	first=$(at rebuilt parse) second=$(at rebuilt main)
	# One site calls two functions, as through a pointer.
	plant rebuilt "$site:$first:1" "$site:$second:20"
	mv gmon.out both
	plant rebuilt "$site:$second:300"
	mv gmon.out one
	gzip <one >one.gz
	GMON_BSD=1 plant rebuilt "$site:$first:4000"
	mv gmon.out other
	local files=(both both one one.gz both other both one both)
	same "$(rows calls,function rebuilt "${files[@]}")" '4005,parse 1000,main'
	same "$(profkit cat --packed rebuilt "${files[@]}" | rows calls,function)" '4005,parse 1000,main'
}
