#include "readers/perf/header.h"

#include <inttypes.h>

#include "base/limits.h"
#include "readers/perf/features.h"

enum {
	MAGIC_BYTES = 8,
	PIPE_HEADER_BYTES = 16,
	FEATURELESS_HEADER_BYTES = 72,
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	SMALLEST_ATTR_BYTES = 64,
};

struct section {
	uint64_t off, size;
};

// The header of a file, as opposed to a pipe.
struct file_header {
	struct source *src;
	uint64_t file_size;
	uint64_t attr_stride;
	struct section attrs, data;
	bool has_feature[FEATURE_COUNT];
};

void header_clear(struct header *header)
{
	attrs_clear(&header->attrs);
	strings_clear(&header->strings);
	table_clear(&header->build_ids);
	table_clear(&header->first_threads);
}

static struct section read_section(struct cursor *in)
{
	const uint64_t off = cursor_u64(in);

	return (struct section){ off, cursor_u64(in) };
}

static bool is_inside(const struct file_header *file, struct section section)
{
	return section.off <= file->file_size &&
	       section.size <= file->file_size - section.off;
}

// The section's bytes, good until the next is loaded. The cursor has failed if
// they are not all there.
static struct cursor load(const struct header *header,
			  const struct file_header *file,
			  struct section section)
{
	struct span bytes = { 0 };

	if (is_inside(file, section) &&
	    section.size <= LIMIT_WHOLE_FILE_BYTES) {
		source_seek(file->src, section.off);
		bytes = source_peek(file->src, (size_t)section.size);
	}

	struct cursor all = cursor_over(bytes, section.off, header->big_endian);

	return cursor_sub(&all, section.size);
}

// The bitmap is an array of the recorder's `unsigned long`.
static void read_bitmap(struct cursor in, unsigned word_bits,
			struct file_header *file)
{
	for (unsigned first = 0; first < FEATURE_COUNT; first += word_bits) {
		const uint64_t word = cursor_word(&in, word_bits / 8);

		for (unsigned bit = 0; bit < word_bits; bit++)
			file->has_feature[first + bit] = word >> bit & 1;
	}
}

static struct error *read_layout(struct cursor *in, bool has_features,
				 struct file_header *file)
{
	file->attr_stride = cursor_u64(in);
	file->attrs = read_section(in);
	file->data = read_section(in);
	read_section(in);

	const struct cursor bitmap =
		cursor_sub(in, has_features ? FEATURE_COUNT / 8 : 0);

	if (cursor_failed(in))
		return cursor_error(in, "the perf.data header");
	read_bitmap(bitmap, 64, file);
	if (in->big_endian && !file->has_feature[FEATURE_HOSTNAME]) {
		read_bitmap(bitmap, 32, file);
		if (!file->has_feature[FEATURE_HOSTNAME])
			read_bitmap(bitmap, 64, file);
	}
	return NULL;
}

static struct error *check_layout(const struct file_header *file)
{
	if (file->attr_stride < SMALLEST_ATTR_BYTES + SECTION_BYTES)
		return error_new("at byte 16: the header gives each event "
				 "%" PRIu64 " bytes, but one takes at least %d",
				 file->attr_stride,
				 SMALLEST_ATTR_BYTES + SECTION_BYTES);
	if (!is_inside(file, file->attrs))
		return error_new("the list of events, %" PRIu64 " bytes at "
				 "byte %" PRIu64 ", runs past the end of the "
				 "file (%" PRIu64 " bytes)",
				 file->attrs.size, file->attrs.off,
				 file->file_size);
	if (file->data.off > file->file_size)
		return error_new("the samples should begin at byte %" PRIu64
				 ", past the end of the file (%" PRIu64
				 " bytes)",
				 file->data.off, file->file_size);
	return NULL;
}

