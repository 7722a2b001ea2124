# shellcheck shell=bash
# Runs the commands in the manual's pages, as they stand there.

# run_page PAGE [HEADING]: the sh blocks, or those under a heading that matches.
# Status 1 is the audit's finding, and no failure. The output is left in `out`.
# STATUS is that of blocks that end in `exit`.
run_page() {
	awk -v heading="${2:-}" '
		/^## / { wanted = $0 ~ heading }
		/^```/ { inside = $0 == "```sh"; next }
		inside && wanted' "$ROOT/docs/$1" >commands
	[ -s commands ] || die "no commands under '${2:-}'"
	# shellcheck disable=SC2016 # expanded by the inner shell
	exits "${STATUS:-0}" bash -o pipefail -c 'trap "((\$? == 1)) || exit 2" ERR; . ./commands; true'
}

profile_ranks() {
	mkdir src moved
	cp "$DATA"/workloads/{ranks_app.c,ranks_lib.c,burn.h} src
	gcc -w -O2 -g -pg -c src/ranks_app.c -o app.o
	gcc -w -O2 -g -pg -c src/ranks_lib.c -o lib.o
	ar rcs libpar.a lib.o
	gcc -pg app.o libpar.a -o ranks
	mv src moved/
}

test_tour_finds_the_slow_line_and_proves_the_gain() {
	ln -s "$DATA" testdata
	run_page tour.md
	between "$(awk '/strcmp\(at->text/ { print $2 }' out)" 60 100
	grep -qE ' down .* is_known$' out || die "no gain in $(cat out)"
	has build/tour/report.html is_known
}

test_recipe_for_an_inflated_total() {
	build fast_tick -O2 -pg
	mv fast_tick prog
	profile_ranks
	run_page recipes.md 'adds up to 87'
	has out inflated-total
	between "$(awk '$NF == "lib" { print $3; exit }' out)" 15 35
	same "$(grep -c ' rank\.[0-9]* *app$' out)" 2
}

test_recipe_for_unnamed_samples() {
	need perf
	perf record -q -N -e cpu-clock:u -o probe true || skip 'perf cannot record here'
	build tiny -g
	profile_ranks
	GMON_OUT_PREFIX=rank ./ranks
	run_page recipes.md 'outside any known module'
	has out few-samples
	has out 'x = x * 5 + 1'
}

test_recipe_for_elapsed_time() {
	build elapsed -O2
	mv elapsed job
	run_page recipes.md 'elapsed time go'
	has out wait_timer
	grep -q 'epoll_wait.* wait_event$' out || die "no row for wait_event in epoll_wait"
	grep -qE ' job:[0-9]+ +blocked$' out || die "no row for the blocked thread"
}

test_recipe_for_a_build() {
	printf 'all: slow quick\nslow:\n\tsleep 0.6\nquick:\n\tsleep 0.1\n' >Makefile
	MAKEFLAGS='' run_page recipes.md 'script or build'
	between "$(awk '!/^#/ && /sleep/ && NF > 3 { print $1; exit }' out)" 0.3 10
}

test_recipe_for_a_slow_call() {
	build slow_calls -O2 -g -pthread
	mv slow_calls server
	run_page recipes.md 'one call slow'
	has err 'the slowest call of poll: profkit tree'
	same "$(awk '$NF == "poll" { print $1, ($4 >= 0.12) }' out)" '500 1'
}

test_recipes_for_memory_and_the_cache() {
	need valgrind
	build hoard -O2 -g
	mv hoard prog
	run_page recipes.md 'memory go'
	same "$(awk '$NF ~ /^(keep|churn)$/ { print $2, $NF }' out | paste -sd ,)" \
		'3000000 keep,1000000 churn,3000000 keep'
	run_page recipes.md 'because of the cache'
	has out 'percent:D1mr'
	same "$(awk '!/^#/ { print $NF; exit }' out)" scan
}

# share_of FUNCTION: its total_percent in the last table of `out`.
share_of() {
	awk -v name="$1" '$NF == name { share = $(NF - 2) } END { print share }' out
}

test_recipe_for_python() {
	need_python
	run_page recipes.md Python
	same "$(grep -c ' crunch$' out)" 2
	between "$(share_of handle)" 50 100
}

test_recipe_for_java() {
	need java javac
	javac -d . "$DATA/programs/scripts/Job.java"
	run_page recipes.md Java
	between "$(share_of Job.handle)" 20 100
}

test_recipe_for_node() {
	need node
	cp "$DATA/programs/scripts/job.js" .
	run_page recipes.md Node
	between "$(share_of handle)" 20 100
}

test_recipe_for_a_contended_lock() {
	build contended -O2 -g -pthread
	mv contended cache
	run_page recipes.md 'who kept it waiting'
	grep -q ' cache_lock  *rebuild_cache .* update_cache$' out || die "no holder in $(cat out)"
}

test_recipe_for_own_functions() {
	build contended -O2 -g -pthread
	mv contended cache
	run_page recipes.md 'Which of my functions'
	same "$(awk '!/^#/ { print $NF; exit }' out)" rebuild_cache
	has out qsort
}

# Open MPI is for ordinary users, so root's job is run as one.
test_recipe_for_mpi() {
	need mpicc mpirun setpriv
	local user=()
	[ "$(id -u)" != 0 ] || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	HOME=$(mktemp -d)
	trap 'rm -rf "$HOME"' EXIT
	cd "$HOME" || die "no folder"
	chmod 777 .
	cp "$(command -v profkit)" .
	printf '#!/bin/sh\nexec %s %s --oversubscribe --bind-to none "$@"\n' "${user[*]}" "$(command -v mpirun)" >mpirun
	chmod +x mpirun
	TEST_CC=mpicc build mpi_ranks -O2 -g
	mv mpi_ranks solver
	export PATH=$PWD:$PATH TMPDIR=$PWD OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
	run_page recipes.md 'MPI job'
	same "$(awk '$NF == "solve" { print $6; exit }' out)" rank.1.samples
	has out 'across 2 values of run'
}

test_recipe_for_ci_fails_and_leaves_a_comment() {
	mkdir old new
	build slower -O2 -g -DEXTRA=0
	mv slower old/app
	build slower -O2 -g -DEXTRA=1
	mv slower new/app
	GITHUB_STEP_SUMMARY=summary STATUS=1 run_page recipes.md 'gate for CI'
	# shellcheck disable=SC2016 # a code span
	has summary 'regression: `render`'
}

test_recipe_for_scripts_gives_the_programs_known_costs() {
	build demo -O2 -pg
	mv demo prog
	./prog
	cp gmon.out rank.0
	cp gmon.out rank.1
	run_page recipes.md 'in scripts'
	same "$(head -n 3 out | paste -sd ' ')" 'parse parse render'
	between "$(awk '$NF == "pages" { print $3 }' out)" 80 97
	same "$(awk '$NF ~ /^rank\./ { print $3 }' out | paste -sd ' ')" '50.00 50.00'
}

test_script_in_the_sample_formats_page_makes_a_profile() {
	run_page sample-format.md
	same "$(awk '!/^#/ { print $2, $NF }' out | paste -sd ' ')" '0.150 load 0.045 draw'
}
