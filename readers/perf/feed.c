#include "readers/perf/feed.h"

#include <errno.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/together.h"
#include "readers/perf/decode.h"
#include "readers/perf/relay.h"

// How much the queue holds back. Rounds say what is safe to let go, but some
// files break their promise, so the latest records always stay. Without rounds
// nothing is safe, and the oldest go when memory would grow with the file.
#define QUEUE_LEAST_BYTES (4 * MIB)
#define QUEUE_MOST_BYTES_WITHOUT_ROUNDS (32 * MIB)
#define QUEUE_MOST_BYTES (256 * MIB)

enum {
	// The files of a directory take turns of this many records.
	TURN_RECORDS = 64,
	BATCH_BYTES = 256 * 1024,
};

// What the reading thread changes at each record has lines of the CPU's cache
// to itself. Sharing one with the replay's data would halve the speed of both.
struct data_file {
	_Alignas(CACHE_LINE_BYTES) struct record_stream stream;
	// Null for the first, which the caller opened.
	struct source *owned;
	// The time that it has been read to.
	uint64_t time_ns;
};

struct feed {
	// The replay reads it, so but for its facts it may change only while
	// the relay is drained.
	_Alignas(CACHE_LINE_BYTES) struct header *header;
	VEC(struct data_file *) parts;
	struct queue queue;
	struct decoder decoder;
	// The latest time at the end of the last round, and of the one before.
	uint64_t round_end_ns, safe_ns;
	size_t queue_most_bytes;
	// The size of the items in the batch that is being filled.
	size_t batch_bytes;
	struct relay relay;
};

static struct feed *feed_new(struct header *header, bool wants_stacks)
{
	struct feed *feed = xcalloc_dense(1, sizeof(*feed));

	feed->header = header;
	feed->decoder = (struct decoder){ .attrs = &header->attrs,
					  .queue = &feed->queue,
					  .wants_stacks = wants_stacks };
	feed->queue_most_bytes = QUEUE_MOST_BYTES_WITHOUT_ROUNDS;
	relay_init(&feed->relay);
	return feed;
}

static void part_free(struct data_file *part)
{
	stream_clear(&part->stream);
	source_free(part->owned);
	free(part);
}

static void feed_free(struct feed *feed)
{
	vec_each (part, &feed->parts)
		part_free(*part);
	vec_clear(&feed->parts);
	counters_clear(&feed->decoder.counters);
	for (size_t i = 0; i < RELAY_BATCHES; i++)
		queue_recycle(&feed->queue, feed->relay.batches[i].spent);
	queue_clear(&feed->queue);
	relay_clear(&feed->relay);
	free(feed);
}
DEFINE_AUTO(struct feed, feed_free)

// Returns the next one, empty.
static struct batch *send_batch(struct feed *feed)
{
	relay_batch_to_fill(&feed->relay)->spent = TAKE(feed->queue.spent);
	relay_send(&feed->relay);

	struct batch *batch = relay_batch_to_fill(&feed->relay);

	queue_recycle(&feed->queue, TAKE(batch->spent));
	batch->count = feed->batch_bytes = 0;
	return batch;
}

// Scales the samples of multiplexed counters, and drops those of no weight.
// Returns how many items are left.
static size_t scale_samples(struct feed *feed, struct item **items,
			    size_t count)
{
	size_t kept = 0;

	if (!feed->decoder.counters.last.len)
		return count;
	for (size_t i = 0; i < count; i++) {
		struct sample *sample = (struct sample *)items[i];
		const bool has_times =
			items[i]->type == RECORD_SAMPLE && sample->has_times;

		if (has_times)
			counters_scale(&feed->decoder.counters, sample);
		if (!has_times || sample->period)
			items[kept++] = items[i];
	}
	return kept;
}

static void release(struct feed *feed, uint64_t until_ns, size_t keep_bytes)
{
	struct batch *batch = relay_batch_to_fill(&feed->relay);

	while (feed->queue.bytes > keep_bytes) {
		const size_t held = feed->queue.bytes;
		const size_t count = queue_pop(
			&feed->queue, until_ns,
			MAX(keep_bytes, held - MIN(held, (size_t)BATCH_BYTES)),
			batch->items + batch->count,
			BATCH_ITEMS - batch->count);

		if (!count)
			break;
		batch->count +=
			scale_samples(feed, batch->items + batch->count, count);
		feed->batch_bytes += held - feed->queue.bytes;
		if (batch->count == BATCH_ITEMS ||
		    feed->batch_bytes > BATCH_BYTES)
			batch = send_batch(feed);
	}
}

// A round has visited every CPU, so nothing can still come that is older than
// what was seen in the round before.
static void end_round(struct feed *feed)
{
	if (feed->header->is_directory)
		return;
	feed->safe_ns = feed->round_end_ns;
	feed->round_end_ns = feed->decoder.latest_ns;
	feed->queue_most_bytes = QUEUE_MOST_BYTES;
}

