# shellcheck shell=bash
# The search for a program in a project's folders, and what is said if it fails.

# project FOLDER: a repository whose run/gmon.out is of a program in that folder.
project() {
	mkdir -p project/.git project/run "project/$1"
	build rebuilt -O1 -pg -fno-toplevel-reorder
	plant rebuilt "$(at rebuilt parse 20):80"
	mv gmon.out project/run
	mv rebuilt "project/$1"
	cd project/run || exit
}

# found_in FOLDER: the function, with the program moved there from `.`.
found_in() {
	mkdir -p "$1"
	mv rebuilt "$1"
	rows function gmon.out
	mv "$1/rebuilt" .
}

test_program_is_found_below_and_beside_within_the_bounds() {
	project run
	for folder in bin/Debug .. ../build ../cmake-build-debug/src a/b/c/d; do
		same "$folder $(found_in $folder)" "$folder parse"
	done
	for folder in a/b/c/d/e .hidden node_modules ../../build; do
		same "$folder $(found_in $folder)" "$folder [unknown]"
	done
}

test_build_folder_is_reached_among_more_folders_than_are_read() {
	project run
	mkdir album{001..300}
	same "$(found_in build)" parse
	same "$(found_in album300)" '[unknown]'
}

test_two_builds_that_fit_are_both_refused() {
	project build
	mkdir ../bin
	(cd ../bin && build rebuilt -O1 -pg -fno-toplevel-reorder -DSWAPPED)
	same "$(rows function gmon.out)" '[unknown]'
	profkit inspect gmon.out >out
	has out ../bin/rebuilt
	has out ../build/rebuilt
}

test_missing_program_is_said_first_even_with_calls_alone() {
	echo 'int f(void) { return 0; } int main(void) { return f(); }' >prog.c
	gcc -pg prog.c -o prog
	plant prog "$(at prog main 24):$(at prog f 8):12"
	rm prog
	profkit inspect gmon.out >out
	head -n 1 out >first
	has first 'binary was not found'
	has out '12 calls counted'
}

test_rebuilt_windows_program_is_named_as_such() {
	need x86_64-w64-mingw32-gcc
	mkdir -p bin/Debug
	echo 'int main(void) { return 0; }' >w.c
	x86_64-w64-mingw32-gcc -pg w.c -o bin/Debug/w.exe
	export GMON_BSD=1 NM=x86_64-w64-mingw32-nm
	START=__eprol plant bin/Debug/w.exe "$(at bin/Debug/w.exe main 8):75"
	same "$(rows function gmon.out)" main
	echo 'int more(int x) { return x * x; }' >>w.c
	x86_64-w64-mingw32-gcc -pg w.c -o bin/Debug/w.exe
	same "$(rows function gmon.out)" '[unknown]'
	profkit inspect gmon.out | tr -d '#' | xargs -d '\n' | tr -s ' ' >out
	has out 'bin/Debug/w.exe was built with -pg but does not fit'
}

test_another_projects_program_of_that_name_is_no_rebuild() {
	need perf
	mkdir -p work/mine kept/.git kept/profiles kept/other
	(cd work/mine && build rebuilt -O1 && mv rebuilt main &&
		perf record -q -N -e cpu-clock:u -o ../../kept/profiles/in ./main >/dev/null 2>&1) ||
		skip 'perf cannot record here'
	perf buildid-list -i kept/profiles/in | grep -q '^[0-9a-f].*/main' || skip 'perf wrote no build id'
	rm -r work
	(cd kept/other && build rebuilt -O0 && mv rebuilt main)
	cd kept/profiles || exit
	[ "$(severity wrong-binary in)" != error ] || die "$(profkit audit in)"
	mv ../other ../mine
	same "$(severity wrong-binary in)" error
}
