# shellcheck shell=bash
# What the recorder's tests share. They check names, and times only against the
# program's own clock: tests/unit has the arithmetic, on made-up events.

# truth NAME: a figure that the workload printed into the file err.
truth() {
	awk -v name="$1" '/^truth:/ { for (i = 2; i < NF; i++) if ($i == name) print $(i + 1) }' err
}

# about GOT WANTED: within a tenth of a second and 10%.
about() {
	between "$1" "$(awk "BEGIN { print ($2) * 0.9 - 0.1 }")" "$(awk "BEGIN { print ($2) * 1.1 + 0.1 }")"
}

# elapsed_in FUNCTION [OPTION...]
elapsed_in() {
	cell total_seconds "function=$1" profkit.samples "${@:2}"
}

# leader KEY [OPTION...]: the value of the key that has most of the time.
leader() {
	table flat "seconds,$1" profkit.samples "${@:2}" | sort -gr | awk -F '\t' 'NR == 1 { print $2 }'
}

# calls_of FUNCTION [OPTION...]
calls_of() {
	cell calls "function=$1" profkit.samples "${@:2}"
}

# timed_calls_of FUNCTION: how many of them were timed.
timed_calls_of() {
	awk -F '\t' -v name="$1" '$9 == name && sub(/.*call_lengths=/, "", $18) {
		for (i = split($18, parts, /[\/,]/); i > 3; i--)
			if (parts[i] ~ /^[0-9]+:/) sum += substr(parts[i], index(parts[i], ":") + 1)
	} END { print sum + 0 }' profkit.samples
}

# counts_agree: for each line "calls FUNCTION COUNT" in the file out.
counts_agree() {
	table flat function,calls profkit.samples | awk -F '\t' '{ sum[$1] += $2 } END { for (f in sum) print "calls", f, sum[f] }' >counted
	grep '^calls ' out >wanted
	! grep -vxFf counted wanted || die "those are not among $(cat counted)"
}

# await REGEX FILE
await() {
	for _ in $(seq 1200); do
		! grep -qs -- "$1" "$2" || return 0
		sleep 0.05
	done
	die "no '$1' came in $2"
}

# Ends the programs that run until the file "done" appears.
finish() {
	touch 'done'
	wait
}

# said TEXT: the summary in the file err has it, wherever its lines break.
said() {
	tr -s ' \n' ' ' <err >unwrapped
	has unwrapped "$1"
}

allowed() {
	[ -e allowed ] || build allowed
	./allowed "$1"
}

# The minor version of the glibc that the programs are built with; 0 for musl.
glibc_minor() {
	printf '#include <limits.h>\n__GLIBC_MINOR__\n' | "${TEST_CC:-gcc}" -E -P -x c - | awk 'NF { n = $1 } END { print n + 0 }'
}

# The system call in which those programs sleep.
sleep_call() {
	if (($(glibc_minor) >= 31)); then echo clock_nanosleep; else echo nanosleep; fi
}

need_gmon() {
	(($(glibc_minor))) || skip 'this C library has no -pg'
}

need_stacks() {
	allowed stacks || skip "a child's stack cannot be read here"
}

need_to_attach() {
	need_stacks
	[ "$(id -u)" = 0 ] || ! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope ||
		skip 'only root may attach to a process here'
}

need_perf_events() {
	need_stacks
	allowed perf || skip "perf events are refused here"
}

need_timers() {
	local least=5.10
	need_stacks
	[ "$(uname -m)" = x86_64 ] || least=5.16
	printf '%s\n' $least "$(uname -r)" | sort -VC || skip "CPU timers need Linux $least"
}

# refusing perf|memory COMMAND...
refusing() {
	[ -e refuse ] || build refuse
	./refuse "$1" true || skip "seccomp filters are not allowed here"
	exits 0 ./refuse "$@"
}

# as_user ARGUMENT...: runs profkit without root.
as_user() {
	if [ "$(id -u)" != 0 ]; then
		profkit "$@"
		return
	fi
	cp "$(command -v profkit)" .
	chmod 777 .
	chmod o+x ..
	setpriv --reuid 65534 --regid 65534 --clear-groups ./profkit "$@"
}
