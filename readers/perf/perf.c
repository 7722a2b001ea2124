#include "readers/perf/perf.h"

#include "core/file.h"
#include "core/limits.h"
#include "readers/perf/decode.h"
#include "readers/perf/replay.h"

// How much the queue holds back. Rounds say what is safe to let go, but some
// files break their promise, so the latest records always stay. Without rounds
// nothing is safe, and the oldest go when memory would grow with the file.
#define QUEUE_LEAST_BYTES (4 * MIB)
#define QUEUE_MOST_BYTES_WITHOUT_ROUNDS (32 * MIB)
#define QUEUE_MOST_BYTES (256 * MIB)

// The files of a directory take turns of this many records.
enum {
	TURN_RECORDS = 64
};

struct part {
	struct stream stream;
	// Null for the first, which the caller opened.
	struct source *owned;
	// The time that it has been read to.
	uint64_t time_ns;
};

struct recording {
	struct header header;
	VEC(struct part) parts;
	struct queue queue;
	struct decoder decoder;
	struct replay *replay;
	// The latest time at the end of the last round.
	uint64_t round_end_ns;
	size_t queue_most_bytes;
};

static void part_clear(struct part *part)
{
	stream_clear(&part->stream);
	source_free(TAKE(part->owned));
}

static void recording_clear(struct recording *rec)
{
	vec_each (part, &rec->parts)
		part_clear(part);
	vec_clear(&rec->parts);
	replay_free(rec->replay);
	decoder_clear(&rec->decoder);
	queue_clear(&rec->queue);
	header_clear(&rec->header);
}

static void release(struct recording *rec, uint64_t until_ns, size_t keep_bytes)
{
	const struct item *items[REPLAY_BATCH];
	size_t count = 0;

	do {
		count = 0;
		while (count < REPLAY_BATCH && rec->queue.bytes > keep_bytes &&
		       (items[count] = queue_pop(&rec->queue, until_ns)))
			count++;
		replay_items(rec->replay, items, count);
	} while (count == REPLAY_BATCH);
}

// A round has visited every CPU, so nothing can still come that is older than
// what was seen in the round before.
static void end_round(struct recording *rec)
{
	if (rec->header.is_directory)
		return;
	release(rec, rec->round_end_ns, QUEUE_LEAST_BYTES);
	rec->round_end_ns = rec->decoder.latest_ns;
	rec->queue_most_bytes = QUEUE_MOST_BYTES;
}

static void take_record(struct recording *rec, struct record *record)
{
	bool is_sound = true;

	if (record->type == RECORD_SAMPLE)
		is_sound = decode_sample(&rec->decoder, record);
	else if (record->type == RECORD_FINISHED_ROUND)
		end_round(rec);
	else if (replay_wants(record->type))
		is_sound = decode_notice(&rec->decoder, record);
	else
		is_sound = header_read_record(&rec->header, record);
	if (!is_sound)
		fact_add(&rec->header.facts, FACT_BAD_RECORDS, 1);
	if (rec->queue.bytes > rec->queue_most_bytes)
		release(rec, UINT64_MAX, rec->queue_most_bytes - MIB);
}

// False once the part has ended.
static bool take_turn(struct recording *rec, struct part *part)
{
	struct record record;

	rec->decoder.last_ns = part->time_ns;
	for (unsigned i = 0; i < TURN_RECORDS; i++) {
		if (!stream_next(&part->stream, &record))
			return false;
		take_record(rec, &record);
	}
	part->time_ns = rec->decoder.last_ns;
	return true;
}

static struct error *end_part(struct recording *rec, struct part *part)
{
	if (part->stream.past_limit)
		return limit_error(LIMIT_DECOMPRESSED);
	if (part->owned)
		TRY(error_prefix(source_finish(part->owned), "%s",
				 path_base(source_name(part->owned))));
	if (part->stream.is_cut)
		fact_set(&rec->header.facts, FACT_TRUNCATED_AT,
			 part->stream.cut_off);
	part_clear(part);
	*part = rec->parts.at[--rec->parts.len];
	return NULL;
}

// The part that is furthest behind goes next.
static struct error *read_parts(struct recording *rec)
{
	while (rec->parts.len) {
		struct part *next = rec->parts.at;

		vec_each (part, &rec->parts)
			if (part->time_ns < next->time_ns)
				next = part;
		if (!take_turn(rec, next))
			TRY(end_part(rec, next));
	}
	release(rec, UINT64_MAX, 0);
	return NULL;
}

