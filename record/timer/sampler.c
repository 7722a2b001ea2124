#include "record/timer/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/calls/arena.h"
#include "record/timer/diagnosis.h"

#define LIBRARY_NAME "profkit-timer.so"

_Static_assert((int)CHANNEL_REGISTERS == (int)UNWIND_REGISTERS, "one layout");

static const unsigned char timer_bytes[] = {
#include <timer_bytes.h>
};

static const unsigned char calls_bytes[] = {
#include <calls_bytes.h>
};

enum {
	// The program's address space gains these, so they are few: enough for
	// some tenths of a second in which the recorder does not get to run.
	BLOCKS_PER_CPU = 128,
	LEAST_BLOCKS = 512,
};

struct finished_sample {
	uint64_t time_ns;
	size_t index;
};

struct timer_sampler {
	char *folder, *library;
	bool keeps_library;
	char *variables[3];
	// The second is borrowed, or -1.
	int fd, arena_fd;
	struct channel *channel;
	size_t blocks, channel_bytes;
	// Our own copy of the watched locks' names, and the next to be
	// replaced.
	str_id lock_names[CHANNEL_LOCKS];
	size_t next_lock, next_ring_user;
	VEC(struct finished_sample) finished;
	struct buffer stack;
};

uint64_t timer_tick_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (uint64_t)tick.tv_nsec;
}

// From these versions on, a CPU timer's signal is raised only on the way back
// to user code (CONFIG_POSIX_CPU_TIMERS_TASK_WORK), where it interrupts no
// call.
enum obstacle timer_kernel_obstacle(void)
{
	struct utsname system;

	errno = ENOTSUP;
	return host.machine != MACHINE_OTHER && !uname(&system) &&
			       strverscmp(system.release,
					  host.machine == MACHINE_X86_64
						  ? "5.10"
						  : "5.16") >= 0
		       ? OBSTACLE_NONE
		       : OBSTACLE_OLD_KERNEL;
}

// Makes a link in the folder to one of our descriptors or, for -1, removes it.
static bool set_link(const struct timer_sampler *sampler, const char *name,
		     int fd)
{
	AUTO_FREE char *link = xasprintf("%s/%s", sampler->folder, name);
	AUTO_FREE char *memory = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	return fd < 0 ? !unlink(link) || errno == ENOENT
		      : !symlink(memory, link);
}

static void remove_folder(struct timer_sampler *sampler)
{
	if (!sampler->folder)
		return;
	set_link(sampler, CHANNEL_LINK, -1);
	set_link(sampler, ARENA_LINK, -1);
	if (!sampler->keeps_library) {
		unlink(sampler->library);
		rmdir(sampler->folder);
	}
	free(TAKE(sampler->library));
	free(TAKE(sampler->folder));
}

// Anyone may read the library, since the command may change its user.
static bool fill_folder(struct timer_sampler *sampler, const char *parent)
{
	struct statvfs volume;

	// LD_PRELOAD cannot quote its separators.
	if (!parent || *parent != '/' || strpbrk(parent, " :$") ||
	    statvfs(parent, &volume) || volume.f_flag & ST_NOEXEC)
		return false;

	AUTO_FREE char *pattern = xasprintf("%s/profkit-XXXXXX", parent);
	const bool counts = sampler->arena_fd >= 0;
	const size_t bytes = counts ? sizeof(calls_bytes) : sizeof(timer_bytes);

	if (!mkdtemp(pattern))
		return false;
	sampler->folder = realpath(pattern, NULL) ?: xstrdup(pattern);
	sampler->library = xasprintf("%s/" LIBRARY_NAME, sampler->folder);

	SCOPED(file_close)
	int fd = open(sampler->library, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 &&
	    write(fd, counts ? calls_bytes : timer_bytes, bytes) ==
		    (ssize_t)bytes &&
	    !fchmod(fd, 0555) && !chmod(sampler->folder, 0755) &&
	    set_link(sampler, CHANNEL_LINK, sampler->fd) &&
	    set_link(sampler, ARENA_LINK, sampler->arena_fd))
		return true;
	remove_folder(sampler);
	return false;
}

