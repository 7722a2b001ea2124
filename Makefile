# `make` builds into build/ and installs nothing. `make help` lists the rest.

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wvla -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)

# Debian 12's libdwarf has no pkg-config file. For another, set these two.
DWARF_CFLAGS ?= -isystem /usr/include/libdwarf
DWARF_LIBS ?= -ldwarf
# libbfd's soname changes with every release, so it is linked statically.
# libsframe is part of it from binutils 2.40.
BFD_LIBS ?= -l:libbfd.a -liberty \
	$(filter /%,$(shell $(CC) -print-file-name=libsframe.a))
# Few inputs need these, and loading them would slow every start.
LZMA_LIBS ?= -l:liblzma.a
UNISTRING_LIBS ?= -l:libunistring.a
EXPAT_LIBS ?= -l:libexpat.a
YAJL_LIBS ?= -l:libyajl_s.a
# Only `browse` needs this.
CURSES_LIBS ?= -l:libncursesw.a -l:libtinfo.a
# What the static archives of those above need besides.
STATIC_LIBS ?=

ALL_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DPROFKIT_VERSION='"$(VERSION)"' -I. -isystem $(BUILD)/gen \
	$(DWARF_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS := $(ALL_CPPFLAGS) $(WARNINGS) -pthread $(CFLAGS)
LIBS = $(BFD_LIBS) $(DWARF_LIBS) -lpcre2-8 -ljansson -lprotobuf-c -lzstd -lz \
	$(LZMA_LIBS) $(UNISTRING_LIBS) $(EXPAT_LIBS) $(YAJL_LIBS) \
	$(CURSES_LIBS) -lm -ldl

LAYERS := base model readers record symbolize analysis load writers cli
PRELOAD_SOURCES := $(wildcard record/*/preload/*.c)
SOURCES := $(filter-out $(PRELOAD_SOURCES),$(sort $(shell find $(LAYERS) -name '*.c')))
SCHEMAS := $(shell find $(LAYERS) -name '*.proto')
GENERATED := $(SCHEMAS:%.proto=$(BUILD)/gen/%.pb-c.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:.c=.o)
LIBRARY := $(BUILD)/libprofkit.a

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help

## all: build profkit and gmon-inspect
all: $(BUILD)/profkit $(BUILD)/gmon-inspect

$(BUILD)/profkit: $(BUILD)/cli/main.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/gmon-inspect: $(BUILD)/profkit
	ln -sf profkit $@

$(LIBRARY): $(filter-out $(BUILD)/cli/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/.needs-met $(GENERATED)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/gen/%.pb-c.c: %.proto | $(BUILD)/.needs-met
	@mkdir -p $(BUILD)/gen
	protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	@$(CC) $(ALL_CPPFLAGS) $(CFLAGS) -c -o $@ $<

# git's log of HEAD changes with each commit. A tree without git has no commit.
$(BUILD)/gen/commit.h: $(shell git rev-parse --git-path logs/HEAD 2>/dev/null | xargs -r ls 2>/dev/null)
	@mkdir -p $(@D)
	@echo '#define PROFKIT_COMMIT "$(if $(wildcard .git),$(shell git rev-parse --short HEAD 2>/dev/null))"' >$@

$(BUILD)/cli/main.o lint: $(BUILD)/gen/commit.h

$(BUILD)/.needs-met:
	@CC='$(CC)' FLAGS='$(DWARF_CFLAGS) $(CPPFLAGS)' scripts/needs check
	@mkdir -p $(BUILD) && touch $@

# Files that a source takes in with EMBED, which the compiler cannot list.
EMBEDDING := $(shell grep -l '^EMBED' $(SOURCES))
$(foreach source,$(EMBEDDING),$(eval $(BUILD)/$(source:.c=.o): \
	$(shell sed -n 's/^EMBED.*"\(.*\)".*/\1/p' $(source))))

## clean: remove what was built
clean:
	rm -rf $(BUILD)

## help: list these targets
help:
	@sed -n 's/^## \([^:]*\):/make \1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 18

include $(sort $(wildcard make/*.mk))
-include $(OBJECTS:.o=.d)
