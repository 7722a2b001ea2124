// A flame graph as it stands in the file: what a viewer shows that runs no
// script. The script draws every view anew.
#pragma once

#include <stdio.h>

#include "analysis/flame_tree.h"
#include "analysis/picture_functions.h"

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
	const flame_tree *tree;
	const struct picture_functions *functions;
	// By box; null to paint by the kind of time.
	const struct box_paint *paints;
};

uint32_t first_view_height_px(const struct first_view *view);
// An <svg> element with the id "flame".
void first_view_put(FILE *out, const struct first_view *view, uint32_t top_px);