static bool needs_roles(uint32_t type)
{
	return type == RECORD_SAMPLE || type == RECORD_SWITCH ||
	       type == RECORD_SWITCH_CPU_WIDE;
}

// False if it is damaged.
static bool take_record(struct feed *feed, struct record *record)
{
	struct attrs *attrs = &feed->header->attrs;

	if (attrs->with_roles < attrs->list.len && needs_roles(record->type)) {
		relay_drain(&feed->relay);
		attrs_assign_roles(attrs);
	}
	if (record->type == RECORD_SAMPLE)
		return decode_sample(&feed->decoder, record);
	if (replay_wants(record->type))
		return decode_sideband(&feed->decoder, record);
	if (header_wants(record->type)) {
		relay_drain(&feed->relay);
		return header_read_record(feed->header, record);
	}
	if (record->type == RECORD_FINISHED_ROUND)
		end_round(feed);
	if (record->type == RECORD_AUXTRACE)
		fact_set(&feed->header->facts, FACT_HAS_TRACE, 1);
	return record->type < RECORD_UNUSED_FIRST ||
	       record_is_simpleperf(record->type);
}

// False once the part has ended.
static bool take_turn(struct feed *feed, struct data_file *part)
{
	const size_t level = MAX(feed->queue.bytes, QUEUE_LEAST_BYTES);
	struct record record;

	feed->decoder.last_ns = part->time_ns;
	for (unsigned i = 0; i < TURN_RECORDS; i++) {
		if (!stream_next(&part->stream, &record))
			return false;
		if (!take_record(feed, &record))
			fact_add(&feed->header->facts, FACT_BAD_RECORDS, 1);
		if (feed->queue.bytes > feed->queue_most_bytes)
			release(feed, UINT64_MAX, feed->queue_most_bytes - MIB);
	}
	part->time_ns = feed->decoder.last_ns;
	// Only as much goes as came, which keeps both threads busy.
	release(feed, feed->safe_ns, level);
	return true;
}

static struct error *end_part(struct feed *feed, struct data_file **listed)
{
	struct data_file *part = *listed;

	TRY(TAKE(part->stream.refusal));
	if (part->owned)
		TRY(error_prefix(source_finish(part->owned), "%s",
				 path_base(source_name(part->owned))));
	if (part->stream.is_cut)
		fact_set(&feed->header->facts, FACT_TRUNCATED_AT,
			 part->stream.cut_off);
	part_free(part);
	*listed = feed->parts.at[--feed->parts.len];
	return NULL;
}

// The part that is furthest behind goes next.
static struct error *read_parts(struct feed *feed)
{
	while (feed->parts.len) {
		struct data_file **next = feed->parts.at;

		vec_each (part, &feed->parts)
			if ((*part)->time_ns < (*next)->time_ns)
				next = part;
		if (!take_turn(feed, *next))
			TRY(end_part(feed, next));
	}
	release(feed, UINT64_MAX, 0);
	send_batch(feed);
	return NULL;
}

static void *run_reader(void *context)
{
	struct feed *feed = context;

	heap_prepare_thread();

	struct error *err = read_parts(feed);

	relay_close(&feed->relay);
	return err;
}

static void add_part(struct feed *feed, struct source *src, uint64_t end_off,
		     struct source *owned)
{
	struct data_file *part = xcalloc_dense(1, sizeof(*part));

	part->owned = owned;
	stream_init(&part->stream, src, end_off, feed->header->big_endian);
	vec_push(&feed->parts, part);
}

// Beside the first file of a directory lie data.0, data.1 and so on.
static struct error *add_siblings(struct feed *feed,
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
		source_forgo_digest(src);
		add_part(feed, src, STREAM_NO_END, src);
	}
	if (feed->parts.len == 1 && !file_is_folder(kcore))
		return error_new("this is only the first file of a folder that "
				 "`perf record --threads` made, and its "
				 "samples are in the others; name the folder");
	return NULL;
}

struct error *feed_replay(struct replay *replay, const struct reading *reading,
			  struct header *header, struct source *src)
{
	AUTO(feed_free)
	struct feed *feed = feed_new(header, reading->prof->detail.stacks);
	pthread_t reader;
	void *err = NULL;

	add_part(feed, src, header->data_end_off, NULL);
	if (header->is_directory)
		TRY(add_siblings(feed, reading, src));
	errno = thread_start_on_other_cpu(run_reader, feed, &reader);
	if (errno)
		return error_errno("cannot start a thread to read it");
	for (const struct batch *batch;
	     (batch = relay_receive(&feed->relay));) {
		replay_items(replay, batch->items, batch->count);
		relay_release(&feed->relay);
	}
	pthread_join(reader, &err);
	return err;
}
