#include "record/waits/target.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "record/waits/descriptors.h"
#include "record/waits/holders.h"

// Slow searches get this much time, and then a part of the run's.
#define SEARCH_ALLOWANCE_NS (50 * NS_PER_MS)

enum {
	SEARCH_SHARE = 30,
	// A result is used for so many times as long as it took to find.
	SEARCH_LIFE = 200,
	MOST_POLLED = 4096,
	// Caches start afresh when they have so many entries.
	MOST_CACHED = 100000,
	ID_IS_PIDFD = 3,
	// No address is below it, and every fixed clock's id is.
	LOWEST_ADDRESS = 4096,
};

// Where a system call says what it waits for.
enum call_form {
	FORM_READ,
	FORM_WRITE,
	FORM_ACCEPT,
	FORM_CONNECT,
	// The first or the third argument, and it does not say which.
	FORM_COPY,
	// The same with the first two.
	FORM_TEE,
	FORM_FLOCK,
	FORM_FCNTL,
	FORM_PATH,
	FORM_PATH_AT,
	FORM_POLL,
	FORM_SELECT,
	FORM_EPOLL,
	FORM_FUTEX,
	FORM_FUTEX_WAIT,
	FORM_FUTEX_WAITV,
	FORM_WAIT4,
	FORM_WAITID,
	FORM_VFORK,
	FORM_SLEEP,
	FORM_SIGNAL,
	FORM_SEMOP,
	FORM_MESSAGE,
	FORM_QUEUE,
	FORM_AIO,
	FORM_SYNC,
	FORM_RANDOM,
	FORM_KERNEL_LOG,
	FORM_COUNT,
};

static const struct {
	// Each name has a blank before it and after it.
	const char *calls;
	// Where they are set, they hold whatever the arguments say.
	enum wait_kind kind;
	const char *name;
} forms[FORM_COUNT] = {
	[FORM_READ] = { .calls =
				" read readv pread64 preadv preadv2 recv "
				"recvfrom "
				"recvmsg recvmmsg getdents getdents64 ioctl "
				"readahead "
				"io_uring_enter fadvise64 fstat fstatfs fchdir "
				"fgetxattr flistxattr finit_module " },
	[FORM_WRITE] = { .calls = " write writev pwrite64 pwritev pwritev2 "
				  "send sendto "
				  "sendmsg sendmmsg sendfile vmsplice fsync "
				  "fdatasync "
				  "syncfs sync_file_range ftruncate fallocate "
				  "fchmod "
				  "fchown fsetxattr fremovexattr " },
	[FORM_ACCEPT] = { .calls = " accept accept4 ", .kind = WAIT_CLIENT },
	[FORM_CONNECT] = { .calls = " connect ", .kind = WAIT_PEER },
	[FORM_COPY] = { .calls = " splice copy_file_range " },
	[FORM_TEE] = { .calls = " tee " },
	[FORM_FLOCK] = { .calls = " flock " },
	[FORM_FCNTL] = { .calls = " fcntl " },
	[FORM_PATH] = { .calls = " open creat stat lstat statfs access unlink "
				 "rename "
				 "link readlink mkdir rmdir mknod chdir chroot "
				 "chmod "
				 "chown lchown utime utimes truncate execve "
				 "getxattr "
				 "lgetxattr setxattr lsetxattr listxattr "
				 "llistxattr "
				 "removexattr lremovexattr umount2 swapon "
				 "swapoff " },
	[FORM_PATH_AT] = { .calls =
				   " openat openat2 newfstatat statx faccessat "
				   "faccessat2 unlinkat renameat renameat2 "
				   "linkat "
				   "readlinkat mkdirat mknodat fchmodat "
				   "fchmodat2 "
				   "fchownat futimesat utimensat execveat "
				   "getxattrat "
				   "setxattrat listxattrat removexattrat "
				   "name_to_handle_at " },
	[FORM_POLL] = { .calls = " poll ppoll " },
	[FORM_SELECT] = { .calls = " select pselect6 " },
	[FORM_EPOLL] = { .calls = " epoll_wait epoll_pwait epoll_pwait2 " },
	[FORM_FUTEX] = { .calls = " futex " },
	[FORM_FUTEX_WAIT] = { .calls = " futex_wait " },
	[FORM_FUTEX_WAITV] = { .calls = " futex_waitv " },
	[FORM_WAIT4] = { .calls = " wait4 " },
	[FORM_WAITID] = { .calls = " waitid " },
	[FORM_VFORK] = { .calls = " vfork clone clone3 " },
	[FORM_SLEEP] = { .calls = " nanosleep clock_nanosleep ",
			 .kind = WAIT_TIMER,
			 .name = "timer" },
	[FORM_SIGNAL] = { .calls = " pause rt_sigsuspend rt_sigtimedwait ",
			  .kind = WAIT_EVENT,
			  .name = "signal" },
	[FORM_SEMOP] = { .calls = " semop semtimedop ",
			 .kind = WAIT_CONDITION,
			 .name = "System V semaphore" },
	[FORM_MESSAGE] = { .calls = " msgrcv msgsnd ",
			   .kind = WAIT_PIPE,
			   .name = "System V message queue" },
	[FORM_QUEUE] = { .calls = " mq_timedreceive mq_timedsend ",
			 .kind = WAIT_PIPE },
	[FORM_AIO] = { .calls = " io_getevents io_pgetevents io_submit "
				"io_destroy ",
		       .kind = WAIT_FILE,
		       .name = "asynchronous I/O" },
	[FORM_SYNC] = { .calls = " sync msync ",
			.kind = WAIT_FILE,
			.name = "writing to disk" },
	[FORM_RANDOM] = { .calls = " getrandom ",
			  .kind = WAIT_EVENT,
			  .name = "random numbers" },
	[FORM_KERNEL_LOG] = { .calls = " syslog ",
			      .kind = WAIT_EVENT,
			      .name = "kernel log" },
};

