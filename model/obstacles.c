#include "model/obstacles.h"

static const struct obstacle_words words[OBSTACLE_COUNT] = {
	[OBSTACLE_PARANOID] = { "kernel.perf_event_paranoid is above 2, as it "
				"is on stock Debian and Ubuntu",
				"Record as root, or set "
				"kernel.perf_event_paranoid to 2.",
				NULL },
	[OBSTACLE_FILTER] = { "a seccomp filter or a security module forbids "
			      "the call, as Docker does by default",
			      "In Docker, add --cap-add PERFMON.", NULL },
	[OBSTACLE_LOCKED_MEMORY] = { "this user's locked memory is used up, "
				     "perhaps by other profilers",
				     "Raise ulimit -l or "
				     "kernel.perf_event_mlock_kb, or end other "
				     "profilers.",
				     NULL },
	[OBSTACLE_DESCRIPTORS] = { "no file descriptors are left",
				   "Raise ulimit -n.", NULL },
	[OBSTACLE_NO_PERF] = { "this kernel has no perf events, or a sandbox "
			       "hides them",
			       "Record outside the sandbox, or on another "
			       "kernel.",
			       NULL },
	[OBSTACLE_BAD_ATTRIBUTE] = { "the kernel rejects the event's "
				     "attributes",
				     "They need Linux 4.3 or later; on such a "
				     "kernel, this is a bug in profkit.",
				     NULL },
	[OBSTACLE_NOT_PERMITTED] = { "the process belongs to another user, or "
				     "has forbidden tracing",
				     "Record as its user or as root.", NULL },
	[OBSTACLE_RUNNING_ALREADY] = { "a library cannot be preloaded into a "
				       "process that is already running",
				       "Start the program with 'profkit record "
				       "-- COMMAND'.",
				       NULL },
	[OBSTACLE_STATIC] = { "the program is linked statically, as Go "
			      "programs usually are, so no library can be "
			      "preloaded",
			      "Link it dynamically.", "static" },
	[OBSTACLE_PRIVILEGED] = { "the program is set-user-ID or set-group-ID, "
				  "so no library can be preloaded",
				  "Record a copy without that bit.",
				  "set-user-id" },
	[OBSTACLE_FOREIGN_PROGRAM] = { "the program is built for 32 bits or "
				       "for another processor",
				       "Build it as profkit was built.",
				       "other-processor" },
	[OBSTACLE_OLD_KERNEL] = { "on this kernel their signal could interrupt "
				  "the program's system calls",
				  "They need Linux 5.10 on x86-64, or 5.16 on "
				  "aarch64.",
				  NULL },
	[OBSTACLE_NO_FOLDER] = { "no temporary folder can hold a library that "
				 "may be executed",
				 "Set TMPDIR to a writable folder that is not "
				 "mounted noexec.",
				 NULL },
	[OBSTACLE_OTHER] = { "the system refused for a reason that profkit "
			     "does not know",
			     "'profkit record --method perf' or '--method "
			     "timer' gives the system's own words.",
			     NULL },
	[OBSTACLE_EMULATED] = { "the program runs under an emulator, such as "
				"valgrind or qemu",
				"Record it without the emulator.", "emulated" },
	[OBSTACLE_OWN_FILTER] = { "the program uses a seccomp filter, under "
				  "which a timer's signal could kill it",
				  "Turn off the program's sandbox, if it has "
				  "an option for that.",
				  "seccomp" },
	[OBSTACLE_TRACED] = { "a debugger or tracer is attached, and would see "
			      "each signal",
			      "Record it without the debugger.", "traced" },
	[OBSTACLE_CONTAINED] = { "the program was started in a container or as "
				 "another user, and cannot reach the recorder",
				 "Run profkit in that container, or as that "
				 "user.",
				 "contained" },
	[OBSTACLE_NOT_PRELOADED] = { "the program was started without "
				     "LD_PRELOAD, or where profkit's library "
				     "is out of sight, as after chroot",
				     "Record that program directly.",
				     "not-preloaded" },
	[OBSTACLE_BARE_THREAD] = { "the program starts its threads without the "
				   "C library, as most Go programs do",
				   NULL, "bare-thread" },
	[OBSTACLE_ASLEEP] = { "the program does something with signals or "
			      "processes that a timer could disturb",
			      NULL, "unsafe" },
	[OBSTACLE_IO_URING] = { "the program uses io_uring, whose waits a "
				"sample in the kernel would cut short, so only "
				"its user code is sampled",
				NULL, "io_uring" },
	[OBSTACLE_SHORT_LIVED] = { "threads or processes ended before a sample "
				   "or a poll found them",
				   NULL, "short-lived" },
};

const struct obstacle_words *obstacle_words(uint64_t obstacle)
{
	return &words[obstacle && obstacle < OBSTACLE_COUNT ? obstacle
							    : OBSTACLE_OTHER];
}

enum obstacle obstacle_of_label(const char *label)
{
	for (enum obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
		if (words[obstacle].label &&
		    !strcmp(label, words[obstacle].label))
			return obstacle;
	return OBSTACLE_NONE;
}
