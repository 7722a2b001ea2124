# shellcheck shell=bash
# The flame graph, as a picture and in the page: see tests/browser/flame_checks.js.

WAITING=$DATA/samples/waiting.samples

draw_stacks() {
	printf '%s\n' 'main;load;parse 600' 'main;load;[kernel] 100' 'main;draw;parse 200' 'main;draw 100' >in.folded
	draw in.folded "$@"
}

draw_difference() {
	printf '%s - 0 cpu,ns,1000000 - old - - %s - - main;%s\n' 3000 steady steady 1000 grew grew 500 gone gone >old
	printf '%s - 0 cpu,ns,1000000 - new - - %s - - main;%s\n' 3030 steady steady 3000 grew grew >new
	profkit diff -q --to svg old new -o out.svg
	profkit diff -q --to html old new -o out.html
}

test_the_flame_graph_zooms_by_mouse_and_by_keyboard() {
	draw_stacks
	in_chromium zoom,keyboard out.svg out.html
}

test_a_search_takes_text_as_text_and_speaks_of_the_view() {
	draw_stacks
	in_chromium search_for_text,search_in_a_zoomed_view,escape_in_the_search out.svg out.html
}

test_the_flame_graph_can_be_inverted() {
	draw_stacks
	in_chromium inverting out.html
	draw_stacks --inverted
	in_chromium starts_inverted out.svg out.html
}

test_the_flame_graph_works_in_firefox() {
	draw_stacks
	in_firefox zoom,keyboard,search_for_text,search_in_a_zoomed_view out.svg out.html
}

test_a_difference_is_coloured_only_beyond_noise() {
	draw_difference
	in_chromium difference,contrast out.svg out.html
}

test_a_difference_works_in_firefox() {
	draw_difference
	in_firefox difference out.svg out.html
}

test_compare_draws_its_two_commands() {
	profkit compare -q --runs 2 --to html 'sleep 0.1' 'sleep 0.2' -o out.html
	has out.html '<h1>sleep 0.1 → sleep 0.2</h1>'
	in_chromium loads out.html
}

test_the_flame_graph_shows_without_scripts() {
	draw_stacks
	in_chromium without_scripts out.svg out.html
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
	sed 's/.*/main;& 900/' names >other.folded
	draw '<img src=x>.folded'
	profkit diff -q --to html '<img src=x>.folded' other.folded -o diff.html
	in_chromium hostile_names out.svg out.html diff.html
}

test_bytes_that_xml_cannot_hold_do_not_break_the_pictures() {
	printf 'main;a\001\033[2J\377 5\nmain;b\357\277\277\357\277\276 5\n' >in.folded
	draw in.folded
	has out.svg 'a\x01\x1b[2J\xff'
	in_chromium loads out.svg out.html
}

test_kinds_of_time_differ_in_colour_and_all_text_can_be_read() {
	draw "$WAITING"
	in_chromium kinds_of_time,contrast out.svg out.html
}

test_a_tap_on_a_narrow_screen_gives_a_frames_figures() {
	draw "$WAITING"
	in_chromium tap out.svg out.html
}

test_a_hundred_thousand_stacks_make_few_elements_and_lose_none() {
	awk 'BEGIN {
		for (i = 0; i < 100000; i++)
			printf "main;a%d;b%d;%s 1\n", i % 10, i / 10 % 20, i == 77777 ? "needle" : "c" int(i / 200)
	}' >in.folded
	draw in.folded
	in_chromium many_stacks out.svg out.html
}

test_the_end_of_a_very_deep_stack_can_be_reached() {
	echo "$(seq -f 'level%.0f' -s ';' 10000) 500" >in.folded
	draw in.folded
	in_chromium deep_stack out.svg out.html
}

test_a_profile_without_samples_gives_pictures_that_say_so() {
	draw "$DATA/gprof-text/no-time.txt"
	has out.html 'no-samples'
	in_chromium loads out.svg out.html
}
