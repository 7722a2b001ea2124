# shellcheck shell=bash
# Files that other profilers write: those that are read, and those that are named.

test_gperftools_run_is_read_with_its_stacks() {
	build rebuilt -O1 -Wl,--no-as-needed -lprofiler 2>/dev/null || skip 'libprofiler is not installed'
	CPUPROFILE=cpu.prof ./rebuilt 2>log
	local ticks
	ticks=$(sed -n 's|^PROFILE: .* = \([0-9]*\)/.*|\1|p' log)
	same "$(rows samples --by event cpu.prof)" "$ticks"
	between "$(cell total_percent function=parse cpu.prof)" 50 99
	between "$(cell total_percent function=main cpu.prof)" 90 100
}

# refused_as FILE WORDS
refused_as() {
	exits 2 profkit flat "$1"
	has err "$2"
	has err 'which profkit does not read'
}

test_real_files_of_other_profilers_are_refused_by_name() {
	need valgrind node gprofng
	valgrind -q --tool=massif --massif-out-file=valgrind.out true
	refused_as valgrind.out massif
	node --heap-prof --heap-prof-name=node.out -e 1
	refused_as node.out 'V8 heap profile'
	gprofng collect app -O run.er /bin/true >log 2>&1
	refused_as run.er gprofng
	refused_as run.er/log.xml gprofng
}

test_binary_files_of_other_profilers_are_refused_by_name() {
	printf 'FLR\0\0\2\0\1' >in
	refused_as in JFR
	has err jfrconv
	printf 'PERFFILEh\0\0\0\0\0\0\0' >in
	refused_as in 'version 1'
	has err 'perf script'
	echo 'FLR;main 7' >in
	same "$(rows samples in)" 7
}
