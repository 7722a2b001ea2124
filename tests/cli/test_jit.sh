# shellcheck shell=bash
# Finding a JIT's map, and what is said of one that does not cover the code.

# 600, 300 and 100 samples in the JIT code of a process whose id no kernel gives.
plant_jit() {
	local sample module=jit,/tmp/perf-5000000.map,-,4c4b40,0
	for sample in 600:7f001010 300:7f002010 100:7f003010; do
		echo "${sample%:*} ${sample%:*} 0 samples - - - - [unknown] [jit] - [unknown] $module@${sample#*:} jit-code"
	done >in
	mkdir maps
}

# said CODE: the audit's words on that code are left in `out`.
said() {
	table audit code,message,fix --fail-on never --symbol-path maps in | grep "^$1" >out
}

test_map_that_does_not_cover_the_code_is_told_from_none() {
	plant_jit
	said unattributed
	has out 'with no map of its names'
	echo '1000 10 elsewhere' >maps/perf-5000000.map
	said unattributed
	has out '100% of the profile is in code that was made at run time, which its map maps/perf-5000000.map does not cover'
	has out "another run's"
	echo '7f001000 20 hot' >maps/perf-5000000.map
	said unattributed
	has out '40% of the profile is in code that was made at run time, which its map'
	lacks out "another run's"
}

test_map_with_a_containers_id_is_used_if_it_alone_covers_the_code() {
	plant_jit
	printf '7f001000 20 hot\n7f002000 20 warm\n' >maps/perf-1.map
	echo '7f003000 20 stranger' >maps/perf-7.map
	same "$(rows samples,function --symbol-path maps in)" '600,hot 300,warm 100,[unknown]'
	said unverified-binary
	has out 'Nothing proves that maps/perf-1.map is the map of process 5000000'
	cp maps/perf-1.map maps/perf-7.map
	same "$(rows samples,function --symbol-path maps in)" '1000,[unknown]'
}
