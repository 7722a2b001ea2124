# shellcheck shell=bash
# Callers that tail calls and walks of the frame pointers took off the stack.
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
	for plt in -fplt -fno-plt; do
		gcc -O2 $plt prog.c -o prog -L. -lentry -Wl,-rpath,"$PWD"
		record_running ./prog
		has stacks 'main;wrapper;entry;inner'
		lacks profkit.samples tail-calls
	done
}

test_frame_pointers_of_gperftools_get_the_skipped_caller_back() {
	[ -e "$(gcc -print-file-name=libprofiler.so)" ] || skip 'gperftools is not installed'
	[ "$(uname -m)" = x86_64 ] || skip 'only on x86 does a leaf hide its caller from it'
	cat >prog.c <<-END
		#include "burn.h"
		volatile int n;
		KEEP void leaf(void) { spin(1000000); }
		KEEP void middle(void) { leaf(); n++; }
		int main(void) { while (clock() < 200000) middle(); return 0; }
	END
	gcc -w -O1 -fno-omit-frame-pointer -momit-leaf-frame-pointer -I "$DATA/workloads" prog.c -o prog
	TCMALLOC_STACKTRACE_METHOD=generic_fp LD_PRELOAD=libprofiler.so.0 CPUPROFILE=in ./prog 2>/dev/null
	profkit export -q --to folded in >stacks
	has stacks 'main;middle;leaf'
	lacks stacks 'main;leaf'
}

