# The recorder takes the names of system calls from the system's headers.

SYSCALL_LIST := $(BUILD)/gen/syscall_list.h

$(SYSCALL_LIST):
	@mkdir -p $(@D)
	@echo '#include <asm/unistd.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | \
		grep -vE '\((syscalls|arch_specific_syscall)\)' | sort >$@

$(BUILD)/record/machine.o lint: $(SYSCALL_LIST)

# The library that `record --method timer` preloads is carried inside profkit.
# It runs in other people's programs, so it takes none of CFLAGS and links to
# nothing. Its wrappers rely on -O2's tail calls.
PRELOAD_BYTES := $(BUILD)/gen/timer_bytes.h $(BUILD)/gen/calls_bytes.h
PRELOAD_FLAGS := -O2 -fPIC -fvisibility=hidden -ffreestanding -fno-sanitize=all \
	-fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mno-outline-atomics) \
	-shared -nostdlib -s -Wl,-z,now,-z,noexecstack,-z,noseparate-code,-z,norelro,-Bsymbolic

# `record --calls` preloads the same with hooks, which must leave the arguments
# in vector registers alone.
$(BUILD)/gen/profkit-calls.so: $(wildcard record/calls/preload/*) record/calls/arena.h
$(BUILD)/gen/profkit-calls.so: PRELOAD_FLAGS += \
	$(if $(filter x86_64% aarch64%,$(shell $(CC) -dumpmachine)),-mgeneral-regs-only)

$(BUILD)/gen/profkit-%.so: record/timer/program.c model/obstacles.h \
		$(wildcard record/timer/*.h record/timer/preload/*)
	@mkdir -p $(@D)
	@echo "CC record/$*/preload"
	@$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(PRELOAD_FLAGS) -o $@ $(filter %.c %.S,$^)

$(BUILD)/gen/%_bytes.h: $(BUILD)/gen/profkit-%.so
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/record/timer/sampler.o lint: $(PRELOAD_BYTES)
