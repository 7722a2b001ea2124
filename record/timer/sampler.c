#include "record/timer/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/timer/channel.h"

#define LIBRARY_NAME "profkit-timer.so"

_Static_assert((int)CHANNEL_REGISTERS == (int)UNWIND_REGISTERS, "one layout");

static const unsigned char library_bytes[] = {
#include <preload_bytes.h>
};

struct full_slot {
	uint64_t time_ns;
	size_t index;
};

struct timer_sampler {
	char *folder, *library, *link;
	bool keeps_library;
	char *settings[3];
	int fd;
	struct channel *channel;
	// Our own copy of the watched locks' names, and the next to be
	// replaced.
	str_id lock_names[CHANNEL_LOCKS];
	size_t next_lock;
	VEC(struct full_slot) full;
};

uint64_t timer_tick_ns(void)
{
	struct timespec tick = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (uint64_t)tick.tv_nsec;
}

enum obstacle timer_obstacle_in(const char *path)
{
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);
	ElfW(Ehdr) header, own;
	ElfW(Phdr) segment;
	char loader[PATH_MAX] = "";

	if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return OBSTACLE_NONE;
	if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	    (status.st_mode & S_ISGID && status.st_gid != getgid()))
		return OBSTACLE_PRIVILEGED;
	memcpy(&own, library_bytes, sizeof(own));
	if (header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] ||
	    header.e_machine != own.e_machine)
		return OBSTACLE_FOREIGN_PROGRAM;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) ==
			    sizeof(segment) &&
		    segment.p_type == PT_INTERP &&
		    pread(fd, loader, sizeof(loader) - 1,
			  (off_t)segment.p_offset) > 0)
			return strstr(loader, "ld-linux")
				       ? OBSTACLE_NONE
				       : OBSTACLE_FOREIGN_PROGRAM;
	return OBSTACLE_STATIC;
}

// From these versions on, a CPU timer's signal is raised only on the way back
// to user code (CONFIG_POSIX_CPU_TIMERS_TASK_WORK), where it interrupts no
// call.
static bool kernel_is_recent(void)
{
	struct utsname system;

	return host.machine != MACHINE_OTHER && !uname(&system) &&
	       strverscmp(system.release,
			  host.machine == MACHINE_X86_64 ? "5.10" : "5.16") >=
		       0;
}

static void remove_folder(struct timer_sampler *sampler)
{
	if (!sampler->folder)
		return;
	unlink(sampler->link);
	if (!sampler->keeps_library) {
		unlink(sampler->library);
		rmdir(sampler->folder);
	}
	free(TAKE(sampler->link));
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
	AUTO_FREE char *memory =
		xasprintf("/proc/%d/fd/%d", getpid(), sampler->fd);

	if (!mkdtemp(pattern))
		return false;
	sampler->folder = realpath(pattern, NULL) ?: xstrdup(pattern);
	sampler->library = xasprintf("%s/" LIBRARY_NAME, sampler->folder);
	sampler->link = xasprintf("%s/" CHANNEL_LINK, sampler->folder);

	SCOPED(file_close)
	int fd = open(sampler->library, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 &&
	    write(fd, library_bytes, sizeof(library_bytes)) ==
		    sizeof(library_bytes) &&
	    !fchmod(fd, 0555) && !chmod(sampler->folder, 0755) &&
	    !symlink(memory, sampler->link))
		return true;
	remove_folder(sampler);
	return false;
}

static char *appended(const char *name, const char *item)
{
	const char *old = getenv(name) ?: "";

	return xasprintf("%s=%s%s%s", name, old, *old ? ":" : "", item);
}

