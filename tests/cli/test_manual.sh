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

test_recipe_for_time_in_recv() {
	build udp_recv -O2 -g
	mv udp_recv receiver
	run_page recipes.md 'recv'
	has out recvfrom
	between "$(awk '!/^#/ && /recv\(/ { print $1; exit }' out)" 10 100000
}

test_recipe_for_elapsed_time() {
	build elapsed -O2
	mv elapsed job
	run_page recipes.md 'elapsed time of every function'
	has out wait_timer
	has job.html wait_timer
}

test_recipe_for_missing_threads() {
	build threads_select -O2 -pthread
	mv threads_select workers
	run_page recipes.md 'threads are missing'
	has out blocked
	has out heavy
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

test_recording_page_finds_who_waited() {
	build elapsed -O2
	build idle_pool -O2 -pthread
	build demo -O2 -pg
	mv elapsed job
	mv idle_pool server
	mv demo prog
	run_page recording.md
	grep -q 'epoll_wait.* wait_event$' out || die "no row for wait_event in epoll_wait"
	has out await_reply
	lacks out await_work
}

build_two_versions() {
	mkdir old new
	build slower -O2 -g -DEXTRA=0
	mv slower old/app
	build slower -O2 -g -DEXTRA=1
	mv slower new/app
}

test_comparing_page_names_the_slower_function() {
	build_two_versions
	run_page comparing.md 'make it slower'
	same "$(grep -c ' up  *app  *render$' out)" 2
}

test_comparing_pages_gate_fails_and_leaves_a_comment() {
	build_two_versions
	GITHUB_STEP_SUMMARY=summary STATUS=1 run_page comparing.md 'gate for CI'
	# shellcheck disable=SC2016 # a code span
	has summary 'regression: `render`'
}

test_pipelines_give_the_programs_known_costs() {
	build demo -O2 -pg
	mv demo prog
	./prog
	cp gmon.out rank.0
	cp gmon.out rank.1
	run_page pipelines.md
	same "$(head -n 3 out | paste -sd ' ')" 'parse parse render'
	has out $'3\tmain\tparse'
	between "$(awk '$NF == "pages" { print $3 }' out)" 80 97
	has err partial-profile
	same "$(awk '$NF ~ /^rank\./ { print $3 }' out | paste -sd ' ')" '50.00 50.00'
}

test_script_in_the_sample_formats_page_makes_a_profile() {
	run_page sample-format.md
	same "$(awk '!/^#/ { print $2, $NF }' out | paste -sd ' ')" '0.150 load 0.045 draw'
}

# first_words HEADING: of the lines below that heading of a help.
first_words() {
	awk -v heading="$1" '/^[^ ]/ { inside = $0 == heading } inside && /^  [a-z]/ { print $1 }'
}

test_page_of_commands_names_every_command_key_and_column() {
	local command word count=0
	for command in $(profkit --help | first_words Commands:); do
		for word in "$command" $(profkit "$command" --help | first_words Columns:); do
			has "$ROOT/docs/commands.md" "\`$word\`"
			count=$((count + 1))
		done
	done
	between $count 100 1000
}
