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
	exits 2 env -i "$(command -v profkit)" record -o 'r%r' -- true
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
	same "$(awk '!/^#/ && !$1 && !$2' profkit.samples)" ''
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

test_last_recording_is_kept_as_old() {
	profkit record -q -- true
	[ ! -e profkit.samples.old ] || die 'nothing was kept as old'
	profkit record -q -- sh -c :
	profkit record -q -- sleep 0.1
	same "$(rows run profkit.samples.old) $(rows run profkit.samples)" 'sh sleep'
}

test_output_replaces_nothing_that_the_command_reads() {
	mkdir bin
	echo 'echo precious' | tee in last.old last >bin/tool
	chmod +x bin/tool
	exits 2 profkit record -o in -- sh ./in
	said 'this is an input'
	exits 2 profkit record -o in -- dd if=in
	exits 2 profkit record -o in -- grep -fin bin/tool
	exits 2 profkit record -o in -- sh -c 'cat <in'
	exits 2 sh -c 'profkit record -o in -- cat <in'
	exits 2 sh -c 'profkit record -o in -- true 5<in'
	exits 2 profkit record -o last -- cat last.old
	PATH=$PWD/bin:$PATH exits 2 profkit record -o bin/tool -- tool
	same "$(sort -u in last last.old bin/tool)" 'echo precious'
}

test_profile_outlives_its_folder() {
	mkdir -p a/b
	(cd a/b && profkit record -q -- rm -r "$OLDPWD/a")
	same "$(rows run a/b/profkit.samples)" rm
	TMPDIR=$PWD exits 2 profkit record -o a/run -- sh -c 'rm -r a; touch a'
	said 'The profile is in'
	same "$(rows run profkit-*/run)" sh
}

test_both_builds_of_an_overwritten_binary_keep_their_names() {
	local name id
	need_stacks
	for id in sha1 none; do
		for name in first second; do
			echo "void $name(void) { usleep(300000); } int main(void) { $name(); }" >prog.c
			gcc -w -g -Wl,--build-id=$id prog.c -o $name
		done
		profkit record -q -- sh -c 'cp first app; ./app; cp second app; ./app; : >app'
		between "$(elapsed_in first)" 0.2 60
		between "$(elapsed_in second)" 0.2 60
	done
}

test_gmon_recordings_are_named_after_their_files() {
	echo 'void work(void) {} int main(void) { work(); }' >prog.c
	gcc -w -pg prog.c -o prog
	PMI_RANK=0 profkit record -q --gmon -o rank.%r -- ./prog
	PMI_RANK=1 profkit record -q --gmon -o rank.%r -- sh -c './prog; ./prog'
	same "$(table flat run rank.0 rank.1 | sed 's/gmon.[0-9]*/PID/' | sort | xargs)" 'rank.0 rank.1:PID rank.1:PID'
}