static struct error *read_attrs(struct header *header,
				const struct file_header *file)
{
	uint64_t id_bytes = 0;

	for (uint64_t i = 0; i < file->attrs.size / file->attr_stride; i++) {
		const struct section place = { file->attrs.off +
						       i * file->attr_stride,
					       file->attr_stride };
		struct cursor entry = load(header, file, place);

		attrs_add(&header->attrs,
			  cursor_sub(&entry, place.size - SECTION_BYTES));

		const struct section ids = read_section(&entry);

		if (cursor_failed(&entry))
			return cursor_error(&entry, "the list of events");
		// The lists do not overlap, so together they fit in the file.
		id_bytes = add_saturating(id_bytes, ids.size);
		if (!is_inside(file, ids) || id_bytes > file->file_size)
			return error_at(&entry,
					"event %" PRIu64 " claims %" PRIu64
					" bytes of ids at byte %" PRIu64
					", more than the file holds",
					i + 1, ids.size, ids.off);
		attrs_add_ids(&header->attrs, load(header, file, ids));
	}
	return NULL;
}

// The index after the records has a section for each feature in the bitmap.
// Returns where the last of them ends.
static uint64_t read_features(struct header *header,
			      const struct file_header *file)
{
	struct section sections[FEATURE_COUNT] = { 0 };
	struct section index = { header->data_end_off, 0 };

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		index.size += file->has_feature[feature] ? SECTION_BYTES : 0;

	struct cursor in = load(header, file, index);
	bool is_cut = cursor_failed(&in);
	uint64_t end_off = add_saturating(index.off, index.size);

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (file->has_feature[feature])
			sections[feature] = read_section(&in);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		end_off = MAX(end_off, add_saturating(sections[feature].off,
						      sections[feature].size));
		if (!is_inside(file, sections[feature])) {
			is_cut = true;
		} else if (feature_is_wanted(feature)) {
			in = load(header, file, sections[feature]);
			if (!feature_read(header, feature, &in))
				fact_add(&header->facts, FACT_BAD_RECORDS, 1);
		}
	}
	if (is_cut)
		fact_set(&header->facts, FACT_TRUNCATED_AT, file->file_size);
	return end_off;
}

// Some versions of perf leave a few bytes after the last section.
static struct error *check_end(const struct file_header *file, uint64_t end_off)
{
	enum {
		MOST_PADDING = 4096
	};

	if (end_off >= file->file_size)
		return NULL;
	source_seek(file->src, end_off);

	const struct span rest =
		span_first(source_peek(file->src, MOST_PADDING), MOST_PADDING);
	const size_t next =
		MIN(span_find(rest, "PERFILE2"), span_find(rest, "2ELIFREP"));

	return next == SPAN_NOT_FOUND ? NULL
				      : stream_joined_error(end_off + next);
}

static struct error *read_file_header(struct header *header,
				      struct file_header *file)
{
	TRY(source_make_seekable(file->src, &file->file_size));
	TRY(check_layout(file));
	TRY(read_attrs(header, file));
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (file->has_feature[feature])
			feature_note(header, feature);
	header->data_off = file->data.off;
	// The size and the features are written when the recording ends.
	if (file->data.size) {
		header->data_end_off =
			add_saturating(file->data.off, file->data.size);
		TRY(check_end(file, read_features(header, file)));
	} else {
		fact_set(&header->facts, FACT_UNFINISHED, 1);
	}
	source_seek(file->src, header->data_off);
	return NULL;
}

struct error *header_read(struct header *header, struct source *src)
{
	const struct span head = source_peek(src, FILE_HEADER_BYTES);
	struct file_header file = { .src = src };

	header->big_endian = span_starts(head, "2ELIFREP");
	header->data_end_off = STREAM_NO_END;

	struct cursor in = cursor_over(head, 0, header->big_endian);

	cursor_skip(&in, MAGIC_BYTES);

	const uint64_t size = cursor_u64(&in);

