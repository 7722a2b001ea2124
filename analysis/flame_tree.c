#include "analysis/flame_tree.h"

#include "analysis/events.h"
#include "analysis/paths.h"
#include "base/escape.h"
#include "model/labels.h"

// A way of waiting.
struct wait_box {
	enum state state;
	str_id syscall;

	// Not part of the key: its name, and its latest box.
	uint32_t name, box;
};

struct flame_builder {
	const struct profile *prof;
	const struct captions *captions;
	struct flame_tree *tree;
	// Zero until a caption is used.
	uint32_t *name_of_caption;
	TABLE(struct wait_box) waits;
	// The boxes of the current path, from the first box on.
	u32_vec path;
};

static uint32_t add_name(struct flame_tree *tree, const char *text,
			 enum time_kind kind)
{
	vec_push(&tree->names, (struct flame_name){ text, kind });
	return (uint32_t)tree->names.len - 1;
}

static uint32_t add_box(struct flame_tree *tree, uint32_t parent, uint32_t name)
{
	vec_push(&tree->boxes,
		 (struct flame_box){ name, tree->boxes.at[parent].depth + 1,
				     .parent = parent });
	return (uint32_t)tree->boxes.len - 1;
}

static uint32_t name_of_wait(struct flame_builder *b,
			     const struct caption *caption,
			     const struct wait_box *wait)
{
	struct strings *strings = &b->tree->strings;
	SCOPED(buffer_clear) struct buffer text = { 0 };

	buffer_printf(&text, "[%s%s", state_names[wait->state],
		      wait->syscall ? " in " : "");
	escape_for_terminal(&text, profile_text(b->prof, wait->syscall));
	buffer_putc(&text, ']');

	const str_id id = strings_intern(strings, buffer_span(&text));

	return add_name(b->tree, strings_get(strings, id).at,
			time_kind_of(caption, wait->state));
}

static void add_wait(struct flame_builder *b, uint32_t parent,
		     const struct caption *caption, const struct row *row)
{
	const struct context *context = row_context(b->prof, row);
	const struct wait_box key = {
		context->state,
		.syscall = label_value(b->prof, context->labels, LABEL_SYSCALL)
	};
	struct wait_box *wait = table_entry_before(&b->waits, &key, name);

	if (!wait->name)
		wait->name = name_of_wait(b, caption, wait);
	if (wait->box <= parent)
		wait->box = add_box(b->tree, parent, wait->name);

	struct flame_box *box = &b->tree->boxes.at[wait->box];

	box->total += row->cost.weight / b->tree->unit;
	box->waiting = box->total;
}

static void add_path(void *context, const struct path_step *step)
{
	struct flame_builder *b = context;
	const struct caption *caption = &b->captions->list.at[step->caption];
	uint32_t *name = &b->name_of_caption[step->caption];

	if (!*name)
		*name = add_name(b->tree, caption->text,
				 time_kind_of(caption, STATE_RUNNING));

	const uint32_t box = add_box(b->tree, b->path.at[step->depth], *name);

	b->path.len = step->depth + 1;
	vec_push(&b->path, box);
	vec_each (index, step->rows) {
		const struct row *row = &b->prof->rows.at[*index];

		if (row_state(b->prof, row) == STATE_RUNNING)
			b->tree->boxes.at[box].total +=
				row->cost.weight / b->tree->unit;
		else
			add_wait(b, box, caption, row);
	}
}

struct placing {
	// Rises with the share of the box that is waiting.
	uint64_t order;
	uint32_t box;
};

// Waiting is drawn at the right of each box, so callees that wait go there too.
static void place_boxes(struct flame_tree *tree)
{
	struct flame_box *boxes = tree->boxes.at;
	AUTO_FREE uint64_t *used = xcalloc(tree->boxes.len, sizeof(*used));
	AUTO_VEC VEC(struct placing) placings = { 0 };

	for (uint32_t i = 1; i < tree->boxes.len; i++)
		vec_push(&placings,
			 (struct placing){
				 round_to_u64(1000 * (double)boxes[i].waiting /
					      (double)boxes[i].total),
				 i });
	if (boxes[0].waiting)
		vec_sort_by(&placings, order);
	vec_each (placing, &placings) {
		struct flame_box *box = &boxes[placing->box];

		box->start = used[box->parent];
		used[box->parent] += box->total;
	}
	for (uint32_t i = 1; i < tree->boxes.len; i++) {
		const struct flame_box *parent = &boxes[boxes[i].parent];

		boxes[i].start += parent->start;
		if (parent->waiting)
			boxes[i].start += parent->total - used[boxes[i].parent];
	}
}

struct flame_tree flame_tree_of(const struct profile *prof, uint32_t event,
				uint64_t period,
				const struct captions *captions)
{
	struct flame_tree tree = { .unit = MAX(period, 1U) };
	AUTO_FREE uint32_t *name_of_caption =
		xcalloc(captions->list.len + 1, sizeof(uint32_t));
	struct flame_builder b = { prof, captions, &tree,
				   .name_of_caption = name_of_caption };

	add_name(&tree, "all", TIME_NAMED);
	vec_extend(&tree.boxes, 1);
	vec_push(&b.path, 0);
	paths_walk(prof, event, captions, add_path, &b);
	table_clear(&b.waits);
	vec_clear(&b.path);
	for (size_t i = tree.boxes.len - 1; i; i--) {
		const struct flame_box *box = &tree.boxes.at[i];

		tree.boxes.at[box->parent].total += box->total;
		tree.boxes.at[box->parent].waiting += box->waiting;
	}
	place_boxes(&tree);
	return tree;
}

void flame_tree_clear(struct flame_tree *tree)
{
	vec_clear(&tree->boxes);
	vec_clear(&tree->names);
	strings_clear(&tree->strings);
}
