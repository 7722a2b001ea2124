#include "writers/raw.h"

#include <inttypes.h>

#include "writers/comments.h"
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

static void dump_gmon(const struct raw_file *raw, FILE *out)
{
	const struct gmon_file *file = &raw->gmon.file;
	AUTO_FREE char *about = gmon_describe(file);

	say_comment(out, "%s: gmon, %s", source_name(raw->src), about);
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
			    raw->gmon.size);
}

void raw_write(const struct raw_file *raw, FILE *out)
{
	if (raw->prof)
		samples_write(raw->prof, out);
	else
		dump_gmon(raw, out);
}
