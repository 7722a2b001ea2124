#include "readers/reader.h"

#include "base/file.h"
#include "readers/callgrind/callgrind.h"
#include "readers/cprofile/cprofile.h"
#include "readers/cpuprofile/cpuprofile.h"
#include "readers/firefox/firefox.h"
#include "readers/flame/flame.h"
#include "readers/folded/folded.h"
#include "readers/foreign.h"
#include "readers/gmon/ahead.h"
#include "readers/gmon/gmon.h"
#include "readers/gperftools/gperftools.h"
#include "readers/gprof/gprof.h"
#include "readers/perf/perf.h"
#include "readers/pprof/pprof.h"
#include "readers/report/report.h"
#include "readers/samples/samples.h"
#include "readers/script/script.h"
#include "readers/speedscope/speedscope.h"

// In the order of trial: formats with a magic number first, then text, then
// the binary formats that can only be told by their plausibility.
static const struct reader *const readers[] = {
	&gmon_reader,	      &perf_reader,	  &gperftools_reader,
	&cprofile_reader,     &packed_reader,	  &samples_reader,
	&firefox_reader,      &speedscope_reader, &cpuprofile_reader,
	&flame_reader,	      &callgrind_reader,  &foreign_reader,
	&report_reader,	      &script_reader,	  &gprof_reader,
	&bare_script_reader,  &folded_reader,	  &pprof_reader,
	&gmon_old_bsd_reader,
};

const struct producer *producer_named(struct span format)
{
	for (size_t i = 0; i < ARRAY_LEN(readers); i++)
		if (readers[i]->producer &&
		    span_is(format, readers[i]->producer->format))
			return readers[i]->producer;
	return span_is(format, recorder_producer.format) ? &recorder_producer
							 : NULL;
}

void reading_clear(struct reading *reading)
{
	gmon_memo_free(TAKE(reading->gmon_memo));
}

// Those of pprof-rs. An old flamegraph.pl turns its "<" into "(".
void reading_drop_sampler(struct reading *reading, struct span name)
{
	if (!reading->drop_frames &&
	    span_starts(span_after(name, 1), "pprof::backtrace::"))
		reading->drop_frames = profile_string(
			reading->prof, ".pprof::backtrace::.*|(pprof::profiler:"
				       ":)?perf_signal_handler");
}

static const struct reader *choose_reader(struct source *src)
{
	bool decoded = false;

	for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
		const bool is_text = readers[i]->is_text;

		if (is_text && !decoded)
			source_decode_text(src);
		decoded |= is_text;
		if (readers[i]->recognises(
			    source_peek(src, is_text ? READER_TEXT_HEAD_BYTES
						     : READER_HEAD_BYTES)))
			return readers[i];
	}
	return NULL;
}

bool reader_may_take(const char *path)
{
	AUTO(source_free) struct source *src = NULL;
	AUTO(error_free) struct error *err = source_open(path, NULL, &src);
	const struct reader *reader = err ? NULL : choose_reader(src);

	if (!reader || reader == &foreign_reader)
		return err;

	const struct span head = source_peek(src, READER_HEAD_BYTES);

	for (struct span rest = span_of(reader->signs ?: ""); rest.len;) {
		const struct span sign = span_cut(&rest, '|');

		if (memmem(head.at, head.len, sign.at, sign.len))
			return true;
	}
	return !reader->signs;
}

static struct error *explain_unrecognised(struct source *src)
{
	const struct span head = source_peek(src, READER_HEAD_BYTES);
	const bool is_empty = !span_trim(head).len;
	const bool is_program = span_starts(head, "\177ELF");
	struct span line;

