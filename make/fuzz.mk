# Fuzzing, which needs clang. Replaying the inputs that it found does not.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= gmon perf samples packed gprof script folded pprof gperftools any times \
	unwinder names gotable callgrind cprofile cpuprofile firefox flame report speedscope
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link \
	-fno-sanitize-recover=all -fsanitize-coverage-ignorelist=tests/fuzz/unguided.txt
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
FUZZ_RUNS := $(FUZZ_TARGETS:%=fuzz-%)

.PHONY: fuzz fuzzer $(FUZZ_RUNS)

## fuzz: fuzz each of FUZZ_TARGETS for FUZZ_SECONDS; -j runs them side by side
fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz-%: fuzzer
	@tests/fuzz/run '$(FUZZ_BUILD)' $* $(FUZZ_SECONDS)

fuzzer:
	@+$(SUBMAKE) BUILD='$(FUZZ_BUILD)' CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		'$(FUZZ_BUILD)/fuzzer'

$(BUILD)/tests/libsupport.a: $(FUZZ_OBJECTS)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzzer.o $(BUILD)/tests/libsupport.a $(LIBRARY)
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

-include $(FUZZ_OBJECTS:.o=.d)
