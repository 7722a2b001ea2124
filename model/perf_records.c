#include "model/perf_records.h"

#define WORD sizeof(uint64_t)
#define NOTHING ((struct span){ "", 0 })

// The kernel's numbers for the pc.
enum {
	X86_PC = 8,
	ARM_PC = 15,
	AARCH64_PC = 32,
};

static inline uint64_t word_if(struct cursor *in, uint64_t is_present)
{
	return is_present ? cursor_u64(in) : 0;
}

static inline struct span take_array(struct cursor *in, uint64_t count,
				     size_t size)
{
	return cursor_bytes(in, multiply_saturating(count, size));
}

// A group's times precede all its counters, while a lone counter has them after
// its value.
static struct span take_counters(struct cursor *in, uint64_t format,
				 struct sample_fields *fields)
{
	struct cursor start = *in;
	const uint64_t count = cursor_u64(in);
	const size_t extra = word_bytes(format & (READ_ID | READ_LOST));

	fields->enabled_ns = word_if(in, format & READ_TIME_ENABLED);
	fields->running_ns = word_if(in, format & READ_TIME_RUNNING);
	if (format & READ_GROUP)
		return take_array(in, count, WORD + extra);
	cursor_skip(in, extra);
	return cursor_bytes(&start, cursor_offset(in) - cursor_offset(&start));
}

void perf_read_counter(struct cursor *in, uint64_t read_format,
		       uint64_t *value_out, uint64_t *id_out)
{
	*value_out = cursor_u64(in);
	if (!(read_format & READ_GROUP))
		cursor_skip(in, word_bytes(read_format & READ_TIMES));
	*id_out = word_if(in, read_format & READ_ID);
	word_if(in, read_format & READ_LOST);
}

static struct span take_branches(struct cursor *in, uint64_t branch_type)
{
	const uint64_t count = cursor_u64(in);

	word_if(in, branch_type & BRANCH_HW_INDEX);

	const struct span branches = take_array(in, count, BRANCH_BYTES);

	if (branch_type & BRANCH_COUNTERS)
		take_array(in, count, WORD);
	return span_first(branches,
			  branch_type & BRANCH_CALL_STACK ? branches.len : 0);
}

// Only as much of the room for a stack is real as the word after it says.
static struct span take_stack(struct cursor *in)
{
	const struct span room = cursor_bytes(in, cursor_u64(in));
	const uint64_t used = word_if(in, room.len);

	return span_first(room, (size_t)MIN(used, room.len));
}

// What follows the stack is of no use to a profile, and is left unread.
void perf_read_sample(struct cursor *in, const struct sample_layout *layout,
		      struct sample_fields *fields_out)
{
	const uint64_t type = layout->sample_type;
	struct sample_fields *out = fields_out;

	word_if(in, type & SAMPLE_IDENTIFIER);
	out->ip = word_if(in, type & SAMPLE_IP);
	out->pid = type & SAMPLE_TID ? (int32_t)cursor_u32(in) : -1;
	out->tid = type & SAMPLE_TID ? (int32_t)cursor_u32(in) : -1;
	out->time_ns = word_if(in, type & SAMPLE_TIME);
	cursor_skip(in, word_bytes(type & (SAMPLE_ADDR | SAMPLE_ID |
					   SAMPLE_STREAM_ID | SAMPLE_CPU)));
	out->period = word_if(in, type & SAMPLE_PERIOD);
	out->enabled_ns = out->running_ns = 0;
	out->counters = type & SAMPLE_READ
				? take_counters(in, layout->read_format, out)
				: NOTHING;
	out->chain = take_array(in, word_if(in, type & SAMPLE_CALLCHAIN), WORD);
	out->raw =
		type & SAMPLE_RAW ? cursor_bytes(in, cursor_u32(in)) : NOTHING;
	out->branches = type & SAMPLE_BRANCH_STACK
				? take_branches(in, layout->branch_sample_type)
				: NOTHING;
	out->abi = (uint16_t)word_if(in, type & SAMPLE_REGS_USER);
	out->registers =
		out->abi ? cursor_bytes(in, word_bytes(layout->user_registers))
			 : NOTHING;
	out->stack = type & SAMPLE_STACK_USER ? take_stack(in) : NOTHING;
}

