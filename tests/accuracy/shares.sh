# shellcheck shell=bash
# Each tool's error in each function's share.

# Each of these prints "FUNCTION PERCENT" lines.
by_gprof() {
	gprof -bp "$@" | awk '$1 ~ /^[0-9.]+$/ { print $NF, $1 }'
}

by_perf() {
	perf report -i perf.data --stdio --no-children --sort symbol 2>/dev/null |
		awk '$1 ~ /%$/ { print $3, $1 + 0 }'
}

by_profkit() {
	profkit flat -q -H --format tsv --columns function,percent "$@"
}

# error FILE FUNCTION TRUTH. Every tool is credited with the clones that it names.
error() {
	[ -e "$1" ] || { echo - && return; }
	awk -v name="$2" -v truth="$3" '{ sub(/\..*/, "", $1) } $1 == name { sum += $2 }
		END { printf "%+.1f\n", sum - truth }' "$1"
}

# truth_for RUN PERCENT: "printed" stands for the run's own "SECONDS of SECONDS".
truth_for() {
	[[ $2 == printed && -e $1.printed ]] || { echo "$2" && return; }
	awk '/^truth:/ { printf "%.1f\n", 100 * $(NF - 2) / $NF }' "$1.printed"
}

# compare NAME FLAGS FUNCTION=PERCENT...
compare() {
	local name=$1 flags=$2 pair warnings cells tool
	fresh
	GMON_OUT_PREFIX=gmon with_gmon "$name" "$flags"
	mv printed pg.printed
	by_gprof "$name" gmon.* >gprof.shares
	by_profkit "$name" gmon.* >profkit-gmon.shares
	warnings=$(alarms "$name" gmon.* --times time.txt | sed /blocked-time/d | listed)
	if perf_works; then
		with_perf "$name" "$flags" "-F 997 -k mono"
		mv printed perf.printed
		by_perf >perf.shares
		by_profkit perf.data >profkit-perf.shares
	fi
	for pair in "${@:3}"; do
		cells=("$(truth_for pg "${pair#*=}")")
		for tool in gprof profkit-gmon; do
			cells+=("$(error "$tool.shares" "${pair%=*}" "${cells[0]}")")
		done
		for tool in perf profkit-perf; do
			cells+=("$(error "$tool.shares" "${pair%=*}" "$(truth_for perf "${pair#*=}")")")
		done
		row "$name" "${pair%=*}" "${cells[@]}" "$warnings"
	done
}

begin_table "Error in each share, in points" Program Function "Truth, %" gprof \
	"profkit, gmon.out" perf "profkit, perf.data" "Warnings on the gmon.out"
compare control -O1 heavy=75 light=25
compare clones -O2 by_value=25 by_const=25 split=25 rarely=25
compare drift "-O1 -fno-toplevel-reorder" hot=100
compare straddle -O1 hot=100
compare shlib "-O1 -fno-builtin" own_work=20
compare masked "-O1 -static" critical=80 ordinary=20
compare fork -O1 child_work=69.2 setup=23.1
compare alias -O1 dodger=printed
compare jit_reuse -O1 early_hot=90 late_cheap=10
