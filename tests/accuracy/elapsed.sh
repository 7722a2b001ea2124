# shellcheck shell=bash
# The recorder's error in each function's elapsed time, against the program's
# own clock.

# truth_in FILE NAME
truth_in() {
	awk -v name="$2" '/^truth:/ { for (i = 2; i < NF; i++) if ($i == name) print $(i + 1) }' "$1"
}

# elapsed_error RUN FUNCTION NAME: in percent of what the program printed as NAME.
elapsed_error() {
	[ -e "$1.samples" ] || { echo - && return; }
	cell total_seconds "function=$2" "$1.samples" |
		awk -v truth="$(truth_in "$1.printed" "$3")" '{ printf "%+.1f\n", 100 * ($1 / truth - 1) }'
}

# compare_elapsed NAME FLAGS FUNCTION=NAME...
compare_elapsed() {
	local name=$1 flags=$2 pair error
	fresh
	build refuse
	# shellcheck disable=SC2086 # the flags are several words
	build "$name" $flags
	profkit record -q -o full.samples -- "./$name" 2>full.printed
	./refuse perf profkit record -q -o refused.samples -- "./$name" 2>refused.printed || true
	for pair in "${@:3}"; do
		error=$(elapsed_error full "${pair%=*}" "${pair#*=}")
		if perf_works && awk "BEGIN { exit !($error > 4 || $error < -4) }"; then
			missed "record: ${pair%=*} in $name is off by $error%"
		fi
		row "$name $flags" "${pair%=*}" "$(truth_in full.printed "${pair#*=}")" "$error" \
			"$(elapsed_error refused "${pair%=*}" "${pair#*=}")"
	done
}

begin_table "Error in elapsed time, in percent" Program Function "Truth, s" \
	"profkit record" "With perf events refused"
for flags in -O2 -O0 "-O2 -static"; do
	compare_elapsed elapsed "$flags" main=wall compute=compute \
		wait_timer=wait_timer wait_event=wait_event backoff=backoff
done
compare_elapsed udp_recv -O2 receive_all=wall
compare_elapsed threads_select "-O2 -pthread" wait_for_workers=wall
