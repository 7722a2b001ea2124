#include "symbolize/jit/records.h"

#include "base/cursor.h"
#include "base/table.h"

enum {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_RECORD_HEADER_BYTES = 16,
	// The times are those of the processor's own counter.
	JITDUMP_ARCH_TIMESTAMP = 1,
};

// Lines of "START SIZE NAME". Each name gets a NUL after it, in place.
static void read_map(struct span text, jit_code_vec *codes)
{
	if (span_starts(text, "\xef\xbb\xbf"))
		text = span_after(text, 3);
	while (text.len) {
		struct span line = span_cut(&text, '\n');
		struct jit_code code = { 0 };

		if (!span_to_hex(span_word(&line), &code.start) ||
		    !span_to_hex(span_word(&line), &code.size))
			continue;
		line = span_trim(line);
		if (!line.len)
			continue;
		((char *)line.at)[line.len] = '\0';
		code.name = line.at;
		vec_push(codes, code);
	}
}

struct loaded_code {
	uint64_t index;
	// Not part of the key.
	const char *name;
};

static void read_jitdump(struct cursor in, jit_code_vec *codes)
{
	AUTO_TABLE TABLE(struct loaded_code) loaded = { 0 };
	struct cursor header = in;

	// The magic and the version come before the header's size.
	cursor_skip(&header, 8);
	cursor_skip(&in, cursor_u32(&header));
	// The machine, padding, the pid and the time.
	cursor_skip(&header, 20);

	const bool has_times = !(cursor_u64(&header) & JITDUMP_ARCH_TIMESTAMP);

	while (cursor_left(&in)) {
		const uint32_t kind = cursor_u32(&in);
		const uint32_t size = cursor_u32(&in);

		if (size < JITDUMP_RECORD_HEADER_BYTES)
			return;

		struct cursor record = cursor_sub(&in, size - 8);
		const uint64_t time_ns = cursor_u64(&record);
		struct jit_code code = { .time_ns = has_times ? time_ns : 0 };

		// The pid, tid and mapping, and a move's old address.
		cursor_skip(&record, kind == JITDUMP_MOVE ? 24 : 16);
		code.start = cursor_u64(&record);
		code.size = cursor_u64(&record);

		const struct loaded_code key = { .index = cursor_u64(&record) };

		if (kind > JITDUMP_MOVE || cursor_failed(&record))
			continue;

		struct loaded_code *known =
			table_entry_before(&loaded, &key, name);

		if (kind == JITDUMP_LOAD &&
		    memchr(record.at, 0, cursor_left(&record)))
			known->name = (const char *)record.at;
		code.name = known->name;
		if (code.name && *code.name)
			vec_push(codes, code);
	}
}

void jit_read_records(struct buffer *contents, jit_code_vec *codes_out)
{
	// This makes room for the last name's NUL.
	buffer_text(contents);

	const struct span bytes = buffer_span(contents);
	const bool big_endian = span_starts(bytes, "JiTD");

	if (big_endian || span_starts(bytes, "DTiJ"))
		read_jitdump(cursor_over(bytes, 0, big_endian), codes_out);
	else
		read_map(bytes, codes_out);
}
