# shellcheck shell=bash
# The flame graph and the page, mostly in a browser: see tests/browser.

WAITING=$DATA/samples/waiting.samples

# draw ARGUMENT...: makes out.svg and out.html.
draw() {
	profkit export -q --to svg "$@" -o out.svg
	profkit export -q --to html "$@" -o out.html
}

draw_stacks() {
	printf '%s\n' 'main;load;parse 600' 'main;load;read 100' 'main;draw;parse 200' 'main;draw 100' >in.folded
	draw in.folded
}

# browse CHECK FILE...
browse() {
	need node chromium
	node "$ROOT/tests/browser/pictures.js" "$@"
}

# The page's words, without its markup.
words() {
	sed 's/<[^>]*>//g' out.html >text
}

test_the_flame_graph_zooms_and_searches() {
	draw_stacks
	browse zoom_and_search out.svg out.html
}

test_the_table_sorts_filters_and_draws_intervals() {
	draw_stacks
	browse table out.html
}

test_the_flame_graph_shows_without_scripts() {
	draw_stacks
	browse without_scripts out.svg out.html
}

test_names_stay_text_in_a_browser() {
	cat >names <<-'END'
		</script><img src=x onerror=alert(1)>&"'
		]]></metadata><script>alert(2)</script>
		<!--<iframe src="other.html">
		&lt &#60 \u003c ${alert(3)}
		__proto__
		größe<Ω>
	END
	sed 's/.*/main;& 100/' names >'<img src=x>.folded'
	draw '<img src=x>.folded'
	browse hostile_names out.svg out.html
}

test_bytes_that_xml_cannot_hold_do_not_break_the_pictures() {
	printf 'main;a\001\033[2J\377 5\nmain;b\357\277\277\357\277\276 5\n' >in.folded
	draw in.folded
	has out.svg 'a\x01\x1b[2J\xff'
	browse loads out.svg out.html
}

test_waiting_kernel_and_unattributed_time_differ_in_colour() {
	draw "$WAITING"
	browse kinds_of_time out.svg out.html
	browse waiting_in_the_table out.html
}

test_counted_calls_are_shown_as_callers_and_callees() {
	draw "$DATA/gprof-text/cycle.txt"
	browse callers_and_callees out.html
}

test_a_hundred_thousand_stacks_make_few_elements_and_lose_none() {
	awk 'BEGIN {
		for (i = 0; i < 100000; i++)
			printf "main;a%d;b%d;%s 1\n", i % 10, i / 10 % 20, i == 77777 ? "needle" : "c" int(i / 200)
	}' >in.folded
	draw in.folded
	browse many_stacks out.svg out.html
}

test_the_end_of_a_very_deep_stack_can_be_reached() {
	echo "$(seq -f 'level%.0f' -s ';' 10000) 500" >in.folded
	draw in.folded
	browse deep_stack out.svg out.html
}

test_the_page_fits_a_narrow_window() {
	draw "$DATA/stack-text/cxx.perf"
	browse narrow_window out.html
}

test_a_profile_without_samples_gives_pictures_that_say_so() {
	draw "$DATA/gprof-text/no-time.txt"
	has out.html 'no-samples'
	browse loads out.svg out.html
}

test_the_bar_accounts_for_the_whole_run() {
	draw "$WAITING"
	words
	has text '30.0% named code 3.00 s'
	has text '5.0% kernel 0.50 s'
	has text '5.0% unattributed 0.50 s'
	has text '10.0% waiting for a CPU 1.00 s'
	has text '50.0% waiting, blocked 5.00 s'

	# The report holds 13.35 s.
	draw "$DATA/gprof-text/cycle.txt" --cpu 26.7 --wall 53.4
	words
	has text '25.0% named code 13.35 s'
	has text '25.0% unsampled CPU time 13.35 s'
	has text '50.0% waiting, not sampled 26.70 s'
	same "$(grep -o -e 'class="verdict [a-z]*' -e '<small>blocked-time' -e '<h2>Where' out.html | paste -sd ,)" \
		'class="verdict warning,<small>blocked-time,<h2>Where'
}

test_the_page_has_source_as_text_or_says_why_not() {
	mkdir src
	cp "$DATA"/workloads/{rebuilt.c,burn.h} src
	sed -i 's|x = x \* 5 + 1;|& /* <img src=x> */|' src/burn.h
	gcc -w -O1 -g -pg src/rebuilt.c -o rebuilt
	./rebuilt
	draw rebuilt gmon.out
	has out.html 'x = x * 5 + 1; /* &#60;img src=x&#62; */'
	mv src moved
	draw rebuilt gmon.out
	has out.html '(no source)'
	has out.html '--source-path'
	draw rebuilt gmon.out --source-path moved
	has out.html 'x = x * 5 + 1;'
}
