// A table as text, in columns that line up.
#pragma once

#include "writers/table/printer.h"

void grid_text_print(struct printer *p);
