# shellcheck shell=bash
# The key `name`, short names, and what a runtime's code is called.

LONG='std::allocator<std::basic_string<char, std::char_traits<char> > >, std::less<void>'

templates() {
	cat >in.folded <<-END
		main;shop::load(int);void std::sort<$LONG, int>(int*) 50
		main;shop::load(int);void std::sort<$LONG, double>(double*) 30
		main;_ZN4shop4loadEl 20
	END
}

# hot_names PROGRAM SYMBOL...: the names at the starts of those symbols.
hot_names() {
	local program=$1 symbol ticks=()
	shift
	for symbol; do
		ticks+=("$(at "$program" "$symbol" 8):$((90 - ${#ticks[@]}))")
	done
	plant "$program" "${ticks[@]}"
	rows name "$program" gmon.out
}

test_name_gathers_instances_and_patterns_match_it() {
	templates
	same "$(rows samples,name in.folded)" '80,std::sort 20,shop::load'
	same "$(rows samples,name --hide '^std::' in.folded)" 100,shop::load
	same "$(rows samples,name --ignore '^std::sort$' in.folded)" 20,shop::load
}

test_names_are_short_only_on_request_or_at_a_terminal() {
	need script
	templates
	profkit flat -q in.folded >out
	has out "$LONG"
	same "$(profkit flat -q -H --short in.folded | awk '{ print $NF }' | xargs)" 'std::sort(…int…) std::sort(…double…) _ZN4shop4loadEl'
	script -qec 'stty cols 100; profkit flat -q in.folded' /dev/null >out </dev/null
	has out 'std::sort(…double…)'
	script -qec 'stty cols 250; profkit flat -q in.folded' /dev/null >out </dev/null
	has out "$LONG"
}

test_inlined_lambdas_and_static_functions_keep_their_scope() {
	need g++
	cat >in.cc <<-'END'
		namespace shop {
		namespace { struct Till { double scale(double x) { return 1 / x; } }; }
		double rank(double x) {
		    auto twice = [](double y) { return __builtin_sqrt(y); };
		    return Till().scale(twice(x));
		} }
		int main() {}
	END
	g++ -O2 -g -pg -fno-math-errno in.cc -o in
	plant in "$(objdump -d in | awk '/\tsqrtsd/ { print "0x" $1 }' | tr -d : | xargs printf %d):60" \
		"$(objdump -d in | awk '/\tdivsd/ { print "0x" $1 }' | tr -d : | xargs printf %d):40"
	same "$(rows name --inline ./in gmon.out)" 'shop::rank::{lambda:4} shop::Till::scale'
}

test_openmp_regions_are_named_for_their_function() {
	need clang
	cat >in.c <<-'END'
		volatile int out;
		void forces(void) {
		#pragma omp parallel
		    out = out * 3 + 1;
		}
		void energy(void) {
		#pragma omp parallel
		    out = out * 5 + 2;
		}
		int main(void) {}
	END
	local compiler
	for compiler in gcc clang; do
		"$compiler" -O2 -pg -fopenmp in.c -o in
		# shellcheck disable=SC2046 # a word for each
		same "$(hot_names in $(nm -n in | awk '/_omp_fn|omp_outlined/ { print $3 }') | tr ' ' '\n' | sort | xargs)" \
			'energy[OpenMP-region] forces[OpenMP-region]'
	done
}

# stream_at LIBRARY OFFSET:SAMPLES...: samples that are still to be named.
stream_at() {
	local library=$1 hit
	shift
	echo '# profkit-samples 1'
	for hit; do
		printf '%d\t%d\t0\tcpu,ns\t-\t-\t-\t-\t[unknown]\t%s\t-\t[unknown]\tfile,%s,%s@%x\n' "${hit#*:}" "${hit#*:}000000" \
			"${library##*/}" "$library" "$(readelf -n "$library" | awk '/Build ID/ { print $3 }')" "${hit%:*}"
	done
}

# A stripped library with a runtime's name, whose one function holds a pause.
test_spinning_is_known_without_symbols() {
	[ "$(uname -m)" = x86_64 ] || skip 'pause is an instruction of x86'
	cat >lib.c <<-'END'
		static void wait_for(volatile int *flag) { while (!*flag) __builtin_ia32_pause(); }
		static int plan(int x) { return x * 3 + 1; }
		int enter(int *flag) { wait_for(flag); return plan(*flag); }
	END
	gcc -shared -fPIC lib.c -o whole.so
	local library
	for library in libgomp.so.1 libmine.so.1; do
		strip whole.so -o "$library"
		stream_at "$PWD/$library" "$(at whole.so wait_for 8):60" "$(at whole.so plan 8):40" >"$library.samples"
	done
	same "$(rows samples,function libgomp.so.1.samples)" '60,[OpenMP-spin-wait] 40,[unknown]'
	same "$(rows samples,function libmine.so.1.samples)" '100,[unknown]'
	same "$(severity spinning libgomp.so.1.samples)" note
}

test_a_table_says_which_function_spins() {
	printf 'main;solve 60\nmain;MPI_Recv;opal_progress 40\n' >in.folded
	exits 0 profkit flat in.folded
	has err "opal_progress is no work of the program's: MPI's runtime waits there"
	same "$(rows name in.folded)" 'solve opal_progress[MPI-spin-wait]'
}

test_a_name_works_as_a_pattern_however_it_was_printed() {
	local name
	templates
	same "$(profkit flat -q -H --columns samples --focus 'std::sort(…double…)' in.folded | xargs)" \
		"$(profkit flat -q -H --short in.folded | awk '/double/ { print $1 }')"
	printf '%s\n' 'main.(*T).Run 1' 'f(char**) 2' 'v::operator[] 4' 'a::very::long::scope::run 8' $'odd\xff 16' 'other 32' >in
	for name in 'main.(*T).Run=1' 'f(char**)=2' 'v::operator[]=4' 'a::…::scope::run=8' 'odd\xff=16'; do
		same "$(rows samples --focus "${name%=*}" in)" "${name##*=}"
	done
	printf '%s 0 cpu,ns - - - - twin %s - twin\n' '1 1' a.so '2 2' b.so >in
	same "$(rows samples --focus 'twin (b.so)' in)" 2
}

test_an_inlined_name_needs_no_option() {
	printf '%s\n' 'volatile long x;' 'static inline void inner(void) { for (long i = 0; i < 1e8; i++) x++; }' \
		'int main(void) { inner(); }' >prog.c
	gcc -O2 -g prog.c -o prog
	exits 0 profkit record -F 997 -- ./prog
	has err 'next: profkit flat --mine --total'
	exits 0 profkit annotate --function inner
	has out 'x++'
	between "$(cell samples function=inner --focus '^inner$')" 1 1000000
}
