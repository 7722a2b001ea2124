# shellcheck shell=bash
# The packed form of the sample format.

# many_rows FILE RUN: 4,000 rows, with a sample each.
many_rows() {
	awk -v run="$2" 'BEGIN {
		for (i = 0; i < 4000; i++)
			printf "1 - 0 cpu,ns,1000 - %s t:1 %d f%d - - main;g%d;f%d\n", run, i % 7 * 1e8, i, i % 50, i
	}' >"$1"
}

# overwrite FILE OFFSET
overwrite() {
	printf 'damage' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_packed_file_turns_back_into_the_same_text() {
	local file
	for file in "$DATA"/frozen/*.samples "$DATA"/samples/*.samples; do
		profkit cat "$file" >text
		profkit cat --packed "$file" -o packed
		profkit cat packed | cmp - text
		gzip <packed | profkit cat | cmp - text
		same "$(rows samples,calls,line,function packed)" "$(rows samples,calls,line,function text)"
	done
}

test_packed_runs_of_a_program_keep_their_own_calls() {
	build demo -O1 -g -pg
	local parse render
	parse=$(at demo parse 12) render=$(at demo render 12)
	for run in 1 2 3; do
		plant demo "$parse:$((run * 10))" "$(at demo main 32):$parse:$run" "$(at demo main 48):$render:7"
		mv gmon.out "run$run"
	done
	profkit cat run? | profkit cat >text
	profkit cat --packed run? | profkit cat | cmp - text
	profkit cat --packed run1 run2 -o first
	profkit cat --packed run3 -o second
	profkit cat --packed first second | profkit cat | cmp - text
	same "$(profkit cat --packed --run run2 run? | rows samples,calls,function)" '20,2,parse 0,7,render'
	same "$(profkit cat --packed --rate 10 run? | rows seconds,calls,function)" '6.000,6,parse 0.000,21,render'
}

test_packed_files_can_be_appended_to() {
	many_rows a first
	many_rows b second
	profkit cat --packed a >both
	profkit cat --packed b >>both
	profkit cat both | same_bytes - <(profkit cat a b | profkit cat)
	same "$(severity partial-profile both)" ''
}

test_either_form_can_be_appended_to_the_other() {
	many_rows a first
	many_rows b second
	many_rows c third
	profkit cat a b c | profkit cat >text
	(profkit cat --packed a && profkit cat b && profkit cat --packed c) | profkit cat | same_bytes - text
	(profkit cat a && profkit cat --packed b && profkit cat c) | profkit cat | same_bytes - text
}

test_cut_packed_file_keeps_its_whole_blocks_and_says_so() {
	many_rows a first
	profkit cat --packed a -o whole
	local size
	size=$(stat -c %s whole)
	head -c $((size * 2 / 3)) whole >short
	between "$(cell samples event=cpu short)" 1000 3500
	same "$(comm -13 <(profkit cat whole | sort) <(profkit cat short | grep -v '^#' | sort))" ''
	exits 1 profkit audit short
	has out partial-profile
	head -c 20 whole >stub
	exits 2 profkit flat stub
	has err 'no block of it is whole'
}

test_damage_costs_a_packed_file_one_block() {
	many_rows a first
	many_rows b second
	profkit cat --packed a -o packed
	overwrite packed $(($(stat -c %s packed) - 70))
	profkit cat --packed b >>packed
	same "$(rows samples,run packed)" '4000,second 3750,first'
	exits 1 profkit audit packed
	has out partial-profile
}

test_damage_is_laid_to_the_stream_and_not_to_the_file_that_it_was_made_from() {
	many_rows a first
	profkit cat a >text
	head -c -3 text >short
	exits 1 profkit audit short
	has out 'The profile short is cut short'
	sed '9s/^/junk /' text >edited
	exits 1 profkit audit edited
	has out '1 line of edited could not be read'
	profkit cat --packed a | head -c -9 >packed
	exits 1 profkit audit packed
	has out 'The profile packed is cut short'
}

test_part_after_a_cut_one_is_read_whole() {
	many_rows a first
	many_rows b second
	profkit cat --packed a -o whole
	head -c 700 whole >packed
	profkit cat --packed b >>packed
	same "$(cell samples run=second packed)" 4000
	exits 1 profkit audit packed
}

test_rows_that_pack_to_nothing_are_still_read() {
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf "1 - 0 cpu,ns,1000 - r - %.0f f\n", i * 1e8 }' |
		profkit cat --packed >packed
	same "$(rows samples,function packed)" 100000,f
}

test_packed_samples_are_kept_from_a_terminal() {
	need script
	many_rows a first
	exits 2 script -qec 'profkit cat --packed a' /dev/null
	has out 'a terminal cannot show'
}
