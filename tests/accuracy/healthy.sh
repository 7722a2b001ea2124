# shellcheck shell=bash
# False alarms on profiles with nothing wrong.

# Each is NAME|FLAGS|ARGUMENTS.
programs=(
	"control|-O0 -g|"
	"rebuilt|-O1 -no-pie|"
	"clones|-O2 -g|"
	"equalcost|-O2 -static|"
	"threads|-O1 -pthread|cpu"
	"interleaved|-O2|1 1.5"
)

begin_table "False alarms" Profiles Runs "With a false alarm" "Kept off the CPU"

fresh
for program in "${programs[@]}"; do
	IFS='|' read -r name flags arguments <<<"$program"
	# shellcheck disable=SC2086 # the arguments are several words
	with_gmon "$name" "$flags" $arguments
	judge_healthy "$name" gmon.out --times time.txt
done
row "gmon.out, with its times" "$(judged_cells)"

fresh
build interleaved -pg -O2
for sum in 1 2 3; do
	rm -f gmon.* times.txt
	for run in 1 2 3 4 5 6; do
		GMON_OUT_PREFIX=gmon timed ./interleaved "$sum$run" 0.25
		cat time.txt >>times.txt
	done
	judge_healthy interleaved gmon.* --times times.txt
done
row "Sums of six gmon.out files" "$(judged_cells)"

if perf_works; then
	fresh
	for program in "${programs[@]}"; do
		IFS='|' read -r name flags arguments <<<"$program"
		# shellcheck disable=SC2086 # the arguments are several words
		with_perf "$name" "$flags" "-F 499 --call-graph dwarf --user-callchains -m 4M" $arguments
		judge_healthy perf.data
	done
	row "perf.data, with DWARF stacks" "$(judged_cells)"
fi

if go_works; then
	fresh
	build_goroutines
	for depth in 0 10 50; do
		timed ./goroutines 100 "$depth"
		judge_healthy cpu.pb.gz --times time.txt
	done
	row "Go's own profile, with goroutines" "$(judged_cells)"
fi
