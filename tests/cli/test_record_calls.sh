# shellcheck shell=bash
# `record --calls` counts exactly, and the program behaves as it does alone.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# compile NAME FLAG...: the source is on standard input.
compile() {
	"${TEST_CC:-gcc}" -w -x c - -x none -o "$@"
}

need_hooks() {
	need_stacks
	need_gmon
}

# arcs: as "CALLER>CALLEE=CALLS", a line each.
arcs() {
	table graph caller,callee,calls profkit.samples | awk -F '\t' '$3 != "-" { print $1 ">" $2 "=" $3 }'
}

ends_are_counted() {
	need_hooks
	build many_ends -O1 -pthread "${@:2}"
	exits 0 profkit record --calls --method "$1" -- ./many_ends
	counts_agree
	same "$(severity lost-calls profkit.samples)" ok
	[ ! -e gmon.out ] || die 'it wrote a gmon.out with no calls'
}

test_pg_counts_outlast_every_end() {
	ends_are_counted auto -pg
	# Each thread has its own.
	same "$(table flat calls,function,thread profkit.samples | grep -c '^500000	in_threads')" 4
}

test_pg_counts_under_timers() {
	need_timers
	ends_are_counted timer -pg -no-pie
}

test_fentry_counts() {
	[ "$(uname -m)" = x86_64 ] || skip 'only x86 has -mfentry'
	ends_are_counted auto -pg -mfentry
}

test_instrumented_counts() {
	ends_are_counted auto -finstrument-functions
}

test_clangs_hooks_count() {
	need clang
	TEST_CC=clang ends_are_counted auto -pg
	TEST_CC=clang ends_are_counted auto -finstrument-functions
}

# awkward LIBRARY_FLAGS FLAG...
awkward() {
	need_hooks
	# shellcheck disable=SC2086 # a list of words
	build awkward_calls -O2 -DLIBRARY -shared -fPIC $1 "${@:2}"
	mv awkward_calls libawkward.so
	# shellcheck disable=SC2016 # it is the loader's
	build awkward_calls -O2 -pthread -fexceptions "${@:2}" -L. -lawkward -ldl '-Wl,-rpath,$ORIGIN'
	./awkward_calls | grep -v '^calls step' >alone
	exits 0 profkit record --calls=. -- ./awkward_calls
	grep -v '^calls step' out | same_bytes - alone
	counts_agree
	# Half of the first thousand jump out, and one is cancelled.
	same "$(timed_calls_of relay)" 3530
	same "$(timed_calls_of forward)" 1
}

test_awkward_calls_behave_as_alone_with_lazy_binding() {
	awkward '' -Wl,-z,lazy
	said 'Counted, but not safe to time'
	# It never returns, and is still known to be the C library's.
	same "$(table flat calls,function,module profkit.samples | grep -cE '^2	_(exit|Exit)	libc')" 1
}

test_awkward_calls_behave_as_alone_with_immediate_binding() {
	local wide=()
	! grep -qw avx /proc/cpuinfo || wide=(-mavx)
	awkward '' -Wl,-z,now,-z,relro "${wide[@]}"
}

test_awkward_calls_behave_as_alone_without_a_plt() {
	[ "$(uname -m)" = x86_64 ] || skip 'such calls are wrapped only on x86'
	awkward '' -fno-plt
	said 'its address is used as a value there'
	same "$(severity lost-calls profkit.samples)" note
}

test_a_function_with_hooks_and_a_wrapper_is_counted_once() {
	awkward '' -finstrument-functions
	same "$(timed_calls_of descend) $(timed_calls_of yield) $(timed_calls_of jump)" '3001 30 500'
	awkward -pg
}