void wait_cache_clear(struct wait_cache *cache)
{
	table_clear(&cache->sockets);
	table_clear(&cache->ends);
	table_clear(&cache->sets);
	*cache = (struct wait_cache){ .spent_ns = cache->spent_ns };
}

uint64_t wait_search_begin(struct tracker *tracker)
{
	const uint64_t now_ns = monotonic_ns();
	const uint64_t run_ns = now_ns - tracker->run.start_ns;

	return tracker->waits.spent_ns <
			       SEARCH_ALLOWANCE_NS + run_ns / SEARCH_SHARE
		       ? now_ns
		       : 0;
}

uint64_t wait_search_end(struct tracker *tracker, uint64_t begun_ns)
{
	const uint64_t now_ns = monotonic_ns();
	// On a busy machine the recorder may have been preempted meanwhile.
	const uint64_t ns = MIN(now_ns - begun_ns, 5 * NS_PER_MS);

	tracker->waits.spent_ns += ns;
	return now_ns + SEARCH_LIFE * ns;
}

static enum call_form form_of(const char *syscall)
{
	const size_t len = strlen(syscall);

	for (enum call_form form = 0; len && form < FORM_COUNT; form++)
		for (const char *at = forms[form].calls;
		     (at = strstr(at, syscall)); at++)
			if (at[-1] == ' ' && at[len] == ' ')
				return form;
	return FORM_COUNT;
}

static struct wait_target named(struct tracker *tracker, enum wait_kind kind,
				const char *name)
{
	return (struct wait_target){
		.kind = kind, .name = profile_string(tracker->run.prof, name)
	};
}

static struct wait_target path_target(struct tracker *tracker,
				      struct task_id id, int folder_fd,
				      uint64_t path_addr)
{
	AUTO_FREE char *folder = folder_fd == AT_FDCWD
					 ? proc_path(id, "cwd")
					 : proc_path(id, "fd/%d", folder_fd);
	SCOPED(buffer_clear) struct buffer whole = { 0 };

	// futimens gives no path.
	if (!path_addr)
		return descriptor_target(tracker, id, folder_fd, true);
	if (proc_memory(id, path_addr, PATH_MAX, &tracker->text) != PROC_DONE)
		return (struct wait_target){ 0 };

	const char *path = buffer_text(&tracker->text);

	if (*path != '/' && proc_link(folder, &whole) && *path &&
	    !span_is(buffer_span(&whole), "/"))
		buffer_putc(&whole, '/');
	buffer_puts(&whole, path);

	// To ask the file's type could hang the recorder along with the thread.
	const bool opens_fifo =
		proc_file(id, "wchan", &tracker->text) &&
		(span_is(buffer_span(&tracker->text), "wait_for_partner") ||
		 span_is(buffer_span(&tracker->text), "fifo_open"));

	return named(tracker, opens_fifo ? WAIT_PIPE : WAIT_FILE,
		     buffer_text(&whole));
}

