# Manual pages, completions, installing, and the Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/profkit
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

PAGES := $(wildcard README.md CHANGELOG.md CONTRIBUTING.md docs/*.*)
MANUAL := $(BUILD)/manual
GENERATOR := $(BUILD)/packaging/generate
GENERATOR_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/static.c,$(wildcard packaging/*.c)))

# Quotes keep blanks in a path, and so the shell would not expand ~.
override PREFIX := $(if $(filter ~%,$(PREFIX)),$(shell echo $(PREFIX)),$(PREFIX))

.PHONY: install uninstall deb static

all: $(MANUAL)/profkit.1 $(MANUAL)/profkit-samples.5 $(MANUAL)/profkit-findings.7

$(BUILD)/packaging/completion.o: $(wildcard packaging/driver.*)

$(GENERATOR): $(GENERATOR_OBJECTS) $(LIBRARY)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# This one stands for every file that the generator writes.
$(MANUAL)/profkit.1: $(GENERATOR)
	@mkdir -p $(@D) && rm -f $(@D)/*.1
	@$(GENERATOR) $(@D)

$(MANUAL)/profkit-samples.5: docs/sample-format.md
$(MANUAL)/profkit-samples.5: SUMMARY := the text format of profkit samples
$(MANUAL)/profkit-findings.7: writers/audit/codes.md
$(MANUAL)/profkit-findings.7: SUMMARY := what profkit audit can find in a profile
$(MANUAL)/profkit-samples.5 $(MANUAL)/profkit-findings.7: packaging/markdown-to-man.awk
	@mkdir -p $(@D)
	@awk -v name=$(basename $(@F)) -v section=$(subst .,,$(suffix $@)) -v version=$(VERSION) \
		-v summary='$(SUMMARY)' -f packaging/markdown-to-man.awk $(filter %.md,$^) >$@

## install: copy it below PREFIX (/usr/local), staged in DESTDIR if that is set
install: all
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(BUILD)/profkit
	ln -sf profkit '$(DESTDIR)$(BINDIR)/gmon-inspect'
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(MANUAL)/*.1
	ln -sf profkit-inspect.1 '$(DESTDIR)$(MANDIR)/man1/gmon-inspect.1'
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man5' $(MANUAL)/*.5
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man7' $(MANUAL)/*.7
	install -D -m 644 $(MANUAL)/profkit.bash '$(DESTDIR)$(BASHDIR)/profkit'
	ln -sf profkit '$(DESTDIR)$(BASHDIR)/gmon-inspect'
	install -D -m 644 $(MANUAL)/profkit.zsh '$(DESTDIR)$(ZSHDIR)/_profkit'
	@for page in $(PAGES); do \
		install -D -m 644 $$page '$(DESTDIR)$(DOCDIR)'/$$page || exit; done

## uninstall: remove what `make install` copied; give the same PREFIX
uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/profkit' '$(DESTDIR)$(BINDIR)/gmon-inspect'
	rm -f '$(DESTDIR)$(MANDIR)'/man[157]/profkit-*.[157]
	rm -f '$(DESTDIR)$(MANDIR)/man1/profkit.1' '$(DESTDIR)$(MANDIR)/man1/gmon-inspect.1'
	rm -f '$(DESTDIR)$(BASHDIR)/profkit' '$(DESTDIR)$(BASHDIR)/gmon-inspect'
	rm -f '$(DESTDIR)$(ZSHDIR)/_profkit'
	@for page in $(PAGES); do rm -f '$(DESTDIR)$(DOCDIR)'/$$page || exit; done
	@for folder in '$(DESTDIR)$(DOCDIR)/docs' '$(DESTDIR)$(DOCDIR)'; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done

## static: build one file, build/static/profkit, that needs no library to run
static: $(BUILD)/static/profkit

$(BUILD)/static/profkit: $(BUILD)/cli/main.o $(BUILD)/packaging/static.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -static -s -Wl,--wrap=dlopen,--wrap=dlerror -o $@ $^ \
		$(LIBS) $(STATIC_LIBS)
	ln -sf profkit $(@D)/gmon-inspect

## deb: build a Debian package in build/ (needs dpkg-dev)
deb: all
	@rm -rf $(BUILD)/deb
	@+umask 022 && $(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/profkit \
		PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	@packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

-include $(GENERATOR_OBJECTS:.o=.d)
