#include "record/perf_sampler.h"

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
#include "model/perf_records.h"
#include "model/timeline.h"
#include "record/proc.h"

enum {
	STACK_COPY_BYTES = 32768,
	SAMPLE_ROOM_BYTES = STACK_COPY_BYTES + 1536,
	// A ring must hold a few samples.
	LEAST_RING_BYTES = 4 * STACK_COPY_BYTES,
	// In a sample, the time follows the header, the ip, the pid and tid.
	SAMPLE_TIME_OFF = 24,
	// Above this, Debian's and Ubuntu's kernels refuse a user everything.
	MOST_PERMISSIVE_PARANOID = 2,
};

#define MOST_RING_BYTES (4 * MIB)
#define ALL_RINGS_BYTES (64 * MIB)

// Inherited events can be mapped only if each is bound to a processor.
struct perf_ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
	// How far the records have been queued.
	uint64_t tail;
};

struct queued_record {
	uint64_t time_ns, position;
	uint32_t ring, size;
	// It filled its ring, so those after it were probably dropped.
	bool fills;
};

struct perf_sampler {
	struct perf_event_attr attr;
	size_t page_bytes, ring_bytes;
	VEC(struct perf_ring) rings;
	// The events of further threads, which write to the same rings.
	VEC(int) followers;
	VEC(struct queued_record) queue;
	struct buffer unwrapped;
};

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr attributes(uint64_t period_ns, bool from_exec)
{
	const uint64_t stacks = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				PERF_SAMPLE_STACK_USER;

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
		.exclude_callchain_kernel = 1,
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

static bool open_rings(struct perf_sampler *sampler, pid_t tid)
{
	const long cpus = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = open_event(&sampler->attr, tid, cpu);

		if (fd < 0 && !sampler->rings.len &&
		    (errno == EACCES || errno == EPERM)) {
			sampler->attr.exclude_kernel = 1;
			fd = open_event(&sampler->attr, tid, cpu);
		}
		if (fd >= 0)
			vec_push(&sampler->rings,
				 (struct perf_ring){ .cpu = cpu, .fd = fd });
		else if (errno != ENODEV) // an offline processor
			return false;
	}
	return sampler->rings.len > 0;
}

static void unmap_rings(struct perf_sampler *sampler)
{
	vec_each (ring, &sampler->rings) {
		if (ring->control)
			munmap(TAKE(ring->control),
			       sampler->page_bytes + sampler->ring_bytes);
	}
}

