// A flame graph as it stands in the file: what a viewer shows that runs no
// script. The script draws every view anew.
#pragma once

#include <stdio.h>

#include "analysis/picture_functions.h"
#include "analysis/tree.h"

// The width of an svg file, until its script fits it to the window.
#define FIRST_VIEW_WIDTH_PX 1200

// How a box of a difference looks.
struct box_paint {
	// Its class in flame.css, and the share at its right that stands out.
	const char *css;
	double part;
	// For its tooltip; may be null.
	const char *words;
};

struct first_view {
	// Its ids are indexes of `functions`. Its two layers are running and
	// waiting or, in a difference, the old side and the new.
	const struct tree *tree;
	const struct picture_functions *functions;
	// What the weights of each layer are multiplied by.
	double factors[2];
	// Of a difference, by node. Null to paint by the kind of time.
	const struct box_paint *paints;
};

// A view, for the caller to free, that gives the same first view for less work:
// each stack ends before its first function that is too light to be shown.
struct profile *first_view_prune(const struct profile *base, uint32_t event);

// Fills an empty tree with an event's running and waiting. `ids` is indexed by
// function.
struct first_view first_view_of(const struct profile *prof, uint32_t event,
				const struct picture_functions *functions,
				const uint32_t *ids, struct tree *tree_out);

static inline double first_view_self(const struct first_view *view,
				     size_t layer, size_t node)
{
	return view->factors[layer] *
	       (double)tree_cost(view->tree, layer, node)->self.weight;
}

uint32_t first_view_height_px(const struct first_view *view);
// An <svg> element with the id "flame".
void first_view_put(FILE *out, const struct first_view *view, uint32_t top_px);
