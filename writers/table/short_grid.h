// A view of a grid whose text is short enough for a line.
#pragma once

#include "model/short_names.h"
#include "writers/table/grid.h"

struct short_grid {
	struct grid grid;
	const struct grid *whole;
	struct short_names names;
	// The most that other text may take, or zero to leave it whole.
	size_t text_width;
};

// The names of functions share what the other columns leave of the request's
// line. On a screen all text does, and the grid's spare columns are taken out
// of `columns` while it has too little. The view must not move.
void short_grid_init(struct short_grid *view, const struct grid *whole,
		     const struct grid_request *request, const u32_vec *rows,
		     u32_vec *columns);
void short_grid_clear(struct short_grid *view);