// A recorder that records this one has added its own already.
static char *appended(const char *name, const char *item)
{
	SCOPED(buffer_clear) struct buffer list = { 0 };

	buffer_printf(&list, "%s=", name);
	for (struct span rest = span_of(getenv(name) ?: ""); rest.len;) {
		const struct span old = span_cut(&rest, ':');

		if (!span_ends(old, path_base(item)))
			buffer_printf(&list, "%.*s:", (int)old.len, old.at);
	}
	buffer_puts(&list, item);
	return buffer_take(&list);
}

static enum obstacle set_up(struct timer_sampler *sampler, int arena_fd)
{
	const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp",
					"/dev/shm", getenv("HOME") };
	size_t tried = 0;

	sampler->arena_fd = arena_fd;
	sampler->blocks =
		(size_t)MIN(MAX(BLOCKS_PER_CPU * get_nprocs(), LEAST_BLOCKS),
			    CHANNEL_MOST_BLOCKS);
	sampler->channel_bytes =
		sizeof(struct channel) + sampler->blocks * BLOCK_BYTES;
	sampler->fd = memfd_create(CHANNEL_NAME, MFD_CLOEXEC);
	if (sampler->fd < 0)
		return errno == EMFILE ? OBSTACLE_DESCRIPTORS : OBSTACLE_OTHER;
	if (ftruncate(sampler->fd, (off_t)sampler->channel_bytes))
		return OBSTACLE_OTHER;

	void *at = mmap(NULL, sampler->channel_bytes, PROT_READ | PROT_WRITE,
			MAP_SHARED, sampler->fd, 0);

	if (at == MAP_FAILED)
		return OBSTACLE_OTHER;
	sampler->channel = at;
	sampler->channel->magic = CHANNEL_MAGIC;
	sampler->channel->tick_ns = timer_tick_ns();
	sampler->channel->filters =
		timer_count_filters((struct task_id){ getpid(), getpid() });
	while (!fill_folder(sampler, parents[tried]))
		if (++tried == ARRAY_LEN(parents))
			return OBSTACLE_NO_FOLDER;
	sampler->variables[0] = appended("LD_PRELOAD", sampler->library);
	// Else a program built with gcc's -fsanitize=address refuses to start.
	sampler->variables[1] =
		appended("ASAN_OPTIONS", "verify_asan_link_order=0");
	return OBSTACLE_NONE;
}

enum obstacle timer_sampler_new(const char *program, int arena_fd,
				struct timer_sampler **sampler_out)
{
	errno = ENOTSUP;
	if (host.machine == MACHINE_OTHER)
		return OBSTACLE_OLD_KERNEL;

	struct timer_sampler *sampler = xcalloc(1, sizeof(*sampler));
	const enum obstacle obstacle = set_up(sampler, arena_fd);
	const int cause = errno;
	char piece[BUFSIZ];

	// The command then finds the answer, and spends no time on it.
	if (!obstacle && program)
		program_own_calls(program, &sampler->channel->programs, piece,
				  sizeof(piece));
	if (obstacle)
		timer_sampler_free(sampler);
	else
		*sampler_out = sampler;
	errno = cause;
	return obstacle;
}

void timer_sampler_start(struct timer_sampler *sampler, uint64_t period_ns)
{
	sampler->channel->period_ns = period_ns;
}

void timer_sampler_free(struct timer_sampler *sampler)
{
	if (!sampler)
		return;
	remove_folder(sampler);
	if (sampler->channel) {
		timer_sampler_stop(sampler);
		munmap(sampler->channel, sampler->channel_bytes);
	}
	file_close(&sampler->fd);
	for (size_t i = 0; i < ARRAY_LEN(sampler->variables); i++)
		free(sampler->variables[i]);
	vec_clear(&sampler->finished);
	buffer_clear(&sampler->stack);
	free(sampler);
}

char *const *timer_sampler_variables(const struct timer_sampler *sampler)
{
	return sampler->variables;
}

const char *timer_sampler_library(const struct timer_sampler *sampler)
{
	return sampler->library;
}