	if (cursor_failed(&in))
		return cursor_error(&in, "the perf.data header");
	if (size == PIPE_HEADER_BYTES) {
		header->is_pipe = true;
		header->data_off = size;
		source_skip(src, size);
		return NULL;
	}
	if (size != FEATURELESS_HEADER_BYTES && size < FILE_HEADER_BYTES)
		return error_new("at byte 8: the header's size is %" PRIu64
				 ", but perf writes %d to a file and %d to a "
				 "pipe",
				 size, FILE_HEADER_BYTES, PIPE_HEADER_BYTES);
	TRY(read_layout(&in, size >= FILE_HEADER_BYTES, &file));
	return read_file_header(header, &file);
}

static void read_attr_record(struct header *header, struct cursor *in)
{
	struct cursor ahead = *in;

	cursor_skip(&ahead, sizeof(uint32_t));

	const uint32_t size = cursor_u32(&ahead);
	const struct cursor attr =
		cursor_sub(in, MAX(size, (uint32_t)SMALLEST_ATTR_BYTES));

	if (cursor_failed(in))
		return;
	attrs_add(&header->attrs, attr);
	attrs_add_ids(&header->attrs, *in);
}

static void read_event_type(struct header *header, struct cursor *in)
{
	const uint64_t config = cursor_u64(in);

	attrs_name_config(&header->attrs, TYPE_TRACEPOINT, config,
			  cursor_text(in, cursor_left(in)));
}

static void read_event_update(struct header *header, struct cursor *in)
{
	enum {
		UPDATE_NAME = 2
	};
	const uint64_t kind = cursor_u64(in);
	const uint32_t attr = attrs_find(&header->attrs, cursor_u64(in));

	if (kind == UPDATE_NAME)
		attrs_name(&header->attrs, attr,
			   cursor_text(in, cursor_left(in)));
}

// A recording of whole CPUs has the one thread -1.
static void read_thread_map(struct header *header, struct cursor *in)
{
	enum {
		NAME_BYTES = 16
	};

	for (uint64_t left = cursor_u64(in); left && cursor_left(in); left--) {
		const int32_t tid = (int32_t)cursor_u64(in);

		if (tid == -1)
			fact_set(&header->facts, FACT_SYSTEM_WIDE, 1);
		else
			table_intern(&header->first_threads, &tid);
		cursor_skip(in, MIN(cursor_left(in), (size_t)NAME_BYTES));
	}
}

static void read_feature(struct header *header, struct cursor *in)
{
	feature_read(header, cursor_u64(in), in);
}

static void (*const record_readers[])(struct header *, struct cursor *) = {
	[RECORD_ATTR] = read_attr_record,
	[RECORD_EVENT_TYPE] = read_event_type,
	[RECORD_THREAD_MAP] = read_thread_map,
	[RECORD_EVENT_UPDATE] = read_event_update,
	[RECORD_FEATURE] = read_feature,
};

bool header_wants(uint32_t type)
{
	return type == RECORD_BUILD_ID ||
	       (type < ARRAY_LEN(record_readers) && record_readers[type]);
}

bool header_read_record(struct header *header, struct record *record)
{
	if (record->type == RECORD_BUILD_ID)
		return feature_read_build_id(header, record);
	record_readers[record->type](header, &record->body);
	return !cursor_failed(&record->body);
}

struct span header_build_id(struct header *header, struct span path)
{
	const struct path_build_id key = { .path = strings_intern(
						   &header->strings, path) };
	const uint32_t found =
		table_find_before(&header->build_ids, &key, build_id);

	return strings_get(
		&header->strings,
		found == TABLE_NONE ? 0 : header->build_ids.at[found].build_id);
}

bool path_is_kernel_module(struct span path)
{
	if (span_starts(path, "["))
		return !span_starts(path, "[kernel.kallsyms]");
	return span_ends(path, ".ko") ||
	       span_find(path, ".ko.") != SPAN_NOT_FOUND;
}
