#include "analysis/tree.h"

#include "analysis/paths.h"

void tree_clear(struct tree *tree)
{
	table_clear(&tree->nodes);
	for (size_t layer = 0; layer < TREE_LAYERS; layer++)
		vec_clear(&tree->layers[layer]);
}

struct tree_builder {
	struct tree *tree;
	uint32_t *node_of_row;
	// The walk meets each path once, so a new tree needs no search.
	bool is_new;
	// The nodes of the current path, from the first node on.
	u32_vec path;
};

uint32_t tree_add_node(struct tree *tree, uint32_t parent, uint32_t id)
{
	const uint32_t depth =
		tree->nodes.len ? tree->nodes.at[parent].depth + 1 : 0;

	vec_push(&tree->nodes, (struct tree_node){ parent, id, depth });
	return (uint32_t)tree->nodes.len - 1;
}

static void add_path(void *context, const struct path_step *step)
{
	struct tree_builder *b = context;
	const struct tree_node key = { b->path.at[step->depth], step->caption,
				       step->depth + 1 };
	const uint32_t node =
		b->is_new ? tree_add_node(b->tree, key.parent, key.id)
			  : table_intern_before(&b->tree->nodes, &key, depth);

	b->path.len = step->depth + 1;
	vec_push(&b->path, node);
	vec_each (row, step->rows)
		b->node_of_row[*row] = node;
}

uint32_t *tree_add_paths(struct tree *tree, const struct profile *prof,
			 uint32_t event, const uint32_t *id_of_function)
{
	// Its parent is no node, so that no root is taken for it.
	const struct tree_node whole = { .parent = TABLE_NONE };
	struct tree_builder b = {
		tree, .node_of_row = xcalloc(prof->rows.len, sizeof(uint32_t)),
		.is_new = !tree->nodes.len
	};

	vec_push(&b.path, table_intern_before(&tree->nodes, &whole, depth));
	paths_walk_functions(prof, event, id_of_function, add_path, &b);
	vec_clear(&b.path);
	return b.node_of_row;
}

void tree_sum(struct tree *tree)
{
	for (size_t layer = 0; layer < TREE_LAYERS; layer++) {
		struct node_cost *costs = tree->layers[layer].at;

		for (size_t i = tree->layers[layer].len; i-- > 0;) {
			cost_add(&costs[i].total, &costs[i].self);
			if (i)
				cost_add(&costs[tree->nodes.at[i].parent].total,
					 &costs[i].total);
		}
	}
}
