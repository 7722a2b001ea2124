# shellcheck shell=bash
# What the command-line tests share. A test is a function named test_CLAIM; it
# runs under `set -euo pipefail` in an empty folder, with the tools on PATH.

DATA=$ROOT/testdata
set -E
trap 'echo "line $LINENO: status $? from: $BASH_COMMAND" >&2' ERR

# It fails the test even from inside $(...) or a pipeline, whose status is lost.
die() {
	echo "$*" >&2
	touch "$FAILURE_MARK"
	exit 1
}

skip() {
	echo "$*"
	exit 77
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# scripts/needs puts one in build/ where the system's is too old.
need_python() {
	PATH=$ROOT/build/python/bin:$PATH
	python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
		skip 'there is no Python 3.12, which micromamba would fetch'
	cp "$DATA/programs/scripts/job.py" .
}

# same GOT WANTED
same() {
	[ "$1" = "$2" ] || die "got '$1', wanted '$2'"
}

# same_bytes FILE FILE: they are equal, and not empty. Either may be -.
same_bytes() {
	local got wanted
	got=$(cksum -- "$1" | cut -d' ' -f1,2) wanted=$(cksum -- "$2" | cut -d' ' -f1,2)
	[ "${wanted#* }" != 0 ] || die "$2 is empty"
	[ "$got" = "$wanted" ] || die "$1 and $2 differ"
}

# has FILE TEXT, and its opposite
has() {
	grep -qF -- "$2" "$1" || die "no '$2' in $1: $(head -c 2000 "$1")"
}

lacks() {
	[ -f "$1" ] || die "there is no file $1"
	! grep -qF -- "$2" "$1" || die "'$2' is in $1: $(head -c 2000 "$1")"
}

# between GOT LEAST MOST
between() {
	awk -v x="$1" -v a="$2" -v b="$3" 'BEGIN { exit !(x ~ /[0-9]/ && x >= a && x <= b) }' ||
		die "got '$1', wanted $2 to $3"
}

# exits STATUS COMMAND...: leaves its output in the files out and err.
exits() {
	local wanted=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$wanted" ] || die "status $status, not $wanted, from $*: $(head -c 2000 err)"
}

# table COMMAND COLUMNS ARGUMENT...: the command's rows, with tabs and no header.
# Even an empty table has a header, so a command that prints nothing fails.
table() {
	profkit "$1" -q --format tsv --columns "${@:2}" | { read -r _ && cat; } ||
		die "no table, or status $?, from profkit $*"
}

# rows COLUMNS ARGUMENT...: flat's rows on one line, as "a,b c,d".
rows() {
	table flat "$@" | tr '\t' , | paste -sd ' '
}

# cell COLUMN KEY=VALUE ARGUMENT...: the column's sum over the rows with that key.
cell() {
	local columns=$1,${2%%=*} value=${2#*=}
	shift 2
	table flat "$columns" "$@" |
		value=$value awk -F '\t' '$2 == ENVIRON["value"] { n += $1 } END { printf "%.15g\n", n }'
}

# severity CODE ARGUMENT...: the audit's gravest word on that code.
severity() {
	local code=$1
	shift
	table audit code,severity --fail-on never "$@" |
		awk -v code="$code" '$1 == code && !seen++ { print $2 }'
}

# The tests' small programs leave out headers, which gcc refuses from release 14.
gcc() {
	command gcc -Wno-implicit -Wno-int-conversion -Wno-incompatible-pointer-types "$@"
}

# build NAME FLAG...: compiles testdata/workloads/NAME.c or testdata/programs/NAME.c.
build() {
	local name=$1 source=$DATA/workloads/$1.c
	shift
	[ -e "$source" ] || source=$DATA/programs/$name.c
	"${TEST_CC:-gcc}" -w -I "$DATA/workloads" "$source" -o "$name" "$@"
}

# at PROGRAM SYMBOL [OFFSET [WHICH]]: an address; WHICH picks among twins.
at() {
	local hex
	hex=$("${NM:-nm}" -n "$1" | awk -v name="$2" -v n="${4:-1}" '$3 == name && !--n { print $1 }')
	echo $((0x${hex:?no symbol $2} + ${3:-0}))
}

# plant PROGRAM RECORD...: writes the program's gmon.out; see write_gmon.c.
plant() {
	local program=$1
	shift
	[ -e .tools/write_gmon ] || (mkdir .tools && cd .tools && build write_gmon)
	.tools/write_gmon "$(at "$program" "${START:-__executable_start}")" \
		"$(at "$program" etext)" "$@" >gmon.out
}

# draw ARGUMENT...: makes out.svg and out.html.
draw() {
	profkit export -q --to svg "$@" -o out.svg
	profkit export -q --to html "$@" -o out.html
}

# in_chromium CHECK[,CHECK...] FILE..., and its twin: see tests/browser.
in_chromium() {
	need node chromium
	node "$ROOT/tests/browser/check.js" chromium "$@"
}

in_firefox() {
	need node firefox-esr
	node "$ROOT/tests/browser/check.js" firefox-esr "$@"
}
