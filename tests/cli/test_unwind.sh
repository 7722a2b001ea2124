# shellcheck shell=bash
# Unwinding, on the snapshots that testdata/programs/stacks.c takes of itself.

on_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "it needs an x86-64 machine"
}

# stack FILE: its one stack from main or worker on, then how it was unwound. The
# frames of the C library, which vary, are shown as "...".
stack() {
	local ours
	ours=$(sed -n 's/^SCENE [a-z]* \**\([a-z]*\)(.*/\1/p' "$DATA/programs/stacks.c" | paste -sd ' ')
	profkit cat -q "$1" | awk -v ours="main $ours" '
		BEGIN { split(ours, names); for (i in names) is_ours[names[i]] = 1 }
		!/^#/ {
			n = split($12, frames, ";")
			for (i = 1; i <= n; i++) {
				sub(/\(.*/, "", frames[i])
				if (frames[i] in is_ours)
					text = text frames[i] " "
				else if (text && text !~ /\. $/)
					text = text "... "
			}
			print text $15
		}'
}

# marks FILE: each way in which its stacks were unwound.
marks() {
	profkit cat -q "$1" | awk '!/^#/ { print $15 }' | sort -u | paste -sd ' '
}

# scene NAME STACK: with every register, and from sp and pc alone.
scene() {
	${RUN:-} ./stacks "$1"
	same "$(stack all.data)" "$2 whole"
	same "$(stack bare.data)" "$2 whole"
}

fixed_scenes() {
	scene plain "main plain middle leaf"
	scene signalled "main signalled ... handler leaf"
	scene thread "worker leaf"
	${RUN:-} ./stacks sorting
	same "$(stack all.data)" "main sorting ... compare leaf whole"
	${RUN:-} ./stacks aligned
	same "$(stack all.data)" "main aligned leaf whole"
}

test_unoptimized_stacks_are_whole() {
	build stacks -O0 -pthread
	fixed_scenes
}

test_optimized_stacks_are_whole() {
	build stacks -O2 -pthread
	fixed_scenes
}

test_frame_pointer_stacks_are_whole() {
	build stacks -O2 -fno-omit-frame-pointer -pthread
	fixed_scenes
}

test_static_program_needs_no_eh_frame_hdr() {
	build stacks -O2 -static -Wl,--no-eh-frame-hdr -pthread
	fixed_scenes
}

test_cxx_stacks_are_whole() {
	need g++
	TEST_CC=g++ build stacks -O1 -pthread
	fixed_scenes
}

test_clang_stacks_are_whole() {
	need clang
	TEST_CC=clang build stacks -O2 -fno-omit-frame-pointer -pthread
	fixed_scenes
}

test_debug_frame_serves_without_eh_frame() {
	build stacks -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -pthread
	fixed_scenes
}

test_aarch64_stacks_are_whole() {
	need aarch64-linux-gnu-gcc qemu-aarch64
	TEST_CC=aarch64-linux-gnu-gcc build stacks -O2 -static -mbranch-protection=standard -pthread
	RUN=qemu-aarch64 fixed_scenes
	qemu-aarch64 ./stacks frameless
	same "$(stack all.data)" "main frameless stem tip whole"
	same "$(stack bare.data)" "main frameless stem tip guessed"
	qemu-aarch64 ./stacks jumping
	same "$(stack bare.data)" "main jumping twig jumper tip guessed"
	# Called through a pointer, stem cannot be told from twig.
	qemu-aarch64 ./stacks stem
	same "$(stack bare.data)" "tip cut:register"
}

test_code_without_cfi_is_marked_guessed() {
	on_x86_64
	build stacks -O2 -fno-asynchronous-unwind-tables -pthread
	./stacks plain
	same "$(stack all.data)" "main plain middle leaf guessed"
	./stacks array
	same "$(stack all.data)" "main array varying leaf guessed"
}

test_code_without_cfi_or_a_symbol_is_followed_to_its_return() {
	on_x86_64
	build stacks -O2 -fno-asynchronous-unwind-tables -pthread
	strip -N middle -N leaf stacks
	./stacks plain
	same "$(stack bare.data)" "main plain ... guessed"
}

test_scan_passes_over_stale_frames() {
	on_x86_64
	build stacks -O2 -pthread
	./stacks array
	same "$(stack bare.data)" "main array varying leaf guessed"
}

test_scan_in_doubt_cuts_the_stack() {
	on_x86_64
	build stacks -O2 -pthread
	./stacks pointer
	same "$(stack all.data)" "main pointer varying leaf whole"
	same "$(stack bare.data)" "varying leaf cut:register"
}

# This takes in prologues, epilogues, the PLT and the loader's resolver.
test_every_instruction_unwinds() {
	on_x86_64
	local flags name
	for flags in -O0 -O2 -Os; do
		build stacks "$flags" -pthread -Wl,-z,lazy
		for name in plain array sorting stale; do
			./stacks "$name" step
			same "$(marks all.data)" whole
			# From sp and pc alone, no stack is new unless it is cut.
			profkit cat -q all.data | awk '!/^#/ { print $12 }' | sort -u >all
			profkit cat -q bare.data | awk '!/^#/ && $15 !~ /^cut/ { print $12 }' | sort -u >bare
			has bare "main;$name"
			same "$(comm -13 all bare)" ""
		done
	done
}

test_stacks_pass_through_the_vdso() {
	on_x86_64
	build stacks -O2 -pthread
	./stacks timing step
	same "$(marks all.data)" whole
	between "$(cell samples 'module=[vdso]' all.data)" 5 1000
}

test_stack_past_its_copy_is_cut() {
	build stacks -O2 -pthread
	./stacks deep
	same "$(marks all.data)" cut:stack-copy
}

test_stack_without_its_binary_is_cut() {
	build stacks -O2 -pthread
	./stacks plain
	rm stacks
	same "$(marks all.data)" cut:no-binary
}
