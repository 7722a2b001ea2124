#include "analysis/flame_tree.h"

#include "analysis/events.h"
#include "analysis/paths.h"

struct flame_builder {
	flame_tree *tree;
	const struct flame_input *input;
	// The boxes of the current path, from the first box on.
	u32_vec path;
};

static void add_path(void *context, const struct path_step *step)
{
	struct flame_builder *b = context;
	const struct flame_input *input = b->input;
	const struct flame_box key = { b->path.at[step->depth], step->caption,
				       .depth = step->depth + 1 };
	const uint32_t index = table_intern_before(b->tree, &key, depth);
	struct flame_box *box = &b->tree->at[index];

	b->path.len = step->depth + 1;
	vec_push(&b->path, index);
	vec_each (number, step->rows) {
		const struct row *row = &input->prof->rows.at[*number];
		const double weight = input->factor * (double)row->cost.weight;

		box->self += weight;
		if (row_state(input->prof, row) != STATE_RUNNING)
			box->self_waiting += weight;
		if (input->box_of_row)
			input->box_of_row[*number] = index;
	}
}

void flame_tree_add(flame_tree *tree, const struct flame_input *input)
{
	struct flame_builder b = { tree, .input = input };

	vec_push(&b.path,
		 table_intern_before(tree, &(struct flame_box){ 0 }, depth));
	paths_walk_functions(input->prof, input->event, input->ids, add_path,
			     &b);
	vec_clear(&b.path);
}

struct placing {
	// The share of the box that is waiting, then its lightness.
	uint64_t order;
	uint32_t box;
};

// As the script does: waiting is drawn at the right of each box, so callees
// that wait go there too. Otherwise the heaviest is first.
static void place_boxes(flame_tree *tree)
{
	struct flame_box *boxes = tree->at;
	AUTO_FREE double *used = xcalloc(tree->len, sizeof(*used));
	AUTO_VEC VEC(struct placing) placings = { 0 };

	for (uint32_t i = 1; i < tree->len; i++) {
		const uint64_t waits =
			round_to_u64(1000 * boxes[i].waiting / boxes[i].total);
		const uint64_t lightness = round_to_u64(
			UINT32_MAX * (1 - boxes[i].total / boxes[0].total));

		vec_push(&placings,
			 (struct placing){ waits << 32 | lightness, i });
	}
	vec_sort_by(&placings, order);
	vec_each (placing, &placings) {
		struct flame_box *box = &boxes[placing->box];

		box->start = used[box->parent];
		used[box->parent] += box->total;
	}
	for (uint32_t i = 1; i < tree->len; i++) {
		const struct flame_box *parent = &boxes[boxes[i].parent];

		boxes[i].start += parent->start;
		if (parent->waiting > 0)
			boxes[i].start += parent->self;
	}
}

void flame_tree_finish(flame_tree *tree)
{
	for (size_t i = tree->len; i-- > 0;) {
		struct flame_box *box = &tree->at[i];

		box->total += box->self;
		box->waiting += box->self_waiting;
		if (i) {
			tree->at[box->parent].total += box->total;
			tree->at[box->parent].waiting += box->waiting;
		}
	}
	place_boxes(tree);
}
