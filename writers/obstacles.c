#include "writers/obstacles.h"

static const struct obstacle_words words[OBSTACLE_COUNT] = {
	[OBSTACLE_PARANOID] = { "kernel.perf_event_paranoid is above 2, as it "
				"is on stock Debian and Ubuntu",
				"Record as root, or set "
				"kernel.perf_event_paranoid to 2." },
	[OBSTACLE_FILTER] = { "a seccomp filter or a security module forbids "
			      "the call, as Docker does by default",
			      "In Docker, add --cap-add PERFMON." },
	[OBSTACLE_LOCKED_MEMORY] = { "this user's locked memory is used up, "
				     "perhaps by other profilers",
				     "Raise ulimit -l or "
				     "kernel.perf_event_mlock_kb, or end other "
				     "profilers." },
	[OBSTACLE_DESCRIPTORS] = { "no file descriptors are left",
				   "Raise ulimit -n." },
	[OBSTACLE_NO_PERF] = { "this kernel has no perf events, or a sandbox "
			       "hides them",
			       "Record outside the sandbox, or on another "
			       "kernel." },
	[OBSTACLE_BAD_ATTRIBUTE] = { "the kernel rejects the event's "
				     "attributes",
				     "They need Linux 4.3 or later; on such a "
				     "kernel, this is a bug in profkit." },
	[OBSTACLE_NOT_PERMITTED] = { "the process belongs to another user, or "
				     "has forbidden tracing",
				     "Record as its user or as root." },
	[OBSTACLE_RUNNING_ALREADY] = { "a library cannot be preloaded into a "
				       "process that is already running",
				       "Start the program with 'profkit record "
				       "-- COMMAND'." },
	[OBSTACLE_STATIC] = { "the program is linked statically, as Go "
			      "programs usually are, so no library can be "
			      "preloaded",
			      "Link it dynamically." },
	[OBSTACLE_PRIVILEGED] = { "the program is set-user-ID or set-group-ID, "
				  "so no library can be preloaded",
				  "Record a copy without that bit." },
	[OBSTACLE_FOREIGN_PROGRAM] = { "the program is built for 32 bits or "
				       "for another processor",
				       "Build it as profkit was built." },
	[OBSTACLE_OLD_KERNEL] = { "on this kernel their signal could interrupt "
				  "the program's system calls",
				  "They need Linux 5.10 on x86-64, or 5.16 on "
				  "aarch64." },
	[OBSTACLE_NO_FOLDER] = { "no temporary folder can hold a library that "
				 "may be executed",
				 "Set TMPDIR to a writable folder that is not "
				 "mounted noexec." },
	[OBSTACLE_OTHER] = { "the system refused for a reason that profkit "
			     "does not know",
			     "'profkit record --method perf' or '--method "
			     "timer' gives the system's own words." },
	[OBSTACLE_EMULATED] = { "the program runs under an emulator, such as "
				"valgrind or qemu",
				"Record it without the emulator." },
	[OBSTACLE_OWN_FILTER] = { "the program uses a seccomp filter, under "
				  "which a timer's signal could kill it",
				  "Turn off the program's sandbox, if it has "
				  "an option for that." },
	[OBSTACLE_TRACED] = { "a debugger or tracer is attached, and would see "
			      "each signal",
			      "Record it without the debugger." },
	[OBSTACLE_CONTAINED] = { "the program was started in a container or as "
				 "another user, and cannot reach the recorder",
				 "Run profkit in that container, or as that "
				 "user." },
	[OBSTACLE_NOT_PRELOADED] = { "the program was started without "
				     "LD_PRELOAD, or where profkit's library "
				     "is out of sight, as after chroot",
				     "Record that program directly." },
	[OBSTACLE_BARE_THREAD] = { "the program starts its threads without the "
				   "C library, as most Go programs do",
				   NULL },
	[OBSTACLE_ASLEEP] = { "the program does something with signals or "
			      "processes that a timer could disturb",
			      NULL },
	[OBSTACLE_IO_URING] = { "the program uses io_uring, whose waits a "
				"sample in the kernel would cut short, so only "
				"its user code is sampled",
				NULL },
	[OBSTACLE_SHORT_LIVED] = { "threads or processes ended before a sample "
				   "or a poll found them",
				   NULL },
};

const struct obstacle_words *obstacle_words(uint64_t obstacle)
{
	return &words[obstacle && obstacle < OBSTACLE_COUNT ? obstacle
							    : OBSTACLE_OTHER];
}

struct error *obstacle_error(const char *method, enum obstacle obstacle)
{
	if (obstacle == OBSTACLE_OTHER)
		return error_errno("cannot use %s", method);
	return error_add_line(error_new("cannot use %s, because %s", method,
					obstacle_words(obstacle)->cause),
			      "%s", obstacle_words(obstacle)->fix);
}

struct error *obstacle_to_watching(int pid, bool is_for_yama)
{
	return error_add_line(
		error_new("not permitted to watch process %d", pid),
		"%s, or start the program with `profkit record -- COMMAND`",
		is_for_yama
			? "kernel.yama.ptrace_scope lets you watch only what "
			  "profkit starts: run profkit as root"
			: "run profkit as its user or as root");
}
