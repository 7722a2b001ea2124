# shellcheck shell=bash
# Fresh recordings by perf, against what perf itself reads in them.

# perf_record OPTION...: records two_parts into perf.data.
perf_record() {
	need perf
	perf record -N -e cpu-clock:u -o probe.data true >/dev/null 2>&1 ||
		skip "perf cannot record here"
	[ -e two_parts ] || build two_parts -O1 -g -fno-omit-frame-pointer
	perf record -N -q -o perf.data -e cpu-clock/period=1000000/u "$@" ./two_parts
}

# perfs_count FUNCTION
perfs_count() {
	perf script -G -F ip,sym -i perf.data | grep -c " $1\$"
}

# agrees INPUT: it gives each function the samples that perf finds in perf.data.
agrees() {
	local name
	for name in major minor; do
		same "$(cell samples function=$name "$1")" "$(perfs_count $name)"
	done
}

test_file_agrees_with_perf_even_gzipped_or_piped() {
	perf_record
	agrees perf.data
	gzip -c perf.data >packed
	agrees packed
	same "$(gzip -dc packed | cell samples function=major -)" "$(perfs_count major)"
}

test_compressed_recording_agrees_with_perf() {
	perf_record -z
	agrees perf.data
}

test_directory_agrees_with_perf_and_its_first_file_alone_is_refused() {
	perf_record --threads
	agrees perf.data
	agrees perf.data/
	cp perf.data/data alone
	exits 2 profkit flat alone
	has err "name the folder"
}

test_pipe_agrees_with_perf() {
	perf_record -o - >piped
	mv piped perf.data
	agrees perf.data
	same "$(gzip -c perf.data | cell samples function=minor -)" "$(perfs_count minor)"
}

test_both_kinds_of_stack_reach_main() {
	local kind burnt
	for kind in fp dwarf; do
		perf_record --user-callchains --call-graph $kind -m 1024
		burnt=$(($(perfs_count major) + $(perfs_count minor)))
		between "$(cell total_samples function=main perf.data)" \
			$((burnt * 9 / 10)) "$(cell samples event=cpu-clock:u perf.data)"
	done
}

test_waits_without_stacks_are_unattributed() {
	perf_record --switch-events
	between "$(cell seconds state=blocked perf.data)" 0.2 600
	between "$(cell seconds reason=no-stack perf.data)" 0.2 600
	same "$(cell total_samples function=nap --event cpu-clock:u perf.data)" \
		"$(cell total_samples function=nap perf.data)"
}

test_waits_go_to_the_function_that_waited() {
	[ "$(id -u)" = 0 ] || skip "stacks at switches need root"
	perf_record --switch-events --call-graph dwarf -m 1024 -e context-switches/period=1/
	between "$(cell total_seconds function=nap perf.data)" 0.19 600
}

test_cut_recording_keeps_its_samples_and_is_reported() {
	perf_record
	head -c -20 perf.data >cut.data
	agrees cut.data
	same "$(severity truncated-file cut.data)" warning
}

test_moved_program_is_found_by_build_id_or_under_a_sysroot() {
	perf_record --buildid-mmap
	local wanted
	wanted=$(perfs_count major)
	install -D two_parts ".root$PWD/two_parts"
	install -D two_parts store/deep/any-name
	rm two_parts
	same "$(cell samples function=major perf.data)" 0
	same "$(cell samples function=major --symbol-path store perf.data)" "$wanted"
	same "$(cell samples function=major --sysroot .root perf.data)" "$wanted"
}

test_program_that_moved_nearby_is_found_and_a_rebuild_is_named() {
	perf_record --buildid-mmap
	local wanted
	wanted=$(perfs_count major)
	mkdir -p bin/Debug
	mv two_parts bin/Debug
	same "$(cell samples function=major perf.data)" "$wanted"
	(cd bin/Debug && build two_parts -O0)
	same "$(cell samples function=major perf.data)" 0
	profkit inspect perf.data >out
	head -n 1 out >first
	has first 'bin/Debug/two_parts is not the build that ran'
}

test_recording_from_another_machine_says_first_what_to_bring() {
	perf_record --buildid-mmap
	rm two_parts
	# The header has the host's name after its padded length.
	HOST=$(uname -n) LC_ALL=C perl -0777 -pi -e 's/(\@\0{3})\Q$ENV{HOST}\E\0/$1$ENV{HOST}x/' perf.data
	profkit inspect perf.data >out
	head -n 3 out >first
	has first 'Recorded on another machine'
	has first "$PWD/two_parts"
}

test_vdso_is_named_though_the_maps_give_it_no_build_id() {
	echo 'int main(void) { long t[2]; for (int i = 0; i < 5000000; i++) clock_gettime(1, t); }' >clock.c
	gcc -w clock.c -o two_parts
	perf_record --buildid-mmap
	between "$(cell samples 'module=[vdso]' perf.data)" 1 100000
	same "$(cell samples reason=binary-missing perf.data)" 0
}

test_renamed_program_without_a_build_id_stands_for_the_recorded_one() {
	build two_parts -O1 -Wl,--build-id=none
	perf_record
	local wanted
	wanted=$(perfs_count major)
	mkdir away
	cp -p two_parts away/renamed
	rm two_parts
	same "$(cell samples function=major away/renamed perf.data)" "$wanted"
	same "$(severity unverified-binary away/renamed perf.data)" note
}
