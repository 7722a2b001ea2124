// The page's stacks and rows, from which the script sums every figure. See Rows
// in script/selection.js.
#include "analysis/paths.h"
#include "analysis/reshape.h"
#include "model/spans.h"
#include "model/view.h"
#include "writers/page/contexts.h"

// The column `uneven` is a row's sum of squares, in millionths of what samples
// of equal weight would give. Zero stands for just that.
#define UNEVEN_UNIT 1000000
// How many rows ahead the next ones are fetched from memory.
#define ROWS_AHEAD 16

enum page_column {
	// These are of the nodes of the tree of stacks.
	PAGE_UP,
	PAGE_FUNC,
	PAGE_FRAME,
	PAGE_FOLDED,
	PAGE_PUT_BACK,
	PAGE_ROWS,
	// These are of the rows, in the order of their nodes.
	PAGE_PART,
	PAGE_CONTEXT,
	PAGE_STEP,
	PAGE_LEAD,
	PAGE_SPAN,
	PAGE_SAMPLES,
	PAGE_WEIGHT,
	PAGE_UNEVEN,
	PAGE_LONGEST,
	PAGE_COLUMN_COUNT,
};

static const char *const page_column_names[PAGE_COLUMN_COUNT] = {
	"up",	"func",	   "frame",   "folded", "putBack",
	"rows", "part",	   "context", "step",	"lead",
	"span", "samples", "weight",  "uneven", "longest",
};

// What a node of the tree is.
struct page_node {
	uint32_t function, frame, is_folded, is_put_back, has_twins;
	enum reason reason;

	// Not part of the key: one of the profile's frames that it stands for.
	uint32_t example;
};

// Where a node stands among the others, and the frames that its samples count
// for.
struct node_place {
	uint32_t index, rows_end;
	uint32_t leaves[CODE_CHOICES];
};

struct page_row {
	// The context, then in 31 bits the step, and whether it has a span.
	uint64_t key;
	// In grains, for a row that reaches into another step: how far into its
	// first one it starts, and its length.
	uint64_t lead, span;
	// Of its sentence, as in struct places.
	uint64_t part;
	struct cost cost;
};

// The profile's row, and its part.
struct placed_row {
	uint32_t index, part;
};

struct row_writer {
	struct page *page;
	TABLE(struct page_node) kinds;
	// All nodes, and those of the current path, from the root on.
	VEC(struct node_place) nodes, path;
	// The rows of each node in turn, and by stack where its own start.
	struct placed_row *order;
	uint32_t *starts;
	// What weights are multiples of, and the rows of the current node.
	uint64_t unit;
	VEC(struct page_row) rows;
	struct packed_column *columns;
};

static void row_writer_clear(struct row_writer *w)
{
	table_clear(&w->kinds);
	vec_clear(&w->path);
	free(w->starts);
	free(w->order);
	vec_clear(&w->nodes);
	vec_clear(&w->rows);
}

void page_sum_stacks(struct page *page)
{
	const struct profile *prof = page->prof;
	AUTO_FREE struct stack_sum {
		uint64_t weight;
		uint32_t rows, context;
	} *sums = xcalloc(prof->stacks.len, sizeof(*sums));

	vec_each (row, &prof->rows) {
		struct stack_sum *sum = &sums[row->stack];
		const bool is_first = row_is_of(prof, row, page->job->event);

		if (!page_holds(page, prof, row))
			continue;
		if (is_first || !sum->rows)
			sum->context = row->context;
		sum->weight += is_first ? row->cost.weight : 0;
		sum->rows++;
	}
	page->by_stack = view_without_rows(prof);
	vec_reserve(&page->by_stack->rows, prof->stacks.len);
	for (uint32_t i = 1; i < prof->stacks.len; i++)
		if (sums[i].rows)
			vec_push(&page->by_stack->rows,
				 (struct row){
					 TIME_UNKNOWN, i, sums[i].context,
					 .cost = { sums[i].rows,
						   .weight = sums[i].weight
								     ?: 1 } });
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
						page->is_folded[i],
						frame->kind == FRAME_PUT_BACK,
						frame->other_names != 0,
						frame->reason,
						(uint32_t)i };

		kinds[i] = table_intern_before(&w->kinds, &node, example);
	}
	return kinds;
}

// The place still has the index of its parent.
static void put_node(struct row_writer *w, struct page_node node,
		     struct node_place place)
{
	const uint32_t parent = place.index;

	place.index = (uint32_t)w->nodes.len;
	vec_push(&w->nodes, place);
	vec_push(&w->path, place);
	packed_column_add(&w->columns[PAGE_UP], place.index - parent);
	packed_column_add(&w->columns[PAGE_FUNC], node.function);
	packed_column_add(&w->columns[PAGE_FRAME], node.frame);
	packed_column_add(&w->columns[PAGE_FOLDED], node.is_folded);
	packed_column_add(&w->columns[PAGE_PUT_BACK], node.is_put_back);
}

static void put_path(void *context, const struct path_step *step)
{
	struct row_writer *w = context;
	const struct page_node node = w->kinds.at[step->caption];
	const struct picture_function *function =
		&w->page->functions.list.at[node.function];
	struct node_place place = w->path.at[step->depth];

	place.rows_end = w->nodes.at[w->nodes.len - 1].rows_end;
	vec_each (index, step->rows) {
		const struct row *sum = &w->page->by_stack->rows.at[*index];

		w->starts[sum->stack] = place.rows_end;
		place.rows_end += (uint32_t)sum->cost.samples;
	}
	if (!node.is_folded && !time_kind_is_wait(function->kind))
		place.leaves[0] = node.example;
	if (function->is_own && !time_kind_is_wait(function->kind))
		place.leaves[1] = node.example;
	w->path.len = step->depth + 1;
	put_node(w, node, place);
}