	if (source_was_cut(src))
		return error_new("the compressed data ends before any profile "
				 "in it can be recognised");
	if (is_empty)
		return error_new("it is empty: the program or its profiler "
				 "wrote nothing");
	if (is_program)
		return error_new("this is a program, not a profile");
	// An endless first line is better explained by the limit that it meets.
	source_line(src, &line);
	return error_add_line(
		error_new("not a profile: its first bytes fit no format that "
			  "profkit reads"),
		"Those are gmon.out, perf.data, the text of gprof, perf script "
		"and perf report, folded stacks, flame graphs, profkit's "
		"samples, and the profiles of pprof, gperftools, callgrind, "
		"cProfile, V8, speedscope and samply.");
}

// Gives the new runs the evidence that every format has.
static void complete_runs(struct profile *prof, const struct source *src,
			  size_t first_run, size_t first_row)
{
	const size_t count = prof->runs.len - first_run;
	AUTO_FREE uint64_t *samples = xcalloc(count, sizeof(*samples));
	uint64_t digest = 0;

	for (size_t i = first_row; i < prof->rows.len; i++) {
		const struct row *row = &prof->rows.at[i];
		const uint32_t run = row_context(prof, row)->run;

		if (run >= first_run)
			samples[run - first_run] += row->cost.samples;
	}
	for (size_t i = 0; i < count; i++) {
		struct facts *facts = &prof->runs.at[first_run + i].facts;

		if (!fact_known(facts, FACT_SAMPLES))
			fact_set(facts, FACT_SAMPLES, samples[i]);
		if (!fact_known(facts, FACT_DIGEST)) {
			digest = digest ?: source_digest(src);
			fact_set(facts, FACT_DIGEST, digest + i);
		}
		if (i + 1 == count && source_has_trailer(src))
			fact_set(facts, FACT_TRAILING_DATA, 1);
		if (i + 1 == count && source_was_cut(src))
			fact_set(facts, FACT_TRUNCATED_AT, source_offset(src));
	}
}

static struct error *read_any(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	const size_t first_run = prof->runs.len;
	const size_t first_row = prof->rows.len;
	const struct reader *reader = choose_reader(src);

	if (reading->which_count && reader && reader != &folded_reader)
		return folded_lacks_two_counts();

	prof->stack_limit =
		(struct stack_limit){ source_bytes_read(src),
				      .stacks_before = prof->stacks.len };

	AUTO(error_free)
	struct error *err =
		reader ? reader->read(reading, src) : explain_unrecognised(src);

	prof->stack_limit.input_bytes = NULL;
	// A failure to read is the cause of whatever the reader made of it.
	TRY(source_finish(src));
	TRY(TAKE(err));
	complete_runs(prof, src, first_run, first_row);
	return profile_check(prof);
}

struct error *read_source(struct reading *reading, struct source *src)
{
	return error_prefix(read_any(reading, src), "%s", source_name(src));
}

struct error *read_path(struct reading *reading, const char *path)
{
	AUTO(source_free) struct source *src = NULL;
	AUTO_FREE char *inside = perf_file_in_folder(path);

	if (!inside && file_is_folder(path))
		return foreign_folder_error(path);
	TRY(source_open(inside ? inside : path, reading->progress, &src));
	return read_source(reading, src);
}

struct error *read_paths(struct reading *reading, const text_vec *paths)
{
	const struct progress *progress = reading->progress;
	AUTO(gmon_ahead_free)
	struct gmon_ahead *ahead =
		paths->len > 1 ? gmon_ahead_new(paths->at, paths->len) : NULL;

	for (size_t i = 0; i < paths->len; i++) {
		const char *path = paths->at[i];
		size_t run = reading->prof->runs.len;

		if (progress)
			progress->begin(progress->context, path, i, paths->len);

		const struct gmon_input *input =
			ahead ? gmon_ahead_next(ahead) : NULL;

		if (input) {
			gmon_add(reading, input);
			TRY(error_prefix(profile_check(reading->prof), "%s",
					 path));
		} else {
			TRY(read_path(reading, path));
		}
		for (; run < reading->prof->runs.len; run++)
			reading->prof->runs.at[run].input = (uint32_t)i;
	}
	gmon_flush(reading);
	return profile_check(reading->prof);
}
