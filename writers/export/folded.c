// Folded stacks: "root;callee;leaf COUNT", as flame graph tools read them.
#include "analysis/paths.h"
#include "writers/export/export.h"

#define FLUSH_BYTES 65536

struct folding {
	const struct export_job *job;
	struct captions captions;
	// The current path, and its length at each depth.
	struct buffer path;
	VEC(size_t) path_ends;
	struct buffer lines;
};

static void folding_clear(struct folding *folding)
{
	captions_clear(&folding->captions);
	buffer_clear(&folding->path);
	vec_clear(&folding->path_ends);
	buffer_clear(&folding->lines);
}

static void flush_lines(struct folding *folding)
{
	if (folding->lines.len)
		fwrite(folding->lines.at, 1, folding->lines.len,
		       folding->job->out);
	folding->lines.len = 0;
}

// Waiting is marked before the first function, so that every function keeps its
// own time.
static void put_line(struct folding *folding, enum state state, uint64_t weight)
{
	struct buffer *lines = &folding->lines;
	const char *root = export_waiting_frame(state);
	const size_t roots = folding->job->roots;
	const size_t split = roots ? folding->path_ends.at[roots - 1] + 1 : 0;

	buffer_append(lines, folding->path.at, split);
	if (root)
		buffer_printf(lines, "%s;", root);
	buffer_append(lines, folding->path.at + split,
		      folding->path.len - split);
	buffer_putc(lines, ' ');
	buffer_put_u64(lines, weight / MAX(folding->job->period, 1U));
	buffer_putc(lines, '\n');
	if (lines->len >= FLUSH_BYTES)
		flush_lines(folding);
}

static void fold_path(void *context, const struct path_step *step)
{
	struct folding *folding = context;
	const struct profile *prof = folding->job->prof;
	const struct caption *caption =
		&folding->captions.list.at[step->caption];
	uint64_t weights[STATE_COUNT] = { 0 };

	folding->path_ends.len = step->depth;
	folding->path.len =
		step->depth ? folding->path_ends.at[step->depth - 1] : 0;
	if (step->depth)
		buffer_putc(&folding->path, ';');
	buffer_append(&folding->path, caption->text, caption->len);
	vec_push(&folding->path_ends, folding->path.len);

	vec_each (index, step->rows) {
		const struct row *row = &prof->rows.at[*index];

		weights[row_state(folding->job->prof, row)] += row->cost.weight;
	}
	for (enum state state = STATE_RUNNING; state < STATE_COUNT; state++)
		if (weights[state])
			put_line(folding, state, weights[state]);
}

static struct error *write_folded(const struct export_job *job)
{
	SCOPED(folding_clear)
	struct folding folding = { job, .captions = captions_sorted(
						job->prof, NAMING_BARE) };

	// The format has no escape for its separator.
	vec_each (caption, &folding.captions.list)
		for (char *c = caption->text; (c = strchr(c, ';'));)
			*c = ':';
	paths_walk(job->prof, job->event, &folding.captions, fold_path,
		   &folding);
	flush_lines(&folding);
	if (!job->period && job->total.weight)
		remarks_add(job->remarks,
			    "the counts are %s of %s, not numbers of samples",
			    event_is_clock(job->prof, job->event)
				    ? "nanoseconds"
				    : "sums",
			    export_event_name(job));
	return NULL;
}

const struct export_format folded_format = { .name = "folded",

					     .reshapes = true,
					     .write = write_folded };
