// A flame graph as a file of its own.
#pragma once

#include <jansson.h>

#include "writers/page/first_view.h"

struct svg_heading {
	// Escaped for the terminal.
	const char *title;
	// From svg_heading_add.
	VEC(char *) lines;
	// A class of flame.css, then its words, and so on.
	text_vec legend;
};

void svg_heading_clear(struct svg_heading *heading);
// Adds text as an input gave it, on as many lines as it needs.
void svg_heading_add(struct svg_heading *heading, const char *text);

// The file up to its data, and what follows that.
void svg_put_start(FILE *out, const struct svg_heading *heading,
		   const struct first_view *view);
void svg_put_end(FILE *out);

// The tree and its functions for picture.js, with `data`, which it releases.
void svg_put_tree(FILE *out, const struct first_view *view, json_t *data);
