#include "tests/support/perf_data.h"

#include <zstd.h>

void perf_data_clear(struct perf_data *data)
{
	vec_clear(&data->events);
	bytes_clear(&data->records);
	bytes_clear(&data->build_ids);
	bytes_clear(&data->file);
}

void perf_event(struct perf_data *data, struct perf_event event)
{
	vec_push(&data->events, event);
	if (data->events.len > 1)
		return;
	data->pid = data->tid = 100;
	data->id = 1;
	data->attr_size = data->attr_size ? data->attr_size : 128;
	data->records.big_endian = data->build_ids.big_endian =
		data->file.big_endian = data->big_endian;
}

static size_t padded(const char *text)
{
	return (strlen(text) + 8) / 8 * 8;
}

static void put_header(struct bytes *out, uint32_t type, uint16_t misc,
		       size_t size)
{
	bytes_uint(out, 4, type);
	bytes_uint(out, 2, misc);
	bytes_uint(out, 2, size);
}

static void put_all(struct bytes *out, const struct bytes *more)
{
	buffer_append(&out->buf, more->buf.at, more->buf.len);
}

void perf_build_id(struct perf_data *data, const char *path, uint8_t byte)
{
	struct bytes *out = &data->build_ids;

	put_header(out, 67, path[0] == '[' ? PERF_KERNEL : PERF_USER,
		   36 + padded(path));
	bytes_uint(out, 4, UINT32_MAX);
	buffer_repeat(&out->buf, (char)byte, 20);
	bytes_uint(out, 4, 0);
	bytes_text(out, padded(path), path);
}

void perf_begin(struct perf_data *data, uint32_t type, uint16_t misc)
{
	data->record_start = data->records.buf.len;
	put_header(&data->records, type, misc, 0);
}

void perf_end(struct perf_data *data)
{
	bytes_patch(&data->records, data->record_start + 6, 2,
		    data->records.buf.len - data->record_start);
}

static void put_pair(struct perf_data *data, int32_t first, int32_t second)
{
	bytes_uint(&data->records, 4, (uint32_t)first);
	bytes_uint(&data->records, 4, (uint32_t)second);
}

static void put_words(struct bytes *out, struct u64_list words)
{
	for (size_t i = 0; i < words.len; i++)
		bytes_uint(out, 8, words.at[i]);
}

static void perf_end_at(struct perf_data *data, uint64_t time_ns)
{
	put_pair(data, data->pid, data->tid);
	put_words(&data->records, WORDS(time_ns, data->id));
	perf_end(data);
}

void perf_notice(struct perf_data *data, uint32_t type, uint16_t misc,
		 uint64_t time_ns, struct u64_list body)
{
	perf_begin(data, type, misc);
	put_words(&data->records, body);
	perf_end_at(data, time_ns);
}

void perf_sample(struct perf_data *data, uint16_t mode, uint64_t time_ns,
		 uint64_t ip, uint64_t period, struct u64_list more)
{
	perf_begin(data, 9, mode);
	put_words(&data->records, WORDS(data->id, ip));
	put_pair(data, data->pid, data->tid);
	put_words(&data->records, WORDS(time_ns, period));
	put_words(&data->records, more);
	perf_end(data);
}

void perf_mmap(struct perf_data *data, uint16_t mode, uint64_t time_ns,
	       uint64_t start, uint64_t file_off, const char *path)
{
	perf_begin(data, 10, mode);
	put_pair(data, mode == PERF_KERNEL ? -1 : data->pid, data->tid);
	put_words(&data->records, WORDS(start, 4096, file_off, 0, 7, 0, 0));
	bytes_text(&data->records, padded(path), path);
	perf_end_at(data, time_ns);
}

void perf_comm(struct perf_data *data, uint64_t time_ns, const char *name,
	       bool is_exec)
{
	perf_begin(data, 3, is_exec ? 0x2000 : 0);
	put_pair(data, data->pid, data->tid);
	bytes_text(&data->records, padded(name), name);
	perf_end_at(data, time_ns);
}

static void put_task(struct perf_data *data, uint32_t type, uint64_t time_ns,
		     int32_t pid, int32_t tid)
{
	perf_begin(data, type, 0);
	put_pair(data, pid, data->pid);
	put_pair(data, tid, data->tid);
	bytes_uint(&data->records, 8, time_ns);
	perf_end_at(data, time_ns);
}

void perf_fork(struct perf_data *data, uint64_t time_ns, int32_t pid,
	       int32_t tid)
{
	put_task(data, 7, time_ns, pid, tid);
	data->pid = pid;
	data->tid = tid;
}

void perf_exit(struct perf_data *data, uint64_t time_ns)
{
	put_task(data, 4, time_ns, data->pid, data->tid);
}

void perf_round(struct perf_data *data)
{
	put_header(&data->records, 68, 0, 8);
}

