# shellcheck shell=bash
# What is left to name code by, once a program is stripped.

# plant_in PROGRAM COUNT:ADDRESS[,CALLER...]...: writes cpu.prof, a gperftools
# profile of a 64-bit program that is mapped at its link addresses.
plant_in() {
	local program=$1 record words=(0 3 0 10000 0) stack word
	shift
	for record; do
		IFS=, read -ra stack <<<"${record#*:}"
		words+=("${record%%:*}" "${#stack[@]}" "${stack[@]}")
	done
	for word in "${words[@]}" 0 1 0; do
		printf '%b' "$(printf '%016x' "$word" | sed 's/../\\x&/g')"
	done >cpu.prof
	readelf -lW "$program" | while read -r type offset start _ size rest; do
		[[ $type != LOAD || $rest != *E\ * ]] ||
			printf '%x-%x r-xp %x 0:0 0 %s\n' "$start" $((start + size)) "$offset" "$PWD/$program"
	done >>cpu.prof
}

# strip_since PROGRAM OPTION...: as if that had been done before it ran.
strip_since() {
	"${STRIP:-strip}" "${@:2}" "$1"
	touch cpu.prof
}

test_functions_without_symbols_stay_apart_and_close_no_cycle() {
	cat >app.c <<-END
		static int inner(int x) { return x * x; }
		int middle(int x) { return inner(x) + 1; }
		static int outer(int x) { return middle(x) + 1; }
		int main(void) { return outer(0); }
	END
	gcc -rdynamic app.c -o app
	local inner outer
	inner=$(printf 'app+0x%x' "$(at app inner)") outer=$(printf 'app+0x%x' "$(at app outer)")
	plant_in app "70:$(at app inner 4),$(at app middle 9),$(at app outer 9),$(at app main 9)" \
		"30:$(at app outer 4),$(at app main 9)"
	strip_since app
	same "$(rows samples,name cpu.prof)" "70,$inner 30,$outer"
	same "$(rows samples,function cpu.prof)" '100,[unknown]'
	same "$(rows samples,function --focus "^app.${inner#app+}$" cpu.prof)" '70,[unknown]'
	same "$(profkit cat -q cpu.prof | rows samples,name)" "70,$inner 30,$outer"
	same "$(table graph caller,callee cpu.prof | sort | tr '\t' '>' | paste -sd ' ')" \
		"$outer>middle main>$outer middle>$inner"
	exits 0 profkit graph cpu.prof
	lacks out cycle
	for format in folded svg dot callgrind speedscope html; do
		exits 0 profkit export --to $format cpu.prof
		has out "$inner"
		has out "$outer"
	done
}

# add_mini_debug PROGRAM FILE
add_mini_debug() {
	objcopy --strip-all --add-section ".gnu_debugdata=$2" .whole "$1"
	touch cpu.prof
}

test_mini_debug_info_names_code_and_a_damaged_one_costs_only_names() {
	need xz
	build rebuilt -O1 -g
	plant_in rebuilt "80:$(at rebuilt parse 4)" "20:$(at rebuilt emit 4)"
	mv rebuilt .whole
	objcopy --only-keep-debug .whole .few
	objcopy -S -K parse .few
	xz <.few >packed
	add_mini_debug rebuilt packed
	same "$(rows samples,function cpu.prof)" '80,parse 20,[unknown]'
	head -c -20 packed >short
	head -c 100M /dev/zero | xz -0 >swollen
	head -c 300 .few | xz >cut_inside
	for damaged in short swollen cut_inside; do
		add_mini_debug rebuilt $damaged
		same "$(rows samples,reason cpu.prof)" 100,no-symbol
	done
}

test_go_program_keeps_its_names_however_it_was_linked() {
	need go ld.lld
	export GOPROXY=off GOFLAGS=
	cp "$DATA/programs/spin.go" .
	printf 'package main\nimport "C"\n' >c.go
	for way in 'spin.go' '-buildmode=pie spin.go' 'spin.go c.go' \
		'-buildmode=pie spin.go c.go' '-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld spin.go c.go'; do
		# shellcheck disable=SC2086 # several words
		CC=gcc CGO_ENABLED=1 go build -o app $way
		plant_in app "7:$(at app main.spin 4)" "2:$(at app runtime.mallocgc 4)"
		strip_since app
		same "$(rows samples,function cpu.prof)" '7,main.spin 2,runtime.mallocgc'
	done
}

# Go 1.26 says where its code starts only in the section .go.module.
test_go_table_without_a_start_takes_the_modules_or_names_nothing() {
	need go
	GOPROXY=off GOFLAGS='' go build -o app "$DATA/programs/spin.go"
	local start
	start=$(at app runtime.text)
	plant_in app "7:$(at app main.spin 4)"
	objcopy --dump-section .gopclntab=table app
	dd if=/dev/zero of=table bs=8 seek=3 count=1 conv=notrunc status=none
	perl -e 'print pack "Q*", (0) x 22, shift' "$start" >module
	objcopy --update-section .gopclntab=table --remove-section .go.module app
	strip_since app
	same "$(rows function cpu.prof)" '[unknown]'
	objcopy --add-section .go.module=module app
	touch cpu.prof
	same "$(rows function cpu.prof)" main.spin
}

test_ppc64_functions_are_found_through_their_descriptors() {
	need powerpc-linux-gnu-gcc
	cat >app.c <<-END
		static int light(int x) { return x * x; }
		int heavy(int x) { return light(x) * x; }
		void _start(void) { heavy(2); }
	END
	powerpc-linux-gnu-gcc -m64 -g -nostdlib -static -Wl,--build-id app.c -o app
	readelf -S app >sections
	has sections .opd
	# binutils makes up a symbol .NAME for the code.
	printf '#!/bin/sh\nexec powerpc-linux-gnu-nm --synthetic "$@"\n' >list
	chmod +x list
	export NM=./list STRIP=powerpc-linux-gnu-strip
	plant_in app "75:$(at app .heavy 8)" "25:$(at app .light 8)"
	same "$(rows samples,function cpu.prof)" '75,heavy 25,light'
	mkdir .debug
	powerpc-linux-gnu-objcopy --only-keep-debug app .debug/app
	strip_since app
	same "$(rows samples,function --symbol-path .debug cpu.prof)" '75,heavy 25,light'
}

test_advice_names_the_package_and_the_build_id() {
	need dpkg
	local program=/usr/bin/sort
	ln -s $program sort
	plant_in sort "500:$(($(readelf -h sort | awk '/Entry/ { print $4 }') + 4))"
	sed -i "s|$PWD/sort|$program|" cpu.prof
	profkit audit --fail-on never --format tsv cpu.prof >out
	has out 'the package coreutils'
	has out "$(readelf -n sort | awk '/Build ID/ { print $3 }')"
	has out 'profkit flat --debuginfod cpu.prof'
	profkit cat -q cpu.prof | profkit audit --fail-on never --format tsv >out
	has out 'the package coreutils'
}
