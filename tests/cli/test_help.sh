# shellcheck shell=bash
# The examples in --help, the manual pages and the completions.

MANUAL=$BUILD/manual

commands() {
	profkit --help | awk '!NF { on = 0 } on { print $1 } /^Commands/ { on = 1 }' | grep . || die "--help lists no command"
}

options_of() {
	profkit "$1" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p'
}

# The files that the examples speak of.
example_files() {
	mkdir src old
	cp "$DATA"/workloads/{rebuilt.c,burn.h} src
	gcc -w -O1 -g -pg -c "$DATA/workloads/ranks_app.c" -o app.o
	gcc -w -O1 -g -pg -c "$DATA/workloads/ranks_lib.c" -o lib.o
	ar rcs libpar.a lib.o
	gcc -pg app.o libpar.a -o ranks
	plant ranks "$(at ranks kernel 20 1):75" "$(at ranks kernel 20 2):25"
	mv gmon.out rank.1
	gcc -w -O1 -g -pg src/rebuilt.c -o prog
	profkit record -q -o run.samples -- ./prog
	plant prog "$(at prog parse 20):800" "$(at prog emit 20):200"
	cp prog gmon.out old
	cp run.samples old.samples
	cp /bin/true app
	cp app old
	printf 'all:\n\tsleep 0.1\n' >Makefile
	mkdir runs
	tee runs/{old,new}.{1,2} <run.samples >/dev/null
	printf 'real\t0m10.100s\nuser\t0m10.000s\nsys\t0m0.010s\n' >time.txt
	# Files are told apart by content, so this one needs no perf.
	cp run.samples perf.data
}

# Runs each line of the input in a fresh copy of those files.
run_examples() {
	local example status count=0
	mkdir files
	(cd files && example_files)
	while read -r example; do
		[[ $example != *'| dot '* ]] || command -v dot >/dev/null || continue
		# The process that an example watches must be one of ours.
		if [[ $example =~ --pid\ [0-9]+ ]]; then
			example="sleep 1 & ${example/"${BASH_REMATCH[0]}"/--pid \$!}"
		fi
		cp -a files copy
		status=0
		(cd copy && bash -o pipefail -c "$example") </dev/null >log 2>&1 || status=$?
		[[ $status == 0 || ($status == 1 && $example =~ profkit\ (audit|compare)) ]] ||
			die "status $status from: $example: $(cat log)"
		rm -rf copy
		count=$((count + 1))
	done
	between $count "$1" 1000
}

test_every_example_in_the_help_runs() {
	local command
	for command in $(commands); do
		profkit "$command" --help | awk '!NF { on = 0 } on && $1 != "#"; /^Examples/ { on = 1 }' | grep .
	done >examples
	run_examples 25 <examples
}

test_each_page_is_clean_roff_with_every_option() {
	need groff
	local command option page
	for page in "$MANUAL"/*.[157]; do
		groff -ww -man -Tutf8 -P-cbou "$page" >"${page##*/}" 2>err
		same "$(cat err)" ''
	done
	for command in $(commands); do
		has profkit.1 "profkit-$command(1)"
		for option in $(options_of "$command"); do
			has "profkit-$command.1" "$option"
		done
	done
	has profkit-filter.1 "profkit filter --focus '^parse\$' run.samples"
	has profkit-samples.5 addresses
	lacks profkit-samples.5 '`'
	has profkit-findings.7 inflated-total
}

# offered WORD...: what bash offers for the last word.
offered() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
	# shellcheck source=/dev/null
	. "$MANUAL/profkit.bash"
	_profkit || true
	echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_values() {
	local command
	mkdir folder
	touch file
	same "$(offered profkit f)" 'flat filter'
	for command in $(commands); do
		same "$(offered profkit "$command" --)" "$(options_of "$command" | paste -sd ' ')"
	done
	same "$(offered gmon-inspect --raw)" --raw
	same "$(offered profkit flat --by thread,st)" thread,state
	same "$(offered profkit flat --format = '')" 'text tsv csv json markdown'
	same "$(offered profkit diff --sort old_s)" 'old_samples old_seconds old_slowest_at'
	same "$(offered profkit diff --judge '')" 'cost share'
	same "$(offered profkit filter --state '')" 'running runnable blocked'
	same "$(offered profkit audit --fail-on '')" 'error warning note never'
	same "$(offered profkit audit --explain few)" few-samples
	same "$(offered profkit flat --source-path f)" folder
	same "$(offered profkit flat f)" ''
}

test_every_export_format_is_offered() {
	exits 2 profkit export --to nothing
	same "$(offered profkit export --to '' | tr ' ' '\n' | sort)" \
		"$(sed -n 's/.*formats are \(.*\)\./\1/p' err | tr -s ', ' '\n' | sort)"
}

# Types a line and a tab into an interactive zsh, and prints the line after it.
completed_by_zsh() {
	# shellcheck disable=SC2016 # zsh's variables
	timeout 60 zsh -fc '
		zmodload zsh/zpty
		zpty shell zsh -fi
		zpty -w shell "fpath=($PWD \$fpath); autoload compinit; compinit -u -D
			show() { print -r -- \$BUFFER >line; exit }; zle -N show; bindkey ^X show; print RE\"\"ADY"
		zpty -r shell text "*READY*"
		zpty -w -n shell "$1"$'\''\t\C-x'\''
		while zpty -r shell text; do :; done' zsh "$1"
	cat line
}

test_zsh_completes_commands_options_and_values() {
	need zsh
	cp "$MANUAL/profkit.zsh" _profkit
	touch gmon.out
	for command in $(commands); do
		has _profkit "$command"
	done
	same "$(completed_by_zsh 'profkit ann')" 'profkit annotate '
	same "$(completed_by_zsh 'profkit diff --thres')" 'profkit diff --threshold='
	same "$(completed_by_zsh 'profkit flat --by thread,sta')" 'profkit flat --by thread,state,'
	same "$(completed_by_zsh 'profkit flat --format js')" 'profkit flat --format json '
	same "$(completed_by_zsh 'gmon-inspect gm')" 'gmon-inspect gmon.out '
}
