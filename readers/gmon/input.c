#include "readers/gmon/input.h"

#include "base/file.h"
#include "base/table.h"

void gmon_input_clear(struct gmon_input *input)
{
	free(TAKE(input->name));
	gmon_file_clear(&input->file);
}

struct error *gmon_input_load(struct gmon_input *input, struct source *src)
{
	const struct stat *status = source_status(src);
	struct gmon_file *file = &input->file;
	struct span bytes;

	TRY(source_whole(src, &bytes));
	TRY(gmon_parse(bytes, file));
	file->is_cut |= source_was_cut(src);
	free(input->name);
	input->name = xstrdup(source_name(src));
	input->mtime_ns = status ? file_mtime_ns(status) : 0;
	input->size = bytes.len;
	input->calls_digest = hash_bytes(
		file->arcs.at, file->arcs.len * sizeof(*file->arcs.at), 0);
	source_drop_whole(src);
	return NULL;
}