// -1 for a register that unwinding has no use for.
static int dwarf_number(enum machine machine, unsigned kernel_number)
{
	// AX BX CX DX SI DI BP SP, then the pc, flags and segments, then
	// R8-R15.
	static const int8_t x86_64[] = { 0,  3,	 2,  1,	 4,  5,	 6,  7,
					 -1, -1, -1, -1, -1, -1, -1, -1,
					 8,  9,	 10, 11, 12, 13, 14, 15 };

	if (machine == MACHINE_X86_64 && kernel_number < ARRAY_LEN(x86_64))
		return x86_64[kernel_number];
	if (machine == MACHINE_AARCH64 && kernel_number <= AARCH64_SP)
		return (int)kernel_number;
	return -1;
}

bool perf_read_registers(struct cursor in, enum machine family, uint64_t mask,
			 uint16_t abi, struct unwind_request *request_out)
{
	const bool is_x86 = family == MACHINE_X86_64;
	const unsigned pc = is_x86		     ? X86_PC
			    : mask & BIT(AARCH64_PC) ? AARCH64_PC
						     : ARM_PC;

	*request_out = (struct unwind_request){ 0 };
	if (family == MACHINE_OTHER || word_bytes(mask) != cursor_left(&in))
		return false;
	if (abi == ABI_64_BIT)
		request_out->machine = family;
	for (uint64_t left = mask; left; left &= left - 1) {
		const unsigned number = (unsigned)__builtin_ctzll(left);
		const int dwarf = dwarf_number(request_out->machine, number);
		const uint64_t value = cursor_u64(&in);

		if (number == pc)
			request_out->pc = value;
		if (dwarf >= 0)
			request_set(request_out, (uint8_t)dwarf, value);
	}
	return mask & BIT(pc) &&
	       (request_out->machine == MACHINE_OTHER ||
		request_out->known >> (is_x86 ? X86_64_SP : AARCH64_SP) & 1);
}

struct task_ids perf_read_task_ids(struct cursor *in)
{
	struct task_ids ids = { .pid = (int32_t)cursor_u32(in) };

	ids.parent_pid = (int32_t)cursor_u32(in);
	ids.tid = (int32_t)cursor_u32(in);
	ids.parent_tid = (int32_t)cursor_u32(in);
	return ids;
}

// What MMAP2 adds: a build id or an inode, then the protection and flags.
static void read_identity(struct cursor *in, uint16_t misc,
			  struct mmap_record *map)
{
	enum {
		SPARE_BYTES = 3,
		ID_BYTES = 20,
		DEVICE_BYTES = 8
	};

	if (misc & MISC_MMAP_BUILD_ID) {
		const size_t len = cursor_u8(in);

		cursor_skip(in, SPARE_BYTES);
		map->build_id = span_first(cursor_bytes(in, ID_BYTES), len);
	} else {
		cursor_skip(in, DEVICE_BYTES);
		map->code.inode = cursor_u64(in);
		cursor_skip(in, sizeof(uint64_t));
	}
	cursor_skip(in, 2 * sizeof(uint32_t));
}

struct mmap_record perf_read_mmap(struct cursor *in, uint32_t type,
				  uint16_t misc)
{
	struct mmap_record map = { .pid = (int32_t)cursor_u32(in) };

	map.tid = (int32_t)cursor_u32(in);
	map.code.start = cursor_u64(in);
	map.code.end = add_saturating(map.code.start, cursor_u64(in));
	map.code.file_off = cursor_u64(in);
	if (type == RECORD_MMAP2)
		read_identity(in, misc, &map);
	map.code.path = cursor_text(in, cursor_left(in));
	return map;
}
