# shellcheck shell=bash
# flat --group. Each profile has 75 samples in the program's static function
# `kernel`, and 25 in its library's function of the same name.

# twins APP LIB FLAG...: builds the two sources at those paths, and links them.
twins() {
	local app=$1 lib=$2
	shift 2
	mkdir -p "$(dirname "$app")" "$(dirname "$lib")"
	cp "$DATA/workloads/ranks_app.c" "$app.c"
	cp "$DATA/workloads/ranks_lib.c" "$lib.c"
	gcc -w -O1 -pg -I "$DATA/workloads" "$@" -c "$app.c" -o "$app.o"
	gcc -w -O1 -pg -I "$DATA/workloads" "$@" -c "$lib.c" -o "$lib.o"
	ar rcs libpar.a "$lib.o"
	gcc -pg "$app.o" libpar.a -o prog
	plant prog "$(at prog kernel 20 1):75" "$(at prog kernel 20 2):25"
}

split() {
	local group options=()
	for group; do
		options+=(--group "$group")
	done
	rows samples,group gmon.out "${options[@]}"
}

test_objects_and_archives_tell_static_twins_apart() {
	for flag in -g -g0 -ffunction-sections; do
		twins app lib "$flag"
		same "$(split app=app.o lib=libpar.a)" '75,app 25,lib'
		same "$(split lib=libpar.a)" '75,[other] 25,lib'
		same "$(split 'both=a*.o,libpar.a')" '100,both'
	done
}

test_twins_in_files_of_one_name_are_told_apart_by_place() {
	twins a/util b/util
	same "$(split lib=libpar.a app=a/util.o)" '75,app 25,lib'
	same "$(split lib=b/util.o)" '75,[other] 25,lib'
}

test_folders_work_with_and_without_lines() {
	for flag in -g0 -g; do
		twins src/prog/a src/lib/b "$flag"
		same "$(split app=src/prog lib=./src/lib/)" '75,app 25,lib'
	done
	mv src elsewhere
	same "$(split app=src/prog lib=lib/b.c)" '75,app 25,lib'
	same "$(split lib=rc/lib)" '100,[other]'
}

test_a_stream_is_grouped_without_its_binary() {
	twins app lib
	profkit cat gmon.out -o run.samples
	rm prog
	same "$(rows samples,group run.samples --group app=app.o --group lib=libpar.a)" '75,app 25,lib'
}

test_a_function_that_the_program_replaces_is_not_the_librarys() {
	echo 'int work(int x) { return x + 1; } int main(void) { return work(-1); }' >app.c
	echo 'int work(int x) { return x + 2; }' >lib.c
	gcc -pg -c app.c lib.c
	ar rcs lib.a lib.o
	gcc -pg app.o lib.a -o prog
	plant prog "$(at prog work 8):9"
	same "$(split lib=lib.a app=app.o)" '9,app'
}

test_modules_and_patterns_work_on_text() {
	cat >in <<-END
		1 1 0 samples,count - r - - aa app - aa -
		2 2 0 samples,count - r - - memcpy libc.so.6 - memcpy -
		4 4 0 samples,count - r - - sha libcrypto.so.3 - sha -
		8 8 0 samples,count - r - - schedule [kernel] - schedule -
	END
	same "$(rows samples,group in --group c=libc --group k=kernel)" '8,k 5,[other] 2,c'
	same "$(rows samples,group in --group 'x=re:^a{1,2}$,[kernel]' --group 'libs=lib*')" '9,x 6,libs'
}

test_groups_split_by_run_and_compare() {
	twins app lib
	mv gmon.out rank.1
	plant prog "$(at prog kernel 20 1):10" "$(at prog kernel 20 2):90"
	mv gmon.out rank.2
	same "$(rows samples,run,group rank.* --group lib=libpar.a)" '90,rank.2,lib 75,rank.1,[other] 25,rank.1,lib 10,rank.2,[other]'
	profkit diff -H --columns change,group --group lib=libpar.a rank.1 rank.2 >out
	grep -q '^up  *lib$' out
}

test_a_what_that_comes_to_nothing_is_said() {
	twins app lib
	exits 0 profkit flat gmon.out --group a=prog --group b=gone.o,re:zz,libm,lib.o
	has err 'b=gone.o matches nothing: there is no such file'
	has err 'b=re:zz matches nothing'
	has err 'b=libm matches nothing'
	has err 'b=lib.o adds nothing'
	exits 0 profkit flat gmon.out --group a=app.c
	has err "only the file's static functions"
	gcc -w -O0 -pg -I "$DATA/workloads" -c lib.c
	exits 0 profkit flat gmon.out --group a=lib.o
	has err 'was it rebuilt since?'
}

test_names_alone_cannot_part_twins_and_that_is_said() {
	twins app lib
	echo 'main;kernel 10' >in
	exits 0 profkit flat in --group app=app.o --group lib=libpar.a
	has err "got 'kernel' for coming first"
}

test_a_malformed_group_is_refused() {
	echo 'main 1' >in
	exits 2 profkit flat in --group libpar.a
	has err 'expected NAME=WHAT'
	exits 2 profkit flat in --group 'a=re:(x'
	has err 'missing closing parenthesis'
	echo text >fake.o
	exits 2 profkit flat in --group a=fake.o
	has err fake.o
}
