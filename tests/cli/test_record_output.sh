# shellcheck shell=bash
# The recorder's file, and its end.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

# A command that says it has begun, and lasts until the file "done" appears.
LINGER=(sh -c 'echo ready >begun; until [ -e done ]; do sleep 0.1; done')

test_second_recorder_takes_another_file_or_is_refused() {
	profkit record -q -- "${LINGER[@]}" &
	trap finish EXIT
	await ready begun
	exits 0 profkit record -- true
	said 'another profkit is recording'
	exits 2 profkit record -o profkit.samples -- touch ran
	said '%p is the process id'
	touch 'done'
	wait $!
	[ ! -e ran ] || die 'the command ran with nowhere to record to'
	same "$(rows run profkit.samples) $(rows run profkit.[0-9]*.samples)" 'sh true'
}

test_file_is_named_by_process_and_rank() {
	# shellcheck disable=SC2016 # expanded by the command
	OMPI_COMM_WORLD_RANK=3 SLURM_PROCID=0 profkit record -q -o 'r%r.%p.100%%' -- sh -c 'echo $PPID' >pid
	has "r3.$(cat pid).100%" profkit-samples
	exits 2 env -i "$BUILD/profkit" record -o 'r%r' -- true
	said 'this process has none'
}

test_closed_terminal_ends_the_command() {
	cat >terminal.c <<-END
		#include <pty.h>
		#include <signal.h>
		#include <sys/wait.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			int fd, status;
			signal(SIGHUP, SIG_DFL);
			if (!forkpty(&fd, 0, 0, 0)) execvp(argv[1], argv + 1);
			while (access("begun", F_OK)) usleep(10000);
			close(fd);
			wait(&status);
			return WEXITSTATUS(status);
		}
	END
	"${TEST_CC:-gcc}" -w terminal.c -o terminal -lutil
	exits 129 ./terminal profkit record -- sh -c ': >begun; exec sleep 60'
	lacks profkit.samples unfinished
}

test_term_ends_a_recorder_whose_output_nobody_reads() {
	local status=0
	mkfifo unread
	profkit record -q -o unread -- "${LINGER[@]}" &
	trap finish EXIT
	await ready begun
	kill -TERM $!
	wait $! || status=$?
	same "$status" 143
}

test_daemon_that_is_left_behind_is_named() {
	# shellcheck disable=SC2016 # expanded by the command
	TMPDIR=$PWD exits 0 profkit record -- sh -c '(sleep 60 & echo $! >pid); true'
	kill "$(cat pid)"
	said ":$(cat pid) running"
}

test_packed_recording_reads_as_its_text_does() {
	profkit record -q --packed -o packed -- sleep 0.2
	lacks packed '# profkit-samples'
	profkit cat packed >text
	same "$(rows seconds,state,function packed)" "$(rows seconds,state,function text)"
	same "$(rows run packed)" sleep
}

test_profile_can_go_to_a_pipe() {
	profkit record -q -o - -- sleep 0.2 | cat >piped
	same "$(rows run piped)" sleep
}

test_killed_recorder_leaves_a_readable_file() {
	need_stacks
	build idle_pool -O2 -pthread
	TMPDIR=$PWD profkit record -q -- sh -c 'echo $$ >pid; exec ./idle_pool 1 60000' >out &
	await 'blocked.*	poll	' profkit.samples
	kill -KILL $!
	kill "$(cat pid)"
	table flat total_seconds,function profkit.samples >out
	has out await_reply
	same "$(severity truncated-file profkit.samples)" warning
}

test_failure_to_start_keeps_the_old_profile() {
	echo old >profkit.samples
	exits 2 profkit record -- ./absent
	has err "cannot run ./absent: No such file"
	same "$(cat profkit.samples)" old
	exits 2 profkit record -o new.samples -- ./absent
	[ ! -e new.samples ] || die "an empty file was left"
	exits 2 profkit record -o absent/file -- touch ran
	[ ! -e ran ] || die "the command ran with nowhere to record to"
}
