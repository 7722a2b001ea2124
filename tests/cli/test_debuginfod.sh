# shellcheck shell=bash
# Names from elfutils' debuginfod server, which each test starts on loopback.

# serve: starts a server for a program's two files, and leaves the stripped one
# as `rebuilt` with a gmon.out. The server's process is SERVER.
serve() {
	need debuginfod debuginfod-find
	export DEBUGINFOD_URLS='' no_proxy=127.0.0.1
	build rebuilt -O1 -g -pg -fno-toplevel-reorder -Wl,--build-id
	plant rebuilt "$(at rebuilt parse 20):80" "$(at rebuilt emit 20):20"
	ID=$(readelf -n rebuilt | awk '/Build ID/ { print $3 }')
	mkdir .served
	objcopy --only-keep-debug rebuilt .served/debug
	strip rebuilt
	cp rebuilt .served/program
	build loopback_only -shared -fPIC
	LD_PRELOAD=$PWD/loopback_only debuginfod -d database -F .served >log 2>&1 &
	SERVER=$!
	trap 'kill -KILL $SERVER 2>/dev/null || true' EXIT
	for _ in $(seq 600); do
		[ -s port ] && DEBUGINFOD_URLS=http://127.0.0.1:$(cat port) &&
			is_served debuginfo && is_served executable && return
		sleep 0.1
	done
	die "the server did not start: $(cat log)"
}

# The client remembers what was not found, so each try has a cache of its own.
is_served() {
	DEBUGINFOD_CACHE_PATH=$(mktemp -d -p "$PWD" .probe.XXXX) debuginfod-find "$1" "$ID" >/dev/null 2>&1
}

test_server_is_asked_only_on_request_and_the_cache_always() {
	serve
	same "$(rows samples,function gmon.out)" '100,[unknown]'
	[ ! -e .cache ] || die 'the client ran unasked'
	exits 0 profkit flat --debuginfod gmon.out
	has err 'fetched the debug file of rebuilt'
	has out parse
	kill -KILL $SERVER
	same "$(rows samples,function gmon.out)" '80,parse 20,emit'
	same "$(rows file gmon.out)" "$DATA/workloads/burn.h"
}

test_program_that_is_gone_is_fetched_by_the_recordings_build_id() {
	serve
	need perf
	perf record -q -e cpu-clock:u -o perf.data ./rebuilt 2>/dev/null || skip 'perf cannot record here'
	rm -rf rebuilt .debug
	same "$(cell samples function=parse perf.data)" 0
	between "$(cell percent function=parse --debuginfod perf.data)" 40 100
	cmp ".cache/debuginfod_client/$ID/executable" .served/program
}

test_silent_server_meets_the_time_limit_and_costs_only_names() {
	serve
	kill -STOP $SERVER
	DEBUGINFOD_TIMEOUT=5 exits 0 profkit flat --debuginfod gmon.out
	has err 'waiting for the server'
	has err 'took too long'
	has out '[unknown]'
}

test_file_of_another_build_is_not_believed() {
	serve
	build rebuilt -O1 -g -pg -fno-toplevel-reorder -DSWAPPED -Wl,--build-id
	install -D rebuilt ".cache/debuginfod_client/$ID/debuginfo"
	cp .served/program rebuilt
	same "$(rows samples,function gmon.out)" '100,[unknown]'
}

test_option_without_a_server_says_so() {
	build rebuilt -pg -Wl,--build-id
	plant rebuilt "$(at rebuilt parse 20):80"
	strip rebuilt
	DEBUGINFOD_URLS='' exits 0 profkit flat --debuginfod gmon.out
	has err 'DEBUGINFOD_URLS names no server'
}

test_start_loads_neither_the_client_nor_lzma() {
	readelf -d "$(command -v profkit)" >needed
	has needed NEEDED
	lacks needed debuginfod
	lacks needed lzma
}

test_reply_without_a_length_is_awaited_while_data_arrives() {
	need node
	build rebuilt -O1 -g -pg -fno-toplevel-reorder -Wl,--build-id
	plant rebuilt "$(at rebuilt parse 20):80"
	mkdir .served && cp rebuilt .served/program && strip rebuilt
	# The file, and then zeros for longer than the time limit.
	# shellcheck disable=SC2016 # JavaScript
	node -e 'const fs = require("fs");
		const server = require("http").createServer((_, reply) => {
			reply.write(fs.readFileSync(".served/program"));
			const timer = setInterval(() => reply.write(Buffer.alloc(200000)), 100);
			setTimeout(() => { clearInterval(timer); reply.end(); }, 6000);
		}).listen(0, "127.0.0.1", () => fs.writeFileSync("port", `${server.address().port}`));' &
	SERVER=$!
	trap 'kill -KILL $SERVER 2>/dev/null || true' EXIT
	for _ in $(seq 600); do [ -s port ] || sleep 0.1; done
	no_proxy=127.0.0.1 DEBUGINFOD_TIMEOUT=3 DEBUGINFOD_URLS=http://127.0.0.1:$(cat port) \
		exits 0 profkit flat --debuginfod gmon.out
	has err 'fetched the debug file of rebuilt'
	has out parse
}
