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
