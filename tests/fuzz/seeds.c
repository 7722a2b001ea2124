#include "tests/fuzz/seeds.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "readers/samples/blocks.h"
#include "tests/fuzz/go_table.h"
#include "tests/fuzz/laws.h"
#include "tests/fuzz/names.h"
#include "tests/fuzz/unwinder.h"
#include "tests/support/gperftools_data.h"
#include "tests/support/perf_data.h"
#include "tests/support/pprof_sample.h"

void seeds_clear(seed_vec *seeds)
{
	vec_each (seed, seeds)
		free((void *)seed->bytes.at);
	vec_clear(seeds);
}

static void add_seed(seed_vec *seeds, const char *target, struct span bytes)
{
	struct buffer copy = { 0 };

	buffer_append(&copy, bytes.at, bytes.len);
	vec_push(seeds, (struct seed){ target_named(span_of(target)),
				       { buffer_take(&copy), bytes.len } });
}

static void add_file(const char *path, void *seeds)
{
	static const char *const endings[][2] = {
		{ ".txt", "gprof" },
		{ ".perf", "script" },
		{ ".folded", "folded" },
	};
	SCOPED(buffer_clear) struct buffer text = { 0 };

	law(file_read(path, &text), "a fixture can be read");
	for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
		if (!span_ends(span_of(path), endings[i][0]))
			continue;
		// Only the target of all formats takes a byte-order mark.
		add_seed(seeds,
			 text.len && (uint8_t)text.at[0] > 0x7f ? "any"
								: endings[i][1],
			 buffer_span(&text));
	}
}

// Its ending is its target's name.
static void add_other_profile(const char *path, void *seeds)
{
	const struct span name = span_of(path_base(path));
	SCOPED(buffer_clear) struct buffer bytes = { 0 };

	if (span_starts(name, "mill.") && file_read(path, &bytes))
		add_seed(seeds, name.at + strlen("mill."), buffer_span(&bytes));
	else if (span_ends(name, ".svg") && file_read(path, &bytes))
		add_seed(seeds, "flame", buffer_span(&bytes));
}

static void put_gmon(struct bytes *out, size_t word, bool is_gnu)
{
	const uint64_t bins = 8;

	if (is_gnu) {
		bytes_text(out, 4, "gmon");
		bytes_uint(out, 4, 1);
		bytes_text(out, 13, "");
	}
	bytes_uint(out, word, 0x1000);
	bytes_uint(out, word, 0x1000 + 4 * bins);
	bytes_uint(out, 4, is_gnu ? bins : 2 * word + 24 + 2 * bins);
	if (!is_gnu)
		bytes_uint(out, 4, 0x51879);
	bytes_uint(out, 4, 100);
	bytes_text(out, is_gnu ? 16 : 12, is_gnu ? "seconds" : "");
	for (uint64_t bin = 0; bin < bins; bin++)
		bytes_uint(out, 2, bin % 3 * 40);
	for (uint64_t arc = 0; arc < 2; arc++) {
		if (is_gnu)
			bytes_uint(out, 1, 1);
		bytes_uint(out, word, 0x1000 + 16 * arc);
		bytes_uint(out, word, 0x1014);
		bytes_uint(out, is_gnu ? 4 : word, 7 + arc);
	}
}

static void add_gmon(seed_vec *seeds)
{
	for (unsigned kind = 0; kind < 8; kind++) {
		SCOPED(bytes_clear)
		struct bytes out = { .big_endian = kind & 1 };

		put_gmon(&out, kind & 2 ? 8 : 4, kind & 4);
		add_seed(seeds, "gmon", buffer_span(&out.buf));
	}
}

