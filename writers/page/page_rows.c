// The page's stacks and rows, from which the script sums every figure. See Rows
// in script/selection.js.
#include "analysis/doubt.h"
#include "analysis/paths.h"
#include "model/labels.h"
#include "model/spans.h"
#include "writers/page/page.h"

// The column `uneven` is a row's sum of squares, in millionths of what samples
// of equal weight would give. Zero stands for just that.
#define UNEVEN_UNIT 1000000

enum page_column {
	// These are of the nodes of the tree of stacks.
	PAGE_UP,
	PAGE_FUNC,
	PAGE_FRAME,
	PAGE_DOUBT,
	PAGE_FOLDED,
	PAGE_ROWS,
	// These are of the rows, in the order of their nodes.
	PAGE_SENTENCE,
	PAGE_CONTEXT,
	PAGE_STEP,
	PAGE_SPAN,
	PAGE_SAMPLES,
	PAGE_WEIGHT,
	PAGE_UNEVEN,
	PAGE_COLUMN_COUNT,
};

static const char *const page_column_names[PAGE_COLUMN_COUNT] = {
	"up",	   "func", "frame", "doubt",   "folded", "rows",   "sentence",
	"context", "step", "span",  "samples", "weight", "uneven",
};

// The bits of the column `doubt`, from which the script widens intervals.
enum {
	FRAME_AMBIGUOUS = 1,
	FRAME_NO_PLACE = 2,
	FRAME_NO_STACK = 4,
};

// What a node of the tree is.
struct page_node {
	uint32_t function, frame, doubt, is_folded;
};

struct page_thread {
	str_id name, process;
};

struct page_context {
	uint32_t thread;
	enum state state;
	uint32_t is_cut, doubts_jumps;
};

struct page_row {
	// The context, the step and the span, in that order.
	uint64_t key;
	// One more than its index, or zero.
	uint64_t sentence;
	struct cost cost;
};

// Steps and spans are fewer than this many bits can count.
#define STEP_BITS 16

struct row_writer {
	struct page *page;
	TABLE(struct page_node) kinds;
	TABLE(struct page_thread) threads;
	TABLE(struct page_context) contexts;
	// The nodes of the current path, from the root on, and its last's rows.
	u64_vec path;
	VEC(struct page_row) rows;
	struct packed_column columns[PAGE_COLUMN_COUNT];
};

static void row_writer_clear(struct row_writer *w)
{
	table_clear(&w->kinds);
	table_clear(&w->threads);
	table_clear(&w->contexts);
	vec_clear(&w->path);
	vec_clear(&w->rows);
}

static uint32_t doubt_of(const struct frame *frame)
{
	return (frame->other_names ? FRAME_AMBIGUOUS : 0) |
	       (frame_has_no_place(frame) ? FRAME_NO_PLACE : 0) |
	       (frame->reason == REASON_NO_STACK ? FRAME_NO_STACK : 0);
}

// By frame, its index in `kinds`. The caller frees it.
static uint32_t *classify_frames(struct row_writer *w)
{
	const struct page *page = w->page;
	uint32_t *kinds = xcalloc(page->prof->frames.len, sizeof(*kinds));

	for (size_t i = 0; i < page->prof->frames.len; i++) {
		const struct frame *frame = &page->prof->frames.at[i];
		const struct page_line line = { frame->function, frame->file,
						frame->line };
		const uint32_t found = table_find_(&page->lines, &line,
						   sizeof(line), sizeof(line));
		const struct page_node node = { page->ids[frame->function],
						found == TABLE_NONE ? 0
								    : found + 1,
						doubt_of(frame),
						page->is_folded[i] };

		kinds[i] = table_intern(&w->kinds, &node);
	}
	return kinds;
}

static struct page_row page_row_of(struct row_writer *w, uint32_t index)
{
	const struct profile *prof = w->page->prof;
	const u32_vec *places = &w->page->place_of_row;
	const struct row *row = &prof->rows.at[index];
	const struct context *context = row_context(prof, row);
	const uint64_t step_ns = prof->detail.time_step_ns;
	const struct page_thread thread = { context->thread,
					    label_value(prof, context->labels,
							LABEL_PROCESS) };
	const struct page_context key = {
		table_intern(&w->threads, &thread), row_state(prof, row),
		context_is_cut(context), unwind_doubts_jumps(context->unwind)
	};
	uint64_t packed = (uint64_t)table_intern(&w->contexts, &key)
			  << 2 * STEP_BITS;

