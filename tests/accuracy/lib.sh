# shellcheck shell=bash
# shellcheck disable=SC2154 # `run` sets scratch and has_perf
# What the parts of the accuracy measurement share.

# Moves to an empty folder.
fresh() {
	rm -rf "$scratch/case"
	mkdir "$scratch/case"
	cd "$scratch/case" || exit
}

perf_works() {
	$has_perf
}

go_works() {
	command -v go >/dev/null
}

build_goroutines() {
	go build -o goroutines "$DATA/programs/goroutines.go"
}

missed() {
	echo "$*" >>"$scratch/missed"
}

# row CELL...
row() {
	printf '| %s ' "$@"
	echo '|'
}

# begin_table TITLE COLUMN...
begin_table() {
	printf '### %s\n\n' "$1"
	shift
	row "$@"
	printf '|---%.0s' "$@"
	echo '|'
}

# timed COMMAND...: leaves its output in `printed` and its times in time.txt.
timed() {
	{ time "$@" >printed 2>&1; } 2>time.txt
}

# with_gmon NAME FLAGS ARGUMENT...: builds a program with -pg and runs it.
with_gmon() {
	# shellcheck disable=SC2086 # the flags are several words
	build "$1" -pg $2
	timed "./$1" "${@:3}"
}

# perf_record OPTIONS COMMAND...
perf_record() {
	# shellcheck disable=SC2086 # the options are several words
	perf record -q -N --no-bpf-event -e cpu-clock:u $1 -o perf.data "${@:2}" >printed 2>&1
}

# with_perf NAME FLAGS OPTIONS ARGUMENT...: builds a program and records it.
with_perf() {
	# shellcheck disable=SC2086 # the flags are several words
	build "$1" $2
	perf_record "$3" "./$1" "${@:4}"
}

# alarms ARGUMENT...: the codes of the audit's warnings and errors, one a line.
alarms() {
	profkit audit -H --format tsv --columns severity,code --fail-on never "$@" |
		awk '($1 == "error" || $1 == "warning") && !seen[$2]++ { print $2 }'
}

# Joins lines with commas; "-" if there are none.
listed() {
	awk '{ all = all (NR > 1 ? ", " : "") $0 } END { print NR ? all : "-" }'
}

# judge_healthy ARGUMENT...: appends a line on the run to the file `judged`: its
# false alarms, and "busy" for blocked-time. These programs never wait, so that
# warning means that other programs took the CPU, which is true and no false
# alarm. Nor is few-samples, while there are under 100.
judge_healthy() {
	profkit audit -H --format tsv --columns severity,code,value --fail-on never "$@" |
		awk '$1 != "error" && $1 != "warning" || $2 == "few-samples" && $3 < 100 { next }
			{ printf "%s ", $2 == "blocked-time" ? "busy" : $2 }
			END { print "" }' >>judged
}

# The cells that sum up `judged`: runs, runs with a false alarm, busy runs.
judged_cells() {
	local codes
	codes=$(tr ' ' '\n' <judged | awk '$0 && $0 != "busy"' | sort -u | listed)
	[ "$codes" = - ] || missed "false alarm: $codes"
	awk -v codes="$codes" '{ busy += sub(/busy/, ""); wrong += NF > 0 }
		END { printf "%d | %d%s | %d", NR, wrong, wrong ? " (" codes ")" : "", busy }' judged
}
