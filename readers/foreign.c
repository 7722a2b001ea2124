#include "readers/foreign.h"

#include "base/file.h"

#define GPROFNG_ADVICE                                                     \
	"'gprofng display text -functions' shows it. For profkit, record " \
	"with 'profkit record -- COMMAND'."
#define NODE_ADVICE "Record with 'node --cpu-prof SCRIPT' instead."
#define UFTRACE_ADVICE                                                         \
	"Convert the recording: uftrace dump --flame-graph --sample-time=1us " \
	"> out.folded"

struct foreign_format {
	// It begins with the first, and holds the second soon after.
	const char *start, *holds;
	const char *what, *advice;
};

static const struct foreign_format formats[] = {
	{ "desc: ", "\ntime_unit:", "a heap profile of Valgrind's massif",
	  "ms_print shows it." },
#define CHROME_TRACE                                                      \
	"a Chrome trace", "FlameGraph's stackcollapse-chrome-tracing.py " \
			  "makes folded stacks of it."
	{ "{", "\"traceEvents\"", CHROME_TRACE },
	{ "[", "\"ph\":", CHROME_TRACE },
	{ "{", "\"selfSize\"", "a V8 heap profile",
	  "speedscope shows it, and exports it in a format that profkit "
	  "reads." },
	{ "v8-version,", "", "a V8 log, from 'node --prof'", NODE_ADVICE },
	{ "{", "\"meta\"", "a profile as Firefox itself first writes it",
	  "Open it in the Firefox Profiler, and download it from there." },
	{ "<experiment ", "<collector>", "the log of a gprofng experiment",
	  GPROFNG_ADVICE },
	{ "heap profile: ", "", "a heap profile in gperftools' or Go's text",
	  "Convert it: go tool pprof -proto PROGRAM FILE > heap.pb.gz" },
#define HEAPTRACK                \
	"a heaptrack recording", \
		"Convert it: heaptrack_print -f FILE -F out.folded"
	{ "v 1", "\nX ", HEAPTRACK },
	{ "v 1", "\nx ", HEAPTRACK },
	{ "Ftrace!", "", "a part of a uftrace recording", UFTRACE_ADVICE },
	{ "Total time", "Calls  Function", "the text of 'uftrace report'",
	  UFTRACE_ADVICE },
	{ "# DURATION", "FUNCTION", "the text of 'uftrace replay'",
	  UFTRACE_ADVICE },
	{ "", "flat  flat%   sum%", "the text of 'pprof -top'",
	  "Name the profile that it was made from, such as cpu.pb.gz." },
#define PERF_ANNOTATE                                                         \
	"the text of 'perf annotate'", "Give the perf.data that it was made " \
				       "from to 'profkit annotate'."
	{ "", "Source code & Disassembly of", PERF_ANNOTATE },
	{ "Samples: ", "[percent: ", PERF_ANNOTATE },
#define PERF_STAT                                                           \
	"the text of 'perf stat'",                                          \
		"It has totals and no samples, but serves as --times FILE " \
		"beside a profile of that run."
	{ "Performance counter stats", "", PERF_STAT },
	{ "# started on", "Performance counter stats", PERF_STAT },
	{ "PERFFILE", "", "a perf.data of version 1 (from an old perf)",
	  "perf may still read it: perf script -i FILE | profkit flat" },
};

// Its magic number ends in a NUL.
static const struct foreign_format flight_recording = {
	"FLR", "", "a Java Flight Recorder (JFR) recording",
	"Convert it with async-profiler's jfrconv: jfrconv --cpu -o collapsed "
	"FILE out.folded"
};

static const struct foreign_format *format_of(struct span head)
{
	if (span_equal(span_first(head, sizeof("FLR")),
		       (struct span){ flight_recording.start, sizeof("FLR") }))
		return &flight_recording;
	head = span_trim(span_first(head, READER_HEAD_BYTES));
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (span_starts(head, formats[i].start) &&
		    span_has(head, formats[i].holds))
			return &formats[i];
	return NULL;
}

static bool is_foreign(struct span head)
{
	return format_of(head) != NULL;
}

static struct error *refuse(struct reading *reading __attribute__((unused)),
			    struct source *src)
{
	const struct foreign_format *format =
		format_of(source_peek(src, READER_HEAD_BYTES));

	return error_add_line(
		error_new("this is %s, which profkit does not read",
			  format->what),
		"%s", format->advice);
}

const struct reader foreign_reader = { .is_text = true,
				       .recognises = is_foreign,
				       .read = refuse };

struct error *foreign_folder_error(const char *path)
{
	AUTO_FREE char *log = xasprintf("%s/log.xml", path);
	AUTO_FREE char *tasks = xasprintf("%s/task.txt", path);

	if (file_is_regular(tasks))
		return error_add_line(
			error_new("%s: this is a uftrace recording, which "
				  "profkit does not read",
				  path),
			UFTRACE_ADVICE);
	if (file_is_regular(log))
		return error_add_line(
			error_new("%s: this is a gprofng experiment, which "
				  "profkit does not read",
				  path),
			GPROFNG_ADVICE);
	return error_new(
		"%s: this is a folder, not a profile; name the files in it",
		path);
}
