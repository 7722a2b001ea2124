#include "cli/commands/raw.h"

#include <inttypes.h>

#include "base/file.h"
#include "cli/say.h"
#include "cli/session.h"
#include "readers/gmon/input.h"
#include "readers/reader.h"
#include "writers/samples/write.h"

static void dump_histogram(const struct gmon_histogram *hist, FILE *out)
{
	say_comment(out,
		    "histogram at byte %" PRIu64 ": %#" PRIx64 " to %#" PRIx64
		    ", %" PRIu64 " bins, rate %" PRIu32 ", unit '%s'",
		    hist->file_off, hist->low, hist->high, hist->nbins,
		    hist->rate_hz, hist->unit);
	fputs("# samples record start end\n", out);
	vec_each (bin, &hist->bins)
		fprintf(out, "%" PRIu64 " bin 0x%" PRIx64 " 0x%" PRIx64 "\n",
			bin->count, gmon_bin_start(hist, bin->number),
			gmon_bin_start(hist, bin->number + 1));
}

static struct error *dump_gmon(struct source *src, FILE *out)
{
	SCOPED(gmon_input_clear) struct gmon_input input = { 0 };
	const struct gmon_file *file = &input.file;

	TRY(gmon_input_load(&input, src));

	AUTO_FREE char *about = gmon_describe(file);

	say_comment(out, "%s: gmon, %s", source_name(src), about);
	vec_each (hist, &file->histograms)
		dump_histogram(hist, out);
	fputs("# calls record from self\n", out);
	vec_each (arc, &file->arcs)
		fprintf(out, "%" PRIu64 " arc 0x%" PRIx64 " 0x%" PRIx64 "\n",
			arc->count, arc->from, arc->self);
	if (file->blocks)
		say_comment(out,
			    "%" PRIu64
			    " basic-block counts, which profkit does not use",
			    file->blocks);
	if (file->is_cut)
		say_comment(out, "the file is cut short at byte %" PRIu64,
			    input.size);
	return NULL;
}

static bool is_gmon(struct source *src)
{
	const struct span head = source_peek(src, READER_HEAD_BYTES);

	return gmon_has_magic(head) || gmon_may_be_old_bsd(head);
}

static struct error *dump_file(const char *path, FILE *out)
{
	AUTO(source_free) struct source *src = NULL;
	AUTO(profile_free)
	struct profile *prof =
		profile_new((struct detail){ .stacks = true,
					     .runs = true,
					     .runs_of_arcs = true,
					     .time_step_ns = 1 });
	SCOPED(reading_clear) struct reading reading = { .prof = prof };

	if (!file_is_folder(path))
		TRY(source_open(path, NULL, &src));
	if (src && is_gmon(src))
		return error_prefix(dump_gmon(src, out), "%s",
				    source_name(src));
	TRY(src ? read_source(&reading, src) : read_path(&reading, path));
	samples_write(prof, out);
	return NULL;
}

struct error *raw_dump(const struct options *opts, FILE *out)
{
	SCOPED(session_clear) struct session session = { 0 };

	TRY(session_find_inputs(opts, &opts->arguments, &session));
	vec_each (path, &session.profiles)
		TRY(dump_file(*path, out));
	return NULL;
}
