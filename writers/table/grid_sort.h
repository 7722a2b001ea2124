// The order of a table's rows, for --sort.
#pragma once

#include "writers/table/grid.h"

// Sorts indexes of the grid's rows by the columns named, joined by commas.
void grid_sort(const struct grid *grid, struct span names, u32_vec *rows);
