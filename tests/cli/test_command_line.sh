# shellcheck shell=bash
# Arguments, messages and output files, which all commands share.

test_version_and_help_are_printed() {
	profkit --version | grep -q '^profkit [0-9]'
	gmon-inspect --version | grep -q '^profkit [0-9]'
	local commands command
	commands=$(profkit --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	between "$(wc -w <<<"$commands")" 5 50
	for command in $commands; do
		exits 0 profkit "$command" --help
		has out Examples:
		profkit help "$command" | cmp - out
	done
}

test_mistakes_are_named() {
	echo 'f 1' >in
	local arguments message
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086 # a list of words
		exits 2 profkit $arguments </dev/null
		has err "$message"
		same "$(cat out)" ''
	done <<-'END'
		flatten|no command 'flatten'
		in|profkit inspect in
		flat --col samples in|Did you mean --columns?
		flat -x in|no option -x
		flat in --by|needs a value
		flat --total=yes in|takes no value
		flat --by colour in|no key 'colour'
		flat --by group in|--group NAME=WHAT
		flat --columns samples,nope in|no column 'nope'
		flat --sort nope in|no column 'nope'
		flat --format xml in|no format 'xml'
		flat -n 0 in|above zero
		flat --wall soon in|not a time
		flat nowhere|nowhere
		flat|no profile was named
		flat /bin/sh|a program, not a profile
	END
}

test_options_may_be_joined_and_follow_the_files() {
	printf 'f 2\ng 1\n' >./-in
	same "$(profkit flat -qHn1 --columns=function -- -in)" f
	same "$(profkit flat ./-in -qH -n 1 --columns function)" f
}

test_no_argument_means_a_pipe_or_the_newest_usual_file() {
	echo 'old 1' >gmon.out
	touch -d yesterday gmon.out
	echo 'new 1' >profkit.samples
	same "$(rows function)" new
	same "$(echo 'piped 1' | rows function)" piped
}

test_output_file_appears_whole_or_not_at_all() {
	echo 'f 1' >in
	mkdir to
	echo precious >to/table
	chmod 640 to/table
	exits 2 profkit flat nowhere -o to/table
	same "$(ls -A to) $(cat to/table)" 'table precious'
	ln -s to/table link
	exits 0 profkit flat -H --columns function in -o link
	same "$(cat to/table) $(stat -c %a to/table) $(readlink link)" 'f 640 to/table'
}

test_interrupted_command_leaves_no_draft() {
	mkdir to
	mkfifo slow
	profkit flat slow -o to/table &
	exec 3>slow
	kill -TERM $!
	wait $! || true
	same "$(ls -A to)" ''
}

test_output_never_overwrites_an_input() {
	echo 'f 1' >in
	ln in alias
	exits 2 profkit cat in -o alias
	has err 'this is an input'
	# shellcheck disable=SC2094 # that is the mistake to be caught
	exits 2 profkit cat -o in <in
	same "$(cat in)" 'f 1'
}

test_full_disk_is_an_error() {
	seq 5000 | sed 's/.*/f& 1/' >in
	exits 2 profkit cat in -o /dev/full
	has err 'No space left'
	exits 2 bash -c 'trap "" XFSZ; ulimit -f 1; profkit cat in -o big'
	same "$(ls -A)" $'err\nin\nout'
}

test_closed_pipe_is_quiet() {
	seq 50000 | sed 's/.*/f& 1/' >in
	{ profkit flat -q in || true; } 2>err | head -n 1 >>out
	{ trap '' PIPE && profkit flat -q in; } 2>>err | head -n 1 >>out
	same "$(cat err)" ''
	same "$(wc -l <out)" 2
}

test_slow_work_shows_progress_at_a_terminal_only() {
	need script
	mkfifo slow
	script -qfec 'profkit flat slow' shown >/dev/null &
	exec 3>slow
	local tries=0
	until grep -qs 'reading slow' shown; do
		((tries++ < 300)) || die 'no progress was shown'
		sleep 0.1
	done
	echo 'f 1000' >&3
	exec 3>&-
	wait $!
	{ sleep 1.3 && echo 'f 1000'; } | exits 0 profkit flat
	lacks err reading
}

test_output_to_an_open_log_is_added_to_it() {
	local file=$DATA/stack-text/plain.folded
	profkit export -q --to folded "$file" >wanted
	has wanted main
	echo before | tee log >other
	profkit export -q --to folded "$file" -o /dev/stderr 2>>log
	profkit export -q --to folded "$file" -o /dev/fd/7 7>>other
	same "$(cat log)" "$(echo before && cat wanted)"
	same "$(cat other)" "$(cat log)"
}

test_recording_spares_an_open_log_and_a_dangling_link() {
	echo before | tee log other >third
	profkit record -q -o /dev/stderr -- true 2>>log
	profkit record -q -o /dev/stdout -- true >>other
	profkit record -q -o /dev/fd/7 -- true 7>>third
	same "$(head -qn 2 log other third | cut -c -17 | sort -u | paste -sd ' ')" '# profkit-samples before'
	ln -s new dangling
	exits 2 profkit record -q -o dangling --gmon -- true
	same "$(readlink dangling) $(find . -name new)" 'new '
}

test_output_keeps_links_and_owners() {
	local export=(profkit export -q --to folded "$DATA/stack-text/plain.folded")
	"${export[@]}" >wanted
	mkdir folder
	ln -s new folder/dangling
	"${export[@]}" -o folder/dangling
	same "$(readlink folder/dangling)" new
	cmp folder/new wanted
	ln -s round round
	exits 2 "${export[@]}" -o round
	seq 1000 >long
	ln long twin
	"${export[@]}" -o long
	cmp twin wanted
	mkdir closed
	touch closed/open
	chmod 555 closed
	"${export[@]}" -o closed/open
	chmod 755 closed
	cmp closed/open wanted
	# Only root can give a file away.
	touch theirs
	[ "$(id -u)" != 0 ] || chown 4321:4321 theirs
	local owner
	owner=$(stat -c %u:%g theirs)
	"${export[@]}" -o theirs
	same "$(stat -c %u:%g theirs)" "$owner"
	same "$(find . -name '.profkit-*')" ''
}

test_source_options_are_checked_before_the_input_is_read() {
	exits 2 profkit annotate --source-path nowhere missing
	has err 'nowhere: No such file'
	exits 2 profkit annotate --source-map a:b missing
	has err 'expected OLD=NEW'
}
