# shellcheck shell=bash
# Profiles with a known fault: does the audit find it, and does the usual tool
# say anything at all?

faults=0 found=0 noticed=0

# judge FAULT CODE TOOL ARGUMENT...: the tool's complaints are in `complaints`.
# The code is "none" for a fault that the audit is known to miss.
judge() {
	local fault=$1 code=$2 tool=$3 verdict=found said=silent
	shift 3
	alarms "$@" >raised
	faults=$((faults + 1))
	if grep -qx "$code" raised; then
		found=$((found + 1))
	elif [ "$code" = none ]; then
		verdict=missed
	else
		verdict=MISSED
		missed "$code was not found in: $fault"
	fi
	if grep -q . complaints; then
		said=complains
		noticed=$((noticed + 1))
	fi
	row "$fault" "$tool: $said" "${code/#none/no code}: $verdict" "$(sed "/^$code$/d" raised | listed)"
}

# in_gmon FAULT CODE PROGRAM FILE...
in_gmon() {
	gprof -bp "${@:3}" >shown 2>complaints || true
	grep 'no time accumulated' shown >>complaints || true
	judge "$1" "$2" gprof "${@:3}" --times time.txt
}

# in_perf FAULT CODE
in_perf() {
	perf report -i perf.data --stdio >shown 2>complaints || true
	grep 'Total Lost Samples: [1-9]' shown >>complaints || true
	judge "$1" "$2" perf perf.data
}

# gmon_fault FAULT CODE NAME FLAGS ARGUMENT...
gmon_fault() {
	fresh
	with_gmon "${@:3}"
	in_gmon "$1" "$2" "$3" gmon.out
}

# perf_fault FAULT CODE NAME FLAGS OPTIONS ARGUMENT...
perf_fault() {
	fresh
	with_perf "${@:3}"
	in_perf "$1" "$2"
}

gmon_faults() {
	gmon_fault "Ticks at 1,000 Hz, header says 100" inflated-total fast_tick -O2
	gmon_fault "Ticks at the kernel's rate" inflated-total rate -O1 1 at-once
	gmon_fault "Ten ticks at 10 Hz, header says 100" none rate -O1 100000 at-once
	gmon_fault "Work in step with the tick" none alias -O1
	gmon_fault "Timer stopped midway" unsampled-cpu rate -O1 0
	gmon_fault "Time in a shared library" unsampled-cpu shlib "-O1 -fno-builtin"
	gmon_fault "Asleep in select" blocked-time blocked "-O1 -static"
	gmon_fault "Signals blocked" signal-masked masked "-O1 -static"
	gmon_fault "Time in mcount" profiler-overhead overhead "-O1 -static"
	gmon_fault "Two functions in one bin" shared-bins straddle -O1
	gmon_fault "Run of under a tick" no-samples tiny -O0
	gmon_fault "Run of 60 ms" few-samples short -O1 60

	fresh
	with_gmon short -O1 1200
	cp gmon.out copy
	in_gmon "A copy summed with its original" duplicate-samples short gmon.out copy
	head -c -3 gmon.out >cut.out
	in_gmon "File cut short" truncated-file short cut.out
	{ head -c 41 gmon.out && head -c 4 /dev/zero && tail -c +46 gmon.out; } >no-rate
	in_gmon "Rate of zero" bad-rate short no-rate
	{ head -c 41 gmon.out && printf '\xe8\3\0\0' && tail -c +46 gmon.out; } >fast-rate
	in_gmon "Ticks at 100 Hz, header says 1,000" slow-tick short fast-rate

	fresh
	# The ticks are sent by hand, and stand for a run of this length.
	with_gmon wrap "-O1 -static" 65600
	echo "real 656 user 656 sys 0" >time.txt
	in_gmon "A 16-bit counter wrapped (ticks and times invented)" counter-wrap wrap gmon.out

	fresh
	GMON_OUT_PREFIX=gmon with_gmon fork -O1
	in_gmon "Forked children" duplicate-samples fork gmon.*

	fresh
	build short -pg -O1
	# shellcheck disable=SC2016 # expanded by the inner shell
	GMON_OUT_PREFIX=gmon timed bash -c 'for i in $(seq 30); do ./short 16; done'
	in_gmon "Sum of 30 runs of 16 ms" short-runs short gmon.*

	fresh
	with_gmon rebuilt "-O1 -fno-toplevel-reorder"
	build rebuilt -pg -O1 -fno-toplevel-reorder -DGROWN
	in_gmon "Program rebuilt since" wrong-binary rebuilt gmon.out

	fresh
	with_gmon stripped "-O1 -fno-toplevel-reorder"
	strip -x stripped
	in_gmon "Local symbols stripped" unattributed stripped gmon.out

	fresh
	with_gmon clones -O2
	gprof -bp clones gmon.out >shown 2>complaints
	judge "Saved report with clones' time misplaced" suspect-symbol gprof shown
}

