# shellcheck shell=bash
# False alarms on programs that were not written for this. Such a profile has
# real flaws, so an alarm is false unless another tool bears it out.

# Prints the percentages of perf.data's samples that, in perf's own reading, have
# no name and reach no root.
flaws_by_perf() {
	perf script -i perf.data -F ip,sym --no-inline 2>/dev/null | awk -v RS= -F '\n' '
		{ unnamed += $1 ~ /\[unknown\]/ }
		!/ (_start|main|__libc_start_main.*|start_thread|(__)?clone3?)(\n|$)/ { cut++ }
		END { printf "%.0f %.0f\n", 100 * unnamed / NR, 100 * cut / NR }'
}

# borne_out CODE: by `unnamed` and `cut`, and by the run's times. That perf
# cannot unwind a runtime's code does not show that nobody can.
borne_out() {
	case $1 in
	unattributed) ((unnamed >= 4)) ;;
	broken-stacks) ((cut >= 4 && cut < 50)) ;;
	blocked-time) awk '{ exit $2 + $3 > 0.8 * $1 }' time.txt ;;
	cpu-starved) awk -v cpus="$(nproc)" '{ exit $1 < cpus }' /proc/loadavg ;;
	*) false ;;
	esac
}

# judge_real PROGRAM LANGUAGE RECORDER FILE
judge_real() {
	local code true=() false=()
	for code in $(alarms "$4"); do
		if borne_out "$code"; then true+=("$code"); else false+=("$code"); fi
	done
	((${#false[@]} == 0)) || missed "false alarm on $1 under $3: ${false[*]}"
	row "$1" "$2" "$3" "$(profkit flat -q -H --columns samples "$4" | awk '{ n += $1 } END { print n }')" \
		"$unnamed%" "$cut%" "$(printf '%s\n' "${true[@]}" | sed '/^$/d' | listed)" \
		"$(printf '%s\n' "${false[@]}" | sed '/^$/d' | listed)"
}

# real PROGRAM LANGUAGE COMMAND...
real() {
	local unnamed cut
	command -v "$3" >/dev/null || { row "$1" "$2" "not installed" - - - - - && return; }
	# shellcheck disable=SC2016 # expanded by the inner shell
	perf_record "-F 199 --call-graph dwarf,32768 --user-callchains -m 16M" \
		bash -c 'TIMEFORMAT="%R %U %S"; { time "$@" 2>&1; } 2>time.txt' - "${@:3}" || true
	read -r unnamed cut < <(flaws_by_perf)
	judge_real "$1" "$2" perf perf.data
	profkit record -q -o recorded.samples -- "${@:3}" >printed 2>&1 || true
	judge_real "$1" "$2" "profkit record" recorded.samples
}

begin_table "Alarms on real programs" Program Language Recorder Samples "Unnamed, by perf" \
	"Cut, by perf" "True alarms" "False alarms"
perf_works || return 0
fresh
seq 500000 >numbers
printf '#include <regex>\nstd::regex pattern("a+b");\n' >regex.cc
echo 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)
	SELECT count(DISTINCT i * i % 100003) FROM n' >query.sql
go_sources=$(go env GOROOT 2>/dev/null || true)/src

real sqlite3 C sqlite3 :memory: '.read query.sql'
real xz C xz -kfT1 numbers
real Python C /usr/bin/python3 -c 'print(len(sorted(str(i * i) for i in range(4000000))))'
real g++ C++ g++ -O1 -c regex.cc
real gofmt Go gofmt -l "$go_sources/net/" "$go_sources/runtime/"
real Node.js JavaScript node -e 'for (let i = 0; i < 1500000; i++) JSON.parse(JSON.stringify({ i }))'
real ripgrep Rust rg -j1 -c '(\w*\d){3}\s\w{9}\b' "$go_sources/"
