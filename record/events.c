#include "record/events.h"

#include <assert.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/limits.h"

enum {
	STACK_COPY_BYTES = 32768,
	SAMPLE_ROOM_BYTES = STACK_COPY_BYTES + 512,
	// A ring must hold a few samples.
	LEAST_RING_BYTES = 4 * STACK_COPY_BYTES,
	// In a sample, the time follows the header, the ip, the pid and tid.
	SAMPLE_TIME_OFF = 24,
};

#define MOST_RING_BYTES (4 * MIB)
#define ALL_RINGS_BYTES (64 * MIB)

// Inherited events can be mapped only if each is bound to a processor.
struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
	// How far the records have been queued.
	uint64_t tail;
};

struct queued {
	uint64_t time_ns, position;
	uint32_t ring, size;
	// It filled its ring, so those after it were probably dropped.
	bool fills;
};

struct events {
	struct perf_event_attr attr;
	size_t page_bytes, ring_bytes;
	VEC(struct ring) rings;
	// The events of further threads, which write to the same rings.
	VEC(int) followers;
	VEC(struct queued) queue;
	struct buffer unwrapped;
};

static int open_event(struct events *events, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, &events->attr, tid, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr attributes(uint64_t period_ns, bool from_exec)
{
	const uint64_t stacks = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME |
			       (host.sampled_mask ? stacks : 0),
		.sample_regs_user = host.sampled_mask,
		.sample_stack_user = STACK_COPY_BYTES,
		.disabled = from_exec,
		.enable_on_exec = from_exec,
		.inherit = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.context_switch = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static bool open_rings(struct events *events, pid_t tid)
{
	const long cpus = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = open_event(events, tid, cpu);

		if (fd < 0 && !events->rings.len &&
		    (errno == EACCES || errno == EPERM)) {
			events->attr.exclude_kernel = 1;
			fd = open_event(events, tid, cpu);
		}
		if (fd >= 0)
			vec_push(&events->rings,
				 (struct ring){ .cpu = cpu, .fd = fd });
		else if (errno != ENODEV) // an offline processor
			return false;
	}
	return events->rings.len > 0;
}

static void unmap_rings(struct events *events)
{
	vec_each (ring, &events->rings) {
		if (ring->control)
			munmap(TAKE(ring->control),
			       events->page_bytes + events->ring_bytes);
	}
}

static bool map_rings(struct events *events)
{
	vec_each (ring, &events->rings) {
		void *at =
			mmap(NULL, events->page_bytes + events->ring_bytes,
			     PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

		if (at == MAP_FAILED) {
			unmap_rings(events);
			return false;
		}
		ring->control = at;
	}
	return true;
}

// Rings are locked memory, of which a user has an unknown amount left.
static bool map_largest_rings(struct events *events)
{
	for (events->ring_bytes = MOST_RING_BYTES;
	     events->ring_bytes > LEAST_RING_BYTES; events->ring_bytes /= 2)
		if (events->ring_bytes * events->rings.len <= ALL_RINGS_BYTES &&
		    map_rings(events))
			return true;
	return map_rings(events);
}

struct events *events_new(pid_t tid, uint64_t period_ns, bool from_exec)
{
	struct events *events = xcalloc(1, sizeof(*events));

	events->attr = attributes(period_ns, from_exec);
	events->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	if (open_rings(events, tid) && map_largest_rings(events))
		return events;

	const int cause = errno;

	events_free(events);
	errno = cause;
	return NULL;
}

void events_free(struct events *events)
{
	if (!events)
		return;
	unmap_rings(events);
	vec_each (fd, &events->followers)
		close(*fd);
	vec_each (ring, &events->rings)
		close(ring->fd);
	vec_clear(&events->followers);
	vec_clear(&events->rings);
	vec_clear(&events->queue);
	buffer_clear(&events->unwrapped);
	free(events);
}

bool events_follow(struct events *events, pid_t tid)
{
	const size_t before = events->followers.len;

	vec_each (ring, &events->rings) {
		const int fd = open_event(events, tid, ring->cpu);

		if (fd >= 0)
			vec_push(&events->followers, fd);
		if (fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			continue;
		// Switches on only some processors would mislead.
		while (events->followers.len > before)
			close(events->followers.at[--events->followers.len]);
		return false;
	}
	return true;
}

bool events_see_kernel(const struct events *events)
{
	return !events->attr.exclude_kernel;
}

static struct cursor ring_read(struct events *events, const struct ring *ring,
			       uint64_t position, size_t len)
{
	const char *data = (const char *)ring->control + events->page_bytes;
	const size_t start = position & (events->ring_bytes - 1);
	struct span bytes = { data + start,
			      MIN(len, events->ring_bytes - start) };

	assert(bytes.at);
	if (bytes.len < len) {
		events->unwrapped.len = 0;
		buffer_append(&events->unwrapped, bytes.at, bytes.len);
		buffer_append(&events->unwrapped, data, len - bytes.len);
		bytes = buffer_span(&events->unwrapped);
	}
	return cursor_over(bytes, 0, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static struct perf_event_header read_header(struct cursor *in)
{
	struct perf_event_header header;

	header.type = cursor_u32(in);
	header.misc = cursor_u16(in);
	header.size = cursor_u16(in);
	return header;
}

static struct task_id read_id(struct cursor *in)
{
	const pid_t pid = (pid_t)cursor_u32(in);

	return (struct task_id){ pid, (pid_t)cursor_u32(in) };
}

static void decode_sample(struct cursor *in, uint16_t misc,
			  struct notice *notice)
{
	struct unwind_request *request = &notice->sample.request;
	const uint64_t ip = cursor_u64(in);

	notice->kind = NOTICE_SAMPLE;
	notice->id = read_id(in);
	notice->sample.in_kernel =
		(misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	*request =
		(struct unwind_request){ .pc = notice->sample.in_kernel ? 0
									: ip };
	cursor_skip(in, sizeof(uint64_t)); // the time

	const uint64_t abi = cursor_u64(in);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	if (abi == PERF_SAMPLE_REGS_ABI_64)
		request->machine = host.machine;
	for (int i = 0; i < __builtin_popcountll(host.sampled_mask); i++)
		request_set(request, host.sampled[i], cursor_u64(in));

	const struct span room = cursor_bytes(in, cursor_u64(in));

	request->stack = span_first(room, cursor_u64(in));
}

static void decode_task(struct cursor *in, struct notice *notice)
{
	notice->id.pid = (pid_t)cursor_u32(in);
	notice->parent.pid = (pid_t)cursor_u32(in);
	notice->id.tid = (pid_t)cursor_u32(in);
	notice->parent.tid = (pid_t)cursor_u32(in);
}

static void decode_map(struct cursor *in, struct notice *notice)
{
	notice->kind = NOTICE_MAP;
	notice->id = read_id(in);
	notice->map.start = cursor_u64(in);
	notice->map.end = notice->map.start + cursor_u64(in);
	notice->map.file_off = cursor_u64(in);
	cursor_skip(in, sizeof(uint64_t)); // the device
	notice->map.inode = cursor_u64(in);
	cursor_skip(in, 2 * sizeof(uint64_t)); // generation, access and flags
	notice->map.path = cursor_text(in, cursor_left(in));
}

static enum state state_after_switch(uint16_t misc)
{
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return STATE_RUNNING;
	return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_RUNNABLE
							  : STATE_BLOCKED;
}

static bool decode(struct cursor *in, struct notice *notice)
{
	const struct perf_event_header header = read_header(in);

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		decode_sample(in, header.misc, notice);
		return true;
	case PERF_RECORD_SWITCH:
		notice->kind = NOTICE_SWITCH;
		notice->id = read_id(in);
		notice->state = state_after_switch(header.misc);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		notice->kind = header.type == PERF_RECORD_FORK ? NOTICE_FORK
							       : NOTICE_EXIT;
		decode_task(in, notice);
		return true;
	case PERF_RECORD_COMM:
		notice->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC
				       ? NOTICE_EXEC
				       : NOTICE_RENAME;
		notice->id = read_id(in);
		notice->name = cursor_text(in, cursor_left(in));
		return true;
	case PERF_RECORD_MMAP2:
		decode_map(in, notice);
		return true;
	case PERF_RECORD_LOST:
		notice->kind = NOTICE_LOSS;
		cursor_skip(in, sizeof(uint64_t)); // the event's id
		notice->lost = cursor_u64(in);
		return true;
	case PERF_RECORD_THROTTLE:
		notice->kind = NOTICE_THROTTLE;
		return true;
	default:
		return false;
	}
}

static void queue_ring(struct events *events, uint32_t index, uint64_t until_ns)
{
	struct ring *ring = &events->rings.at[index];
	const uint64_t head =
		__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const bool is_full =
		head - ring->tail + SAMPLE_ROOM_BYTES > events->ring_bytes;

	while (ring->tail < head) {
		struct cursor in = ring_read(events, ring, ring->tail,
					     sizeof(struct perf_event_header));
		const struct perf_event_header header = read_header(&in);
		const size_t time_off =
			header.type == PERF_RECORD_SAMPLE
				? SAMPLE_TIME_OFF
				: header.size - sizeof(uint64_t);

		in = ring_read(events, ring, ring->tail + time_off,
			       sizeof(uint64_t));

		const struct queued record = {
			cursor_u64(&in), ring->tail, index, header.size,
			is_full && ring->tail + header.size == head
		};

		if (record.time_ns > until_ns)
			return;
		vec_push(&events->queue, record);
		ring->tail += header.size;
	}
}

void events_drain(struct events *events, uint64_t until_ns,
		  void (*handle)(void *context, const struct notice *notice),
		  void *context)
{
	events->queue.len = 0;
	for (uint32_t i = 0; i < events->rings.len; i++)
		queue_ring(events, i, until_ns);
	vec_sort_by(&events->queue, time_ns);
	vec_each (record, &events->queue) {
		struct cursor in =
			ring_read(events, &events->rings.at[record->ring],
				  record->position, record->size);
		struct notice notice;

		notice.time_ns = record->time_ns;
		if (decode(&in, &notice))
			handle(context, &notice);
		// The kernel reports a loss only once there is room again.
		if (record->fills)
			handle(context,
			       &(struct notice){ .kind = NOTICE_LOSS,
						 .time_ns = record->time_ns });
	}
	vec_each (ring, &events->rings)
		__atomic_store_n(&ring->control->data_tail, ring->tail,
				 __ATOMIC_RELEASE);
}