# script_of LEAF CALLER...: perf's text of one stack in `lost_callers`. Each
# caller is at its first call.
script_of() {
	local name address=''
	"${TOOLS:-}objdump" -d --no-show-raw-insn lost_callers >code
	echo 'prog 1 1.000000: 1000000 cpu-clock:'
	for name; do
		address=$(awk -v start="<$name>:" -v is_leaf="$((${#address} == 0))" '
			is_next { print $1; exit }
			$2 == start { is_in = 1; is_next = is_leaf }
			is_in && $2 ~ /^(call|bl|blr)$/ { is_next = 1 }' code)
		printf '\t%s %s (%s)\n' "${address%:}" "$name" "$PWD/lost_callers"
	done
	echo
}

# No walk of the frame pointers gives this stack.
unwound() {
	script_of other end1
}

# lost LEAF CALLER...: that stack as profkit mends it, and its mark.
lost() {
	{ script_of "$@" main && "${BESIDE:-unwound}"; } >in
	profkit cat -q in | awk -F '\t' '$12 ~ /^main/ { print $12, $15 }'
}

every_way_is_followed() {
	same "$(lost end1 by_chain)" 'main;by_chain;first;second;end1 whole'
	same "$(lost end2 by_fork)" 'main;by_fork;choose;joined;end2 guessed:tail-calls'
	same "$(lost end3 by_shortcut)" 'main;by_shortcut;maybe;end3 guessed:maybe-tail-calls'
	same "$(lost ping by_cycle)" 'main;by_cycle;ping guessed:maybe-tail-calls'
	same "$(lost end4 by_pointer)" 'main;by_pointer;pointed;end4 whole'
	same "$(lost end4 by_dispatch)" 'main;by_dispatch;dispatch;pointed;end4 whole'
	same "$(lost end5 by_pointer)" 'main;by_pointer;end5 guessed:maybe-tail-calls'
	same "$(lost end6 by_pointer)" 'main;by_pointer;end6 whole'
	same "$(BESIDE=true lost tip by_skip)" 'main;by_skip;before;holder;after;tip whole'
}

test_ways_are_read_from_the_code_of_gcc() {
	build lost_callers -O2 -fno-omit-frame-pointer
	every_way_is_followed
	build lost_callers -O2 -fno-omit-frame-pointer -fno-pie -static
	every_way_is_followed
}

# There, a function is decoded only if its bytes may hold a jump.
test_ways_are_read_from_a_program_of_megabytes() {
	printf '%s\n' .text '.skip 3000000' '.section .note.GNU-stack, ""' >padding.s
	build lost_callers -O2 -fno-omit-frame-pointer padding.s
	same "$(lost end1 by_chain)" 'main;by_chain;first;second;end1 whole'
	same "$(lost end2 by_fork)" 'main;by_fork;choose;joined;end2 guessed:tail-calls'
	same "$(lost end3 by_shortcut)" 'main;by_shortcut;maybe;end3 guessed:maybe-tail-calls'
	same "$(lost end4 by_dispatch)" 'main;by_dispatch;dispatch;end4 guessed:maybe-tail-calls'
	same "$(BESIDE=true lost tip by_skip)" 'main;by_skip;before;holder;after;tip whole'
}

# Where frame pointers are lacking, a stack may hold any address.
test_a_stray_address_in_the_data_does_not_misname_what_is_put_back() {
	build lost_callers -O2 -fno-omit-frame-pointer -fpie -pie
	local module="file,$PWD/lost_callers,-" stray calls n=0
	stray=$(readelf -lW lost_callers | awk '$1 == "LOAD" { last = $2 } END { print last }')
	calls=$(script_of end1 by_chain main | tac | awk 'NF == 3 { print $1 }' |
		while read -r address; do printf '%x;' $((0x$address - (n++ < 2))); done)
	echo '# profkit-samples 3' >in
	printf '1\t1\t0\tcpu,ns\t-\t-\t-\t-\t-\t-\t-\t-\t%s\n' "$module@${calls%;}" "$module@${stray#0x}" >>in
	profkit export -q --to folded in >stacks
	has stacks 'main;by_chain;first;second;end1 1'
}

test_ways_are_read_from_the_code_of_clang() {
	need clang
	TEST_CC=clang build lost_callers -O2 -fno-omit-frame-pointer -momit-leaf-frame-pointer
	every_way_is_followed
}

test_ways_are_read_from_the_code_of_aarch64() {
	need aarch64-linux-gnu-gcc
	TEST_CC=aarch64-linux-gnu-gcc build lost_callers -O2
	TOOLS=aarch64-linux-gnu- every_way_is_followed
}

test_a_function_that_jumps_through_a_pointer_may_be_behind_any_pointer() {
	build lost_callers -O2 -fno-omit-frame-pointer -DFORWARDS
	same "$(lost end6 by_pointer)" 'main;by_pointer;end6 guessed:maybe-tail-calls'
	exits 0 profkit audit --fail-on never in
	lacks out 'callers can be trusted'
}

# An interpreter's loop is like this.
test_thousands_of_jumps_to_a_cold_part_take_no_time() {
	[ "$(uname -m)" = x86_64 ] || skip 'the code is for x86'
	cat >prog.s <<-END
		.macro function name, step, count=1
		.type \\name, @function
		\\name: .rept \\count
		\\step
		.endr
		ret
		.size \\name, . - \\name
		.endm
		.globl main
		function main, "call loop"
		function loop, "jz loop.cold", 5000
		function loop.cold, "jz loop", 5000
		.section .note.GNU-stack, ""
	END
	gcc prog.s -o lost_callers
	script_of loop main >in
	timeout 20 profkit cat -q in >out
	has out 'main;loop'
	lacks out guessed
}

test_only_functions_that_jump_get_the_doubtful_weight() {
	build lost_callers -O2 -fno-omit-frame-pointer
	for stack in 'end2 by_fork' 'left by_fork' 'end1 by_chain'; do
		# shellcheck disable=SC2086 # it is several words
		script_of $stack main | awk '{ all = all $0 "\n" } END { while (n++ < 300) printf "%s", all }'
	done >in
	unwound >>in
	profkit cat -q --packed in >packed
	for file in in packed; do
		between "$(cell total_high function=left "$file")" 66 71
		between "$(cell total_high function=by_chain "$file")" 33 38
	done
}

test_text_without_its_binary_does_not_clear_callers() {
	build lost_callers -O2 -fno-omit-frame-pointer
	same "$(lost end1 by_chain)" 'main;by_chain;first;second;end1 whole'
	build lost_callers -O0 -fno-omit-frame-pointer -static
	profkit cat -q in >rebuilt
	has rebuilt 'main;by_chain;end1'
	has rebuilt guessed:no-binary
	same "$(severity skipped-callers rebuilt)" skipped
	echo 'main;work 500' >folded
	same "$(severity skipped-callers folded)" skipped
	echo 'runtime.main;main.work 500' >folded
	same "$(severity skipped-callers folded)" ''
}
