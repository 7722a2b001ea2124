#include "readers/perf/features.h"

#include "base/buffer.h"

static struct span read_string(struct cursor *in)
{
	return cursor_text(in, cursor_u32(in));
}

// Before perf 5.10 the length was not kept, and ids shorter than SHA-1 (MD5,
// and lld's 8 bytes) were padded with zeros.
static size_t unpadded_length(struct span id)
{
	static const size_t usual_lengths[] = { 0, 8, 16 };
	size_t used = id.len;

	while (used && !id.at[used - 1])
		used--;
	for (size_t i = 0; i < ARRAY_LEN(usual_lengths); i++)
		if (used <= usual_lengths[i])
			return usual_lengths[i];
	return id.len;
}

bool feature_read_build_id(struct header *header, struct record *entry)
{
	enum {
		ID_BYTES = 20,
		SPARE_BYTES = 3
	};
	struct cursor *in = &entry->body;
	const unsigned mode = entry->misc & MODE_MASK;
	SCOPED(buffer_clear) struct buffer hex = { 0 };

	cursor_skip(in, sizeof(int32_t));

	struct span id = cursor_bytes(in, ID_BYTES);
	const size_t stated_len = cursor_u8(in);

	cursor_skip(in, SPARE_BYTES);

	const struct span path = cursor_text(in, cursor_left(in));

	if (cursor_failed(in))
		return false;
	// A guest's paths are not the host's.
	if (mode > MODE_USER)
		return true;
	id = span_first(id, entry->misc & MISC_BUILD_ID_SIZE
				    ? stated_len
				    : unpadded_length(id));
	buffer_put_hex_bytes(&hex, id.at, id.len);

	const struct path_build_id known = {
		strings_intern(&header->strings, path),
		strings_intern(&header->strings, buffer_span(&hex))
	};

	// The kernel goes by the path of its vmlinux where perf found one.
	if (mode == MODE_KERNEL && !path_is_kernel_module(path))
		header->kernel_build_id = known.build_id;
	table_intern_before(&header->build_ids, &known, build_id);
	return true;
}

static void read_build_ids(struct header *header, struct cursor *in)
{
	while (cursor_left(in)) {
		struct record entry = { .type = cursor_u32(in) };

		entry.misc = cursor_u16(in);
		entry.body = cursor_sub(in, (uint64_t)cursor_u16(in) -
						    RECORD_HEADER_BYTES);
		if (!feature_read_build_id(header, &entry))
			fact_add(&header->facts, FACT_BAD_RECORDS, 1);
	}
}

static void read_version(struct header *header, struct cursor *in)
{
	header->version = strings_intern(&header->strings, read_string(in));
}

static void read_host(struct header *header, struct cursor *in)
{
	header->host = strings_intern(&header->strings, read_string(in));
}

static void read_os_release(struct header *header, struct cursor *in)
{
	header->os_release = strings_intern(&header->strings, read_string(in));
}

static void read_arch(struct header *header, struct cursor *in)
{
	header->arch = strings_intern(&header->strings, read_string(in));
}

// Those that are available, then those that are online.
static void read_cpus(struct header *header, struct cursor *in)
{
	cursor_skip(in, sizeof(uint32_t));

	const uint32_t online = cursor_u32(in);

	if (online)
		fact_set(&header->facts, FACT_CPUS, online);
}

static void read_sample_time(struct header *header, struct cursor *in)
{
	header->first_sample_ns = cursor_u64(in);
	header->last_sample_ns = cursor_u64(in);
}

static void read_event_names(struct header *header, struct cursor *in)
{
	const uint32_t count = cursor_u32(in);
	const uint32_t attr_bytes = cursor_u32(in);

	for (uint32_t i = 0; i < count && !cursor_failed(in); i++) {
		cursor_skip(in, attr_bytes);

		const uint64_t id_count = cursor_u32(in);
		const struct span name = read_string(in);
		struct cursor ids = cursor_sub(in, id_count * sizeof(uint64_t));

		if (!cursor_failed(in))
			attrs_name(&header->attrs,
				   id_count ? attrs_find(&header->attrs,
							 cursor_u64(&ids))
					    : i,
				   name);
	}
}

// Lines of "name,type,config".
static void read_simpleperf_names(struct header *header, struct span lines)
{
	while (lines.len) {
		struct span line = span_cut(&lines, '\n');
		const struct span name = span_cut(&line, ',');
		uint64_t type = 0;
		uint64_t config = 0;

		if (span_to_u64(span_cut(&line, ','), &type) &&
		    span_to_u64(line, &config) && type > TYPE_SOFTWARE)
			attrs_name_config(&header->attrs, type, config, name);
	}
}

// Keys and values, each ended by a NUL.
static void read_simpleperf_meta(struct header *header, struct cursor *in)
{
	struct span rest = cursor_bytes(in, cursor_left(in));

	while (rest.len) {
		const struct span key = span_cut(&rest, '\0');
		const struct span value = span_cut(&rest, '\0');

		if (span_is(key, "event_type_info"))
			read_simpleperf_names(header, value);
	}
}

static void (*const feature_readers[FEATURE_COUNT])(struct header *,
						    struct cursor *) = {
	[FEATURE_BUILD_ID] = read_build_ids,
	[FEATURE_HOSTNAME] = read_host,
	[FEATURE_OS_RELEASE] = read_os_release,
	[FEATURE_VERSION] = read_version,
	[FEATURE_ARCH] = read_arch,
	[FEATURE_CPUS] = read_cpus,
	[FEATURE_EVENT_DESC] = read_event_names,
	[FEATURE_SAMPLE_TIME] = read_sample_time,
	[FEATURE_SIMPLEPERF_META] = read_simpleperf_meta,
};

void feature_note(struct header *header, uint64_t feature)
{
	header->is_stat |= feature == FEATURE_STAT;
	header->is_directory |= feature == FEATURE_DIR_FORMAT;
	header->is_simpleperf |= feature >= FEATURE_SIMPLEPERF_FIRST;
}

bool feature_is_wanted(uint64_t feature)
{
	return feature < FEATURE_COUNT && feature_readers[feature];
}

bool feature_read(struct header *header, uint64_t feature, struct cursor *in)
{
	if (feature_is_wanted(feature) && cursor_left(in))
		feature_readers[feature](header, in);
	return !cursor_failed(in);
}