perf_faults() {
	perf_fault "Period of 1 us" period-mismatch short -O1 "-c 1000" 200
	perf_fault "Mostly waiting" blocked-time elapsed -O2 "-F 997" 3
	perf_fault "Stacks deeper than the limit" broken-stacks deep \
		"-O1 -fno-omit-frame-pointer" "-F 997 -g --user-callchains"
	perf_fault "No frame pointers" broken-stacks callers -O2 "-F 997 -g --user-callchains"
	perf_fault "A leaf without a frame pointer" skipped-callers twins \
		"-O1 -fno-omit-frame-pointer -momit-leaf-frame-pointer" "-F 997 -g --user-callchains"
	perf_fault "Functions merged by the linker" ambiguous-names twins \
		"-O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all" "-F 997"
	perf_fault "A JIT reuses an address, on another clock" ambiguous-names jit_reuse -O1 "-F 997"
	perf_fault "Code made at run time" unattributed jit -O1 "-F 997"
	perf_fault "Nothing but start-up" startup-only tiny -O0 "-F 50000"
	perf_fault "Buffer too small" lost-samples short -O1 \
		"-F 20000 -m 4 --call-graph dwarf --user-callchains" 200

	fresh
	with_perf rebuilt "-O1 -fno-toplevel-reorder" "-F 997 -z"
	mv perf.data compressed.data
	perf_record "-F 997" ./rebuilt
	mv rebuilt old
	build rebuilt -O1 -fno-toplevel-reorder -DGROWN
	in_perf "Program rebuilt since" wrong-binary
	truncate -s $(($(stat -c %s perf.data) / 2 + 3)) perf.data
	in_perf "File cut short" truncated-file
	mv compressed.data perf.data
	in_perf "Program rebuilt since a recording with -z" unverified-binary
}

# The texts that perf script writes.
text_faults() {
	fresh
	with_perf deep "-O1 -fno-omit-frame-pointer" "-F 997 -g --user-callchains"
	perf script -i perf.data >shown 2>complaints
	judge "Text of stacks deeper than the limit" broken-stacks perf shown

	perf record -q -N -e page-faults:u -o perf.data gcc -O2 -c "$DATA/workloads/deep.c"
	perf script -i perf.data -F comm,tid,time,event,ip,sym,dso >shown 2>complaints
	judge "Text of page faults without periods" unknown-weights perf shown
}

# go_fault FAULT CODE RATE DEPTH
go_fault() {
	timed ./goroutines "${@:3}"
	go tool pprof -top cpu.pb.gz >shown 2>complaints
	judge "$1" "$2" pprof cpu.pb.gz --times time.txt
}

go_faults() {
	fresh
	build_goroutines
	go_fault "Go asked for 2,000 Hz" slow-tick 2000 0
	go_fault "Stacks deeper than Go keeps" broken-stacks 100 200
}

begin_table "Faults found" Fault "The usual tool" profkit "profkit's other warnings"
gmon_faults
! perf_works || perf_faults
! perf_works || text_faults
! go_works || go_faults
echo
echo "profkit found $found of $faults; the usual tool complained of $noticed."
