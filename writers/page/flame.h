// The flame graph, as a file of its own and as a part of the page.
#pragma once

#include "analysis/flame_tree.h"
#include "writers/export/export.h"

// The rules for it and for the colours of time, as a <style> element's text.
void flame_put_style(FILE *out);
// An <svg> element with the id "flame", for Flame in flame.js.
void flame_put_element(const struct export_job *job);
