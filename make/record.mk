# The recorder takes the names of system calls from the system's headers.

SYSCALL_LIST := $(BUILD)/gen/syscall_list.h

$(SYSCALL_LIST):
	@mkdir -p $(@D)
	@echo '#include <asm/unistd.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | \
		grep -vE '\((syscalls|arch_specific_syscall)\)' | sort >$@

$(BUILD)/record/machine.o lint: $(SYSCALL_LIST)