void perf_compress(struct perf_data *data, uint32_t type, size_t piece)
{
	struct buffer *plain = &data->records.buf;
	const size_t room = ZSTD_compressBound(plain->len);
	AUTO_FREE char *packed = xcalloc(room, 1);
	struct span rest = { packed, ZSTD_compress(packed, room, plain->at,
						   plain->len, 1) };

	for (plain->len = 0; rest.len; rest = span_after(rest, piece)) {
		const struct span part = span_first(rest, piece);

		perf_begin(data, type, 0);
		if (type == 83)
			bytes_uint(&data->records, 8, part.len);
		buffer_append(plain, part.at, part.len);
		if (type == 83)
			buffer_repeat(plain, '\xff', 8 - part.len % 8);
		perf_end(data);
	}
}

static void put_flags(struct bytes *out, uint64_t flags)
{
	uint8_t field[8] = { 0 };

	for (unsigned bit = 0; bit < 64; bit++)
		if (flags >> bit & 1)
			field[bit / 8] |=
				(uint8_t)(out->big_endian ? 0x80 >> bit % 8
							  : 1 << bit % 8);
	buffer_append(&out->buf, field, sizeof(field));
}

static void put_attr(struct perf_data *data, const struct perf_event *event)
{
	struct bytes *out = &data->file;
	const size_t end = out->buf.len + data->attr_size;

	bytes_uint(out, 4, event->type);
	bytes_uint(out, 4, data->attr_size);
	put_words(out, WORDS(event->config, event->period,
			     event->fields | PERF_BASIC, event->read_format));
	put_flags(out, event->flags | 1 << 18);
	put_words(out,
		  WORDS(0, 0, 0, event->branch_type, event->registers, 0, 0));
	bytes_uint(out, 4, 0);
	bytes_uint(out, 2, event->max_stack);
	buffer_repeat(&out->buf, 0, data->attr_size);
	out->buf.len = end;
}

static void put_string(struct bytes *out, const char *text)
{
	bytes_uint(out, 4, padded(text));
	bytes_text(out, padded(text), text);
}

static void put_names(struct perf_data *data)
{
	struct bytes *out = &data->file;
	uint64_t id = 0;

	bytes_uint(out, 4, data->events.len);
	bytes_uint(out, 4, data->attr_size);
	vec_each (event, &data->events) {
		put_attr(data, event);
		bytes_uint(out, 4, 1);
		put_string(out, event->name ? event->name : "");
		bytes_uint(out, 8, ++id);
	}
}

static void put_magic(struct bytes *out, uint64_t header_size)
{
	out->buf.len = 0;
	put_words(out, WORDS(0x32454c4946524550, header_size));
}

// Fills in the section at `place` with what was written from `start` on.
static void patch_section(struct bytes *out, size_t place, size_t start)
{
	bytes_patch(out, place, 8, start);
	bytes_patch(out, place + 8, 8, out->buf.len - start);
}

static void put_features(struct perf_data *data)
{
	struct bytes *out = &data->file;
	const size_t index = out->buf.len;

	put_words(out, WORDS(0, 0, 0, 0, 0, 0));

	size_t start = out->buf.len;

	put_all(out, &data->build_ids);
	patch_section(out, index, start);
	start = out->buf.len;
	put_string(out, "host");
	patch_section(out, index + 16, start);
	start = out->buf.len;
	put_names(data);
	patch_section(out, index + 32, start);
}

struct span perf_as_file(struct perf_data *data)
{
	struct bytes *out = &data->file;

	put_magic(out, 104);
	put_words(out, WORDS(data->attr_size + 16, 0, 0, 0, 0, 0, 0,
			     1 << 2 | 1 << 3 | 1 << 12, 0, 0, 0));
	for (size_t i = 0; i < data->events.len; i++)
		bytes_uint(out, 8, i + 1);

	size_t start = out->buf.len;

	for (size_t i = 0; i < data->events.len; i++) {
		put_attr(data, &data->events.at[i]);
		put_words(out, WORDS(104 + 8 * i, 8));
	}
	patch_section(out, 24, start);
	start = out->buf.len;
	put_all(out, &data->records);
	patch_section(out, 40, start);
	put_features(data);
	return buffer_span(&out->buf);
}

struct span perf_as_pipe(struct perf_data *data)
{
	struct bytes *out = &data->file;

	put_magic(out, 16);
	for (size_t i = 0; i < data->events.len; i++) {
		put_header(out, 64, 0, 16 + data->attr_size);
		put_attr(data, &data->events.at[i]);
		bytes_uint(out, 8, i + 1);
	}

	const size_t start = out->buf.len;

	put_header(out, 80, 0, 0);
	bytes_uint(out, 8, 12);
	put_names(data);
	bytes_patch(out, start + 6, 2, out->buf.len - start);
	put_all(out, &data->records);
	put_all(out, &data->build_ids);
	return buffer_span(&out->buf);
}
