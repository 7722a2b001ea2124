# shellcheck shell=bash
# Callers that tail calls took off the stack.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

record_running() {
	need_timers
	profkit record -q -- "$@" 2>/dev/null
	profkit export -q --to folded --state running profkit.samples >stacks
}

test_a_chain_of_tail_calls_is_put_back_and_marked() {
	build tail_calls -O2
	record_running ./tail_calls
	has stacks 'main;serve;route;crunch'
	has stacks 'main;tidy;sweep'
	has profkit.samples put-back
	same "$(severity skipped-callers profkit.samples)" ''
	profkit symbolize -q profkit.samples | profkit export -q --to folded --state running >again
	cmp stacks again
}

test_one_of_two_ways_is_not_guessed() {
	build tail_calls -O2
	record_running ./tail_calls fork
	has stacks 'main;choose;crunch'
	lacks stacks left
	same "$(severity skipped-callers profkit.samples)" warning
}

test_tail_calls_are_followed_through_the_plt() {
	cat >lib.c <<-END
		#include "burn.h"
		KEEP static void inner(void) { burn(0.2); }
		volatile int n;
		void entry(void) { n++; inner(); }
	END
	cat >prog.c <<-END
		void entry(void);
		volatile int m;
		__attribute__((noipa)) void wrapper(void) { m++; entry(); }
		int main(void) { wrapper(); return m < 0; }
	END
	gcc -w -O2 -fPIC -shared -I "$DATA/workloads" lib.c -o libentry.so
	gcc -O2 prog.c -o prog -L. -lentry -Wl,-rpath,"$PWD"
	record_running ./prog
	has stacks 'main;wrapper;entry;inner'
}

test_a_pointer_to_a_function_that_may_have_jumped_is_doubted() {
	cat >prog.c <<-END
		#include "burn.h"
		volatile int n;
		KEEP void work(void) { burn(0.3); }
		KEEP void hidden(void) { n++; work(); }
		KEEP void plain(void) { burn(0.3); n++; }
		void (*volatile const table[])(void) = { plain, hidden };
		int main(int argc, char **argv) { table[argc - 1](); return n < 0; }
	END
	gcc -w -O2 -I "$DATA/workloads" prog.c -o prog
	record_running ./prog
	same "$(severity skipped-callers profkit.samples)" ''
	record_running ./prog hidden
	same "$(severity skipped-callers profkit.samples)" warning
}
