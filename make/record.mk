# The recorder takes the names of system calls from the system's headers.

SYSCALL_LIST := $(BUILD)/gen/syscall_list.h

$(SYSCALL_LIST):
	@mkdir -p $(@D)
	@echo '#include <asm/unistd.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | \
		grep -vE '\((syscalls|arch_specific_syscall)\)' | sort >$@

$(BUILD)/record/machine.o lint: $(SYSCALL_LIST)

# The library that `record --method timer` preloads is carried inside profkit.
# It runs in other people's programs, so it takes none of CFLAGS: a sanitizer's
# runtime would not be there.
PRELOAD := $(BUILD)/gen/profkit-timer.so
PRELOAD_BYTES := $(BUILD)/gen/preload_bytes.h

$(PRELOAD): $(PRELOAD_SOURCE) record/timer/channel.h
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -fno-sanitize=all \
		-fPIC -fvisibility=hidden -shared -s -Wl,-z,now -o $@ $< -pthread -ldl

$(PRELOAD_BYTES): $(PRELOAD)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/record/timer/sampler.o lint: $(PRELOAD_BYTES)
