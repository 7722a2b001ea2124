#include "readers/perf/decode.h"

#include "readers/perf/chains.h"

#define WORD sizeof(uint64_t)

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

	const uint64_t type = attrs->list.at[0].layout.sample_type;
	struct cursor in = *body;

	if (!(type & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
		return 0;
	if (!(type & SAMPLE_IDENTIFIER))
		cursor_skip(&in,
			    word_bytes(type & (SAMPLE_IP | SAMPLE_TID |
					       SAMPLE_TIME | SAMPLE_ADDR)));
	return attrs_find(attrs, cursor_u64(&in));
}

static void read_thread(struct cursor *in, uint64_t is_present,
			int32_t *pid_out, int32_t *tid_out)
{
	*pid_out = is_present ? (int32_t)cursor_u32(in) : -1;
	*tid_out = is_present ? (int32_t)cursor_u32(in) : -1;
}

// From perf 6.16, an off-CPU sample is taken on another thread's time, and
// carries the true fields as raw data.
static bool read_off_cpu(struct record *record, struct sample_fields *fields)
{
	struct cursor in = cursor_over(fields->raw, 0, record->body.big_endian);

	read_thread(&in, true, &fields->pid, &fields->tid);
	fields->period = cursor_u64(&in);
	fields->chain =
		cursor_bytes(&in, multiply_saturating(cursor_u64(&in), WORD));
	record->misc = MODE_USER;

	struct cursor chain = cursor_over(fields->chain, 0, in.big_endian);

	cursor_skip(&chain, WORD);
	fields->ip = cursor_u64(&chain);
	return !cursor_failed(&in);
}

// With `--call-graph lbr` the CPU's own list of calls stands for the user's
// part of the chain, after its first address.
static struct span chain_before_branches(struct span chain, bool big_endian)
{
	struct cursor in = cursor_over(chain, 0, big_endian);

	while (cursor_left(&in) && cursor_u64(&in) != CHAIN_USER)
		continue;
	return span_first(chain, (size_t)cursor_offset(&in) + WORD);
}

// Returns the end of the copy.
static uint64_t *copy_chain(uint64_t *to, struct span chain,
			    struct span branches, bool big_endian)
{
	struct cursor in = cursor_over(branches, 0, big_endian);

	memcpy(to, chain.at, chain.len);
	if (big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		for (size_t i = 0; i < chain.len / WORD; i++)
			to[i] = __builtin_bswap64(to[i]);
	to += chain.len / WORD;
	while (cursor_left(&in)) {
		// As a return address would, it points past the call's start.
		*to++ = cursor_u64(&in) + 1;
		cursor_skip(&in, BRANCH_BYTES - WORD);
	}
	return to;
}

// `times` may be null.
SPECIALIZED void push_sample(struct decoder *decoder,
			     const struct record *record,
			     const struct sample_fields *fields, uint32_t attr,
			     const struct counter_times *times)
{
	const bool big_endian = record->body.big_endian;
	// Even the leaf of a wait is found among its sample's callers.
	const bool wants_callers =
		decoder->wants_stacks ||
		decoder->attrs->list.at[attr].role == ROLE_SWITCH;
	const struct span chain =
		fields->branches.len
			? chain_before_branches(fields->chain, big_endian)
			: fields->chain;
	const size_t chain_len =
		wants_callers
			? chain.len / WORD + fields->branches.len / BRANCH_BYTES
			: 0;
	const size_t register_count =
		wants_callers ? fields->registers.len / WORD : 0;
	const size_t stack_bytes =
		decoder->wants_stacks ? fields->stack.len : 0;
	struct sample *sample = queue_push(
		decoder->queue, fields->time_ns,
		sizeof(*sample) + (chain_len + register_count) * WORD +
			stack_bytes + (times ? sizeof(*times) : 0));

	*sample = (struct sample){
		.item = { fields->time_ns, sample->item.size, RECORD_SAMPLE,
			  record->misc, fields->pid, fields->tid },
		.ip = fields->ip,
		.period = fields->period,
		.attr = attr,
		.chain_len = (uint16_t)chain_len,
		.stack_bytes = (uint16_t)stack_bytes,
		.register_count = (uint16_t)register_count,
		.abi = wants_callers ? fields->abi : ABI_NONE,
		.has_times = times,
	};
	if (times)
		*sample_times(sample) = *times;
	if (!wants_callers)
		return;

	uint64_t *to =
		copy_chain(sample->words, chain, fields->branches, big_endian);

	sample_find_callers(sample, &decoder->attrs->list.at[attr]);
	if (register_count)
		memcpy(to, fields->registers.at, fields->registers.len);
	if (stack_bytes)
		memcpy(to + register_count, fields->stack.at, stack_bytes);
}

// A sample that reads counters stands for each one's growth since it was last
// read.
static bool push_counters(struct decoder *decoder, const struct record *record,
			  struct sample_fields fields,
			  const struct attr *leader)
{
	const uint64_t format = leader->layout.read_format;
	const bool has_times = (format & READ_TIMES) == READ_TIMES &&
			       decoder->attrs->may_multiplex;
	struct cursor in =
		cursor_over(fields.counters, 0, record->body.big_endian);
	struct counter now = { .tid = leader->flags & ATTR_INHERIT ? fields.tid
								   : 0,
			       .enabled_ns = fields.enabled_ns,
			       .running_ns = fields.running_ns };
	bool all_known = true;

	while (cursor_left(&in)) {
		perf_read_counter(&in, format, &now.value, &now.id);

		const uint32_t member = attrs_find(decoder->attrs, now.id);
		struct counter_times times;

		if (member == ATTR_NONE) {
			all_known = false;
			continue;
		}
		fields.period = counters_read(&decoder->counters, &now, &times);
		// Time passes for a counter even while it does not grow.
		if (fields.period || has_times)
			push_sample(decoder, record, &fields, member,
				    has_times ? &times : NULL);
	}
	return all_known;
}

bool decode_sample(struct decoder *decoder, struct record *record)
{
	const uint32_t owner = owner_of_sample(decoder->attrs, &record->body);

	if (owner == ATTR_NONE)
		return false;

	const struct attr *attr = &decoder->attrs->list.at[owner];
	const uint64_t type = attr->layout.sample_type;
	struct sample_fields fields;

	perf_read_sample(&record->body, &attr->layout, &fields);
	if (!(type & SAMPLE_PERIOD))
		fields.period = attr->period ?: attr->sample_period;
	if (cursor_failed(&record->body) ||
	    (type & SAMPLE_RAW && attr->role == ROLE_OFF_CPU &&
	     !read_off_cpu(record, &fields)))
		return false;
	fields.time_ns =
		place_in_time(decoder, type & SAMPLE_TIME, fields.time_ns);
	if (fields.counters.len && attr->layout.read_format & READ_ID)
		return push_counters(decoder, record, fields, attr);
	push_sample(decoder, record, &fields, owner, NULL);
	return true;
}

// Which fields end a record that is not a sample.
static uint64_t trailer_type(const struct attrs *attrs, struct cursor in)
{
	if (!attrs->list.len)
		return 0;

	const struct attr *attr = attrs->list.at;

	// Only with an identifier, the last word, may events differ in this.
	if (attr->layout.sample_type & SAMPLE_IDENTIFIER) {
		cursor_skip(&in, cursor_left(&in) - WORD);

		const uint32_t owner = attrs_find(attrs, cursor_u64(&in));

		attr += owner == ATTR_NONE ? 0 : owner;
	}
	if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
		return 0;
	return attr->layout.sample_type &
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

	const uint64_t time_ns = type & SAMPLE_TIME ? cursor_u64(in) : 0;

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