static void order_rows(struct row_writer *w)
{
	const struct page *page = w->page;
	const uint32_t *parts = page->places.part_of_row;

	w->order =
		xcalloc(page->prof->rows.len + ROWS_AHEAD, sizeof(*w->order));
	for (uint32_t i = 0; i < page->prof->rows.len; i++) {
		const struct row *row = &page->prof->rows.at[i];

		if (!page_holds(page, page->prof, row))
			continue;
		w->order[w->starts[row->stack]++] =
			(struct placed_row){ i, parts ? parts[i] : 0 };
		if (!w->unit || row->cost.weight % w->unit)
			w->unit = common_divisor(w->unit, row->cost.weight);
	}
}

static struct page_row page_row_of(struct row_writer *w,
				   const struct node_place *node,
				   const struct placed_row *placed)
{
	const struct page *page = w->page;
	const struct profile *prof = page->prof;
	const struct row *row = &prof->rows.at[placed->index];
	const struct frame *sampled = &prof->frames.at[node->leaves[0]];
	const struct frame own =
		node->leaves[1] ? prof->frames.at[node->leaves[1]]
				: reshape_rest(prof, sampled,
					       row_context(prof, row), true);
	const struct frame *const leaves[CODE_CHOICES] = { sampled, &own };
	const uint64_t context =
		page_contexts_find(page->contexts, row->context, leaves);
	struct page_row made = { context << 32, .part = placed->part,
				 .cost = row->cost };

	if (row->time_ns == TIME_UNKNOWN)
		return made;

	const uint64_t lead_ns = row->time_ns % page->step_ns;
	const uint64_t span_ns = row_span_ns(prof, row);

	made.key |= (row->time_ns / page->step_ns - page->first_step + 1) << 1;
	if (span_ns > page->step_ns - lead_ns) {
		made.key |= 1;
		made.lead = lead_ns / page->grain_ns;
		made.span = span_ns / page->grain_ns;
	}
	return made;
}

static void put_row(struct row_writer *w, const struct page_row *row)
{
	const double even = cost_even_squares(&row->cost);
	const uint64_t uneven =
		even > 0 ? round_to_u64(UNEVEN_UNIT * row->cost.squares / even)
			 : 0;

	packed_column_add(&w->columns[PAGE_PART], row->part);
	packed_column_add(&w->columns[PAGE_CONTEXT], row->key >> 32);
	packed_column_add(&w->columns[PAGE_STEP], (uint32_t)row->key >> 1);
	packed_column_add(&w->columns[PAGE_LEAD], row->lead);
	packed_column_add(&w->columns[PAGE_SPAN], row->span);
	packed_column_add(&w->columns[PAGE_SAMPLES], row->cost.samples);
	packed_column_add(&w->columns[PAGE_WEIGHT], row->cost.weight / w->unit);
	packed_column_add(&w->columns[PAGE_UNEVEN],
			  uneven == UNEVEN_UNIT ? 0 : uneven);
	packed_column_add(&w->columns[PAGE_LONGEST],
			  MIN(row->cost.longest_ns, (uint64_t)INT64_MAX));
}

// Rows that agree become one, but for spans: the script must round the parts of
// each as --from and --until do.
static void put_rows(struct row_writer *w, uint32_t first,
		     const struct node_place *node)
{
	size_t count = 0;

	w->rows.len = 0;
	for (uint32_t i = first; i < node->rows_end; i++) {
		const struct row *later =
			&w->page->prof->rows.at[w->order[i + ROWS_AHEAD].index];

		prefetch(later);
		prefetch((const char *)(later + 1) - 1);
		vec_push(&w->rows, page_row_of(w, node, &w->order[i]));
	}
	if (w->rows.len > 1) {
		vec_sort_by(&w->rows, key);
		vec_sort_by(&w->rows, part);
	}
	vec_each (row, &w->rows) {
		const bool is_last = row == &w->rows.at[w->rows.len - 1];

		if (!is_last && row[1].key == row->key &&
		    row[1].part == row->part && !row->span) {
			cost_add(&row[1].cost, &row->cost);
		} else {
			put_row(w, row);
			count++;
		}
	}
	packed_column_add(&w->columns[PAGE_ROWS], count);
}

void page_add_rows(struct page *page)
{
	const size_t stacks = page->prof->stacks.len;
	SCOPED(row_writer_clear)
	struct row_writer w = {
		page, .starts = xcalloc(stacks, sizeof(uint32_t)),
		.columns = xcalloc(PAGE_COLUMN_COUNT, sizeof(*w.columns))
	};
	AUTO_FREE uint32_t *kinds = classify_frames(&w);
	uint32_t first = 0;

	put_node(&w, (struct page_node){ 0 }, (struct node_place){ 0 });
	paths_walk_frames(page->by_stack, 0, kinds, put_path, &w);
	order_rows(&w);
	vec_each (node, &w.nodes) {
		put_rows(&w, first, node);
		first = node->rows_end;
	}
	page->columns = w.columns;
	json_object_set_new(page->data, "weightUnit",
			    json_integer((json_int_t)w.unit));
}

void page_put_data(struct page *page, struct task first)
{
	data_put(page->job->out, first, page->data, page->columns,
		 page_column_names, PAGE_COLUMN_COUNT);
}
