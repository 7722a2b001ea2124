# shellcheck shell=bash
# How often the 95% interval holds the truth. Every run is audited too.

# score ARGUMENT...: appends a line for each function in `printed` to `scores`:
# whether the interval held, the interval's width, and the run's samples.
score() {
	profkit flat -q -H --format tsv --columns function,low,high,samples "$@" |
		awk 'FILENAME == "printed" { truth[$1] = $2; next }
			{ low[$1] = $2; high[$1] = $3; samples += $4 }
			END {
				for (name in truth)
					print (name in low) && low[name] <= truth[name] && truth[name] <= high[name],
						high[name] - low[name], samples
			}' printed -  >>scores
}

# summarize TITLE
summarize() {
	local held
	held=$(awk '{ held += $1 } END { printf "%.1f", 100 * held / NR }' scores)
	awk -v held="$held" 'BEGIN { exit held < 93 }' || missed "coverage of $held% for $1"
	row "$1" "$(awk '{ n += $3 } END { printf "%.0f | %d", n / NR, NR }' scores)" "$held%" \
		"$(awk '{ width += $2 } END { printf "%.1f", width / NR }' scores)" "$(judged_cells)"
}

begin_table "Coverage of the 95% interval" Profiles "Samples a run" Intervals "Held the truth" \
	"Mean width, points" Runs "With a false alarm" "Kept off the CPU"

fresh
build interleaved -pg -O2
for seed in $(seq "${RUNS:-250}"); do
	timed ./interleaved "$seed" 0.4
	score interleaved gmon.out
	judge_healthy interleaved gmon.out --times time.txt
done
summarize gmon.out

if perf_works; then
	fresh
	build interleaved -O2
	for seed in $(seq "${RUNS:-150}"); do
		perf_record "-F 997" ./interleaved "$seed" 0.15
		score perf.data
		judge_healthy perf.data
	done
	summarize perf.data

	fresh
	build interleaved -O2
	for seed in $(seq "${RUNS:-100}"); do
		for rate in 100 4000; do
			perf_record "-F $rate" ./interleaved "$seed$rate" 0.3
			mv perf.data "$rate.data"
			mv printed "$rate.printed"
		done
		awk '{ sum[$1] += $2 / 2 } END { for (name in sum) print name, sum[name] }' ./*.printed >printed
		score 100.data 4000.data
		judge_healthy 100.data 4000.data
	done
	summarize "Sums of 100 Hz and 4,000 Hz"
fi
