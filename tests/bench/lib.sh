# shellcheck shell=bash
# What the benchmarks share. They run in the folder of the inputs.

export LC_ALL=C

# best COMMAND: the least wall time of five runs, or of fewer that take 5 s.
best() {
	local least='' spent=0 runs=0 start took
	while ((runs++ < 5 && spent < 5000000)); do
		start=${EPOCHREALTIME/./}
		if ! eval "$1" >/dev/null 2>errors; then
			echo "$1 failed: $(cat errors)" >&2
			return 1
		fi
		took=$((${EPOCHREALTIME/./} - start))
		spent=$((spent + took))
		[[ $least && $least -le $took ]] || least=$took
	done
	printf '%d.%06d\n' $((least / 1000000)) $((least % 1000000))
}

# megabytes COMMAND: the peak memory of its largest process.
megabytes() {
	/usr/bin/time -f %M -o peak bash -c "$1" >/dev/null 2>&1
	awk 'END { printf "%.0f\n", $1 / 1024 }' peak
}

ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f\n", a / b }'
}

declare -A peer_seconds peer_megabytes

# job NAME OURS THEIRS: a peer that several jobs share is measured once.
job() {
	local ours
	ours=$(best "profkit $2")
	if [ -z "${peer_seconds[$3]:-}" ]; then
		peer_seconds[$3]=$(best "$3")
		peer_megabytes[$3]=$(megabytes "$3")
	fi
	printf '%-28s %8.4f %8.4f %7s %10s %8s\n' "$1" "$ours" "${peer_seconds[$3]}" \
		"$(ratio "${peer_seconds[$3]}" "$ours")" "$(megabytes "profkit $2")" "${peer_megabytes[$3]}"
}

job_heading() {
	printf '\n%-28s %8s %8s %7s %10s %8s\n' job profkit_s peer_s ratio profkit_MB peer_MB
}

# making FILE COMMAND...: the command writes `draft`, so no half-made input stays.
making() {
	[ ! -e "$1" ] || return 0
	echo "making $1" >&2
	rm -rf draft
	"${@:2}"
	mv draft "$1"
}
