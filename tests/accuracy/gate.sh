# shellcheck shell=bash
# The gate of `compare` and `diff`, on real programs beside a competing load.
# Each program is recorded 40 times, and the comparisons are drawn from those.

DRAWS=100
SLOWDOWNS=(10 15 20 25 30 40 50 60 80 100 150 200)

# Busy on every CPU for a while, then idle for a while, until the file is gone.
compete() {
	local cpu
	while [ -e "$1" ]; do
		for ((cpu = 0; cpu < $(nproc); cpu++)); do
			timeout "0.$((RANDOM % 9 + 1))" sha256sum /dev/zero &
		done
		wait
		sleep "0.$((RANDOM % 9 + 1))"
	done
}

# Lines of the numbers of 20 of the 40 runs, in random order.
draws() {
	awk -v draws=$DRAWS 'BEGIN { srand(1); while (draws--) {
		for (i = 1; i <= 40; i++) run[i] = i
		for (i = 1; i <= 20; i++) {
			k = i + int(rand() * (41 - i))
			printf "%d%s", run[k], i < 20 ? " " : "\n"
			run[k] = run[i] } } }'
}

# Lines of 20 runs in a row.
blocks() {
	local first
	for first in {1..21}; do
		seq -s ' ' "$first" $((first + 19))
	done
}

# gate OLD NEW RUN...: the first ten runs from one folder, the rest from another.
gate() {
	local old=("${@:3:10}") new=("${@:13}")
	profkit diff -q -H --format tsv --columns cost_change,function --fail-on-regression \
		--old "${old[@]/#/$1/}" --new "${new[@]/#/$2/}" >verdicts 2>reasons
}

# How many of the comparisons on standard input fail the gate.
false_alarms() {
	local runs status count=0
	while read -ra runs; do
		status=0
		gate runs runs "${runs[@]}" || status=$?
		((status < 2)) || die "$(cat reasons)"
		count=$((count + status))
	done
	echo $count
}

# slow_down FUNCTION PERCENT: copies the runs to `slower`, with so many in 100 of
# the function's running samples, chosen at random, counted twice.
slow_down() {
	mkdir -p slower
	awk -F '\t' -v OFS='\t' -v target="$1" -v more="$2" 'BEGIN { srand(1) }
		FNR == 1 { close(out); out = FILENAME; sub(/.*\//, "slower/", out) }
		$9 == target && $5 == "running" && $1 {
			added = 0
			for (i = 0; i < $1; i++) added += int(more / 100 + rand())
			$2 = sprintf("%.0f", $2 * (1 + added / $1))
			$1 += added
			$20 = "-" }
		!/^# event/ { print >out }' runs/*
}

# The least of SLOWDOWNS at which the function is `up` 9 times in 10.
least_found() {
	local percent runs misses
	for percent in "${SLOWDOWNS[@]}"; do
		slow_down "$1" "$percent"
		misses=0
		while ((misses * 10 <= DRAWS)) && read -ra runs; do
			gate runs slower "${runs[@]}" || :
			grep -qxF "up	$1" verdicts || misses=$((misses + 1))
		done < <(draws)
		if ((misses * 10 <= DRAWS)); then
			echo "$percent"
			return
		fi
	done
}

# record_pool COMMAND: numbers its runs in the order in which they were made.
record_pool() {
	local file run=0 load
	touch loading
	compete "$PWD/loading" &
	load=$!
	profkit compare -q --runs 20 --keep kept "$1" "$1" >/dev/null
	rm loading
	wait $load
	mkdir runs
	while read -r _ file; do
		run=$((run + 1))
		mv "$file" runs/$run
	done < <(stat -c '%.9Y %n' kept/* | sort -n)
}

# measure_gate NAME COMMAND
measure_gate() {
	local target share times alarms least
	record_pool "$2"
	read -r share target < <(profkit flat -q -H --state running --columns percent,function runs/* |
		awk '$2 !~ /^\[/ && !done++')
	times=$(profkit flat -q -H --state running --sort weight --columns weight,run runs/* |
		awk 'NR == 1 { most = $1 } END { printf "%d to %d", $1 / 1e6, most / 1e6 }')
	alarms=$(draws | false_alarms)
	least=$(least_found "$target")
	((alarms * 20 <= DRAWS)) || missed "$1: $alarms false alarms of the gate in $DRAWS"
	[ -n "$least" ] || missed "$1: no slowdown of $target was found"
	row "$1" "$times" "$alarms of $DRAWS" "$(blocks | false_alarms) of 21" \
		"\`$target\`, ${share%.*}%" "${least:--}%" \
		"$(awk -v a="${least:-0}" -v b="$share" 'BEGIN { printf "%.1f%%", a * b / 100 }')"
}

for program in perl sqlite3 bzip2; do
	command -v $program >/dev/null || die "$program is not installed"
done
begin_table "The gate" Program "CPU time of a run, ms" "False alarms" "The same, not in turn" \
	"Function and its share" "Least slowdown found" "Of the run"
fresh
measure_gate perl "perl '$DATA/programs/words.pl'"
fresh
measure_gate sqlite3 "sqlite3 <'$DATA/programs/sort.sql'"
fresh
seq 1200000 >numbers
measure_gate bzip2 "bzip2 -c numbers"
