#include "tests/fuzz/targets.h"

#include "base/cursor.h"
#include "readers/callgrind/callgrind.h"
#include "readers/cprofile/cprofile.h"
#include "readers/cpuprofile/cpuprofile.h"
#include "readers/firefox/firefox.h"
#include "readers/flame/flame.h"
#include "readers/folded/folded.h"
#include "readers/gmon/gmon.h"
#include "readers/gperftools/gperftools.h"
#include "readers/gprof/gprof.h"
#include "readers/perf/perf.h"
#include "readers/pprof/pprof.h"
#include "readers/report/report.h"
#include "readers/samples/samples.h"
#include "readers/script/script.h"
#include "readers/speedscope/speedscope.h"
#include "readers/times.h"
#include "tests/fuzz/go_table.h"
#include "tests/fuzz/laws.h"
#include "tests/fuzz/names.h"
#include "tests/fuzz/unwinder.h"
#include "writers/samples/blocks.h"

static void reader_target(const struct target *target, struct span input)
{
	if (!target->reader || target->reader->recognises(input))
		laws_check(input);
}

// Checksums would stop nearly every change, so the input is the contents of
// blocks, each after its length in two bytes.
static void packed_target(const struct target *target __attribute__((unused)),
			  struct span input)
{
	AUTO_FREE char *bytes = NULL;
	size_t len = 0;
	FILE *file = xcheck(open_memstream(&bytes, &len));
	struct block_writer *writer = block_writer_new(file, 0, 1);

	for (struct cursor in = cursor_over(input, 0, false);
	     cursor_left(&in);) {
		const size_t wanted = cursor_u16(&in);

		block_write(writer,
			    cursor_bytes(&in, MIN(wanted, cursor_left(&in))),
			    0);
	}
	block_writer_finish(writer);
	law(!fclose(file), "blocks are written");
	laws_check((struct span){ bytes, len });
}

static void times_target(const struct target *target __attribute__((unused)),
			 struct span input)
{
	AUTO(source_free)
	struct source *src = source_from_memory("input", input);
	struct timings timings = { 0 };
	AUTO(error_free) struct error *err = times_read(src, &timings);

	law(err || (timings.count && timings.wall_ns && timings.cpu_ns),
	    "timings that are read hold both times");
}

const struct target *target_named(struct span name)
{
	static const struct target targets[] = {
		{ "gmon", reader_target, &gmon_reader },
		{ "perf", reader_target, &perf_reader },
		{ "samples", reader_target, &samples_reader },
		{ "packed", packed_target, NULL },
		{ "gprof", reader_target, &gprof_reader },
		{ "script", reader_target, &bare_script_reader },
		{ "folded", reader_target, &folded_reader },
		{ "pprof", reader_target, &pprof_reader },
		{ "gperftools", reader_target, &gperftools_reader },
		{ "callgrind", reader_target, &callgrind_reader },
		{ "cprofile", reader_target, &cprofile_reader },
		{ "cpuprofile", reader_target, &cpuprofile_reader },
		{ "firefox", reader_target, &firefox_reader },
		{ "flame", reader_target, &flame_reader },
		{ "report", reader_target, &report_reader },
		{ "speedscope", reader_target, &speedscope_reader },
		// Also compressed data, UTF-16, the old BSD layout, and what
		// nothing reads.
		{ "any", reader_target, NULL },
		{ "gotable", go_table_target, NULL },
		{ "names", names_target, NULL },
		{ "times", times_target, NULL },
		{ "unwinder", unwinder_target, NULL },
	};

	for (size_t i = 0; i < ARRAY_LEN(targets); i++)
		if (span_is(name, targets[i].name))
			return &targets[i];
	return NULL;
}
