#include "load/raw.h"

#include "analysis/query.h"
#include "base/file.h"
#include "readers/reader.h"

void raw_file_clear(struct raw_file *raw)
{
	gmon_input_clear(&raw->gmon);
	profile_free(TAKE(raw->prof));
	source_free(TAKE(raw->src));
}

static bool is_gmon(struct source *src)
{
	const struct span head = source_peek(src, READER_HEAD_BYTES);

	return gmon_has_magic(head) || gmon_may_be_old_bsd(head);
}

struct error *load_raw(const char *path, struct raw_file *raw_out)
{
	if (!file_is_folder(path))
		TRY(source_open(path, NULL, &raw_out->src));

	struct source *src = raw_out->src;

	if (src && is_gmon(src))
		return error_prefix(gmon_input_load(&raw_out->gmon, src), "%s",
				    source_name(src));
	const struct query everything = query_of_stream(1);

	raw_out->prof = profile_new(query_detail(&everything));

	SCOPED(reading_clear)
	struct reading reading = { .prof = raw_out->prof };

	return src ? read_source(&reading, src) : read_path(&reading, path);
}
