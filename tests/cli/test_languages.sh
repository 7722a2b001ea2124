# shellcheck shell=bash
# Programs in other languages under `record`.
# shellcheck source=tests/cli/record_lib.sh
. "$ROOT/tests/cli/record_lib.sh"

need_node() {
	need node
	cp "$DATA/programs/scripts/job.js" .
}

need_java() {
	need java javac
	javac -d . "$DATA/programs/scripts/Job.java"
}

# names_the_job METHOD PREFIX COMMAND...: leaves what the command prints in `out`.
names_the_job() {
	exits 0 profkit record --jit --method "$1" -- "${@:3}"
	lacks err --jit
	# On a busy machine a sleep lasts longer.
	between "$(elapsed_in "$2read" --state blocked)" 0.25 5
	about "$(elapsed_in "$2crunch" --state running)" 0.3
	between "$(elapsed_in "$2handle" --state running --state blocked --ignore wait4)" 0.5 6
	same "$(leader function --mine --state blocked --focus "$2handle" --ignore wait4)" "$2read"
	profkit export -q --to folded profkit.samples >stacks
	has stacks "$2handle;$2crunch"
	! grep -E '_PyEval|Builtins_|JavaCalls|Interpreter' stacks || die 'the runtime is not folded away'
}

leaves_no_files() {
	[ ! -e "/tmp/perf-$(cut -d' ' -f1 out).map" ] || die 'the map was left'
	same "$(find . -name 'isolate-*')" ''
}

test_python_under_perf_events() {
	need_python
	need_perf_events
	names_the_job perf '' python3 job.py
	leaves_no_files
	same "$(leader file --mine --state running)" "$PWD/job.py"
	same "$(cell seconds function=_find_and_load --mine profkit.samples)" 0
}

test_forked_python_under_timers_keeps_its_parents_callers() {
	need_python
	need_timers
	names_the_job timer '' python3 job.py fork
	while read -r pid; do
		[ ! -e "/tmp/perf-$pid.map" ] || die 'a map was left'
	done <out
}

test_dotnet_is_told_not_to_replace_running_methods() {
	exits 0 profkit record --jit -- printenv DOTNET_TC_QuickJitForLoops
	same "$(cat out)" 0
	DOTNET_TC_QuickJitForLoops=1 exits 0 profkit record --jit -- printenv DOTNET_TC_QuickJitForLoops
	same "$(cat out)" 1
}

test_map_that_the_user_asked_for_stays() {
	need_python
	PYTHONPERFSUPPORT=1 exits 0 profkit record --jit -- python3 job.py
	rm "/tmp/perf-$(cat out).map"
	exits 0 profkit record --jit -- python3 -X perf job.py
	rm "/tmp/perf-$(cat out).map"
}

test_node_under_perf_events() {
	need_node
	need_perf_events
	names_the_job perf '' node job.js
	profkit inspect profkit.samples | tr -d '\n#' | tr -s ' ' >screen
	has screen 'that the JIT inlined'
	leaves_no_files
}

test_node_under_timers_keeps_the_users_options() {
	need_node
	need_timers
	NODE_OPTIONS=--title=mine names_the_job timer '' node job.js
	has out mine
	leaves_no_files
}

test_nodes_logs_are_removed_from_each_folder_that_it_was_in() {
	need_node
	mkdir first second
	exits 0 profkit record --jit -- sh -c 'cd first && node -e "process.chdir(\"../second\");
		new (require(\"worker_threads\").Worker)(\"setTimeout(() => console.log(process.pid), 300)\", { eval: true })"'
	between "$(cat out)" 2 99999999
	leaves_no_files
}

test_java_under_perf_events() {
	need_java
	need_perf_events
	names_the_job perf Job. java Job
	same "$(leader waits_on --focus Job.read)" timer
	same "$(leader waits_on --state blocked --thread "^C1")" work
}

test_java_under_timers_keeps_the_users_options() {
	need_java
	need_timers
	JAVA_TOOL_OPTIONS=-Dmine=kept names_the_job timer Job. java Job
	same "$(cat out)" kept
}

# Any program of such a name is taken for the interpreter.
test_without_jit_the_functions_are_said_to_be_the_runtimes() {
	need_stacks
	build two_parts -O1
	cp two_parts python3.13
	exits 0 profkit record -- ./python3.13
	said "those of Python itself"
	said 'record --jit'
	profkit audit --fail-on never profkit.samples >err
	said 'record --jit'
	cp two_parts python3.9
	exits 0 profkit record -- ./python3.9
	said cProfile
	lacks err --jit
	exits 0 profkit record -- ./two_parts
	lacks err itself
}

test_gos_runtime_is_not_own_code_and_its_parked_threads_are_idle() {
	need go
	need_stacks
	cat >nap.go <<-'END'
		package main
		import ("net"; "time")
		func main() { l, _ := net.Listen("tcp", "127.0.0.1:0"); defer l.Close(); time.Sleep(400 * time.Millisecond) }
	END
	go build nap.go
	exits 0 profkit record -- ./nap
	said 'waiting for work (idle)'
	lacks err runtime.m0
	table flat function --mine profkit.samples >own
	! grep -E 'threadentry|cgo|runtime' own || die "Go's runtime is own code"
	same "$(cell seconds waits_on=work --busy --state blocked profkit.samples)" 0
}

# .NET has a thread that waits so for a debugger.
test_opening_a_fifo_is_a_wait_for_a_pipe() {
	need_stacks
	mkfifo fifo
	exits 0 profkit record -- sh -c '(sleep 0.4; echo >fifo) & cat fifo'
	same "$(leader label:wait_kind --state blocked --label "waits_on=/fifo")" pipe
}