static void record_run(struct perf_data *data, struct u64_list after_period)
{
	enum {
		LOST = 2,
		THROTTLE = 5,
		UNTHROTTLE = 6,
		SWITCH = 14,
		SWITCH_OUT = 1 << 13,
	};

	perf_mmap(data, PERF_KERNEL, 0, 0x9000, 0x9000,
		  "[kernel.kallsyms]_text");
	perf_comm(data, 1000, "mill", true);
	perf_mmap(data, PERF_USER, 1100, 0x1000, 0, "/bin/mill");
	perf_mmap(data, PERF_USER, 1200, 0x3000, 0x3000, "//anon");
	perf_build_id(data, "/bin/mill", 7);
	perf_sample(data, PERF_KERNEL, 2000, 0x9010, 1000, after_period);
	perf_notice(data, SWITCH, SWITCH_OUT, 2100, NO_WORDS);
	perf_notice(data, SWITCH, 0, 5000, NO_WORDS);
	perf_round(data);
	perf_fork(data, 5100, 100, 101);
	perf_notice(data, THROTTLE, 0, 5200, WORDS(5200, 1, 1));
	perf_notice(data, UNTHROTTLE, 0, 5300, WORDS(5300, 1, 1));
	perf_notice(data, LOST, 0, 5400, WORDS(1, 3));
	perf_sample(data, PERF_USER, 6000, 0x3010, 1000, after_period);
	perf_exit(data, 7000);
}

static void add_recording(seed_vec *seeds, struct perf_event event,
			  struct u64_list after_period, bool big_endian)
{
	enum {
		COMPRESSED = 81
	};
	SCOPED(perf_data_clear)
	struct perf_data data = { .big_endian = big_endian };

	perf_event(&data, event);
	record_run(&data, after_period);
	add_seed(seeds, "perf", perf_as_file(&data));
	add_seed(seeds, "perf", perf_as_pipe(&data));
	perf_compress(&data, COMPRESSED, 200);
	add_seed(seeds, "perf", perf_as_file(&data));
}

static void add_perf(seed_vec *seeds)
{
	add_recording(seeds, (struct perf_event){ .name = "cycles:u" },
		      NO_WORDS, true);
	add_recording(seeds,
		      (struct perf_event){ PERF_CLOCK,
					   .fields = PERF_WITH_CHAIN,
					   .flags = PERF_FLAG_SWITCHES },
		      WORDS(5, PERF_KERNEL_MARK, 0x9010, PERF_USER_MARK, 0x1010,
			    0x1080),
		      false);
	// A branch, three registers and 16 bytes of stack.
	add_recording(seeds,
		      (struct perf_event){ .fields = PERF_WITH_BRANCHES |
						     PERF_WITH_STACK,
					   .registers = 0x1c0 },
		      WORDS(1, 0x1010, 0x1080, 0, 2, 0x7008, 0x7000, 0x1010, 16,
			    0, 0x1080, 16),
		      false);
}

static void add_gzipped(seed_vec *seeds, struct span bytes)
{
	enum {
		GZIP_WINDOW = MAX_WBITS + 16
	};
	Bytef packed[4096];
	z_stream z = { .next_in = (Bytef *)bytes.at,
		       .avail_in = (uInt)bytes.len,
		       .next_out = packed,
		       .avail_out = sizeof(packed) };

	law(deflateInit2(&z, 1, Z_DEFLATED, GZIP_WINDOW, 8,
			 Z_DEFAULT_STRATEGY) == Z_OK &&
		    deflate(&z, Z_FINISH) == Z_STREAM_END,
	    "a seed is compressed");
	add_seed(seeds, "any", (struct span){ (char *)packed, z.total_out });
	deflateEnd(&z);
}

static void add_zstd_and_xz(seed_vec *seeds, struct span bytes)
{
	uint8_t packed[4096];
	size_t len =
		ZSTD_compress(packed, sizeof(packed), bytes.at, bytes.len, 1);

	law(!ZSTD_isError(len), "a seed is compressed");
	add_seed(seeds, "any", (struct span){ (char *)packed, len });
	len = 0;
	law(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL,
				    (const uint8_t *)bytes.at, bytes.len,
				    packed, &len, sizeof(packed)) == LZMA_OK,
	    "a seed is compressed");
	add_seed(seeds, "any", (struct span){ (char *)packed, len });
}

