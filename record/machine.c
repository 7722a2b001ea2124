#include "record/machine.h"

#include <asm/unistd.h>

#if defined(__x86_64__)
const struct host host = {
	.machine = MACHINE_X86_64,
	// ax bx cx dx si di bp sp ip, then r8 to r15.
	.sampled_mask = 0xff01ff,
	.sp = X86_64_SP,
	.syscall_arguments = { 5, 4, 1, 10, 8, 9 },
};
#elif defined(__aarch64__)
const struct host host = {
	.machine = MACHINE_AARCH64,
	// x19 to x29, lr, sp, pc.
	.sampled_mask = 0x1fff80000,
	.sp = AARCH64_SP,
	.syscall_arguments = { 0, 1, 2, 3, 4, 5 },
};
#else
const struct host host = { .machine = MACHINE_OTHER };
#endif

static const char *const syscall_names[] = {
#define SYSCALL(name) [__NR_##name] = #name,
#include <syscall_list.h>
};

// Calls that can block, and are newer than some systems' headers. New calls
// have the same number on every processor here.
static const struct {
	uint16_t number;
	const char *name;
} recent_syscalls[] = {
	{ 426, "io_uring_enter" }, { 435, "clone3" },
	{ 437, "openat2" },	   { 439, "faccessat2" },
	{ 441, "epoll_pwait2" },   { 449, "futex_waitv" },
	{ 452, "fchmodat2" },	   { 455, "futex_wait" },
	{ 463, "setxattrat" },	   { 464, "getxattrat" },
	{ 465, "listxattrat" },	   { 466, "removexattrat" },
};

const char *host_syscall_name(uint64_t number)
{
	if (number < ARRAY_LEN(syscall_names) && syscall_names[number])
		return syscall_names[number];
	for (size_t i = 0; host.machine && i < ARRAY_LEN(recent_syscalls); i++)
		if (recent_syscalls[i].number == number)
			return recent_syscalls[i].name;
	return NULL;
}