test_exceptions_pass_through_timed_calls() {
	need g++
	need_hooks
	# Any other unwinder that is installed is tried too.
	for unwinder in -shared-libgcc '-static-libgcc -static-libstdc++' "/usr/lib/$(g++ -dumpmachine)"/libunwind.so.[18]; do
		[[ $unwinder == -* || -e $unwinder ]] || continue
		# shellcheck disable=SC2086 # a list of words
		g++ -O1 "$DATA/programs/throws.cc" -Wl,--no-as-needed $unwinder -o throws
		exits 0 profkit record --calls=. -- ./throws
		./throws | same_bytes - out
		same "$(calls_of qsort)" 5
		same "$(timed_calls_of qsort)" "$([[ $unwinder == *.8 ]] && echo 0 || echo 2)"
	done
}

test_slowest_call_is_timed_and_the_summary_leads_to_it() {
	need_hooks
	build slow_calls -O2 -g -pthread -finstrument-functions
	exits 0 profkit record --calls='^handle$' --calls='^poll$' -- ./slow_calls 1000
	for function in handle poll; do
		between "$(cell call_max function=$function profkit.samples)" 0.12 "$(awk "BEGIN { print $(truth slowest) + 0.001 }")"
		between "$(cell call_min function=$function profkit.samples)" 0.001 0.002
	done
	same "$(timed_calls_of handle) $(timed_calls_of lookup)" '500 0'
	about "$(elapsed_in handle)" "$(truth handle)"
	tr -s ' \n' ' ' <err | sed 's/.*slowest call of [a-z]*: \(.*samples\) profkit.*/\1/; s/samples .*/samples/' >next
	sh next >during
	has during lookup
}

test_quantiles_are_those_of_the_programs_clock() {
	need_hooks
	compile spin -O2 -finstrument-functions <<-'END'
		#include <alloca.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		#define BARE __attribute__((no_instrument_function))
		BARE double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
		BARE int order(const void *a, const void *b) { return *(double *)a < *(double *)b ? -1 : 1; }
		double took[401];
		__attribute__((noinline)) void spin(int i) {
			double start = now();
			asm volatile("" :: "r"(alloca(16 * i)));
			while ((took[i] = now() - start) < 1e-4 + i * 2e-6) {}
		}
		int main(void) {
			for (int i = 0; i < 401; i++) spin(i);
			qsort(took, 401, sizeof(*took), order);
			fprintf(stderr, "truth: median %.9f p99 %.9f max %.9f\n", took[200], took[396], took[400]);
		}
	END
	exits 0 profkit record -q --calls=spin -- ./spin
	same "$(timed_calls_of spin)" 401
	between "$(awk "BEGIN { print $(cell call_median function=spin profkit.samples) / $(truth median) }")" 0.95 1.06
	between "$(awk "BEGIN { print $(cell call_max function=spin profkit.samples) / $(truth max) }")" 0.99 1000
}

test_every_recording_has_the_longest_wait() {
	need_timers
	build slow_calls -O2 -pthread
	for method in auto timer; do
		exits 0 profkit record -q --method $method -- ./slow_calls 1
		between "$(cell longest_wait function=handle profkit.samples --total)" 0.08 "$(awk "BEGIN { print $(truth slowest) + 0.1 }")"
	done
}

test_inlined_functions_and_tail_calls_have_their_true_callers() {
	need_hooks
	cat >calls.c <<-'END'
		volatile int side;
		static inline __attribute__((always_inline)) void inner(void) { side++; }
		__attribute__((noinline)) void target(void) { inner(); inner(); }
		__attribute__((noinline)) void relay(void) { side++; target(); }
		int main(void) { for (int i = 0; i < 9; i++) relay(); return 0; }
	END
	for hooks in -pg -finstrument-functions; do
		compile calls -O2 -g $hooks <calls.c
		profkit record -q --calls -- ./calls
		arcs >found
		has found 'main>relay=9'
		has found 'relay>target=9'
	done
	has found 'target>inner=18'
}

