// speedscope's JSON: a profile of all threads, then one of each. Where the rows
// have timestamps, the samples are in their order.
#include <jansson.h>

#include "analysis/paths.h"
#include "base/escape.h"
#include "writers/export/export.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"
#define ALL_THREADS UINT32_MAX

struct thread_view {
	// A thread's label, or ALL_THREADS.
	uint64_t thread;

	// Not part of the key.
	uint64_t total;
	json_t *samples, *weights;
};

struct timed_sample {
	uint64_t time_ns, weight;
	str_id thread;
	// A reference of its own.
	json_t *stack;
};

struct document {
	const struct export_job *job;
	struct captions captions;
	json_t *frames;
	// For each caption and then each state, its frame's index once it has
	// one. Stacks share these values.
	json_t **indexes;
	TABLE(struct thread_view) views;
	// The current path's captions.
	u32_vec path;
	VEC(struct timed_sample) samples;
};

static void document_clear(struct document *doc)
{
	for (size_t i = 0; i < doc->captions.list.len + STATE_COUNT; i++)
		json_decref(doc->indexes[i]);
	free(doc->indexes);
	captions_clear(&doc->captions);
	json_decref(doc->frames);
	vec_each (view, &doc->views) {
		json_decref(view->samples);
		json_decref(view->weights);
	}
	table_clear(&doc->views);
	vec_clear(&doc->path);
	vec_each (sample, &doc->samples)
		json_decref(sample->stack);
	vec_clear(&doc->samples);
}

static json_t *frame_index(struct document *doc, size_t slot, const char *name)
{
	if (!doc->indexes[slot]) {
		doc->indexes[slot] =
			json_integer((json_int_t)json_array_size(doc->frames));
		json_array_append_new(doc->frames,
				      json_pack("{s:s}", "name", name));
	}
	return doc->indexes[slot];
}

static json_t *stack_of_path(struct document *doc, enum state state)
{
	json_t *stack = json_array();
	const char *root = export_waiting_frame(state);

	for (size_t i = 0; i < doc->path.len; i++) {
		const uint32_t caption = doc->path.at[i];

		if (root && i == doc->job->roots)
			json_array_append(
				stack,
				frame_index(doc, doc->captions.list.len + state,
					    root));
		json_array_append(
			stack,
			frame_index(doc, caption,
				    doc->captions.list.at[caption].text));
	}
	return stack;
}

static uint32_t thread_view_of(struct document *doc, uint32_t thread)
{
	const uint32_t index = table_intern_before(
		&doc->views, &(struct thread_view){ .thread = thread }, total);
	struct thread_view *view = &doc->views.at[index];

	if (!view->samples) {
		view->samples = json_array();
		view->weights = json_array();
	}
	return index;
}

static void add_samples(struct document *doc, const u32_vec *rows,
			enum state state)
{
	const struct profile *prof = doc->job->prof;
	json_auto_t *stack = NULL;

	vec_each (index, rows) {
		const struct row *row = &prof->rows.at[*index];

		if (row_state(prof, row) != state)
			continue;
		stack = stack ?: stack_of_path(doc, state);
		vec_push(&doc->samples,
			 (struct timed_sample){ row->time_ns, row->cost.weight,
						row_context(prof, row)->thread,
						json_incref(stack) });
	}
}

// One with the stack of the sample before it lengthens that one.
static void append_sample(struct document *doc, uint32_t thread,
			  const struct timed_sample *sample)
{
	const uint32_t index = thread_view_of(doc, thread);
	struct thread_view *view = &doc->views.at[index];
	const size_t last = json_array_size(view->samples) - 1;
	json_t *weight = json_array_get(view->weights, last);

	view->total += sample->weight;
	if (json_array_get(view->samples, last) == sample->stack) {
		json_integer_set(weight, json_integer_value(weight) +
						 (json_int_t)sample->weight);
		return;
	}
	json_array_append(view->samples, sample->stack);
	json_array_append_new(view->weights,
			      json_integer((json_int_t)sample->weight));
}

static void add_path(void *context, const struct path_step *step)
{
	struct document *doc = context;

	doc->path.len = step->depth;
	vec_push(&doc->path, step->caption);
	for (enum state state = STATE_RUNNING; state < STATE_COUNT; state++)
		add_samples(doc, step->rows, state);
}

static json_t *profile_of_view(const struct export_job *job,
			       const struct thread_view *view)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };
	const char *unit = event_is_clock(job->prof, job->event) ? "nanoseconds"
			   : strcmp(export_unit(job), "bytes") != 0 ? "none"
								    : "bytes";

	escape_for_terminal(
		&name, view->thread == ALL_THREADS
			       ? export_event_name(job)
			       : profile_text(job->prof, (str_id)view->thread));
	return json_pack("{s:s, s:s, s:s, s:i, s:I, s:O, s:O}", "type",
			 "sampled", "name", buffer_text(&name), "unit", unit,
			 "startValue", 0, "endValue", (json_int_t)view->total,
			 "samples", view->samples, "weights", view->weights);
}

static int heaviest_first(const void *a, const void *b, void *context)
{
	const struct thread_view *x = a, *y = b;

	(void)context;
	return x->total != y->total ? COMPARE(y->total, x->total)
				    : COMPARE(y->thread, x->thread);
}

static struct error *write_speedscope(const struct export_job *job)
{
	SCOPED(document_clear)
	struct document doc = { job,
				captions_sorted(job->prof, NAMING_DISTINCT),
				.frames = json_array() };
	SCOPED(buffer_clear) struct buffer title = { 0 };
	json_t *profiles = json_array();

	doc.indexes = xcalloc(doc.captions.list.len + STATE_COUNT,
			      sizeof(*doc.indexes));
	thread_view_of(&doc, ALL_THREADS);
	paths_walk(job->prof, job->event, &doc.captions, add_path, &doc);
	vec_sort_by(&doc.samples, time_ns);
	vec_each (sample, &doc.samples) {
		append_sample(&doc, ALL_THREADS, sample);
		if (sample->thread)
			append_sample(&doc, sample->thread, sample);
	}
	vec_sort(&doc.views, heaviest_first, NULL);
	// A lone thread's profile would only repeat the first.
	vec_each (view, &doc.views)
		if (view == doc.views.at || view->total < job->total.weight)
			json_array_append_new(profiles,
					      profile_of_view(job, view));
	export_put_title(&title, job);

	json_auto_t *file = xcheck(json_pack(
		"{s:s, s:s, s:s, s:{s:O}, s:o}", "$schema", SCHEMA, "name",
		buffer_text(&title), "exporter", "profkit@" PROFKIT_VERSION,
		"shared", "frames", doc.frames, "profiles", profiles));

	json_dumpf(file, job->out, JSON_COMPACT);
	fputc('\n', job->out);
	return NULL;
}

const struct export_format speedscope_format = { .name = "speedscope",
						 .holds = HOLDS_THREADS,
						 .query.by.keys =
							 KEY_BIT(KEY_THREAD),
						 .has_time = true,
						 .reshapes = true,
						 .write = write_speedscope };