static void add_pprof(seed_vec *seeds)
{
	SCOPED(buffer_clear) struct buffer bytes = { 0 };
	struct pprof_sample sample;

	pprof_sample_init(&sample);
	pprof_sample_pack(&sample, &bytes);
	add_seed(seeds, "pprof", buffer_span(&bytes));
	add_gzipped(seeds, buffer_span(&bytes));
	add_zstd_and_xz(seeds, buffer_span(&bytes));
	bytes.len = 0;
	sample.locations[1].n_line = 0;
	sample.types[0].type = NAME_GRIND;
	pprof_sample_pack(&sample, &bytes);
	add_seed(seeds, "pprof", buffer_span(&bytes));
}

// As the target of the packed form takes them.
static void add_opened_blocks(seed_vec *seeds, struct span packed)
{
	AUTO(source_free)
	struct source *src = source_from_memory("seed", packed);
	SCOPED(block_reader_clear) struct block_reader reader = { .src = src };
	SCOPED(buffer_clear) struct buffer opened = { 0 };
	struct block block;

	while (block_next(&reader, &block)) {
		buffer_putc(&opened, (char)reader.content.len);
		buffer_putc(&opened, (char)(reader.content.len >> 8));
		buffer_append(&opened, reader.content.at, reader.content.len);
	}
	add_seed(seeds, "packed", buffer_span(&opened));
	// Short ones also as they are stored, for what finds the blocks.
	if (packed.len < 500)
		add_seed(seeds, "any", packed);
}

static void add_gperftools(seed_vec *seeds)
{
	for (size_t word_size = 4; word_size <= 8; word_size += 4) {
		SCOPED(bytes_clear)
		struct bytes out = { .big_endian = word_size == 4 };

		gperftools_sample(&out, word_size);
		add_seed(seeds, "gperftools", buffer_span(&out.buf));
	}
}

static void add_go_tables(seed_vec *seeds)
{
	for (size_t i = 0; i < ARRAY_LEN(go_releases); i++) {
		SCOPED(bytes_clear) struct bytes out = { .big_endian = i % 2 };

		go_table_seed(&out, go_releases[i], i % 2 ? 4 : 8);
		add_seed(seeds, "gotable", buffer_span(&out.buf));
	}
}

// Each profile so far, in the sample format.
static void add_samples(seed_vec *seeds)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	for (size_t i = seeds->len; i-- > 0;) {
		AUTO(profile_free)
		struct profile *prof =
			laws_read(&seeds->at[i].bytes, 1, FULL_DETAIL);

		if (!prof)
			continue;
		laws_write(prof, &text);
		add_seed(seeds, "samples", buffer_span(&text));
		laws_pack(prof, &text);
		add_opened_blocks(seeds, buffer_span(&text));
	}
}

static void add_times(seed_vec *seeds)
{
	static const char *const texts[] = {
		"\nreal\t1m31.020s\nuser\t0m1.900s\nsys\t0m0.100s\n",
		"real 8.20\nuser 7.90\nsys 0.10\n",
		"7.90user 0.10system 0:08.20elapsed 97%CPU\n",
		"./mill  7,90s user 0,10s system 97% cpu 1:08,20 total\n",
		("\tUser time (seconds): 7.90\n\tSystem time (seconds): 0.10\n"
		 "\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:00:08\n"),
	};

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		add_seed(seeds, "times", span_of(texts[i]));
}

seed_vec seeds_make(void)
{
	SCOPED(buffer_clear) struct buffer stack = { 0 };
	seed_vec seeds = { 0 };

	file_walk("testdata/gprof-text", 0, add_file, &seeds);
	file_walk("testdata/stack-text", 0, add_file, &seeds);
	file_walk("testdata/other-profiles", 0, add_other_profile, &seeds);
	law(seeds.len > 0, "this is the project's root folder");
	add_gmon(&seeds);
	add_perf(&seeds);
	add_pprof(&seeds);
	add_gperftools(&seeds);
	add_samples(&seeds);
	add_times(&seeds);
	add_go_tables(&seeds);
	add_seed(&seeds, "names", span_of(names_seed));
	unwinder_seed(&stack);
	add_seed(&seeds, "unwinder", buffer_span(&stack));
	return seeds;
}
