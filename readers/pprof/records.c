#include "readers/pprof/records.h"

#include "base/limits.h"
#include "readers/reader.h"
#include "readers/text.h"

enum {
	WIRE_VARINT = PROTOBUF_C_WIRE_TYPE_VARINT,
	WIRE_BYTES = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
	// No inner message has a field after the tenth.
	LAST_INNER_TAG = 10 << 3,
	// With so many good fields, damage further on is for the reader to
	// report.
	CONVINCING_FIELDS = 8,
};

// Holds one decoded record. Pages that it never reaches cost nothing.
struct record_arena {
	char *bytes;
	size_t used;
	bool is_full;
};

static void *arena_take(void *context, size_t size)
{
	struct record_arena *arena = context;
	void *block = arena->bytes + arena->used;

	arena->is_full |= size > LIMIT_RECORD_BYTES - arena->used;
	if (arena->is_full)
		return NULL;
	arena->used += (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	return block;
}

static void arena_keep(void *context __attribute__((unused)),
		       void *block __attribute__((unused)))
{
}

static uint64_t take_varint(struct cursor *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		const uint8_t byte = cursor_u8(in);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static const ProtobufCFieldDescriptor *descriptor_of(uint64_t field)
{
	const ProtobufCMessageDescriptor *profile = &pprof__profile__descriptor;

	// The fields are numbered from 1, without a gap.
	return field - 1 < profile->n_fields ? &profile->fields[field - 1]
					     : NULL;
}

// False if the record is not as the schema says. A later field may be anything.
static bool take_record(struct cursor *in, struct pprof_record *record_out)
{
	const uint64_t tag = take_varint(in);
	const ProtobufCFieldDescriptor *known = descriptor_of(tag >> 3);
	const bool is_integer = known && known->type == PROTOBUF_C_TYPE_INT64;

	*record_out = (struct pprof_record){ .field = tag >> 3 };
	if (!record_out->field)
		return false;
	switch (tag & 7) {
	case WIRE_VARINT:
		record_out->value = take_varint(in);
		return !known || is_integer;
	case WIRE_BYTES:
		record_out->bytes = cursor_bytes(in, take_varint(in));
		return !is_integer || known->label == PROTOBUF_C_LABEL_REPEATED;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		cursor_u32(in);
		return !known;
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		cursor_u64(in);
		return !known;
	default:
		return false;
	}
}

// `start` is where the record begins.
static struct error *decode(struct pprof_record *record, char *memory,
			    const struct cursor *start)
{
	const ProtobufCFieldDescriptor *field = descriptor_of(record->field);
	struct record_arena arena = { .bytes = memory };
	ProtobufCAllocator allocator = { arena_take, arena_keep, &arena };

	if (field->type != PROTOBUF_C_TYPE_MESSAGE)
		return NULL;
	record->message = protobuf_c_message_unpack(
		field->descriptor, &allocator, record->bytes.len,
		(const uint8_t *)record->bytes.at);
	if (arena.is_full)
		return limit_error(LIMIT_RECORD_SIZE);
	return record->message ? NULL
			       : error_at(start, "the pprof profile is damaged "
						 "inside one of its records");
}

struct error *pprof_each_record(struct span profile, uint32_t fields,
				pprof_visitor *visit, void *context)
{
	struct cursor in = cursor_over(profile, 0, false);
	AUTO_FREE char *memory = xrealloc(NULL, LIMIT_RECORD_BYTES, 1);
	struct pprof_record record;

	for (size_t count = 0; cursor_left(&in); count++) {
		const struct cursor start = in;

		if (count == LIMIT_RECORDS)
			return limit_error(LIMIT_RECORD_COUNT);
		if (!take_record(&in, &record))
			return error_at(&start, "the pprof profile is damaged");
		if (cursor_failed(&in))
			return error_at(&start,
					"the pprof profile ends inside a "
					"record, and cannot be read in part");
		if (!descriptor_of(record.field) ||
		    !(fields >> record.field & 1))
			continue;
		TRY(decode(&record, memory, &start));
		TRY(visit(context, &record));
	}
	return NULL;
}

static bool is_plausible(const struct pprof_record *record)
{
	const ProtobufCFieldDescriptor *field = descriptor_of(record->field);
	const struct span body = record->bytes;

	return field &&
	       (field->type != PROTOBUF_C_TYPE_MESSAGE || !body.len ||
		((uint8_t)body.at[0] <= LAST_INNER_TAG && !(body.at[0] & 5)));
}

bool pprof_recognises(struct span head)
{
	struct cursor in =
		cursor_over(span_first(head, READER_HEAD_BYTES), 0, false);
	struct pprof_record record;
	size_t fields = 0;
	size_t end = 0;
	bool is_sound = true;

	while (cursor_left(&in)) {
		is_sound = take_record(&in, &record) && is_plausible(&record);
		if (!is_sound || cursor_failed(&in))
			break;
		fields++;
		end = (size_t)cursor_offset(&in);
	}
	return fields >= (is_sound ? 2U : CONVINCING_FIELDS) &&
	       text_is_binary(span_first(head, end));
}
