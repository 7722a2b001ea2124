// A table as text, in columns that line up.
#pragma once

#include "writers/table/printer.h"
#include "writers/table/short_grid.h"

void grid_text_print(struct printer *p);
// Makes a view whose names suit the request's line, which the printer shows
// from then on.
void grid_text_shorten_names(struct printer *p, struct short_grid *view);