void timer_sampler_watch(struct timer_sampler *sampler, pid_t pid,
			 uint64_t owner_addr, str_id name)
{
	struct channel_lock *locks = sampler->channel->locks;

	for (size_t i = 0; i < CHANNEL_LOCKS; i++)
		if (locks[i].pid == pid && locks[i].owner_addr == owner_addr)
			return;

	const size_t i = sampler->next_lock++ % CHANNEL_LOCKS;

	locks[i].name = 0;
	locks[i].owner_addr = owner_addr;
	locks[i].pid = pid;
	locks[i].name = sampler->lock_names[i] = name;
}

void timer_sampler_saw_io_uring(struct timer_sampler *sampler, pid_t pid)
{
	_Atomic int32_t *users = sampler->channel->ring_users;

	for (size_t i = 0; i < CHANNEL_RING_USERS; i++)
		if (users[i] == pid)
			return;
	users[sampler->next_ring_user++ % CHANNEL_RING_USERS] = pid;
}

enum obstacle timer_sampler_diagnose(const struct timer_sampler *sampler,
				     struct task_id id)
{
	return timer_diagnose(id, sampler->library, sampler->channel);
}

// Copies out the sample that starts in a block, and frees its blocks.
static struct channel_sample take_sample(struct timer_sampler *sampler,
					 size_t first)
{
	struct channel *channel = sampler->channel;
	const struct channel_sample sample = channel->blocks[first].sample;

	sampler->stack.len = 0;
	for (size_t i = 0; i < MIN(sample.block_count, SAMPLE_MOST_BLOCKS);
	     i++) {
		const size_t block = sample.blocks[i] % sampler->blocks;
		const size_t used = i ? 0 : sizeof(sample);

		buffer_append(&sampler->stack,
			      channel->blocks[block].bytes + used,
			      MIN(BLOCK_BYTES - used,
				  sample.stack_bytes - sampler->stack.len));
		if (block != first)
			channel->states[block] = BLOCK_FREE;
	}
	channel->states[first] = BLOCK_FREE;
	return sample;
}

static struct live_event decode(const struct timer_sampler *sampler,
				const struct channel_sample *sample)
{
	struct live_event event = {
		.kind = LIVE_SAMPLE,
		.time_ns = sample->time_ns,
		.id = { sample->pid, sample->tid },
		.sample = { .request = { .machine = host.machine,
					 .pc = sample->pc,
					 .stack =
						 buffer_span(&sampler->stack) },
			    .in_kernel = sample->after_syscall,
			    .is_user_only = sample->is_user_only,
			    .cpu_ns = sample->cpu_ns,
			    .image = sample->loaded_ns }
	};

	for (uint8_t i = 0; i < CHANNEL_REGISTERS && i < sample->register_count;
	     i++)
		request_set(&event.sample.request, i, sample->registers[i]);
	for (size_t i = 0; i < CHANNEL_LOCKS; i++)
		if (sampler->lock_names[i] == sample->held_lock)
			event.sample.held_lock = sampler->lock_names[i];
	return event;
}

void timer_sampler_drain(struct timer_sampler *sampler,
			 live_event_handler *handle, void *context)
{
	struct channel *channel = sampler->channel;
	const uint32_t lost = atomic_exchange(&channel->lost, 0);

	sampler->finished.len = 0;
	for (size_t i = 0; i < sampler->blocks; i++)
		if (channel->states[i] == BLOCK_SAMPLE)
			vec_push(
				&sampler->finished,
				(struct finished_sample){
					channel->blocks[i].sample.time_ns, i });
	vec_sort_by(&sampler->finished, time_ns);

	const uint64_t now_ns = monotonic_ns();

	vec_each (finished, &sampler->finished) {
		const struct channel_sample sample =
			take_sample(sampler, finished->index);
		struct live_event event = decode(sampler, &sample);

		// A process in another time namespace has another clock.
		event.time_ns = MIN(event.time_ns, now_ns);
		handle(context, &event);
	}
	if (lost)
		handle(context,
		       &(struct live_event){ .kind = LIVE_LOSS, .lost = lost });
}

void timer_sampler_stop(struct timer_sampler *sampler)
{
	sampler->channel->is_closed = true;
}

void timer_sampler_leave_library(struct timer_sampler *sampler)
{
	sampler->keeps_library = true;
}