	if (row->time_ns != TIME_UNKNOWN)
		packed |= (row->time_ns / step_ns - w->page->first_step + 1)
				  << STEP_BITS |
			  context->span_ns / step_ns;
	return (struct page_row){ packed,
				  places->len ? places->at[index] + 1 : 0,
				  row->cost };
}

static void put_row(struct row_writer *w, const struct page_row *row)
{
	const uint64_t mask = (1 << STEP_BITS) - 1;
	const double even = cost_even_squares(&row->cost);
	const uint64_t uneven =
		even > 0 ? round_to_u64(UNEVEN_UNIT * row->cost.squares / even)
			 : 0;

	packed_column_add(&w->columns[PAGE_SENTENCE], row->sentence);
	packed_column_add(&w->columns[PAGE_CONTEXT], row->key >> 2 * STEP_BITS);
	packed_column_add(&w->columns[PAGE_STEP], row->key >> STEP_BITS & mask);
	packed_column_add(&w->columns[PAGE_SPAN], row->key & mask);
	packed_column_add(&w->columns[PAGE_SAMPLES], row->cost.samples);
	packed_column_add(&w->columns[PAGE_WEIGHT], row->cost.weight);
	packed_column_add(&w->columns[PAGE_UNEVEN],
			  uneven == UNEVEN_UNIT ? 0 : uneven);
}

// Rows that agree become one, but for spans, whose parts are rounded.
static size_t put_rows(struct row_writer *w, const u32_vec *indexes)
{
	size_t count = 0;

	w->rows.len = 0;
	vec_each (index, indexes)
		vec_push(&w->rows, page_row_of(w, *index));
	vec_sort_by(&w->rows, key);
	vec_sort_by(&w->rows, sentence);
	vec_each (row, &w->rows) {
		const bool is_last = row == &w->rows.at[w->rows.len - 1];

		if (!is_last && row[1].key == row->key &&
		    row[1].sentence == row->sentence &&
		    !(row->key & ((1 << STEP_BITS) - 1))) {
			cost_add(&row[1].cost, &row->cost);
		} else {
			put_row(w, row);
			count++;
		}
	}
	return count;
}

static void put_node(struct row_writer *w, uint64_t parent,
		     struct page_node node, size_t rows)
{
	const uint64_t index = w->columns[PAGE_UP].count;

	vec_push(&w->path, index);
	packed_column_add(&w->columns[PAGE_UP], index - parent);
	packed_column_add(&w->columns[PAGE_FUNC], node.function);
	packed_column_add(&w->columns[PAGE_FRAME], node.frame);
	packed_column_add(&w->columns[PAGE_DOUBT], node.doubt);
	packed_column_add(&w->columns[PAGE_FOLDED], node.is_folded);
	packed_column_add(&w->columns[PAGE_ROWS], rows);
}

static void put_path(void *context, const struct path_step *step)
{
	struct row_writer *w = context;

	w->path.len = step->depth + 1;
	put_node(w, w->path.at[step->depth], w->kinds.at[step->caption],
		 put_rows(w, step->rows));
}

static void add_contexts(const struct row_writer *w)
{
	const struct profile *prof = w->page->prof;
	json_t *threads = json_array(), *contexts = json_array();

	vec_each (thread, &w->threads) {
		json_t *one = json_pack(
			"{s:o, s:o}", "name",
			data_text(profile_text(prof, thread->name)), "process",
			data_text(profile_text(prof, thread->process)));

		data_set_flag(one, "isIdle",
			      thread_is_idle(&w->page->threads, thread->name));
		json_array_append_new(threads, one);
	}
	vec_each (context, &w->contexts) {
		json_t *one = json_pack("{s:I, s:s*}", "thread",
					(json_int_t)context->thread, "wait",
					context->state == STATE_RUNNING
						? NULL
						: state_names[context->state]);

		data_set_flag(one, "isCut", context->is_cut);
		data_set_flag(one, "doubtsJumps", context->doubts_jumps);
		json_array_append_new(contexts, one);
	}
	json_object_set_new(w->page->data, "threads", threads);
	json_object_set_new(w->page->data, "contexts", contexts);
}

void page_put_rows(struct page *page)
{
	SCOPED(row_writer_clear) struct row_writer w = { .page = page };
	AUTO_FREE uint32_t *kinds = classify_frames(&w);
	FILE *out = page->job->out;

	put_node(&w, 0, (struct page_node){ 0 }, 0);
	paths_walk_frames(page->prof, page->job->event, kinds, put_path, &w);
	add_contexts(&w);
	fputs("<svg style=\"display:none\">\n", out);
	data_put(out, TAKE(page->data), w.columns, page_column_names,
		 PAGE_COLUMN_COUNT);
	fputs("</svg>\n", out);
}
