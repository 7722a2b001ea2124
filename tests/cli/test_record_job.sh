# shellcheck shell=bash
# Signals, job control and descriptors: the recorder stands in for the command.
# shellcheck disable=SC2016 # scripts are expanded by the command
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# Without a child of its own, which a signal could catch half started.
WAIT='echo $$ >begun; until [ -e done ]; do read -rt 0.05 <>idle; done; exit 3'

# as_alone STEPS OUTCOME COMMAND...: see job_shell.c.
as_alone() {
	local steps=$1 outcome=$2 recorder
	shift 2
	[ -e job_shell ] || { build job_shell -lutil && mkfifo idle; }
	for recorder in env 'profkit record -q --'; do
		rm -f begun 'done'
		# shellcheck disable=SC2086 # several words
		same "$(./job_shell "$steps" $recorder "$@")" "$outcome"
	done
	lacks profkit.samples unfinished
}

test_ctrl_c_ends_the_recorder_as_it_ends_the_command() {
	as_alone cw killed:2 sh -c 'echo $$ >begun; exec sleep 60'
	as_alone cw exited:7 bash -c "trap 'exit 7' INT; $WAIT"
	as_alone cw killed:2 timeout 60 sh -c 'sleep 0.2; echo $$ >begun; exec sleep 60'
	rm begun
	same "$(./job_shell cw profkit record --gmon -- sh -c 'echo $$ >begun; exec sleep 60')" killed:2
}

test_quit_dumps_no_core_of_the_recorder() {
	build job_shell -lutil
	ulimit -c "$(ulimit -Hc)"
	same "$(./job_shell w profkit record -q -- sh -c 'ulimit -c 0; echo $$ >begun; kill -QUIT $$')" killed:3
}

test_recorder_stops_when_the_command_does() {
	as_alone zwfdw 'stopped:20 exited:3' bash -c "$WAIT"
	as_alone zwkdw 'stopped:20 exited:3' bash -c "$WAIT"
	as_alone zw exited:5 bash -c "trap 'sleep 0.2; exit 5' TSTP; $WAIT"
	as_alone wfw 'stopped:19 exited:0' sh -c 'echo $$ >begun; kill -STOP $$'
}

test_every_signal_to_the_recorder_reaches_the_command() {
	local name names='HUP ABRT SEGV PIPE ALRM XCPU XFSZ PROF WINCH IO SYS TSTP CONT RTMIN RTMAX'
	mkfifo idle
	profkit record -q -- bash -c "for s in $names; do trap \"echo \$s >>got\" \$s; done; $WAIT" &
	trap finish EXIT
	await . begun
	for name in $names; do
		[ "$name" != HUP ] || [ -z "$(trap -p HUP)" ] || continue
		kill -s "$name" $!
		await "$name" got
	done
	touch 'done'
	exits 3 wait $!
	lacks profkit.samples unfinished
}

test_reader_sees_the_end_when_the_command_closes_its_output() {
	local fd
	mkfifo idle pipe
	for fd in 1 2 7; do
		rm -f 'done'
		eval "profkit record -- bash -c 'exec $fd>&-; $WAIT' $fd>pipe &"
		trap finish EXIT
		timeout 30 cat pipe
		touch 'done'
		exits 3 wait $!
	done
}

test_writer_fails_when_the_command_closes_its_input() {
	mkfifo idle pipe
	profkit record -q -- bash -c "exec <&-; $WAIT" <pipe &
	trap finish EXIT
	exits 0 timeout 30 sh -c 'yes >pipe; true'
	await . begun
}

test_summary_reaches_a_pipe_that_is_still_read() {
	profkit record -- sleep 0.2 2>&1 | cat >err
	said elapsed
	{ profkit record -- sh -c 'exec 2>&-; sleep 0.5' && true; } 2>&1 | cat >err
	said elapsed
}

test_closed_streams_stay_closed_and_take_no_file() {
	profkit record -- sh -c 'for n in 0 1 2; do [ ! -e /proc/$$/fd/$n ] || exit 1; done; sleep 0.2' <&- >&- 2>&-
	same "$(rows run profkit.samples)" sh
	lacks profkit.samples unfinished
	profkit export --to svg profkit.samples -o picture 2>&-
	lacks picture 'profkit: picture'
	exits 2 sh -c 'profkit flat profkit.samples >&-'
	exits 2 sh -c 'profkit record -o - -- touch ran >&-'
	[ ! -e ran ] || die 'the command ran with nowhere to record to'
}
