#include "readers/pprof/outline.h"

#include "base/cursor.h"
#include "readers/pprof/profile.pb-c.h"

enum {
	WIRE_VARINT = PROTOBUF_C_WIRE_TYPE_VARINT,
	WIRE_BYTES = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
	// No inner message has a field after the tenth.
	LAST_INNER_TAG = 10 << 3
};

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

static bool take_field(struct cursor *in)
{
	const unsigned tag = cursor_u8(in);
	const ProtobufCFieldDescriptor *field =
		protobuf_c_message_descriptor_get_field(
			&pprof__profile__descriptor, tag >> 3);
	const uint64_t value = take_varint(in);

	if (!field)
		return false;
	if ((tag & 7) == WIRE_VARINT)
		return field->type == PROTOBUF_C_TYPE_INT64;

	const struct span body = cursor_bytes(in, value);

	if (field->type == PROTOBUF_C_TYPE_MESSAGE && body.len &&
	    ((uint8_t)body.at[0] > LAST_INNER_TAG || body.at[0] & 5))
		return false;
	return (tag & 7) == WIRE_BYTES &&
	       (field->type != PROTOBUF_C_TYPE_INT64 ||
		field->label == PROTOBUF_C_LABEL_REPEATED);
}

struct pprof_outline pprof_outline(struct span bytes)
{
	struct cursor in = cursor_over(bytes, 0, false);
	struct pprof_outline outline = { .is_sound = true };

	while (cursor_left(&in)) {
		outline.is_sound = take_field(&in);
		if (!outline.is_sound || cursor_failed(&in))
			break;
		outline.fields++;
		outline.end = (size_t)cursor_offset(&in);
	}
	return outline;
}
