// A view of a grid in which the names of functions are short.
#pragma once

#include "model/short_names.h"
#include "writers/table/grid.h"

struct short_grid {
	struct grid grid;
	const struct grid *whole;
	struct short_names names;
};

// The names share what the other columns leave of a line's width. `rows` and
// `columns` are those that will be shown, and `widths` has the width of each of
// those columns as it would be unshortened. The view must not move.
void short_grid_init(struct short_grid *view, const struct grid *whole,
		     const u32_vec *rows, const u32_vec *columns,
		     const size_t *widths, size_t line_width);
void short_grid_clear(struct short_grid *view);
