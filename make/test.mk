# Tests, the demonstration, and the checks of style.

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE := $(MAKE) --no-print-directory

.PHONY: test check test-programs coverage demo format lint lint-script

## test: install missing Debian packages, then run every test
test:
	@scripts/needs install build test
	@+$(SUBMAKE) $(JOBS) test-programs
	@+$(SUBMAKE) check

## check: run the tests and install nothing; ONLY=REGEX picks files
check: test-programs
	@BUILD='$(BUILD)' tests/run '$(ONLY)'

test-programs: all $(UNIT_TESTS)

$(BUILD)/tests/libsupport.a: $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

## coverage: run the tests, and report the lines that they reach (needs gcov)
coverage:
	@rm -f $$(find $(BUILD)/coverage -name '*.gcda' 2>/dev/null)
	@+$(SUBMAKE) $(JOBS) BUILD='$(BUILD)/coverage' \
		CFLAGS='-O0 -g --coverage -fprofile-update=atomic' check || true
	@scripts/coverage '$(BUILD)/coverage' $(SOURCES)

## demo: install missing Debian packages, then profile a small program
demo:
	@scripts/needs install build
	@+$(SUBMAKE) $(JOBS) all
	@CC='$(CC)' scripts/demo '$(BUILD)'

C_FILES = $(sort $(shell find $(LAYERS) packaging tests testdata -name '*.[ch]'))
SHELL_FILES = $(shell grep -rlE '^.(!/.*sh$$| shellcheck shell=)' .ci packaging scripts tests)
# The programs in testdata/ misbehave on purpose, so they are only formatted.
TIDY_FILES = $(filter-out testdata/%,$(filter %.c,$(C_FILES)))

## format: lay out the C code with clang-format
format:
	@clang-format -i $(C_FILES)

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

## lint-script: ESLint and tsc on the page's script; npm fetches them
lint-script: node_modules/.package-lock.json
	@node_modules/.bin/eslint --max-warnings 0 .
	@node_modules/.bin/tsc -p writers/page/script

## lint: that, clang-format, clang-tidy and shellcheck; FILES=... picks C sources
lint: lint-script $(GENERATED)
	@clang-format --dry-run -Werror $(C_FILES)
	@shellcheck -x $(SHELL_FILES)
	@scripts/check-links
	@printf '%s\n' $(or $(FILES),$(TIDY_FILES)) | xargs -P"$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(ALL_CPPFLAGS) -fno-caret-diagnostics

-include $(UNIT_TESTS:=.d) $(SUPPORT_OBJECTS:.o=.d)