static void list_polled(struct task_id id, const uint64_t *arguments,
			watched_fd_vec *fds_out)
{
	const size_t count = MIN(arguments[1], (uint64_t)MOST_POLLED);
	AUTO_FREE struct pollfd *polled = xcalloc(count + 1, sizeof(*polled));

	if (!proc_copy(id, arguments[0], polled, count * sizeof(*polled)))
		vec_push(fds_out, (struct watched_fd){ -1, false });
	else
		for (size_t i = 0; i < count; i++)
			if (polled[i].fd >= 0)
				vec_push(fds_out, (struct watched_fd){
							  polled[i].fd,
							  !!(polled[i].events &
							     POLLOUT) });
}

static void list_selected(struct task_id id, const uint64_t *arguments,
			  watched_fd_vec *fds_out)
{
	const unsigned count = MIN((unsigned)arguments[0], MOST_POLLED);
	unsigned long bits[MOST_POLLED / LONG_BIT];

	for (uint32_t writes = 0; writes <= 1; writes++) {
		const uint64_t set_addr = arguments[1 + writes];

		if (!set_addr)
			continue;
		if (!proc_copy(id, set_addr, bits,
			       (count + LONG_BIT - 1) / LONG_BIT *
				       sizeof(long))) {
			vec_push(fds_out, (struct watched_fd){ -1, false });
			continue;
		}
		for (unsigned fd = 0; fd < count; fd++)
			if (bits[fd / LONG_BIT] >> fd % LONG_BIT & 1)
				vec_push(fds_out, (struct watched_fd){
							  (int)fd, writes });
	}
}

static struct wait_target listed_target(struct tracker *tracker,
					struct task_id id, enum call_form form,
					const uint64_t *arguments)
{
	AUTO_VEC watched_fd_vec fds = { 0 };

	if (form == FORM_POLL)
		list_polled(id, arguments, &fds);
	else
		list_selected(id, arguments, &fds);
	return fds.len ? descriptor_set_target(tracker, id, &fds)
		       : named(tracker, WAIT_TIMER, "timer");
}

// Zero if the process has several children, or none.
static pid_t only_child(const struct tracker *tracker,
			const struct live_thread *thread)
{
	if (thread->process->children != 1)
		return 0;
	vec_each (each, &tracker->threads)
		if (!(*each)->ended &&
		    (*each)->process->parent == thread->id.pid)
			return (*each)->id.pid;
	return 0;
}

// `pid` is the one that the call names, if it is above zero.
static struct wait_target child_target(struct tracker *tracker,
				       const struct live_thread *thread,
				       pid_t pid)
{
	const struct live_process *child = tracker_process(tracker, pid);
	struct wait_target target = named(tracker, WAIT_CHILD, "child");

	target.holder = child && child->parent == thread->id.pid
				? pid
				: only_child(tracker, thread);
	target.source = target.holder ? HOLDER_GIVEN : HOLDER_UNKNOWN;
	target.ends_with_child = !target.holder;
	return target;
}

// The caller of vfork waits until its youngest child execs.
static struct wait_target vfork_target(struct tracker *tracker,
				       const struct live_thread *thread)
{
	AUTO_VEC u32_vec children = { 0 };

	proc_children(thread->id, &children);
	if (!children.len)
		return (struct wait_target){ 0 };
	return child_target(tracker, thread, (pid_t)vec_last(&children));
}

// Of several futexes, the first stands for all.
static struct futex_call first_futex(struct task_id id, uint64_t list_addr)
{
	struct {
		uint64_t value, run_addr;
		uint32_t flags;
	} first;

	if (!proc_copy(id, list_addr, &first, sizeof(first)))
		return (struct futex_call){ 0 };
	return (struct futex_call){ first.run_addr,
				    FUTEX_WAIT_BITSET |
					    (first.flags & FUTEX_PRIVATE_FLAG),
				    (uint32_t)first.value };
}