static void add_part(struct recording *rec, struct source *src,
		     uint64_t end_off, struct source *owned)
{
	struct part part = { .owned = owned };

	stream_init(&part.stream, src, end_off, rec->header.big_endian);
	vec_push(&rec->parts, part);
}

// Beside the first file of a directory lie data.0, data.1 and so on.
static struct error *add_siblings(struct recording *rec,
				  const struct reading *reading,
				  const struct source *first)
{
	AUTO_FREE char *folder = path_folder(source_name(first));
	AUTO_FREE char *kcore = xasprintf("%s/kcore_dir", folder);

	for (size_t i = 0;; i++) {
		AUTO_FREE char *path = xasprintf("%s/data.%zu", folder, i);
		struct source *src = NULL;

		if (!file_is_regular(path))
			break;
		TRY(source_open(path, reading->progress, &src));
		add_part(rec, src, STREAM_NO_END, src);
	}
	if (rec->parts.len == 1 && !file_is_folder(kcore))
		return error_new("this is only the first file of a folder that "
				 "`perf record --threads` made, and its "
				 "samples are in the others; name the folder");
	return NULL;
}

static struct origin find_origin(struct profile *prof, const struct source *src,
				 bool is_directory)
{
	const struct stat *status = source_status(src);
	AUTO_FREE char *name = is_directory ? path_folder(source_name(src))
					    : xstrdup(source_name(src));
	AUTO_FREE char *folder = path_folder(name);

	return (struct origin){ profile_add_run(prof, name, FORMAT_PERF),
				status ? file_mtime_ns(status) : 0,
				profile_string(prof, folder) };
}

static str_id describe(struct profile *prof, const struct header *header)
{
	const struct span version =
		strings_get(&header->strings, header->version);
	const struct span arch = strings_get(&header->strings, header->arch);
	AUTO_FREE char *text =
		xasprintf("%s from %s%s%.*s%s%.*s%s",
			  header->is_pipe	 ? "pipe"
			  : header->is_directory ? "directory"
						 : "file",
			  header->is_simpleperf ? "simpleperf" : "perf",
			  version.len ? " " : "", SPAN_ARG(version),
			  arch.len ? " on " : "", SPAN_ARG(arch),
			  header->big_endian ? ", big-endian" : "");

	return profile_string(prof, text);
}

static struct error *read_perf(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(recording_clear)
	struct recording rec = { .queue_most_bytes =
					 QUEUE_MOST_BYTES_WITHOUT_ROUNDS };

	TRY(header_read(&rec.header, src));
	if (rec.header.is_stat)
		return error_new("`perf stat record` made this file, so it "
				 "holds counts and no samples; use `perf "
				 "record`");
	add_part(&rec, src, rec.header.data_end_off, NULL);
	if (rec.header.is_directory)
		TRY(add_siblings(&rec, reading, src));

	const struct origin origin =
		find_origin(prof, src, rec.header.is_directory);

	rec.decoder = (struct decoder){ .attrs = &rec.header.attrs,
					.queue = &rec.queue,
					.wants_stacks = prof->detail.stacks };
	rec.replay = replay_new(reading, &rec.header, origin);
	TRY(read_parts(&rec));
	if (!rec.header.attrs.list.len)
		return error_new("the recording names no event: perf failed, "
				 "or was stopped before it began");
	prof->runs.at[origin.run].about = describe(prof, &rec.header);
	*profile_facts(prof, origin.run) = rec.header.facts;
	replay_finish(rec.replay);
	return NULL;
}

static bool recognises(struct span head)
{
	return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP") ||
	       span_starts(head, "PERFFILE");
}

const struct reader perf_reader = { .recognises = recognises,
				    .read = read_perf };

char *perf_file_in_folder(const char *folder)
{
	AUTO_FREE char *path = xasprintf(
		"%s%sdata", folder, span_ends(span_of(folder), "/") ? "" : "/");
	AUTO(source_free) struct source *src = NULL;

	if (!file_is_regular(path))
		return NULL;

	AUTO(error_free) struct error *err = source_open(path, NULL, &src);

	return !err && recognises(source_peek(src, READER_HEAD_BYTES))
		       ? TAKE(path)
		       : NULL;
}
