# shellcheck shell=bash
# What recordings, reports and exports hold that their maker may not expect.
# shellcheck disable=SC2016 # scripts are expanded by the command

commands() {
	table flat command profkit.samples >commands
}

test_only_harmless_arguments_are_kept() {
	mkdir sub sub/admin
	touch sub/a.c
	cat >job <<-'END'
		cd sub
		sh -c 'sleep 0.5; : hunter2' a.c -O2 -phunter2 --password=hunter2 4711 --jobs=4 \
			https://me:hunter2@example.org/ --in=a.c --pass admin /dev/null KEY=hunter2
	END
	profkit record -q -- sh job
	commands
	grep -qxF 'sh -c ... a.c -O2 ... --password=... --jobs=4 ... --in=a.c --pass ... /dev/null ...' commands ||
		die "$(cat commands)"
	has commands 'sleep 0.5'
	lacks profkit.samples hunter2
	profkit record -q --arguments -- sh job
	commands
	has commands 'a.c -O2 -phunter2 --password=hunter2 4711'
}

test_title_that_a_process_gives_itself_is_not_kept() {
	need perl
	profkit record -q -- bash -c '(exec -a hunter2 sleep 0.2); perl -e "\$0 = q(db -phunter2); select undef, undef, undef, 0.2"'
	lacks profkit.samples hunter2
	commands
	has commands 'sleep ... 0.2'
}

test_comparison_hides_arguments_too() {
	profkit compare -q --runs 2 --keep kept --format markdown \
		'KEY=hunter2 /bin/sh -c : 40' "true 'a 123 hunter2'" >report
	! grep -r 'hunter2\|a 123' report kept || die 'the password is there'
	has report '/bin/sh -c ... 40'
	same "$(stat -c %a kept/* | sort -u)" 600
	profkit compare -q --runs 2 --arguments 'true hunter2' true >report
	has report 'true hunter2'
}

test_recording_is_private_from_its_start() {
	umask 022
	same "$(profkit record -q -- sh -c 'stat -c %a *.samples; umask' | xargs)" '600 0022'
	chmod 644 profkit.samples
	# The previous file gives way only once the command has started.
	# shellcheck disable=SC2016 # expanded by the inner shell
	same "$(profkit record -q -- bash -c 'file=$(echo *.samples)
		until [[ -e $file.old && ! $file -ef $file.old ]]; do sleep 0.01; done
		stat -c %a $file')" 600
	same "$(stat -c %a profkit.samples profkit.samples.old | xargs)" '600 600'
	profkit record -q -- sh -c 'rm *.samples'
	same "$(stat -c %a profkit.samples)" 600
}

# quoted FUNCTION FILE [OPTION...]: how many files the page of such a row quotes.
quoted() {
	printf '4\t4000000\t0\tcpu,ns,1000000\t-\t-\t-\t-\t%s\tapp\t%s:1\tmain;%s\t-\t-\twhole\t-\n' "$1" "$2" "$1" >in
	profkit export --to html in -o page "${@:3}" 2>err
	grep -c 'excerpts of 1 source file' err || true
}

test_page_quotes_only_what_is_shown_to_be_source() {
	mkdir work other
	echo 'int hot(void) { return hunter2; }' | tee work/a.c work/notes other/key >other/b.c
	ln -s ../other/key work/link.c
	same "$(quoted hot work/a.c)" 0
	cd work || return
	same "$(quoted hot a.c) $(quoted steal a.c) $(quoted hot notes) $(quoted hot link.c)" '1 0 0 0'
	same "$(quoted hot ../other/b.c)" 0
	has err 'leaves out the text of ../other/b.c'
	same "$(quoted hot ../other/b.c --source-path ../other)" 1
}

test_binary_proves_source_in_any_folder_and_a_stream_does_not() {
	mkdir src work
	echo 'int main(void) { for (volatile int i = 0; i < 9; i++); }' | tee src/a.c >src/b.c
	gcc -g -pg "$PWD/src/a.c" -o work/prog
	cd work || return
	plant prog "$(at prog main 20):50"
	profkit cat -q prog gmon.out >honest
	sed 's|src/a\.c|src/b.c|g' honest >forged
	profkit export --to html prog gmon.out -o page 2>err
	has err 'excerpts of 1 source file'
	profkit export --to html honest -o page 2>err
	has err 'excerpts of 1 source file'
	rm ../src/a.c
	profkit export --to html forged -o page 2>err
	lacks err excerpts
}

test_remark_says_what_an_export_holds() {
	profkit record -q -- sleep 0.2
	exits 0 profkit export --to pprof profkit.samples -o sent
	has err 'sent holds function names, thread names, file paths'
	has err 'command lines'
	exits 0 profkit export --to folded profkit.samples -o sent
	has err 'sent holds function names and their costs'
	lacks sent /
}
