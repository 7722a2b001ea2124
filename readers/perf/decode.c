#include "readers/perf/decode.h"

#define WORD sizeof(uint64_t)
#define NOTHING span_of("")

enum {
	BRANCH_BYTES = 24
};

// A sample's fields, still in the record.
struct sample_fields {
	uint64_t ip, time_ns, period;
	int32_t pid, tid;
	uint16_t misc, abi;
	struct span counters, chain, branches, registers, stack;
	bool big_endian;
};

void decoder_clear(struct decoder *decoder)
{
	table_clear(&decoder->counters);
}

static inline uint64_t word_if(struct cursor *in, uint64_t is_present)
{
	return is_present ? cursor_u64(in) : 0;
}

static inline struct span take_array(struct cursor *in, uint64_t count,
				     size_t size)
{
	return cursor_bytes(in, multiply_saturating(count, size));
}

// A record without a time keeps its place in the file.
static uint64_t place_in_time(struct decoder *decoder, uint64_t has_time,
			      uint64_t time_ns)
{
	if (!has_time)
		return decoder->latest_ns;
	if (time_is_real(time_ns)) {
		decoder->last_ns = time_ns;
		decoder->latest_ns = MAX(decoder->latest_ns, time_ns);
	}
	return time_ns;
}

// All events of a file keep the id in one place, so the first tells where.
static uint32_t owner_of_sample(const struct attrs *attrs,
				const struct cursor *body)
{
	if (attrs->list.len < 2)
		return attrs->list.len ? 0 : ATTR_NONE;

	const uint64_t type = attrs->list.at[0].sample_type;
	struct cursor in = *body;

	if (!(type & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
		return 0;
	if (!(type & SAMPLE_IDENTIFIER))
		cursor_skip(&in,
			    word_bytes(type & (SAMPLE_IP | SAMPLE_TID |
					       SAMPLE_TIME | SAMPLE_ADDR)));
	return attrs_find(attrs, cursor_u64(&in));
}

static inline void read_thread(struct cursor *in, uint64_t is_present,
			       int32_t *pid_out, int32_t *tid_out)
{
	*pid_out = is_present ? (int32_t)cursor_u32(in) : -1;
	*tid_out = is_present ? (int32_t)cursor_u32(in) : -1;
}

SPECIALIZED void read_scalars(struct cursor *in, const struct attr *attr,
			      uint64_t type, struct sample_fields *fields)
{
	word_if(in, type & SAMPLE_IDENTIFIER);
	fields->ip = word_if(in, type & SAMPLE_IP);
	read_thread(in, type & SAMPLE_TID, &fields->pid, &fields->tid);
	fields->time_ns = word_if(in, type & SAMPLE_TIME);
	cursor_skip(in, word_bytes(type & (SAMPLE_ADDR | SAMPLE_ID |
					   SAMPLE_STREAM_ID | SAMPLE_CPU)));
	if (type & SAMPLE_PERIOD)
		fields->period = cursor_u64(in);
	else
		fields->period = attr->period ?: attr->sample_period;
}

static size_t timing_bytes(uint64_t read_format)
{
	return word_bytes(read_format &
			  (READ_TIME_ENABLED | READ_TIME_RUNNING));
}

// A counter's value comes first. A group's times precede all its counters,
// while a lone counter has them after its value.
static struct span take_counters(struct cursor *in, uint64_t format)
{
	const size_t each = WORD + word_bytes(format & (READ_ID | READ_LOST));

	if (!(format & READ_GROUP))
		return cursor_bytes(in, each + timing_bytes(format));

	const uint64_t count = cursor_u64(in);

	cursor_skip(in, timing_bytes(format));
	return take_array(in, count, each);
}

// From perf 6.16, an off-CPU sample is taken on another thread's time, and
// carries the true fields as raw data.
static bool read_off_cpu(struct span raw, struct sample_fields *fields)
{
	struct cursor in = cursor_over(raw, 0, fields->big_endian);

	read_thread(&in, true, &fields->pid, &fields->tid);
	fields->period = cursor_u64(&in);
	fields->chain = take_array(&in, cursor_u64(&in), WORD);
	fields->misc = MODE_USER;

	struct cursor chain = cursor_over(fields->chain, 0, in.big_endian);

	cursor_skip(&chain, WORD);
	fields->ip = cursor_u64(&chain);
	return !cursor_failed(&in);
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
SPECIALIZED bool read_arrays(struct cursor *in, const struct attr *attr,
			     uint64_t type, struct sample_fields *fields)
{
	fields->counters = type & SAMPLE_READ
				   ? take_counters(in, attr->read_format)
				   : NOTHING;
	fields->chain =
		take_array(in, word_if(in, type & SAMPLE_CALLCHAIN), WORD);
	if (type & SAMPLE_RAW) {
		const struct span raw = cursor_bytes(in, cursor_u32(in));

		if (attr->role == ROLE_OFF_CPU && !read_off_cpu(raw, fields))
			return false;
	}
	fields->branches = type & SAMPLE_BRANCH_STACK
				   ? take_branches(in, attr->branch_sample_type)
				   : NOTHING;
	fields->abi = (uint16_t)word_if(in, type & SAMPLE_REGS_USER);
	fields->registers = cursor_bytes(
		in, fields->abi ? word_bytes(attr->user_registers) : 0);
	fields->stack = type & SAMPLE_STACK_USER ? take_stack(in) : NOTHING;
	return !cursor_failed(in);
}

// Returns the end of the copy.
static uint64_t *copy_words(uint64_t *to, struct span from, bool big_endian)
{
	const size_t count = from.len / WORD;

	if (count)
		memcpy(to, from.at, from.len);
	if (big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		for (size_t i = 0; i < count; i++)
			to[i] = __builtin_bswap64(to[i]);
	return to + count;
}

// With `--call-graph lbr` the CPU's own list of calls stands for the user's
// part of the chain, after its first address.
static struct span chain_before_branches(const struct sample_fields *fields)
{
	struct cursor in = cursor_over(fields->chain, 0, fields->big_endian);

	while (cursor_left(&in) && cursor_u64(&in) != CHAIN_USER)
		continue;
	return span_first(fields->chain, (size_t)cursor_offset(&in) + WORD);
}

static uint64_t *copy_branches(uint64_t *to, const struct sample_fields *fields)
{
	struct cursor in = cursor_over(fields->branches, 0, fields->big_endian);

	while (cursor_left(&in)) {
		// As a return address would, it points past the call's start.
		*to++ = cursor_u64(&in) + 1;
		cursor_skip(&in, BRANCH_BYTES - WORD);
	}
	return to;
}

SPECIALIZED struct sample *push_leaf(struct decoder *decoder,
				     const struct sample_fields *fields,
				     uint32_t attr, size_t more_bytes)
{
	struct sample *sample = queue_push(decoder->queue, fields->time_ns,
					   sizeof(*sample) + more_bytes);

	sample->item.type = RECORD_SAMPLE;
	sample->item.misc = fields->misc;
	sample->item.pid = fields->pid;
	sample->item.tid = fields->tid;
	sample->ip = fields->ip;
	sample->period = fields->period;
	sample->attr = attr;
	sample->chain_len = sample->stack_bytes = 0;
	sample->register_count = sample->abi = 0;
	return sample;
}

SPECIALIZED void push_with_callers(struct decoder *decoder,
				   const struct sample_fields *fields,
				   uint32_t attr)
{
	const struct span chain = fields->branches.len
					  ? chain_before_branches(fields)
					  : fields->chain;
	const struct span stack = span_first(
		fields->stack, decoder->wants_stacks ? fields->stack.len : 0);
	const size_t chain_bytes =
		chain.len + fields->branches.len / BRANCH_BYTES * WORD;
	struct sample *sample =
		push_leaf(decoder, fields, attr,
			  chain_bytes + fields->registers.len + stack.len);
	uint64_t *to = copy_words(sample->words, chain, fields->big_endian);

	to = copy_branches(to, fields);
	to = copy_words(to, fields->registers, fields->big_endian);
	if (stack.len)
		memcpy(to, stack.at, stack.len);
	sample->chain_len = (uint16_t)(chain_bytes / WORD);
	sample->register_count = (uint16_t)(fields->registers.len / WORD);
	sample->stack_bytes = (uint16_t)stack.len;
	sample->abi = fields->abi;
}

SPECIALIZED void push_sample(struct decoder *decoder,
			     const struct sample_fields *fields, uint32_t attr)
{
	// Even the leaf of a wait is found among its sample's callers.
	if (decoder->wants_stacks ||
	    decoder->attrs->list.at[attr].role == ROLE_SWITCH)
		push_with_callers(decoder, fields, attr);
	else
		push_leaf(decoder, fields, attr, 0);
}

// A sample that reads counters stands for each one's growth since it was last
// read.
static bool push_counters(struct decoder *decoder, struct sample_fields fields,
			  uint32_t leader)
{
	const struct attr *attr = &decoder->attrs->list.at[leader];
	const uint64_t format = attr->read_format;
	struct cursor in = cursor_over(fields.counters, 0, fields.big_endian);
	bool all_known = true;

	while (cursor_left(&in)) {
		const uint64_t value = cursor_u64(&in);

		cursor_skip(&in,
			    format & READ_GROUP ? 0 : timing_bytes(format));

		const struct counter key = { .id = cursor_u64(&in),
					     .tid = attr->flags & ATTR_INHERIT
							    ? fields.tid
							    : 0 };
		const uint32_t member = attrs_find(decoder->attrs, key.id);

		word_if(&in, format & READ_LOST);
		if (member == ATTR_NONE) {
			all_known = false;
			continue;
		}

		struct counter *counter =
			table_entry_before(&decoder->counters, &key, value);

		// A count that falls is a new thread's, with an old id.
		fields.period =
			value < counter->value ? value : value - counter->value;
		counter->value = value;
		if (fields.period)
			push_sample(decoder, &fields, member);
	}
	return all_known;
}

SPECIALIZED bool decode_as(uint64_t type, bool big_endian,
			   struct decoder *decoder, const struct record *record,
			   uint32_t owner)
{
	const struct attr *attr = &decoder->attrs->list.at[owner];
	struct cursor in = record->body;
	struct sample_fields fields;

	fields.misc = record->misc;
	fields.big_endian = in.big_endian = big_endian;
	read_scalars(&in, attr, type, &fields);
	if (!read_arrays(&in, attr, type, &fields))
		return false;
	fields.time_ns =
		place_in_time(decoder, type & SAMPLE_TIME, fields.time_ns);
	if (fields.counters.len && attr->read_format & READ_ID)
		return push_counters(decoder, fields, owner);
	push_sample(decoder, &fields, owner);
	return true;
}

bool decode_sample(struct decoder *decoder, struct record *record)
{
	const uint64_t always = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	const uint64_t seldom = SAMPLE_READ | SAMPLE_RAW | SAMPLE_BRANCH_STACK |
				SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	const uint32_t owner = owner_of_sample(decoder->attrs, &record->body);

	if (owner == ATTR_NONE)
		return false;

	const uint64_t type = decoder->attrs->list.at[owner].sample_type;

	// The usual sample gets code of its own, without the tests for the
	// rest.
	if (!record->body.big_endian && (type & (always | seldom)) == always)
		return decode_as((type | always) & ~seldom, false, decoder,
				 record, owner);
	return decode_as(type, record->body.big_endian, decoder, record, owner);
}

// Which fields end a record that is not a sample.
static uint64_t trailer_type(const struct attrs *attrs, struct cursor in)
{
	if (!attrs->list.len)
		return 0;

	const struct attr *attr = attrs->list.at;

	// Only with an identifier, the last word, may events differ in this.
	if (attr->sample_type & SAMPLE_IDENTIFIER) {
		cursor_skip(&in, cursor_left(&in) - WORD);

		const uint32_t owner = attrs_find(attrs, cursor_u64(&in));

		attr += owner == ATTR_NONE ? 0 : owner;
	}
	if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
		return 0;
	return attr->sample_type &
	       (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
		SAMPLE_CPU | SAMPLE_IDENTIFIER);
}

bool decode_sideband(struct decoder *decoder, struct record *record)
{
	struct cursor *in = &record->body;
	const uint64_t type = trailer_type(decoder->attrs, *in);
	const struct span body =
		cursor_bytes(in, cursor_left(in) - word_bytes(type));
	int32_t pid = 0;
	int32_t tid = 0;

	read_thread(in, type & SAMPLE_TID, &pid, &tid);

	const uint64_t time_ns = word_if(in, type & SAMPLE_TIME);

	if (cursor_failed(in))
		return false;

	struct sideband *sideband =
		queue_push(decoder->queue,
			   place_in_time(decoder, type & SAMPLE_TIME, time_ns),
			   sizeof(*sideband) + body.len);

	sideband->item.type = (uint16_t)record->type;
	sideband->item.misc = record->misc;
	sideband->item.pid = pid;
	sideband->item.tid = tid;
	sideband->len = body.len;
	memcpy(sideband->body, body.at, body.len);
	return true;
}