test_libraries_that_take_turns_at_an_address_keep_their_own_counts() {
	need_hooks
	for name in first second; do
		compile $name.so -O1 -shared -fPIC -finstrument-functions <<<"void $name(void) { getppid(); }"
	done
	compile loads -ldl <<-'END'
		#include <dlfcn.h>
		void use(const char *file, const char *name, int count) {
			void *library = dlopen(file, RTLD_LAZY);
			while (count--) ((void (*)(void))dlsym(library, name))();
			dlclose(library);
		}
		int main(void) { for (int i = 0; i < 3; i++) use("./first.so", "first", 5), use("./second.so", "second", 7); }
	END
	profkit record -q --calls='getppid|second' -- ./loads
	same "$(calls_of first) $(calls_of second) $(timed_calls_of second) $(calls_of getppid)" '15 21 21 36'
}

test_a_librarys_own_hooks_are_still_called() {
	need_hooks
	compile libtracer.so -shared -fPIC <<-'END'
		void __cyg_profile_func_enter(void *function, void *from) { write(1, "(", 1); }
		void __cyg_profile_func_exit(void *function, void *from) { write(1, ")", 1); }
	END
	compile traced -finstrument-functions "$PWD/libtracer.so" <<<'void leaf(void) {} int main(void) { leaf(); leaf(); }'
	exits 0 profkit record -q --calls=leaf -- ./traced
	same "$(cat out) $(calls_of leaf)" '(()()) 2'
}

test_a_full_table_is_reported() {
	need_hooks
	compile crowd -O1 -pg <<-'END'
		#include <sys/mman.h>
		volatile int side;
		__attribute__((noinline)) void leaf(void) { side++; }
		#define TEN(x) x x x x x x x x x x
		int main(void) { mlockall(0); TEN(TEN(TEN(TEN(leaf(); leaf();)))) }
	END
	exits 0 profkit record --calls -- ./crowd
	said 'The counts lack'
	same "$(severity lost-calls profkit.samples)" warning
	same $(($(calls_of leaf) + $(table audit code,value --fail-on never profkit.samples | awk '$1 == "lost-calls" { print $2 }'))) 20000
}

test_programs_with_filters_or_limits_live() {
	need_timers
	need_hooks
	build delicate -O2 -pthread -finstrument-functions
	for mode in filter filter-all-threads; do
		./delicate $mode || skip "this machine does not allow $mode"
		exits 0 profkit record -q --calls=. -- ./delicate $mode
		between "$(calls_of work)" 1 100
	done
	build many_ends -O1 -pthread -finstrument-functions
	exits 0 profkit record -q --calls -- sh -c 'ulimit -v 500000; ./many_ends'
	counts_agree
}

test_what_cannot_be_had_is_explained() {
	need_hooks
	echo '__attribute__((noinline)) void nap(void) { usleep(50000); asm(""); } int main(void) { nap(); }' >nap.c
	compile plain -O1 <nap.c
	compile pg -O1 -pg <nap.c
	compile static -O1 -pg -static <nap.c
	exits 0 profkit record -- ./pg
	said "'profkit record --calls' also counts its calls"
	exits 0 profkit record --calls=nap -- ./pg
	said 'They are counted, but timing them needs -finstrument-functions'
	exits 0 profkit record --calls -- ./plain
	said 'No call was counted'
	exits 0 profkit record --calls='^nap$' --calls=nothing_like_it -- ./plain
	said "'^nap$' matches only functions that have no hooks"
	said "'nothing_like_it' matches no function"
	exits 0 profkit record --calls=read,write -- ./plain
	said 'put | between them'
	exits 2 profkit record --calls true -- ./plain
	said 'after an equals sign: --calls=true'
	exits 0 profkit record --calls -- ./static
	said 'is linked statically'
	exits 0 profkit record --calls -- env -i ./pg
	said 'No call was counted in pg'
	exits 2 profkit record --calls='(' -- ./plain
	exits 2 profkit record --calls --pid $$
	said 'from its start'
}
