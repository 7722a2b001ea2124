# shellcheck shell=bash
# Names come from the file that ran, even where the profile points to another.

# worker NAME OUTPUT FLAG...: a program or a library whose work is in NAME.
worker() {
	cat >worker.c <<-EOF
		#include "burn.h"
		KEEP void $1(double seconds) { ${PADDING:-} burn(seconds); }
		int main(void) { $1(0.2); }
	EOF
	gcc -O1 -g -I "$DATA/workloads" worker.c -o "${@:2}"
}

perf_record() {
	need perf
	perf record -N -e cpu-clock:u -o probe.data true >/dev/null 2>&1 ||
		skip "perf cannot record here"
	perf record -q -N -e cpu-clock:u -F 997 -o perf.data "$@"
}

test_a_short_build_id_proves_its_file() {
	worker work prog -Wl,--build-id=0x1234567890
	perf_record ./prog
	between "$(cell samples function=work perf.data)" 20 1000
	same "$(severity wrong-binary perf.data)" ok
}

test_a_file_that_took_the_path_during_the_run_gives_no_names() {
	local how
	for how in mv cp; do
		worker first prog
		worker second next
		cp prog kept
		perf_record sh -c "./prog; ./kept; ./kept; ./kept; $how next prog"
		same "$(cell samples function=second perf.data)" 0
		same "$(severity unverified-binary perf.data)" warning
	done
}

test_the_file_that_ran_is_found_by_its_inode() {
	mkdir app old
	worker first app/prog
	worker second next
	perf_record sh -c 'app/prog; mv app/prog old; mv next app/prog'
	between "$(cell samples function=first perf.data)" 20 1000
}

test_the_same_build_made_again_after_the_run_is_used() {
	worker work prog
	perf_record ./prog
	sleep 0.05
	cp prog copy
	mv copy prog
	between "$(cell samples function=work perf.data)" 20 1000
}

test_inlined_calls_that_lie_in_a_missing_file_are_missed_aloud() {
	worker work prog -gsplit-dwarf
	perf_record ./prog
	exits 0 profkit flat --inline perf.data
	lacks err .dwo
	rm ./*.dwo
	exits 0 profkit flat --inline perf.data
	has err .dwo
}

# host STATEMENTS FLAG...: profiles a program, in which run(LIBRARY) loads that
# library, calls it and gives its handle.
host() {
	cat >host.c <<-EOF
		#include <dlfcn.h>
		void *run(const char *path) {
			void *library = dlopen(path, RTLD_NOW);
			((void (*)(double))dlsym(library, "work"))(0.3);
			return library;
		}
		int main(void) { $1; }
	EOF
	gcc host.c -o host -Wl,--no-as-needed "${@:2}" -ldl -lprofiler 2>/dev/null ||
		skip 'libprofiler is not installed'
	CPUPROFILE=cpu.prof ./host 2>log
	profkit audit --fail-on never --format tsv cpu.prof >out
}

test_gperftools_cannot_list_a_library_that_was_unloaded() {
	worker work a.so -shared -fPIC
	cp a.so b.so
	host 'dlclose(run("./a.so"))'
	has out 'a library that had been unloaded'
	host 'dlclose(run("./a.so")); run("./b.so")'
	has out 'which is wrong if a library that was unloaded'
	host 'run("./a.so")'
	lacks out unloaded
	host 'dlclose(run("./a.so"))' ./a.so
	lacks out unloaded
}

test_samples_that_fit_no_instruction_betray_an_unloaded_library() {
	[ "$(uname -m)" = x86_64 ] || return 0
	worker work a.so -shared -fPIC
	# All samples may fall on one address, where an instruction of b.so may
	# start by chance; but not also when those are a byte further on.
	for nops in 0 1; do
		PADDING="__asm__(\".fill $nops, 1, 0x90; .rept 40; movabs \$-1, %%rax; .endr\" ::: \"rax\");" \
			worker work b.so -shared -fPIC
		host 'dlclose(run("./a.so")); run("./b.so")'
		[ "$(severity ambiguous-names cpu.prof)" != warning ] || break
	done
	same "$(severity ambiguous-names cpu.prof)" warning
	same "$(cell low function=work cpu.prof)" 0
}