static bool map_rings(struct perf_sampler *sampler)
{
	vec_each (ring, &sampler->rings) {
		void *at =
			mmap(NULL, sampler->page_bytes + sampler->ring_bytes,
			     PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

		if (at == MAP_FAILED) {
			unmap_rings(sampler);
			return false;
		}
		ring->control = at;
	}
	return true;
}

// Rings are locked memory, of which a user has an unknown amount left.
static bool map_largest_rings(struct perf_sampler *sampler)
{
	for (sampler->ring_bytes = MOST_RING_BYTES;
	     sampler->ring_bytes > LEAST_RING_BYTES; sampler->ring_bytes /= 2)
		if (sampler->ring_bytes * sampler->rings.len <=
			    ALL_RINGS_BYTES &&
		    map_rings(sampler))
			return true;
	return map_rings(sampler);
}

enum obstacle perf_obstacle(int error, int paranoid)
{
	switch (error) {
	case EACCES:
		return paranoid > MOST_PERMISSIVE_PARANOID
			       ? OBSTACLE_PARANOID
			       : OBSTACLE_NOT_PERMITTED;
	case EPERM:
		return OBSTACLE_FILTER;
	case EMFILE:
	case ENFILE:
		return OBSTACLE_DESCRIPTORS;
	case ENOSYS:
	case ENODEV:
	case ENOENT:
		return OBSTACLE_NO_PERF;
	case EINVAL:
	case E2BIG:
	case EOPNOTSUPP:
		return OBSTACLE_BAD_ATTRIBUTE;
	default:
		return OBSTACLE_OTHER;
	}
}

static enum obstacle obstacle_to_opening(int error)
{
	return perf_obstacle(
		error,
		(int)proc_sysctl("/proc/sys/kernel/perf_event_paranoid"));
}

enum obstacle perf_sampler_new(pid_t tid, uint64_t period_ns, bool from_exec,
			       struct perf_sampler **sampler_out)
{
	struct perf_sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->attr = attributes(period_ns, from_exec);
	sampler->page_bytes = (size_t)sysconf(_SC_PAGESIZE);

	const bool opened = open_rings(sampler, tid);

	if (opened && map_largest_rings(sampler)) {
		*sampler_out = sampler;
		return OBSTACLE_NONE;
	}

	const int cause = errno;

	perf_sampler_free(sampler);

	enum obstacle obstacle = !opened	  ? obstacle_to_opening(cause)
				 : cause == EPERM ? OBSTACLE_LOCKED_MEMORY
						  : OBSTACLE_OTHER;

	// Our own child is ours to trace, so a security module has refused.
	if (from_exec && obstacle == OBSTACLE_NOT_PERMITTED)
		obstacle = OBSTACLE_FILTER;
	errno = cause;
	return obstacle;
}

void perf_sampler_free(struct perf_sampler *sampler)
{
	if (!sampler)
		return;
	unmap_rings(sampler);
	vec_each (fd, &sampler->followers)
		close(*fd);
	vec_each (ring, &sampler->rings)
		close(ring->fd);
	vec_clear(&sampler->followers);
	vec_clear(&sampler->rings);
	vec_clear(&sampler->queue);
	buffer_clear(&sampler->unwrapped);
	free(sampler);
}

enum obstacle perf_sampler_follow(struct perf_sampler *sampler, pid_t tid)
{
	const size_t before = sampler->followers.len;

	vec_each (ring, &sampler->rings) {
		const int fd = open_event(&sampler->attr, tid, ring->cpu);

		if (fd >= 0)
			vec_push(&sampler->followers, fd);
		if (fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			continue;

		const int cause = errno;

		// Switches on only some processors would mislead.
		while (sampler->followers.len > before)
			close(sampler->followers.at[--sampler->followers.len]);
		return cause == ESRCH ? OBSTACLE_NONE
				      : obstacle_to_opening(cause);
	}
	return OBSTACLE_NONE;
}

// Linux swaps the events of two threads at a switch if one's are a whole copy
// of the other's. An event that is not inherited makes each later copy partial.
int perf_keep_own_clock(pid_t tid)
{
	const struct perf_event_attr idle = { .size = sizeof(idle),
					      .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .disabled = 1,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };

	return open_event(&idle, tid, -1);
}

bool perf_sampler_sees_kernel(const struct perf_sampler *sampler)
{
	return !sampler->attr.exclude_kernel;
}

static struct cursor ring_read(struct perf_sampler *sampler,
			       const struct perf_ring *ring, uint64_t position,
			       size_t len)
{
	const char *data = (const char *)ring->control + sampler->page_bytes;
	const size_t start = position & (sampler->ring_bytes - 1);
	struct span bytes = { data + start,
			      MIN(len, sampler->ring_bytes - start) };

	assert(bytes.at);
	if (bytes.len < len) {
		sampler->unwrapped.len = 0;
		buffer_put_span(&sampler->unwrapped, bytes);
		buffer_append(&sampler->unwrapped, data, len - bytes.len);
		bytes = buffer_span(&sampler->unwrapped);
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

static void decode_sample(const struct perf_event_attr *attr, struct cursor *in,
			  uint16_t misc, struct live_event *event)
{
	const struct sample_layout layout = { .sample_type = attr->sample_type,
					      .user_registers =
						      attr->sample_regs_user };
	struct unwind_request *request = &event->sample.request;
	struct sample_fields fields;

	perf_read_sample(in, &layout, &fields);
	event->kind = LIVE_SAMPLE;
	event->id = (struct task_id){ fields.pid, fields.tid };
	event->sample = (struct live_sample){ .in_kernel = (misc & MODE_MASK) !=
							   MODE_USER };
	if (perf_read_registers(
		    cursor_over(fields.registers, 0, in->big_endian),
		    host.machine, layout.user_registers, fields.abi, request))
		request->stack = fields.stack;
	else if (!event->sample.in_kernel)
		request->pc = fields.ip;
	// It starts with the marker of user code.
	request->fp_chain = span_after(fields.chain, sizeof(uint64_t));
}

static void decode_task(struct cursor *in, struct live_event *event)
{
	const struct task_ids ids = perf_read_task_ids(in);

	event->id = (struct task_id){ ids.pid, ids.tid };
	event->parent = (struct task_id){ ids.parent_pid, ids.parent_tid };
}

static void decode_map(struct cursor *in, uint16_t misc,
		       struct live_event *event)
{
	const struct mmap_record map = perf_read_mmap(in, RECORD_MMAP2, misc);

	event->kind = LIVE_MAP;
	event->id = (struct task_id){ map.pid, map.tid };
	event->map = map.code;
}

static bool decode(const struct perf_event_attr *attr, struct cursor *in,
		   struct live_event *event)
{
	const struct perf_event_header header = read_header(in);

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		decode_sample(attr, in, header.misc, event);
		return true;
	case PERF_RECORD_SWITCH:
		event->kind = LIVE_SWITCH;
		event->id = read_id(in);
		event->state = state_after_switch(header.misc);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		event->kind =
			header.type == PERF_RECORD_FORK ? LIVE_FORK : LIVE_EXIT;
		decode_task(in, event);
		return true;
	case PERF_RECORD_COMM:
		event->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC
				      ? LIVE_EXEC
				      : LIVE_RENAME;
		event->id = read_id(in);
		event->name = cursor_text(in, cursor_left(in));
		return true;
	case PERF_RECORD_MMAP2:
		decode_map(in, header.misc, event);
		return true;
	case PERF_RECORD_LOST:
		event->kind = LIVE_LOSS;
		cursor_skip(in, sizeof(uint64_t)); // the event's id
		event->lost = cursor_u64(in);
		return true;
	case PERF_RECORD_THROTTLE:
		event->kind = LIVE_THROTTLE;
		return true;
	default:
		return false;
	}
}

static void queue_ring(struct perf_sampler *sampler, uint32_t index,
		       uint64_t until_ns)
{
	struct perf_ring *ring = &sampler->rings.at[index];
	const uint64_t head =
		__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const bool is_full =
		head - ring->tail + SAMPLE_ROOM_BYTES > sampler->ring_bytes;

	while (ring->tail < head) {
		struct cursor in = ring_read(sampler, ring, ring->tail,
					     sizeof(struct perf_event_header));
		const struct perf_event_header header = read_header(&in);
		const size_t time_off =
			header.type == PERF_RECORD_SAMPLE
				? SAMPLE_TIME_OFF
				: header.size - sizeof(uint64_t);

		in = ring_read(sampler, ring, ring->tail + time_off,
			       sizeof(uint64_t));

		const struct queued_record record = {
			cursor_u64(&in), ring->tail, index, header.size,
			is_full && ring->tail + header.size == head
		};

		if (record.time_ns > until_ns)
			return;
		vec_push(&sampler->queue, record);
		ring->tail += header.size;
	}
}

void perf_sampler_drain(struct perf_sampler *sampler, uint64_t until_ns,
			live_event_handler *handle, void *context)
{
	sampler->queue.len = 0;
	for (uint32_t i = 0; i < sampler->rings.len; i++)
		queue_ring(sampler, i, until_ns);
	vec_sort_by(&sampler->queue, time_ns);
	vec_each (record, &sampler->queue) {
		struct cursor in =
			ring_read(sampler, &sampler->rings.at[record->ring],
				  record->position, record->size);
		struct live_event event;

		event.time_ns = record->time_ns;
		if (decode(&sampler->attr, &in, &event))
			handle(context, &event);
		// The kernel reports a loss only once there is room again.
		if (record->fills)
			handle(context, &(struct live_event){
						.kind = LIVE_LOSS,
						.time_ns = record->time_ns });
	}
	vec_each (ring, &sampler->rings)
		__atomic_store_n(&ring->control->data_tail, ring->tail,
				 __ATOMIC_RELEASE);
}