static struct wait_target other_target(struct tracker *tracker,
				       struct live_thread *thread,
				       enum call_form form,
				       const uint64_t *arguments)
{
	struct wait_target target = { 0 };

	switch (form) {
	case FORM_FUTEX:
		target.futex = (struct futex_call){ arguments[0],
						    (uint32_t)arguments[1],
						    (uint32_t)arguments[2] };
		return target;
	case FORM_FUTEX_WAIT:
		target.futex = (struct futex_call){
			arguments[0],
			FUTEX_WAIT_BITSET | (arguments[3] & FUTEX_PRIVATE_FLAG),
			(uint32_t)arguments[1]
		};
		return target;
	case FORM_FUTEX_WAITV:
		target.futex = first_futex(thread->id, arguments[0]);
		return target;
	case FORM_WAIT4:
		return child_target(tracker, thread,
				    holder_by_inner_id(tracker, thread,
						       (pid_t)arguments[0],
						       true));
	case FORM_WAITID:
		if (arguments[0] == ID_IS_PIDFD)
			return descriptor_target(tracker, thread->id,
						 (int)arguments[1], false);
		return child_target(
			tracker, thread,
			arguments[0] == P_PID
				? holder_by_inner_id(tracker, thread,
						     (pid_t)arguments[1], true)
				: 0);
	case FORM_VFORK:
		return vfork_target(tracker, thread);
	default:
		target.ends_with_child = form == FORM_SIGNAL;
		return target;
	}
}

static struct wait_target target_of(struct tracker *tracker,
				    struct live_thread *thread,
				    enum call_form form,
				    const uint64_t *arguments)
{
	const struct task_id id = thread->id;
	const int fd = (int)arguments[0];
	const int command = (int)arguments[1];

	switch (form) {
	case FORM_READ:
	case FORM_WRITE:
	case FORM_ACCEPT:
	case FORM_CONNECT:
	case FORM_QUEUE:
		return descriptor_target(tracker, id, fd, form == FORM_WRITE);
	case FORM_COPY:
	case FORM_TEE: {
		const int to = (int)arguments[form == FORM_TEE ? 1 : 2];
		AUTO_VEC watched_fd_vec fds = { 0 };

		vec_push(&fds, (struct watched_fd){ fd, false });
		vec_push(&fds, (struct watched_fd){ to, true });
		return descriptor_set_target(tracker, id, &fds);
	}
	case FORM_FCNTL:
		if (command != F_SETLKW && command != F_OFD_SETLKW)
			return descriptor_target(tracker, id, fd, false);
		return file_lock_target(tracker, id, fd);
	case FORM_FLOCK:
		return file_lock_target(tracker, id, fd);
	case FORM_PATH:
		return path_target(tracker, id, AT_FDCWD, arguments[0]);
	case FORM_PATH_AT:
		return path_target(tracker, id, fd, arguments[1]);
	case FORM_POLL:
	case FORM_SELECT:
		return listed_target(tracker, id, form, arguments);
	case FORM_EPOLL:
		return epoll_target(tracker, id, fd);
	default:
		return other_target(tracker, thread, form, arguments);
	}
}

// Only sleeps, poll and futex resume so, and the kernel names the function that
// the thread sleeps in.
const char *wait_resumed_call(struct tracker *tracker, struct task_id id,
			      const uint64_t *arguments)
{
	if (!proc_file(id, "wchan", &tracker->text))
		return NULL;

	const char *function = buffer_text(&tracker->text);

	if (strstr(function, "futex"))
		return "futex";
	if (strstr(function, "poll"))
		return "poll";
	// It passes over the scheduler's functions, as a sleep's are, to their
	// caller: do_syscall_64, x64_sys_call, invoke_syscall.
	if (!strstr(function, "sleep") && !strstr(function, "call"))
		return NULL;
	return (int64_t)arguments[0] < LOWEST_ADDRESS ? "clock_nanosleep"
						      : "nanosleep";
}

void wait_identify(struct tracker *tracker, struct live_thread *thread,
		   const char *syscall, const uint64_t *arguments)
{
	struct wait_cache *cache = &tracker->waits;
	const enum call_form form = form_of(syscall);

	if (cache->sockets.len + cache->ends.len + cache->sets.len >
	    MOST_CACHED)
		wait_cache_clear(cache);
	if (form == FORM_COUNT) {
		thread->target = (struct wait_target){ 0 };
		return;
	}
	thread->target = target_of(tracker, thread, form, arguments);
	if (forms[form].kind)
		thread->target.kind = forms[form].kind;
	if (forms[form].name)
		thread->target.name =
			profile_string(tracker->run.prof, forms[form].name);
}