static enum obstacle set_up(struct timer_sampler *sampler, uint64_t period_ns)
{
	const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp",
					"/dev/shm", getenv("HOME") };
	size_t tried = 0;

	sampler->fd = memfd_create("profkit-timer", MFD_CLOEXEC);
	if (sampler->fd < 0)
		return errno == EMFILE ? OBSTACLE_DESCRIPTORS : OBSTACLE_OTHER;
	if (ftruncate(sampler->fd, sizeof(struct channel)))
		return OBSTACLE_OTHER;

	void *at = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE,
			MAP_SHARED, sampler->fd, 0);

	if (at == MAP_FAILED)
		return OBSTACLE_OTHER;
	sampler->channel = at;
	sampler->channel->magic = CHANNEL_MAGIC;
	sampler->channel->period_ns = period_ns;
	sampler->channel->tick_ns = timer_tick_ns();
	while (!fill_folder(sampler, parents[tried]))
		if (++tried == ARRAY_LEN(parents))
			return OBSTACLE_NO_FOLDER;
	sampler->settings[0] = appended("LD_PRELOAD", sampler->library);
	// Else a program built with gcc's -fsanitize=address refuses to start.
	sampler->settings[1] =
		appended("ASAN_OPTIONS", "verify_asan_link_order=0");
	return OBSTACLE_NONE;
}

enum obstacle timer_sampler_new(uint64_t period_ns,
				struct timer_sampler **sampler_out)
{
	errno = ENOTSUP;
	if (!kernel_is_recent())
		return OBSTACLE_OLD_KERNEL;

	struct timer_sampler *sampler = xcalloc(1, sizeof(*sampler));
	const enum obstacle obstacle = set_up(sampler, period_ns);
	const int cause = errno;

	if (obstacle)
		timer_sampler_free(sampler);
	else
		*sampler_out = sampler;
	errno = cause;
	return obstacle;
}

void timer_sampler_free(struct timer_sampler *sampler)
{
	if (!sampler)
		return;
	remove_folder(sampler);
	if (sampler->channel) {
		timer_sampler_stop(sampler);
		munmap(sampler->channel, sizeof(struct channel));
	}
	file_close(&sampler->fd);
	for (size_t i = 0; i < ARRAY_LEN(sampler->settings); i++)
		free(sampler->settings[i]);
	vec_clear(&sampler->full);
	free(sampler);
}

char *const *timer_sampler_settings(const struct timer_sampler *sampler)
{
	return sampler->settings;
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

static struct live_event decode(const struct timer_sampler *sampler,
				const struct channel_slot *slot)
{
	struct live_event event = {
		.kind = LIVE_SAMPLE,
		.time_ns = slot->time_ns,
		.id = { slot->pid, slot->tid },
		.sample = { .request = { .machine = host.machine,
					 .pc = slot->pc },
			    .in_kernel = slot->after_syscall,
			    .cpu_ns = slot->cpu_ns,
			    .image = slot->loaded_ns }
	};
	const size_t stack_bytes = slot->stack_bytes;

	for (uint8_t i = 0; i < CHANNEL_REGISTERS && i < slot->register_count;
	     i++)
		request_set(&event.sample.request, i, slot->registers[i]);
	event.sample.request.stack =
		(struct span){ (const char *)slot->stack,
			       MIN(stack_bytes, sizeof(slot->stack)) };
	for (size_t i = 0; i < CHANNEL_LOCKS; i++)
		if (sampler->lock_names[i] == slot->held_lock)
			event.sample.held_lock = sampler->lock_names[i];
	return event;
}

void timer_sampler_drain(struct timer_sampler *sampler,
			 live_event_handler *handle, void *context)
{
	struct channel *channel = sampler->channel;
	const uint32_t lost = atomic_exchange(&channel->lost, 0);

	sampler->full.len = 0;
	for (size_t i = 0; i < CHANNEL_SLOTS; i++)
		if (channel->states[i] == SLOT_FULL)
			vec_push(&sampler->full,
				 (struct full_slot){ channel->slots[i].time_ns,
						     i });
	vec_sort_by(&sampler->full, time_ns);

	const uint64_t now_ns = monotonic_ns();

	vec_each (full, &sampler->full) {
		struct live_event event =
			decode(sampler, &channel->slots[full->index]);

		// A process in another time namespace has another clock.
		event.time_ns = MIN(event.time_ns, now_ns);
		handle(context, &event);
		channel->states[full->index] = SLOT_FREE;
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
