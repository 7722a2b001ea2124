# shellcheck shell=bash
# make install, make uninstall and make deb.

in_project() {
	make -s --no-print-directory -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" "$@"
}

# The commands in a folder profile a program, with nothing of the checkout.
does_the_main_job() {
	mkdir job
	cd job || exit
	build rebuilt -O1 -g -pg
	plant rebuilt "$(at rebuilt parse 20):800" "$(at rebuilt emit 20):200"
	export PATH=$1:/usr/bin:/bin
	same "$(command -v profkit)" "$1/profkit"
	gmon-inspect gmon.out >out
	grep -qE '80\.00.* parse$' out
	exits 1 profkit audit --wall 1 --cpu 1 gmon.out
	has out inflated-total
	profkit audit --explain inflated-total >out
	has out inflated-total
	profkit export --to html gmon.out >out
	has out '<script'
}

test_install_stages_everything_and_uninstall_leaves_no_file() {
	local stage="$PWD/a stage"
	in_project install DESTDIR="$stage" PREFIX=/opt/pk >log
	(cd "$stage/opt/pk" && ls -L bin/{profkit,gmon-inspect} share/man/man1/{profkit,profkit-diff,gmon-inspect}.1 \
		share/man/man5/profkit-samples.5 share/man/man7/profkit-findings.7 \
		share/bash-completion/completions/{profkit,gmon-inspect} \
		share/zsh/site-functions/_profkit share/doc/profkit/docs/tour.md) >log
	touch "$stage/opt/pk/bin/other"
	in_project uninstall DESTDIR="$stage" PREFIX=/opt/pk >log
	same "$(cd "$stage" && find . ! -type d -o -name '*profkit*')" ./opt/pk/bin/other
}

test_the_package_works_and_names_the_libraries_it_loads() {
	need dpkg-deb dpkg-shlibdeps
	local package library
	in_project deb >log 2>&1 || die "$(cat log)"
	package=$BUILD/profkit_$(profkit --version | cut -d' ' -f2)_$(dpkg --print-architecture).deb
	dpkg-deb -f "$package" Depends >depends
	dpkg -x "$package" root
	readelf -d root/usr/bin/profkit | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' >needed
	has needed libpcre2
	lacks needed libbfd
	while read -r library; do
		dpkg -S "*/$library" | cut -d: -f1 >owners
		grep -qwFf owners depends || die "nothing in $(cat depends) holds $library"
	done <needed
	same "$(dpkg-deb -c "$package" | awk '$2 != "root/root" || $1 ~ /^[-d]....w/')" ''
	gzip -t root/usr/share/man/man1/profkit.1.gz
	test -f root/usr/share/man/man1/gmon-inspect.1.gz
	does_the_main_job "$PWD/root/usr/bin"
}

# It has only what was committed, so a file that was never added shows here.
test_a_clone_installs_and_works_when_it_is_gone() {
	need git
	git clone -q --depth 1 "file://$ROOT" clone 2>log || skip 'this is not a git checkout'
	make -s -C clone -j"$(nproc)" BUILD=build CFLAGS=-O0 LDFLAGS= install PREFIX="$PWD/prefix" >log 2>&1 || die "$(tail log)"
	rm -rf clone
	does_the_main_job "$PWD/prefix/bin"
}
